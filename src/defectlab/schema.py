"""The base of all settings: nothing unknown, nothing coerced, and errors that list the choices."""

from collections.abc import Callable, Collection
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator


class Schema(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def keys_are_known(cls, given: Any) -> Any:
        known = one_of([field.alias or name for name, field in cls.model_fields.items()], "key")
        for key in given if isinstance(given, dict) else ():
            known(key)
        return given


def one_of(names: Collection[str], what: str) -> Callable[[Any], str]:
    def check(name: Any) -> str:
        if not isinstance(name, str) or name not in names:
            raise ValueError(f"unknown {what} {name!r}; allowed: {', '.join(names)}")
        return name

    return check


def describe(error: ValidationError) -> list[str]:
    problems: dict[str, list[str]] = {}
    for fault in error.errors():
        # Pydantic adds the alternatives of a union to the path; they are no keys.
        keys = [
            str(key) for key in fault["loc"] if "[" not in str(key) and key != "constrained-float"
        ]
        message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
        given = "" if fault["type"] in ("value_error", "missing") else f" (got {fault['input']!r})"
        problems.setdefault(".".join(keys), []).append(message + given)
    return [f"{key}{': ' if key else ''}{'; or '.join(texts)}" for key, texts in problems.items()]
