"""The shape of a ruleset that is one TOML file. It holds names and numbers only, so nothing in it can run."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from rules.files import suggestion
from rules.geometry.features import SEEN_INTO
from rules.rulesets.book import Book, Declared, Distance, Length, Switch, Template, Value, Weapon
from rules.rulesets.case import Case
from rules.terrain import KINDS

MOST_DICE = 20
MOST_SIDES = 100
MOST_MODIFIERS = 500

Number = Annotated[int, Field(ge=-1000, le=1000)]

_ACTIONS = {
    "shot": {"label": "Shoot", "target": "piece", "weapon_kinds": ["any"], "fires": True},
    "unit-fire": {"label": "Fire the whole unit", "actor": "unit", "target": "piece", "fires": True},
    "template": {"label": "Lay a template", "target": "point", "weapon_kinds": ["any"], "fires": True},
}
_POSTURE = {"label": "Posture", "choices": ["standing", "crouched", "prone"], "default": "standing", "of": "figure"}


class Span(Declared):
    """A test of a measured fact. Every bound given must hold."""

    at_least: float | None = None
    over: float | None = None
    at_most: float | None = None
    under: float | None = None


class When(Declared):
    """The facts that a modifier is tied to. All that are given must hold; in a list, any one will do."""

    band: tuple[str, ...] | None = None
    range: Span | None = None
    weapon: tuple[str, ...] | None = None
    exposure: Span | None = None
    in_cover: bool | None = None
    target_in: tuple[str, ...] | None = None
    through: tuple[str, ...] | None = None
    moved: Span | None = None
    target_moved: Span | None = None
    height: Span | None = None
    aspect: tuple[Literal["front", "side", "rear"], ...] | None = None
    target_vehicle: bool | None = None
    shooter: dict[str, Value] = Field(default={})
    target: dict[str, Value] = Field(default={})
    conditions: dict[str, Value] = Field(default={})
    options: dict[str, Value] = Field(default={})

    @model_validator(mode="before")
    @classmethod
    def _lengthen_shorthand(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            return table
        written = dict(table)
        for key in ("band", "weapon", "target_in", "through", "aspect"):
            if isinstance(table.get(key), str):
                written[key] = [table[key]]
        for key in ("moved", "target_moved"):
            if isinstance(table.get(key), bool):
                written[key] = {"over": 0} if table[key] else {"at_most": 0}
        return written


class Rule(Declared):
    name: str
    value: Number
    when: When = When()
    applies_to: Literal["shots", "templates", "both"] = "shots"


class Dice(Declared):
    roll: str
    succeeds: Literal["at least", "at most"]
    needs: Number
    always_hits: tuple[int, ...] = ()
    always_misses: tuple[int, ...] = ()
    hit_removes: bool = True

    @model_validator(mode="after")
    def _check_roll(self) -> Self:
        count, sides = self.count_and_sides
        if not (1 <= count <= MOST_DICE and 2 <= sides <= MOST_SIDES):
            raise ValueError(f'write the roll like "1d6" or "2d10", with up to {MOST_DICE} dice of {MOST_SIDES} sides')
        for total in (*self.always_hits, *self.always_misses):
            if not count <= total <= count * sides:
                raise ValueError(f"{self.roll} cannot roll {total}")
        if both := set(self.always_hits) & set(self.always_misses):
            raise ValueError(f"{min(both)} cannot both always hit and always miss")
        return self

    @property
    def count_and_sides(self) -> tuple[int, int]:
        written = re.fullmatch(r"([0-9]{0,3})d([0-9]{1,3})", self.roll.strip().lower())
        return (int(written[1] or 1), int(written[2])) if written else (0, 0)


class Measuring(Declared):
    between: Literal["centres", "edges"] = "centres"
    slant: bool = False
    cover_within: Distance | None = None
    sight_through: dict[str, Distance] = Field(default={})


class Arm(Weapon):
    shots: int = Field(default=1, ge=1, le=100)
    needs: Number | None = None


class Area(Template):
    shape: Literal["circle", "square", "cone", "line"]
    radius: Length | None = None
    inner_radius: Length | None = None
    length: Length | None = None
    width: Length | None = None
    needs: Number | None = None
    inner_needs: Number | None = None
    scatter: Distance = 0
    """How far a miss lands from the aim point, for each pip of a d6. With 0 there is no roll to land on target."""

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        wanted = {"circle": ["radius"], "square": ["width"]}.get(self.shape, ["length", "width"])
        allowed = [*wanted, "inner_radius", "inner_needs"] if self.shape == "circle" else wanted
        for key in ("radius", "inner_radius", "inner_needs", "length", "width"):
            if getattr(self, key) is None and key in wanted:
                raise ValueError(f"a {self.shape} needs a {key}")
            if getattr(self, key) is not None and key not in allowed:
                raise ValueError(f"a {self.shape} has no {key}")
        if (self.inner_radius or 0) >= (self.radius or 1):
            raise ValueError("inner_radius must be less than radius")
        if self.inner_needs is not None and self.inner_radius is None:
            raise ValueError("inner_needs goes with an inner_radius")
        if self.scatter and self.shape in ("cone", "line"):
            raise ValueError(f"a {self.shape} starts at the shooter, and cannot scatter")
        return self


class Movement(Declared):
    paces: dict[str, Length] = Field(default={})
    cost: dict[str, Length] = Field(default={})
    crossing: dict[str, Distance] = Field(default={})
    cohesion: Distance | None = None


class Tables(Book):
    distances: Literal["table", "battlefield"] = "table"
    weapons: Mapping[str, Arm] = Field(min_length=1)
    templates: Mapping[str, Area] = Field(default={})
    dice: Dice
    measuring: Measuring = Measuring()
    movement: Movement = Movement()
    modifier: tuple[Rule, ...] = Field(default=(), max_length=MOST_MODIFIERS)

    @model_validator(mode="before")
    @classmethod
    def _add_what_every_game_has(cls, table: Any) -> Any:
        if "actions" in table:
            raise ValueError("a ruleset of your own cannot declare actions. Remove [actions]")
        state, options = table.get("state", {}), table.get("options", {})
        offered = list(options) if isinstance(options, Mapping) else []
        kept = [key for key in _ACTIONS if key != "template" or table.get("templates")]
        phases = table.get("sequence", [])
        if isinstance(phases, list):
            phases = [{"name": phase} if isinstance(phase, str) else phase for phase in phases]
        return {
            **table,
            "sequence": phases,
            "actions": {key: {**_ACTIONS[key], "options": offered} for key in kept},
            "state": {**state, "posture": _POSTURE} if isinstance(state, Mapping) else state,
        }

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        _check_known("measuring.sight_through", self.measuring.sight_through, SEEN_INTO)
        _check_known("movement.cost", self.movement.cost, KINDS)
        _check_known("movement.crossing", self.movement.crossing, [*KINDS, "door", "window"])
        bands = list(dict.fromkeys(band for weapon in self.weapons.values() for band in weapon.bands))
        for rule in self.modifier:
            owner, when = f'the modifier "{rule.name}"', rule.when
            _check_known(owner, when.band or (), [*bands, "inner", "outer"])
            _check_known(owner, when.weapon or (), self.weapons)
            _check_known(owner, [*(when.target_in or ()), *(when.through or ())], KINDS)
            _check_switches(owner, when.shooter, self.state)
            _check_switches(owner, when.target, self.state)
            _check_switches(owner, when.conditions, self.conditions)
            _check_switches(owner, when.options, self.options)
        return self


def _check_known(owner: str, words: Iterable[str], known: Collection[str]) -> None:
    for word in words:
        if word not in known:
            advice = suggestion(word, known) if known else "Declare it first."
            raise ValueError(f'{owner} names "{word}", which is not known. {advice}')


def _check_switches(owner: str, wanted: Mapping[str, Value], switches: Mapping[str, Switch]) -> None:
    _check_known(owner, wanted, switches)
    for key, value in wanted.items():
        for choice in value if isinstance(value, tuple) else (value,):
            if fault := switches[key].fault(choice):
                raise ValueError(f"in {owner}, {key} {fault}")


Sheet = Case[Tables]
