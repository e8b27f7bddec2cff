"""The values of an experiment file, and errors that name the key and the cause."""

import difflib
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from pydantic import PlainValidator, ValidationError

from psilab.errors import InputError, UsageError
from psilab.model import first_mistake
from psilab.plan.catalog import Choice, Option


@contextmanager
def naming(key: object) -> Iterator[None]:
    """Puts the key before the message of a mistake."""
    try:
        yield
    except ValidationError as error:
        field, value, expected, message = first_mistake(error)
        cause = f"{value!r} is not {expected}" if expected else message
        raise UsageError(": ".join(filter(None, [str(key), field, cause]))) from error
    except (InputError, UsageError) as error:
        raise UsageError(f"{key}: {error}") from error


def one_of(known: Collection[str], what: str, name: Any) -> str:
    if isinstance(name, str) and name in known:
        return name
    close = difflib.get_close_matches(str(name), known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
    raise InputError(f"unknown {what} {name!r}; {hint}")


def value_of(option: Option | Choice, given: Any) -> float | str:
    """A number may be written as a power, such as "2^20"."""
    if isinstance(option, Choice):
        return one_of(option.choices, "value", given)
    number = given
    if isinstance(given, str) and (power := re.fullmatch(r"([1-9]\d?)\^(-?\d{1,2})", given)):
        number = int(power[1]) ** int(power[2])
    in_range = type(number) in (int, float) and (
        option.least <= number <= option.most or number == option.default
    )
    if not in_range or (option.whole and number % 1):
        kind = "whole number" if option.whole else "number"
        raise InputError(
            f"{given!r} is not a {kind} from {option.least:.10g} to {option.most:.10g}"
        )
    return int(number) if option.whole else float(number)


def between(least: float, most: float, whole: bool = True) -> PlainValidator:
    return PlainValidator(
        partial(value_of, Option(default=least, least=least, most=most, whole=whole))
    )
