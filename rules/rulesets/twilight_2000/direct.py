"""Direct fire and throws, at a piece or at a point."""

import math
from dataclasses import replace

from rules.geometry import Place, Sight, bearing_deg, distance, levels, scatter, step
from rules.geometry.levels import OFF_THE_WALL_MM, Spot
from rules.rulesets.play import Play
from rules.rulesets.shapes import fallen
from rules.rulesets.twilight_2000 import arms, hit_numbers
from rules.rulesets.twilight_2000.bursts import Burst
from rules.rulesets.twilight_2000.damage import Cover, Damage, cover_of, is_from_above
from rules.rulesets.twilight_2000.hulls import Hull
from rules.rulesets.twilight_2000.moving import pace
from rules.rulesets.twilight_2000.people import aiming, attribute, check_able, passes, percent
from rules.rulesets.twilight_2000.seeing import aim_of, look, look_at_aim
from rules.rulesets.twilight_2000.tables import Round, Sheet
from rules.rulesets.twilight_2000.wounds import Body, stagger
from rules.rulesets.verdict import Odds, Verdict

_LEAST, _MOST = 1, 90
_STRAY_PERCENT = 10
_DIRECTIONS = ("long", "long and right", "right", "short and right", "short", "short and left", "left", "long and left")


def fire(case: Sheet, load: Round) -> Verdict:
    firer, arm = case.actor, arms.arm_of(case)
    bands, thrown = arms.bands_of(case, load), arm.kind in arms.THROWN
    if (band := case.measure(distance(firer, aim_of(case)), bands)) is None:
        case.forbid("range", "Out of range." if bands else "That round has no direct fire.")
        band = next(reversed(bands), "long")
    line = look_at_aim(case, firer, walls_count=not thrown)
    arms.check_ready(case)
    victim = _victim(case, line, steed=bool(case.option("at_mount"))) if case.request.target else None
    chosen = _chosen_location(case, victim)
    if thrown:
        needs = hit_numbers.for_throw(case, band)
    elif arm.kind == "missile":
        needs = hit_numbers.for_missile(case, line)
    else:
        needs = hit_numbers.for_shot(case, band, line, chosen)
    shots = arms.shots_of(case, load)
    shots = 1 if needs.later is None else shots
    damage, impact = _damage(case, load, band), _impact(case, line)
    first, later = (
        percent(number if thrown else min(max(number, _LEAST), _MOST)) for number in (needs.first, needs.later or 0)
    )

    def resolve(play: Play) -> None:
        arms.spend(case, play, shots)
        hits = 0
        for number in range(shots):
            chance = later if number else first
            if victim and play.now(case.game).piece(victim.piece.name).casualty and not load.explodes:
                break
            if passes(play, f"{firer.name}, shot {number + 1} of {shots}", float(100 * chance)):
                play.say(f"Shot {number + 1} hits.")
                if victim and (load.damage or not load.explodes):
                    hits += victim.strike(case, play, damage, None if number else chosen)
                if load.explodes:
                    Burst(case.part("burst"), load, impact).explode(play, struck=victim.piece if victim else None)
                continue
            play.say("A miss.")
            if load.explodes and (thrown or arms.class_of(case).strays):
                Burst(case.part("burst"), load, _stray(case, play, band, impact)).explode(play)
            elif isinstance(victim, Body) and case.state(victim.piece, "riding"):
                other = "the rider" if victim.steed else "his mount"
                if passes(play, f"It strikes {other} instead", min(_STRAY_PERCENT, float(100 * chance) / 2)):
                    hits += _victim(case, line, steed=not victim.steed).strike(case, play, damage)
        if victim and not load.knockdown:
            stagger(case, play, victim.piece, hits)

    odds = [Odds(f"At least one of {shots} hits", 1 - (1 - first) * (1 - later) ** (shots - 1))] * (shots > 1)
    odds += [Odds("Each later shot hits", later)] * (shots > 1 and later != first)
    verdict = Verdict(f"Hits on {int(100 * first)} or less", needs.first, first, shots, procedure=resolve)
    if victim:
        harms = victim.odds(case, damage, first, chosen)
        odds += harms
        harmless = victim.piece.is_vehicle and not any(entry.chance for entry in harms)
        verdict = replace(verdict, cover=victim.cover.described(victim.locations), harmless=harmless)
        case.explain(f"It strikes from the {victim.side} for {damage}; armour counts x{damage.armour_factor:g}.")
    if load.explodes:
        burst = Burst(case, load, impact)
        verdict = replace(verdict, shapes=burst.shapes(), hits=burst.hits())
        case.assume("Those listed are caught if it lands on the aim point.")
    return case.conclude(replace(verdict, odds=tuple(odds)))


def aim(case: Sheet) -> Verdict:
    firer = case.actor
    check_able(case)
    case.measure(distance(firer, case.target))
    look(case, firer, case.target)
    if pace(case, firer) != "still":
        case.forbid("moving", f"{firer.name} cannot aim on the move.")
    line = f"{firer.name} aims at {case.target.name}."
    # Others can read his state, so it must not name a hidden piece.
    aimed = aiming(firer, case.situation.turn, "" if case.target.hidden else case.target.name)
    return case.conclude(Verdict("Aims, doubling his next first shot", procedure=lambda play: play.say(line, *aimed)))


def deviate(case: Sheet, play: Play, origin: Place, centre: Spot, metres: float) -> Spot:
    """Rolls the direction, about the line from the origin."""
    if metres <= 0:
        play.say("It falls 0 m away.")
        return centre
    clockwise_deg = case.book.rulings.scatter_deg[play.roll("Direction of the miss", 1, 10) - 1]
    point_mm = scatter(origin, centre, clockwise_deg, case.mm(metres))
    spot = levels.landing(case.scene, centre, point_mm, plunging=case.plunges)
    play.say(f"It falls {metres:g} m {_DIRECTIONS[round(clockwise_deg / 45) % 8]}{fallen(centre, spot)}.")
    return spot


def _impact(case: Sheet, line: Sight) -> Spot:
    """A round aimed into a building, with no opening on its way, bursts against the wall at that floor."""
    if line.blocked_at is None or case.blocked_by or case.plunges:
        return case.aim
    case.explain(f"It bursts against the wall of {line.blocked_by}.", ours=True)
    wall_mm = line.blocked_at[:2]
    return levels.abreast(case.scene, step(wall_mm, bearing_deg(wall_mm, case.actor), OFF_THE_WALL_MM), case.aim)


def _victim(case: Sheet, line: Sight, *, steed: bool) -> Body | Hull:
    target = case.target
    above = bool(case.option("from_above")) or is_from_above(case, case.actor, target)
    cover = Cover() if case.option("from_above") else cover_of(case, case.actor, target, line)
    if target.is_vehicle:
        return Hull.of(case, target, case.actor, cover, above=above)
    return Body.of(case, target, case.actor, cover, above=above, steed=steed and bool(case.state(target, "riding")))


def _chosen_location(case: Sheet, victim: Body | Hull | None) -> str | None:
    chosen = case.option("location").text
    if not chosen or victim is None:
        return None
    if chosen not in victim.locations:
        case.forbid("location", f"The {chosen} cannot be hit from the {victim.side}.")
        return None
    if not hit_numbers.is_aimed(case):
        case.forbid("unaimed", "Only an aimed shot may choose its location.")
    return chosen


def _damage(case: Sheet, load: Round, band: str) -> Damage:
    arm = arms.arm_of(case)
    if arm.kind == "thrown":
        strength = math.floor(arm.melee.strength * attribute(case, case.actor, "str"))
        return Damage(arm.melee.dice, plus=strength, armour_factor=arm.armour_factor)
    return Damage.of(load, case.book.bands.get(band, case.book.bands["close"]).dice)


def _stray(case: Sheet, play: Play, band: str, aimed: Spot) -> Spot:
    metres: float = play.roll("Distance of the miss", 1, 10)
    if arms.arm_of(case).kind in arms.THROWN:
        half_throw_m = distance(case.actor, aimed).mm / case.mm_per_unit / 2
        metres = min(metres * (1 if band == "effective" else 2), round(half_throw_m, 2))
    return deviate(case, play, case.actor, aimed, metres)
