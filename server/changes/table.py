"""Changes to the game as a whole: the turn, the weather, smoke and mines, and remarks for the log."""

from dataclasses import replace
from typing import Annotated, Literal

import shapely
from pydantic import Field

from rules.files import suggestion
from rules.game_file.values import overlaid
from rules.options import Options
from rules.pieces import Pose
from rules.rulesets.effects import unused_name
from rules.terrain import KINDS, Outline, Terrain, rectangle
from rules.units import MM_PER_UNIT
from server.access import Forbidden
from server.api.asking import Name, PointMm, require_own, require_powers, require_referee, role
from server.battle import declaring, events
from server.battle.events import Event
from server.battle.wording import display_unit
from server.changes.change import Change, Degrees, Values, check_keys
from server.errors import ServerError
from server.views.knowledge import Knowledge

_Size = Annotated[float, Field(ge=1, le=100_000)]
_Line = Annotated[str, Field(min_length=1, max_length=2000)]


class Turn(Change):
    kind: Literal["turn"]
    turn: Annotated[int, Field(ge=1, le=100_000)]
    phase: Name | None = None
    side: Name | None = None

    def happenings(self, known: Knowledge) -> list[Event]:
        require_powers()
        whole = known.whole
        phases = [phase.name for phase in known.ruleset.book.sequence]
        for what, given, choices in (("phase", self.phase, phases), ("side", self.side, whole.game.sides)):
            if given is not None and given not in choices:
                raise ServerError(f'This game has no {what} "{given}". {suggestion(given, choices)}')
        # Hidden things age too, whoever turns the page.
        beginning = replace(whole.situation, turn=self.turn, phase=self.phase)
        upkeep = known.ruleset.upkeep(beginning) if self.turn > whole.turn else ()
        return [events.TurnSet(self.turn, self.phase, self.side), *declaring.changes(whole.game, upkeep)]


class Conditions(Change):
    kind: Literal["conditions"]
    values: Values

    def happenings(self, known: Knowledge) -> list[Event]:
        require_powers()
        known.ruleset.check(replace(known.game, pieces=(), terrain=(), conditions=overlaid({}, self.values)))
        check_keys(self.values, known.ruleset.book.conditions)
        return [events.ConditionsSet(self.values)]


class SetOptions(Change):
    kind: Literal["options"]
    values: Values

    def happenings(self, known: Knowledge) -> list[Event]:
        require_referee()
        game = replace(known.game, options=overlaid(known.game.options, self.values))
        Options.of(game)
        return [events.SettingsChanged(game)]


class Lay(Change):
    """Smoke, mines or a crater. One size makes a circle of that diameter, and two a rectangle."""

    kind: Literal["lay"]
    terrain: Name
    at_mm: PointMm
    size_mm: _Size | tuple[_Size, _Size] | None = None
    facing_deg: Degrees = 0.0
    state: Values = Field(default={})
    hidden: bool = False
    side: Name | None = None

    def happenings(self, known: Knowledge) -> list[Event]:
        if known.state.playing or self.terrain != "minefield":  # A side may sow its own mines before play.
            require_powers()
        if self.terrain not in KINDS:
            raise ServerError(f'There is no kind of terrain "{self.terrain}". {suggestion(self.terrain, KINDS)}')
        if self.side not in (None, *known.whole.game.sides):
            raise ServerError(f'This game has no side "{self.side}". Choose one of its sides, or none.')
        if self.hidden and not role().is_referee and self.side not in (None, role().side):
            raise Forbidden("Only a side itself, or the referee, can lay what that side keeps hidden. Ask its player.")
        item = Terrain(
            self._name(known),
            self.terrain,
            self._outline(),
            hidden=self.hidden,
            side=self.side or role().side,
            state=overlaid({}, self.state),
            pose=Pose(*self.at_mm, facing_deg=self.facing_deg),
        )
        require_own(item)
        known.ruleset.check(replace(known.game, pieces=(), terrain=(item,)))
        return [events.TerrainAdded(item)]

    def _name(self, known: Knowledge) -> str:
        """By its place, since a serial number would tell how many lie hidden."""
        x, y = (round(mm / MM_PER_UNIT[display_unit(known.game)]) for mm in self.at_mm)
        owner = self.side or role().side
        name = f"{self.terrain.capitalize()} at {x}, {y}"
        name = f"{name} ({(owner or 'hidden')[:30]})" if self.hidden else name
        return unused_name(known.whole.game, f"{name} no.") if name in known.whole.items else name

    def _outline(self) -> Outline:
        if self.size_mm is None:
            return ()
        if isinstance(self.size_mm, tuple):
            return rectangle(*self.size_mm)
        circle = shapely.Point(0, 0).buffer(self.size_mm / 2, quad_segs=8)
        return tuple((round(x, 2), round(y, 2)) for x, y in circle.exterior.coords[:-1])


class Remove(Change):
    kind: Literal["remove"]
    name: Name

    def happenings(self, known: Knowledge) -> list[Event]:
        item = known.game.terrain_item(self.name)
        require_own(item)
        return [events.TerrainRemoved(item.name)]


class Note(Change):
    kind: Literal["note"]
    text: Annotated[str, Field(min_length=1, max_length=10_000)]
    secret: bool = False

    def happenings(self, known: Knowledge) -> list[Event]:
        return [events.Noted(self.text)]

    def audience(self) -> tuple[str, ...] | None:
        return tuple(filter(None, [role().side])) if self.secret else None


class Override(Change):
    kind: Literal["override"]
    what: _Line
    now: _Line
    was: _Line | None = None

    def happenings(self, known: Knowledge) -> list[Event]:
        # The log withholds a remark that names something hidden, so a player could use this one to test names.
        require_referee()
        return [events.Overridden(self.what, self.now, self.was)]


class SetUpAgain(Change):
    kind: Literal["set_up_again"]

    def happenings(self, known: Knowledge) -> list[Event]:
        require_powers()
        return [events.SetUpAgain()]
