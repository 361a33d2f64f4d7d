"""The base of every table in competition.toml."""

from typing import Any, get_args, get_origin

from pydantic import BaseModel, ConfigDict, model_validator


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, strict=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _fill_tuples(cls, given: Any) -> Any:
        """TOML has lists only, and people leave the brackets off a list of one."""
        if not isinstance(given, dict):
            return given
        filled = dict(given)
        for name, field in cls.model_fields.items():
            kinds = map(get_origin, (field.annotation, *get_args(field.annotation)))
            if given.get(name) is not None and tuple in kinds:
                value = given[name]
                filled[name] = tuple(value) if isinstance(value, list | tuple) else (value,)
        return filled
