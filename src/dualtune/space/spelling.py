"""Values as programs and settings files spell them."""

import math
from decimal import Decimal

from dualtune.errors import InputError
from dualtune.space.parameters import Choice, Parameter, Value


def spelled(value: Value) -> str:
    """A number has all its digits and no exponent, which not every program reads."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{Decimal(str(value)):f}".removesuffix(".0")
    return str(value)


def value_from(text: str, parameter: Parameter) -> Value:
    """The value that a text stands for. It may lie outside the parameter's list or range."""
    number = finite_number(text)
    if isinstance(parameter, Choice):
        listed = {spelled(each): each for each in parameter.values}
        if text in listed or number is None:
            return listed.get(text, text)
        return next((each for word, each in listed.items() if finite_number(word) == number), text)
    if number is None or (parameter.integer and not number.is_integer()):
        kind = "a whole number" if parameter.integer else "a number"
        raise InputError(f"{parameter.name} must be {kind}, not {text[:40]!r}")
    return int(Decimal(text)) if parameter.integer else number


def finite_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in text else None
