"""The working sheet of one ruling: a procedure reads the question from it, and notes its reasoning on it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Generic, TypeVar

from rules import geometry
from rules.errors import RulesError
from rules.game import Game
from rules.geometry import Angle, Distance, Place, Scene, Sight, levels
from rules.geometry.aiming import likely_spot
from rules.geometry.catching import Catch, catch
from rules.geometry.levels import Spot
from rules.pieces import Piece, Point
from rules.rulesets.book import Book, Switch, Value
from rules.rulesets.situation import Fired, Request, Situation
from rules.rulesets.tracks import entered
from rules.rulesets.verdict import AimPoint, Modifier, Range, Reason, Source, Verdict, Visibility
from rules.terrain import Terrain
from rules.units import shown_number, within

Tables = TypeVar("Tables", bound=Book)


@dataclass(frozen=True)
class Setting:
    """The value of a switch, or its default, read as the type that the switch declares."""

    value: Value | None

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def is_set(self) -> bool:
        return self.value is not None

    @property
    def text(self) -> str:
        return "" if self.value is None else str(self.value)

    @property
    def number(self) -> float:
        return self.value if isinstance(self.value, int | float) else 0

    @property
    def whole(self) -> int:
        return int(self.number)

    @property
    def names(self) -> tuple[str, ...]:
        return self.value if isinstance(self.value, tuple) else ()


@dataclass
class Case(Generic[Tables]):
    book: Tables
    mm_per_unit: float
    situation: Situation
    scene: Scene
    request: Request
    """With pieces by name, and the weapon and template filled in."""
    scope: str = ""
    """Starts the ids of this case's modifiers, where it is one part of a larger ruling."""
    from_above: bool = False
    """It is indirect fire, whatever the weapon."""

    modifiers: list[Modifier] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)
    close_calls: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    range_mm: float | None = None
    range: Range | None = None
    band: str | None = None
    sight: Visibility | None = None
    exposure: float | None = None
    blocked_by: str | None = None

    # The question

    @property
    def game(self) -> Game:
        return self.situation.game

    @cached_property
    def actor(self) -> Piece:
        return self.game.piece(self._given(self.request.actor, "a piece to do it"))

    @cached_property
    def target(self) -> Piece:
        return self.game.piece(self._given(self.request.target, "a target"))

    @property
    def point_mm(self) -> Point:
        """The point asked about, or else where the target stands."""
        return self.request.point_mm or self.target.placed.xy

    @cached_property
    def aim(self) -> Spot:
        """That point on its level: the floor asked for, the top for plunging fire, the target's, or the likeliest."""
        asked, point_mm = self.request, self.point_mm
        if asked.floor is not None:
            return levels.spot_on_floor(self.scene, point_mm, asked.floor)
        if self.plunges:
            return levels.spots_at(self.scene, point_mm)[-1]
        if asked.point_mm is None:
            return levels.spot_of(self.scene, self.target).exactly
        return likely_spot(self.scene, point_mm, self.actor if asked.actor else None)

    @property
    def plunges(self) -> bool:
        return self.from_above or (self.request.weapon is not None and self.book.weapons[self.weapon].plunging)

    def spot(self, place: Place) -> Spot:
        return levels.spot_of(self.scene, place)

    def strayed(self, clockwise_deg: float, distance: float, aimed: Spot | None = None) -> Spot:
        """Where a miss comes down, so far from the aim in the book's unit. 0 degrees is long, and 90 right."""
        aimed = aimed or self.aim
        point_mm = geometry.scatter(self.actor, aimed, clockwise_deg, self.mm(distance))
        return levels.landing(self.scene, aimed, point_mm, plunging=self.plunges)

    @property
    def weapon(self) -> str:
        """A key of `book.weapons`."""
        return self._given(self.request.weapon, "a weapon")

    def option(self, key: str) -> Setting:
        return _setting(self.request.options, self.book.options, key)

    def condition(self, key: str) -> Setting:
        return _setting(self.game.conditions, self.book.conditions, key)

    def state(self, item: Piece | Terrain, key: str) -> Setting:
        switches = self.book.state if isinstance(item, Piece) else self.book.terrain_state[item.kind]
        return _setting(item.state, switches, key)

    def mm(self, distance: float) -> float:
        """On the table, for a distance in the book's unit."""
        return distance * self.mm_per_unit

    def shown(self, length_mm: float, *limits: float) -> str:
        """Such as `12.0 in`, in the book's unit and on the right side of each limit."""
        return f"{shown_number(length_mm, self.mm_per_unit, map(self.mm, limits)):g} {self.book.unit}"

    # Measuring

    def within(self, length: Distance, limit: float, what: str) -> bool:
        """Tests a length against an inclusive limit in the book's unit, and notes it if the camera cannot tell."""
        if length.close_to(self.mm(limit)):
            self.close_call(f"{self.shown(length.mm, limit)} is too near {what} ({limit:g} {self.book.unit}) to call.")
        return length.within(self.mm(limit))

    def under(self, length: Distance, limit: float, what: str) -> bool:
        """As `within`, for a limit that is itself outside."""
        return self.within(length, limit, what) and not within(self.mm(limit), length.mm)

    def in_arc(self, angle: Angle, limit_deg: float, what: str) -> bool:
        """As `within`, for an angle to either side of a facing."""
        if angle.close_to(limit_deg):
            self.close_call(f"{angle.off_deg:.0f} degrees is too near the edge of {what} ({limit_deg:g}) to call.")
        return angle.within(limit_deg)

    def measure(self, length: Distance, bands: Mapping[str, float] | None = None) -> str | None:
        """Records the range, and gives its band: of the weapon, unless others are given. None is beyond the last."""
        if bands is None:
            bands = self.book.weapons[self.weapon].bands if self.request.weapon else {}
        self.range_mm = length.mm
        self.range = Range(shown_number(length.mm, self.mm_per_unit, map(self.mm, bands.values())), self.book.unit)
        inside = (band for band, end in bands.items() if self.within(length, end, f"the end of {band} range"))
        self.band = next(inside, None)
        return self.band

    def look(self, observer: Place, target: Place) -> Sight:
        """Records what the one sees of the other. Whether a blocked line forbids anything is the book's to say."""
        return self.record_sight(geometry.sight(self.scene, observer, target))

    def record_sight(self, line: Sight) -> Sight:
        self.sight, self.exposure, self.blocked_by = line.verdict, line.exposure, line.blocked_by
        if line.close_call:
            self.close_call("The line of sight grazes something too closely to tell how much is in view.")
        return line

    def under_template(self, template: geometry.Template) -> tuple[geometry.Hit, ...]:
        """Who is caught, nearest its origin first, with a note of anyone too near an edge to call."""
        caught = self.catch(template)
        for piece in (*(hit.piece for hit in caught.hits if hit.close_call), *caught.near_misses):
            self.close_call(f"{piece.name} is too near an edge of the template to call.")
        return caught.hits

    def catch(self, template: geometry.Template, *, through_floors: bool = False) -> Catch:
        """Lays a template, and says why anyone who seems to be under it is not."""
        caught = catch(self.scene, template, through_floors=through_floors)
        for piece in caught.off_level:
            self.explain_level(piece)
        return caught

    def explain_level(self, piece: Piece) -> None:
        self.explain(f"{piece.name} is on another level, {self.spot(piece).whereabouts}, and is clear.", ours=True)

    def require_one_level(self, a: Piece, b: Piece) -> None:
        """For whatever is done hand to hand."""
        if not levels.on_one_level(self.scene, a, b):
            self.forbid("floor", f"{a.name} and {b.name} are on different levels.", ours=True)

    def crossed(self, piece: Piece) -> list[Terrain]:
        """The terrain that its base is in, or has passed through this turn. What lies below its floor is not."""
        return entered(self.situation, piece)

    def muster(self, piece: Piece) -> tuple[Piece, ...]:
        """Its whole unit, with the fallen and those off the table."""
        if piece.unit is None:
            return (piece,)
        return tuple(other for other in self.game.pieces if other.unit == piece.unit and other.side == piece.side)

    def is_friend(self, piece: Piece) -> bool:
        """Of the actor, who is his own."""
        if self.request.actor is None:
            return False
        return piece.name == self.actor.name or (piece.side is not None and piece.side == self.actor.side)

    # Reasoning

    def modify(
        self, key: str, name: str, value: float, source: Source, *, ours: bool = False, times: bool = False
    ) -> float:
        """Lists a modifier, unless it changes nothing, and gives its value after any overruling."""
        final = self.request.overrides.get(self.scope + key, value)
        final = int(final) if final == int(final) else final
        if final != value or value != (1 if times else 0):
            was = value if final != value else None
            self.modifiers.append(Modifier(self.scope + key, name, final, source, ours, times, was))
        return final

    @property
    def total(self) -> float:
        """The sum of the modifiers that add."""
        return sum(modifier.value for modifier in self.modifiers if not modifier.times)

    @property
    def factor(self) -> float:
        """The product of the modifiers that multiply."""
        return math.prod(modifier.value for modifier in self.modifiers if modifier.times)

    def forbid(self, key: str, text: str, *, ours: bool = False) -> bool:
        """Gives a reason why it cannot be done, and whether that stands. Carry on either way: players may overrule."""
        overruled = self.is_overruled(key)
        self.reasons.append(Reason(text, ours, self.scope + key, overruled))
        return not overruled

    def is_overruled(self, key: str) -> bool:
        return self.scope + key in self.request.overrides

    @property
    def forbidden(self) -> Reason | None:
        return next((reason for reason in self.reasons if reason.id and not reason.overruled), None)

    def explain(self, text: str, *, ours: bool = False) -> None:
        self.reasons.append(Reason(text, ours))

    def assume(self, text: str) -> None:
        self.assumptions.append(text)

    def close_call(self, text: str) -> None:
        self.close_calls.append(text)

    def part(self, scope: str, **changes: object) -> "Case[Tables]":
        """A clean sheet for one part of the ruling, such as one man in a blast, with changes to the request."""
        request = self.request.model_copy(update=changes)
        scope = f"{self.scope}{scope}/"
        return Case(self.book, self.mm_per_unit, self.situation, self.scene, request, scope, self.from_above)

    def conclude(self, verdict: Verdict) -> Verdict:
        """The verdict with all that was noted here. If the action is forbidden, that becomes the headline."""
        if bar := self.forbidden:
            headline = bar.text.rstrip(".")
            verdict = replace(verdict, headline=headline, possible=False, chance=Fraction(0), odds=(), procedure=None)
        return replace(
            verdict,
            action=self.request.action,
            actor=self.request.actor,
            target=self.request.target,
            weapon=self.request.weapon,
            aim=self._aim_point(verdict),
            range_mm=self.range_mm,
            range=self.range,
            band=self.band,
            sight=self.sight,
            exposure=self.exposure,
            blocked_by=self.blocked_by,
            modifiers=tuple(self.modifiers),
            reasons=tuple(dict.fromkeys(self.reasons)),
            close_calls=tuple(dict.fromkeys(self.close_calls)),
            assumptions=tuple(dict.fromkeys(self.assumptions)),
            fired=self._fired(verdict),
        )

    def _aim_point(self, verdict: Verdict) -> AimPoint | None:
        if self.request.point_mm is None and not (verdict.shapes and self.request.target):
            return None
        return AimPoint.of(self.aim)

    def _fired(self, verdict: Verdict) -> tuple[Fired, ...]:
        asked = self.request
        if not verdict.possible or asked.actor is None or not self.book.actions[asked.action].fires:
            return ()
        by_parts = tuple(fired for part in verdict.parts for fired in part.fired)
        floor = self.aim.level.floor if asked.point_mm else 0
        own = Fired(self.situation.turn, asked.action, asked.actor, asked.weapon, asked.target, asked.point_mm, floor)
        return tuple(dict.fromkeys(by_parts)) or (own,)

    def _given(self, value: str | None, what: str) -> str:
        if value is None:
            raise RulesError(f"{self.book.actions[self.request.action].label} needs {what}. Choose one.")
        return value


def _setting(values: Mapping[str, Value], switches: Mapping[str, Switch], key: str) -> Setting:
    value = switches[key].spelt(values[key]) if key in values else switches[key].default
    return Setting(None if value == Switch.AUTO else value)
