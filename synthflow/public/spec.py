"""The base of everything that users write in YAML, and its error messages."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from synthflow.errors import InputError
from synthflow.public.text import decode, suggest

Problem = tuple[tuple[str | int, ...], str]
"""Where in a document something is wrong, and what to do about it."""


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
            problems[:0] = [(each["loc"], cls._explain(each)) for each in error.errors()]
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
            case "missing":
                return f"missing; add it. {hint}"
            case "union_tag_invalid" | "union_tag_not_found":
                types = context.get("expected_tags", "").replace("'", "").split(", ")
                tag = context.get("tag")
                return f"unknown type. {suggest(tag, types)}" if tag else f"needs a type. {hint}"
            case "model_type" | "dict_type" | "model_attributes_type":
                return f"should hold `key: value` pairs. {hint}"
        return f"{error['msg'].removeprefix('Input ')}. {hint}"


def _detail(problem: Problem) -> InitErrorDetails:
    place, text = problem
    kind = PydanticCustomError("explained", "{text}", {"text": text.strip()})
    return InitErrorDetails(type=kind, loc=place, input=None)


def _line(source: str, error: ErrorDetails) -> str:
    return ": ".join(filter(None, [source, ".".join(map(str, error["loc"])), error["msg"]]))


class _AsSpelled(SafeConstructor):
    """Leaves scalars as text, so that labels such as `0123`, `1.10` and `true` keep their form."""


for _tag in ("int", "float", "bool", "timestamp", "value"):
    _AsSpelled.add_constructor(f"tag:yaml.org,2002:{_tag}", SafeConstructor.construct_yaml_str)


def read_yaml(path: Path) -> dict[str, Any]:
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _AsSpelled
    try:
        content = reader.load(decode(path.read_bytes()))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML{_where(error)}.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no `key: value` lines. Is it the YAML file that you meant?")
    return content


def _where(error: Exception) -> str:
    """The line, but nothing of its text: a table may have been given by mistake."""
    if not isinstance(error, MarkedYAMLError) or error.problem_mark is None:
        return ". Save it as plain text"
    twice = "duplicate key" in str(error.problem)
    cure = "A key stands twice; remove one" if twice else "Check its brackets, quotes and indent"
    return f" at line {error.problem_mark.line + 1}. {cure}"
