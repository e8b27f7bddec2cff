"""The base of the typed objects that psilab reads from JSON and TOML, and their errors in words."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationError
from pydantic_core import PydanticCustomError

EXPECTED = {
    "string_type": "text",
    "bool_type": "true or false",
    "int_type": "a whole number",
    "list_type": "a list",
    "dict_type": "an object",
    "model_type": "an object",
}
# No measure comes near either bound, and within them sums and ratios stay finite.
SMALLEST, LARGEST = 1e-30, 1e30


class Model(BaseModel):
    """Writes back just what it read: unknown fields are kept, and absent ones stay absent."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)

    def at(self, path: str) -> Any:
        """The field named as in `client.cpu_seconds`, or None if it is absent."""
        value: Any = self
        for name in path.split("."):
            if isinstance(value, Model):
                value = getattr(value, name) if name in value.model_fields_set else None
            else:
                value = value.get(name) if isinstance(value, dict) else None
        return value

    def __or__(self, changes: "Model | Mapping[str, Any]") -> Self:
        """A copy with these fields set."""
        fields = changes.as_json() if isinstance(changes, Model) else dict(changes)
        return self.model_validate(self.as_json() | fields)


def expecting(expected: str) -> PydanticCustomError:
    """For a validator to raise, with words that follow "is not"."""
    return PydanticCustomError("expected", "{expected}", {"expected": expected})


def checked(is_valid: Callable[[Any], object], expected: str) -> PlainValidator:
    def check(value: Any) -> Any:
        if not is_valid(value):
            raise expecting(expected)
        return value

    return PlainValidator(check)


def _number(value: Any) -> Any:
    if type(value) not in (int, float) or not (value == 0 or SMALLEST < abs(value) < LARGEST):
        raise expecting("a number in range")
    return value


def _amount(value: Any) -> Any:
    if _number(value) < 0:
        raise expecting("zero or more")
    return value


def _count(value: Any) -> int:
    if _amount(value) % 1:
        raise expecting("a whole number")
    return int(value)


Number = Annotated[float, PlainValidator(_number)]
Amount = Annotated[float, PlainValidator(_amount)]
Count = Annotated[int, PlainValidator(_count)]


class Mistake(NamedTuple):
    field: str
    value: Any
    """None if it is absent."""
    expected: str | None
    """What the value should have been, if its type or range is the cause."""
    message: str


def first_mistake(error: ValidationError) -> Mistake:
    first = error.errors()[0]
    return Mistake(
        ".".join(name for name in first["loc"] if isinstance(name, str)),
        None if first["type"] == "missing" else first["input"],
        first.get("ctx", {}).get("expected") or EXPECTED.get(first["type"]),
        first["msg"].removeprefix("Value error, "),
    )
