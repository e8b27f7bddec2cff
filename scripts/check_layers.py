"""Checks that each layer includes only those before it, and that intrinsics stay in accel/.

Run it from the top folder.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    *("include", "base", "accel", "net", "text", "items", "sort", "hashing", "masks", "filters"),
    *("pk", "ot", "gc", "oprf", "bfv", "store", "protocol", "protocols", "session", "cli"),
]
SEARCH_PATH = [Path("core/include"), Path("core"), Path()]
INCLUDE = re.compile(r'\s*#\s*include\s*["<](.+?)[">]')
INTRINSICS = re.compile(r"(\w*intrin|arm_\w+|cpuid|ipp[\w/]*|crypto_mb/\w+)\.h")


def includes(file: Path) -> Iterator[tuple[int, str, Path | None]]:
    """Yields each #include's line and name, and the file that it means if that is one of ours."""
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        if match := INCLUDE.match(line):
            places = (folder / match[1] for folder in [file.parent, *SEARCH_PATH])
            ours = (place.resolve().relative_to(Path.cwd()) for place in places if place.is_file())
            yield number, match[1], next(ours, None)


def brings_intrinsics(name: str, header: Path | None, seen: set[Path]) -> bool:
    if header is None:
        return bool(INTRINSICS.fullmatch(name))
    if header in seen:
        return False
    seen.add(header)
    return any(brings_intrinsics(inner, file, seen) for _, inner, file in includes(header))


def layer_of(file: Path) -> str:
    if "tests" in file.parts:
        return "tests"
    return file.parts[1] if file.parts[0] == "core" else file.parts[0]


def problems(file: Path) -> Iterator[str]:
    layer = layer_of(file)
    if layer not in [*LAYERS, "tests"]:
        yield f"{file}: is in none of the layers that scripts/check_layers.py lists"
        return
    for number, name, header in includes(file):
        if file.parts[0] != "accel" and brings_intrinsics(name, header, set()):
            yield f"{file}:{number}: {name} brings in intrinsics, which belong in accel/"
        if header and layer != "tests":
            used = layer_of(header)
            if used not in LAYERS[: LAYERS.index(layer) + 1]:
                yield f"{file}:{number}: {layer} may not use {used}"


def main() -> int:
    files = sorted(file for top in ("core", "accel") for file in Path(top).rglob("*.[ch]"))
    found = [problem for file in files for problem in problems(file)]
    print(*found, f"layers: {len(files)} files, {len(found)} problems", sep="\n")
    return 1 if found or not files else 0


if __name__ == "__main__":
    sys.exit(main())
