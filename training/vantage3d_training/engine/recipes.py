"""A recipe is a frozen value that holds every number of a training run. Checkpoints and manifests record it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from vantage3d.errors import InvalidInput
from vantage3d.schemas.typed import typed_value
from vantage3d_training.engine.schedules import Schedule

AnyRecipe = TypeVar("AnyRecipe", bound="Recipe")


@dataclass(frozen=True)
class Recipe:
    """What every model's recipe has. Each adds its own fields and defaults."""

    schedule: Schedule
    losses: Any
    """A dataclass with the weight of each term of the loss."""


def as_json(value: object) -> dict[str, Any]:
    """A dataclass or mapping as a manifest holds it."""
    fields: dict[str, Any] = to_jsonable_python(value)
    return fields


def overridden(recipe: AnyRecipe, overrides: Iterable[str]) -> AnyRecipe:
    """The recipe with each `name=value` applied.

    A name is a path (`samples.phases.0.mix.nr3d`) or its end, where that is the network's or only one field's.
    """
    adapter = TypeAdapter(type(recipe))
    for override in overrides:
        name, _, text = override.partition("=")
        fields = as_json(recipe)
        *parents, leaf = _resolve(fields, name, override)
        holder: Any = fields
        for step in parents:
            holder = holder[step]
        holder[leaf] = text if isinstance(holder[leaf], str) else typed_value(text)
        try:
            recipe = adapter.validate_python(fields)
        except ValidationError as error:
            raise InvalidInput(f"--set {override}: {error.errors()[0]['msg']}.") from None
    return recipe


def _resolve(fields: dict[str, Any], name: str, override: str) -> tuple[str | int, ...]:
    paths = {".".join(map(str, path)): path for path in _paths(fields)}
    matches = [dotted for dotted in paths if f".{dotted}".endswith(f".{name}")]
    for preferred in (name, f"network.{name}"):
        if preferred in matches:
            return paths[preferred]
    if not matches:
        raise InvalidInput(f"--set {override}: the recipe has no such field. --print-recipe lists them.")
    if len(matches) > 1:
        raise InvalidInput(f"--set {override}: this could be {' or '.join(matches)}.")
    return paths[matches[0]]


def _paths(value: Any) -> Iterator[tuple[str | int, ...]]:
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield (key,)
        yield from ((key, *rest) for rest in _paths(child))
