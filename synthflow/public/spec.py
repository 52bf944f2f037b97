"""The base of everything that users write in YAML, and its error messages."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from synthflow.errors import InputError
from synthflow.public.text import may_hold_password, suggest

Place = tuple[str | int, ...]
Problem = tuple[Place, str]
"""Where in a document something is wrong, and what to do about it."""

_PLAIN_WORDS = {
    **dict.fromkeys(
        ["model_type", "dict_type", "model_attributes_type"], "should hold `key: value` pairs"
    ),
    **dict.fromkeys(["float_parsing", "float_type"], "should be a number"),
    **dict.fromkeys(["int_parsing", "int_type", "int_from_float"], "should be a whole number"),
    **dict.fromkeys(["bool_parsing", "bool_type"], "should be true or false"),
    "string_type": "should be text",
    "string_pattern_mismatch": "should be one short line, with no space at either end",
    "path_type": "should be a path",
    "tuple_type": "should be a list in square brackets",
    "too_short": "is empty",
}


class Spec(BaseModel):
    """A frozen record whose validation reports every problem at once, each with its fix."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @classmethod
    def parse(cls, content: object, source: str = "") -> Self:
        """Validate `content`. Each problem's line starts with `source`."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            raise InputError(*(_line(source, each) for each in error.errors())) from None

    @classmethod
    def conflicts(cls, content: Mapping[str, Any]) -> Iterator[Problem]:
        """Problems between keys. It sees raw content, so it runs even where a key is invalid."""
        yield from ()

    @model_validator(mode="wrap")
    @classmethod
    def _explain_all(cls, content: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        problems = list(cls.conflicts(content)) if isinstance(content, Mapping) else []
        try:
            spec = validate(content)
        except ValidationError as error:
            problems[:0] = [
                (_as_written(each["loc"], content), cls._explain(each))
                for each in error.errors()
                if not (each["type"] == "too_short" and each["input"])  # its items' own fault
            ]
        if problems:
            raise ValidationError.from_exception_data(cls.__name__, list(map(_detail, problems)))
        return spec

    @classmethod
    def _explain(cls, error: ErrorDetails) -> str:
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        key = str(error["loc"][0]) if error["loc"] else ""
        hint = " ".join((fields[key].description or "").split()) if key in fields else ""
        context = error.get("ctx", {})
        match error["type"]:
            case "explained":
                return error["msg"]
            case "value_error":
                return str(context["error"])
            case "extra_forbidden":
                return f"unknown key. {suggest(key, fields)}"
            case "too_long":
                return f"has more than {context['max_length']:,} entries, the limit. List fewer."
            case "missing":
                return f"missing; add it. {hint}"
            case "union_tag_invalid" | "union_tag_not_found":
                types = context.get("expected_tags", "").replace("'", "").split(", ")
                tag = context.get("tag")
                return f"unknown type. {suggest(tag, types)}" if tag else f"needs a type. {hint}"
        return f"{_PLAIN_WORDS.get(error['type'], error['msg'].removeprefix('Input '))}. {hint}"


def _as_written(place: Place, content: object) -> Place:
    """Pydantic's path without the steps that the user did not write, such as a union's tag."""
    if not place:
        return ()
    step, rest = place[0], place[1:]
    if isinstance(content, list | tuple) and isinstance(step, int):
        return (f"item {step + 1}",) * (len(content) > 1) + _as_written(rest, content[step])
    if isinstance(content, Mapping) and step in content:
        return (step, *_as_written(rest, content[step]))
    is_named = isinstance(step, str) and step != "[key]" and step != type_of(content)
    return (step,) * is_named + _as_written(rest, content)


def type_of(content: object) -> object:
    """The `type` key of content that may not be valid yet."""
    return content.get("type") if isinstance(content, Mapping) else getattr(content, "type", None)


def _detail(problem: Problem) -> InitErrorDetails:
    place, text = problem
    kind = PydanticCustomError("explained", "{text}", {"text": text.strip()})
    return InitErrorDetails(type=kind, loc=place, input=None)


def _line(source: str, error: ErrorDetails) -> str:
    steps = ("(a URL)" if may_hold_password(str(step)) else str(step) for step in error["loc"])
    return ": ".join(filter(None, [source, ".".join(steps), error["msg"]]))
