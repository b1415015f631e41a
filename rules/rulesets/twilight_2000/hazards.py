"""Mines, charges and gas."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import shapely

from rules.geometry import bearing_deg, distance
from rules.ground import footprint
from rules.pieces import Point
from rules.rulesets.effects import Effect, PutTerrain, RemoveTerrain, SetState
from rules.rulesets.odds import at_least_once
from rules.rulesets.play import Play
from rules.rulesets.twilight_2000 import arms
from rules.rulesets.twilight_2000.bursts import Burst
from rules.rulesets.twilight_2000.damage import Cover, Damage
from rules.rulesets.twilight_2000.hulls import Hull
from rules.rulesets.twilight_2000.moving import pace
from rules.rulesets.twilight_2000.people import check_able, check_panic, passes, percent, shifted, task
from rules.rulesets.twilight_2000.tables import ROUNDS_PER_TURN, Round, Sheet
from rules.rulesets.twilight_2000.wounds import Body, wound
from rules.rulesets.verdict import Odds, Verdict
from rules.terrain import Terrain

_STRETCH_M = 5
_TRIPWIRE_PERCENT = 60
_HITS_PER_POINT = 50
_IRRITANT_TURNS = 20
_LINGERING = ("blood", "blister", "nerve")


def detonate(case: Sheet) -> Verdict:
    """A claymore where the actor stands, or a mine or a charge at the point."""
    kind, actor = arms.arm_of(case).kind, case.actor
    case.measure(distance(actor, case.point_mm))
    if kind == "claymore":
        burst = Burst(case, arms.load_of(case), actor.placed.xy, bearing_deg(actor, case.point_mm))
        case.assume(f"The mine is where {actor.name} is, facing the point.")
    else:
        burst = Burst(case, _charge(case) if kind == "charge" else arms.load_of(case), case.point_mm)
    if kind != "charge":
        case.explain("The book gives mines no damage, so these figures are ours.", ours=True)

    def resolve(play: Play) -> None:
        play.say("It explodes.")
        if kind == "charge":
            _contact(case, play)
        burst.explode(play)

    hits = burst.hits()
    return case.conclude(
        Verdict(f"{len(hits) or 'Nobody'} caught", shapes=burst.shapes(), hits=hits, procedure=resolve)
    )


def _charge_damage(case: Sheet) -> Damage:
    return Damage(
        0, plus=_HITS_PER_POINT * case.option("charge").whole, armour_factor=1 if case.option("tamped") else 4
    )


def _charge(case: Sheet) -> Round:
    radius_m, damage = 6 * case.option("charge").whole.bit_length(), _charge_damage(case)
    knockdown_m = radius_m / 2 if case.option("tamped") else radius_m
    case.explain(f"{damage} hits on contact; knockdown to {knockdown_m:g} m, burst to {radius_m} m.")
    if material := case.option("material").text:
        depth_mm = 10 * damage.plus / case.book.materials[material] / damage.armour_factor
        hole_mm = depth_mm - case.option("thickness").whole
        result = f"a hole {hole_mm:.0f} mm across" if hole_mm > 0 else "no hole"
        case.explain(f"It penetrates {depth_mm:.0f} mm of {material}, leaving {result}.")
    return Round(knockdown=knockdown_m, burst=radius_m)


def _contact(case: Sheet, play: Play) -> None:
    for piece in case.game.in_play:
        if distance(case.point_mm, piece, edges=True).within(0):
            victim = (Hull if piece.is_vehicle else Body).of(case, piece, case.point_mm, Cover())
            victim.strike(case, play, _charge_damage(case))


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
    """The middle of each 5 m, or part of it, that this round's move spent among live mines."""
    piece = case.actor
    path = [point for move in case.situation.moves_of(piece.name) for point in move.path_mm]
    for field in case.scene.terrain:
        if field.kind != "minefield" or case.state(field, "lane").text == "lifted":
            continue
        if not piece.is_vehicle and case.state(field, "mines").text == "anti-tank":
            continue
        if len(set(path)) < 2:
            if field in case.scene.terrain_at(piece.placed.xy):
                case.assume("No move is recorded this round, so one stretch of 5 m is rolled.")
                yield field, piece.placed.xy
            continue
        inside = shapely.LineString(path).intersection(footprint(field))
        stretches = math.ceil(round(inside.length / case.mm(_STRETCH_M), 6))
        lines = shapely.MultiLineString([part for part in shapely.get_parts(inside) if part.length])
        for index in range(stretches):
            middle = lines.interpolate((index + 0.5) / stretches, normalized=True)
            yield field, (middle.x, middle.y)


def _lane_chance(case: Sheet, field: Terrain) -> int:
    if case.actor.is_vehicle or case.state(field, "lane").text != "marked":
        return 0
    difficulty = {"trot": "average", "run": "difficult"}.get(pace(case, case.actor))
    return task(case, case.actor, "agl", difficulty) if difficulty else 100


def _tread(case: Sheet, play: Play, field: Terrain | None, point: Point) -> None:
    """The mine goes off under the actor, who is taken to be at that point."""
    piece = case.actor.at(*point, case.game.ground_height(point))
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


def tripwire(case: Sheet) -> Verdict:
    def resolve(play: Play) -> None:
        tripped = passes(play, f"{case.actor.name} trips it", _TRIPWIRE_PERCENT)
        play.say("The wire is tripped: detonate the claymore." if tripped else f"{case.actor.name} steps over it.")

    headline = f"Trips it on {_TRIPWIRE_PERCENT} or less"
    return case.conclude(Verdict(headline, _TRIPWIRE_PERCENT, percent(_TRIPWIRE_PERCENT), procedure=resolve))


def gas(case: Sheet) -> Verdict:
    piece = case.actor
    clouds = [item for item in case.scene.terrain_at(piece.placed.xy) if item.kind == "smoke"]
    found = {(case.state(cloud, "filler").text, case.state(cloud, "density").text) for cloud in clouds}
    agents = sorted({filler for filler, density in found if filler != "smoke" and density in ("thin", "dense")})
    residue = any(density == "residue" for _, density in found)
    if not agents and not residue:
        case.forbid("no-gas", f"{piece.name} is not in any gas.")
    protection = case.state(piece, "protection").text
    masked, suited = protection != "none", protection == "mask and suit"

    def poison(play: Play, location: str, dice: int) -> None:
        wound(case, play, piece, location, play.roll(f"Gas, to the {location}", dice))

    def resolve(play: Play) -> None:
        play.say(f"{piece.name} is exposed, wearing {'a ' + protection if masked else 'no mask'}.")
        if ("irritant" in agents and not masked) or ("blister" in agents and not suited):
            _irritate(case, play)
        if not masked and {"blood", "blister"} & set(agents):
            poison(play, "chest", 1 if case.option("holding_breath") else 2)
        if "nerve" in agents and not suited:
            for location in ("chest",) if masked else ("head", "chest"):
                poison(play, location, 2)
            play.say("After a serious wound, nerve gas goes on working outside the cloud until he has atropine.")
        if residue and not agents and not masked:
            poison(play, "chest", 1)

    headline = f"In {' and '.join(agents)} gas" if agents else "On tainted ground: roll once in six rounds"
    return case.conclude(Verdict(headline, procedure=resolve))


def _irritate(case: Sheet, play: Play) -> None:
    piece = case.actor
    if case.option("first_contact"):
        check_panic(case, play, piece, "flees the cloud")
    if not passes(play, f"{piece.name} bears it", task(case, piece, "con")):
        rounds = _IRRITANT_TURNS * ROUNDS_PER_TURN
        play.say(f"{piece.name} is helpless for {rounds} rounds.", SetState(piece.name, "unconscious", rounds))


def ageing_clouds(case: Sheet) -> Iterator[Effect]:
    for cloud in case.game.terrain:
        if cloud.kind != "smoke" or not (laid := case.state(cloud, "laid_round")).is_set:
            continue
        filler = case.state(cloud, "filler").text
        life = ["forming", *(density for density, turns in case.book.clouds[filler] for _ in range(turns))]
        age = max((case.situation.turn - 1) // ROUNDS_PER_TURN - (laid.whole - 1) // ROUNDS_PER_TURN, 0)
        if age >= len(life) and filler not in _LINGERING:
            yield RemoveTerrain(cloud.name)
        elif (density := life[age] if age < len(life) else "residue") != case.state(cloud, "density").text:
            yield PutTerrain(replace(cloud, state={**cloud.state, "density": density}))
