"""Numbers as pages show them."""

import math
from collections.abc import Mapping
from dataclasses import is_dataclass

ABSENT = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"


def fixed(value: float | None, digits: int = 4) -> str:
    return _written(value, f"z,.{digits}f")


def signed(value: float | None, digits: int = 4) -> str:
    return _written(value, f"+z,.{digits}f")


def percent(value: float | None, digits: int = 1) -> str:
    if value and 0 < value < 0.5 * 10 ** (-digits - 2):
        return f"<{10**-digits:g}%"
    return _written(value, f"z.{digits}%")


def significant(value: float | None, digits: int = 4) -> str:
    """For numbers of any size. Whole digits are kept up to a trillion: 12,346 and not 1.235e+04."""
    if value is not None and 10**digits <= abs(value) + 0.5 < 1e12:
        return fixed(value, 0)
    return _written(value, f"z,.{digits}g")


def thousands(value: int | None) -> str:
    return _written(value, ",")


def compact(value: object, digits: int = 6) -> object:
    """Records as JSON for a chart: few significant digits, and null for what is not finite."""
    if isinstance(value, float):
        return float(f"{value:.{digits}g}") if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [compact(item, digits) for item in value]
    if isinstance(value, Mapping):
        return {key: compact(item, digits) for key, item in value.items()}
    return compact(vars(value), digits) if is_dataclass(value) else value


def _written(value: float | None, style: str) -> str:
    if value is None or math.isnan(value):
        return ABSENT
    return format(value, style).replace("-", MINUS)
