"""Crossing and clearing minefields."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import shapely
from shapely.ops import nearest_points

from rules.geometry.decks import JOINT_MM
from rules.geometry.levels import spot_of
from rules.geometry.slopes import clusters
from rules.ground import footprint
from rules.pieces import Point
from rules.rulesets.effects import PutTerrain
from rules.rulesets.odds import at_least_once
from rules.rulesets.play import Play
from rules.rulesets.tracks import trails
from rules.rulesets.twilight_2000.bursts import Burst
from rules.rulesets.twilight_2000.damage import Cover, Damage
from rules.rulesets.twilight_2000.hulls import Hull
from rules.rulesets.twilight_2000.moving import pace
from rules.rulesets.twilight_2000.people import check_able, passes, percent, shifted, task
from rules.rulesets.twilight_2000.tables import Sheet
from rules.rulesets.twilight_2000.wounds import Body
from rules.rulesets.verdict import Odds, Verdict
from rules.terrain import Terrain

_STRETCH_M = 5


def mines(case: Sheet) -> Verdict:
    piece, risks = case.actor, list(_risks(case))
    needs = int(case.modify("trigger", "For each 5 m in a minefield", 20 if piece.is_vehicle else 10, "geometry"))
    if not risks:
        case.forbid("no-mines", f"{piece.name} has crossed no mines that it could set off.")
    lanes = {field.name: _lane_chance(case, field) for field, _ in risks}
    safe = Fraction(1)
    for name, keeps_to_lane in lanes.items():
        stretches = sum(field.name == name for field, _ in risks)
        safe *= 1 - (1 - percent(keeps_to_lane)) * at_least_once(percent(needs), stretches)

    def resolve(play: Play) -> None:
        in_lane = {name: passes(play, "Keeps to the marked lane", chance) for name, chance in lanes.items()}
        for number, (field, point) in enumerate(risks, start=1):
            if not in_lane[field.name] and passes(play, f"Stretch {number} of {len(risks)}: a mine", needs):
                _tread(case, play, field, point)
                return
        play.say(f"{piece.name} comes through.")

    headline = f"{len(risks)} rolls: a mine on {needs} or less"
    odds = (Odds("Sets off a mine", 1 - safe),)
    return case.conclude(Verdict(headline, needs, percent(needs), len(risks), odds=odds, procedure=resolve))


def _risks(case: Sheet) -> Iterator[tuple[Terrain, Point]]:
    """The middle of each 5 m, or part of it, that this round's move spent among live mines.

    Fields that touch are one field, and where they overlap the worst counts.
    """
    piece, moves = case.actor, [way for way in trails(case.situation, case.actor) if way.line.length_mm]
    harmless = None if piece.is_vehicle else "anti-tank"
    fields = [item for item in case.crossed(piece) if item.kind == "minefield"]
    live = [f for f in fields if case.state(f, "lane").text != "lifted" and case.state(f, "mines").text != harmless]
    live.sort(key=lambda field: (_lane_chance(case, field), case.state(field, "mines").text == "anti-personnel"))
    if live and not moves:
        case.assume("No move is recorded this round, so one stretch of 5 m is rolled.")
        yield live[0], piece.placed.xy
    for belt in clusters(live, JOINT_MM) if moves else ():
        runs = shapely.MultiLineString([run.points for way in moves for run in way.runs_in(belt) if run.length_mm])
        if stretches := math.ceil(round(runs.length / case.mm(_STRETCH_M), 6)):
            middles = [runs.interpolate((index + 0.5) / stretches, normalized=True) for index in range(stretches)]
        else:  # Only the front or the back of the base has been in it.
            track = shapely.MultiLineString([way.line.points for way in moves])
            middles = [nearest_points(track, shapely.union_all([footprint(field) for field in belt]))[0]]
        for middle in middles:
            yield min(belt, key=lambda field: footprint(field).distance(middle)), (middle.x, middle.y)


def _lane_chance(case: Sheet, field: Terrain) -> int:
    if case.actor.is_vehicle or case.state(field, "lane").text != "marked":
        return 0
    difficulty = {"trot": "average", "run": "difficult"}.get(pace(case, case.actor))
    return task(case, case.actor, "agl", difficulty) if difficulty else 100


def _tread(case: Sheet, play: Play, field: Terrain | None, point: Point) -> None:
    """The mine goes off under the actor, who is taken to be at that point."""
    piece = spot_of(case.scene, point).with_piece(case.actor)
    heavy = field is not None and piece.is_vehicle and case.state(field, "mines").text != "anti-personnel"
    load = case.book.weapons["anti-tank-mine" if heavy else "anti-personnel-mine"].usual
    there = replace(case, situation=replace(case.situation, game=case.game.with_piece(piece))).part("mine")
    play.say(f"{piece.name} sets off a mine, and stops where the burst is drawn.")
    if piece.is_vehicle:
        Hull.of(there, piece, point, Cover()).mined(there, play, Damage.of(load))
    else:
        leg = play.pick("Which leg", ("right leg", "left leg"))
        Body.of(there, piece, point, Cover()).strike(there, play, Damage.of(load), leg)
    Burst(there, load, point).explode(play, struck=piece)


def mine_work(case: Sheet) -> Verdict:
    piece, work = case.actor, case.option("work").text
    check_able(case)
    here = shapely.Point(piece.placed.xy)
    fields = [item for item in case.scene.terrain if item.kind == "minefield"]
    field = min(fields, key=lambda item: footprint(item).distance(here), default=None)
    if field and footprint(field).distance(here) > case.mm(_STRETCH_M):
        field = None
    if work == "detect":
        murky = (case.condition("light").text, case.condition("weather").text) != ("day", "clear")
        difficulty = shifted("easy", murky + bool(field and case.state(field, "camouflaged")))
        needs = max(task(case, piece, asset, difficulty) for asset in ("cbe", "rcn"))
    else:
        difficulty = "easy" if work == "mark" else "average"
        needs = max(task(case, piece, "cbe", difficulty), task(case, piece, "rcn", shifted(difficulty, 1)))
        if field is None:
            case.forbid("no-mines", f"There is no minefield within {_STRETCH_M} m.")

    def resolve(play: Play) -> None:
        if work == "detect":
            if passes(play, "Finds any mines", needs) and field:
                play.say(f"{piece.name} finds {field.name}.", PutTerrain(replace(field, hidden=False)))
            else:
                play.say(f"{piece.name} finds nothing.")
        elif all(passes(play, f"Mine {number + 1}", needs) for number in range(play.roll("Mines in the strip", 1))):
            play.say("That strip is done. Once the lane is through, set it on the minefield.")
        else:
            _tread(case, play, field, piece.placed.xy)

    return case.conclude(Verdict(f"Succeeds on {min(needs, 100)} or less", needs, percent(needs), procedure=resolve))
