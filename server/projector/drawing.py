"""From the programme to figures. All of it is worked out from what a spectator knows, and from nothing else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rules.errors import RulesError
from rules.ground import polygons_of
from rules.rulesets import to_json
from server.battle import Battle, State, events
from server.errors import ServerError
from server.projector import fields, scenery, shots, showings
from server.projector.fields import Drawn
from server.projector.figures import Figure, Line, Patch
from server.projector.programme import Item
from server.views.knowledge import MOST_ENTRIES_IN_A_TURN, Knowledge
from server.views.table import Json, polygons_json, table_json


@dataclass(frozen=True)
class Drawing:
    figures: tuple[Figure, ...] = ()
    scenery: tuple[Figure, ...] = ()
    """What a map shows of its own accord, and only a projector needs drawn."""
    replayed: State | None = None
    resting: frozenset[int] = frozenset()
    """The items that cannot be drawn just now: their piece is hidden, say, or has fallen."""


def draw_all(known: Knowledge, battle: Battle, items: Sequence[Item], layers: showings.Layers) -> Drawing:
    drawn, resting = [], set()
    for item in items:
        try:
            drawn.append((item.showing, draw(known, battle, item.showing)))
        except (RulesError, ServerError):
            resting.add(item.id)
    for showing, one in reversed(drawn):
        if isinstance(showing, showings.Replay):
            then = known.state_at(showing.number)
            return Drawing(tuple(one.figures), tuple(scenery.replayed(then, known.game)), then, frozenset(resting))
    # Zones are large, so they go underneath.
    ordered = [one for showing, one in sorted(drawn, key=lambda pair: not isinstance(pair[0], showings.Zone))]
    figures = [
        *fields.interlocks([field for one in ordered for field in one.fields]),
        *(figure for one in ordered for figure in one.figures),
        *(_latest_action(known, battle) if layers.action else ()),
    ]
    table = [
        *(scenery.areas(known.game) if layers.areas else ()),
        *(scenery.smoke_and_mines(known.game) if layers.smoke else ()),
        *(scenery.put_back_guide(known.state) if layers.put_back else ()),
    ]
    return Drawing(tuple(figures), tuple(table), None, frozenset(resting))


def draw(known: Knowledge, battle: Battle, showing: showings.Showing) -> Drawn:
    """Refuses what cannot be shown."""

    def work_out() -> Drawn:
        match showing:
            case showings.Zone():
                return fields.zone(known, showing)
            case showings.Arcs():
                return fields.arcs(known, showing)
            case showings.Reach():
                return shots.reach(known, showing)
            case showings.Ruling():
                return shots.ruling(known, showing)
            case showings.Ruler():
                return shots.ruler(known, showing)
            case showings.Replay():
                return Drawn("Replay", list(_action_at(known, battle, showing.number, until=showing.number)))
            case showings.Outcome():
                if figures := list(_action_at(known, battle, showing.number, until=known.whole.number)):
                    return Drawn("Fall of shot", figures)
                raise ServerError("That entry of the log has nothing that all may see on the table. Choose a shot.")

    if isinstance(showing, showings.Replay | showings.Outcome):  # They rest on the log, and not only on the table.
        return work_out()
    return known.remembered(("projected", showing.model_dump_json(exclude={"pin"})), work_out)


def drawing_json(drawing: Drawing) -> Json:
    """For the overview, which draws it over a map."""
    return {
        "figures": [_figure_json(figure) for figure in drawing.figures if _is_visible(figure)],
        "table": drawing.replayed and table_json(drawing.replayed),
    }


def _action_at(known: Knowledge, battle: Battle, number: int, until: int) -> Iterator[Figure]:
    """The action that an entry declares or settles, with its outcome if that had come by `until`."""
    entry = next(battle.entries(number - 1, number), None)
    if entry and isinstance(entry.event, events.Outcome) and entry.event.declared is not None:
        entry = next(battle.entries(entry.event.declared - 1, entry.event.declared))
    told = entry and known.told(entry)
    if not entry or not told or not isinstance(told.event, events.Declared):
        return
    then, outcome = known.state_at(entry.number), None
    undone = battle.state_at(until).undone
    for later in battle.entries(entry.number, min(until, entry.number + MOST_ENTRIES_IN_A_TURN)):
        settles = isinstance(later.event, events.Outcome) and later.event.declared == entry.number
        if settles and later.action not in undone and (public := known.told(later)):
            outcome = public.event if isinstance(public.event, events.Outcome) else None
    if entry.action not in undone:
        yield from shots.action(then.game, told.event, outcome)


def _latest_action(known: Knowledge, battle: Battle) -> list[Figure]:
    for entry in reversed(known.this_turn()):
        if isinstance(entry.event, events.Declared) and (
            figures := list(_action_at(known, battle, entry.number, until=known.whole.number))
        ):
            return figures
    return []


def _is_visible(figure: Figure) -> bool:
    return bool(polygons_of(figure.region)) if isinstance(figure, Patch) else True


def _figure_json(figure: Figure) -> Json:
    if isinstance(figure, Patch):
        polygons = polygons_json(figure.region.simplify(0.2))
        return {
            "kind": "patch",
            "polygons": polygons,
            "colour": figure.colour,
            "fill": figure.fill,
            "rim_mm": figure.rim_mm,
        }
    return {"kind": "line" if isinstance(figure, Line) else "words", **to_json(figure)}
