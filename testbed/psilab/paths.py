"""Where the package finds the native programs and the sources: in a checkout, or in its wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
INSTALLED = (PACKAGE / "built").is_dir()
CHECKOUT = PACKAGE / "source" if INSTALLED else PACKAGE.parents[1]
BUILD = PACKAGE / "built" if INSTALLED else CHECKOUT / "build"
LIBRARY = BUILD / "lib/libpsilab.so"
ANSIBLE = CHECKOUT / "ansible"
DEVICE_SCRIPTS = ANSIBLE / "files"
