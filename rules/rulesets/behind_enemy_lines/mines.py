"""Minefields, crossed on foot or by a vehicle."""

from rules.pieces import Piece
from rules.rulesets import odds
from rules.rulesets.behind_enemy_lines import blasts, dice, wrecks
from rules.rulesets.behind_enemy_lines.charges import on_armour
from rules.rulesets.behind_enemy_lines.movement import pace_of
from rules.rulesets.behind_enemy_lines.rows import Risk
from rules.rulesets.behind_enemy_lines.tables import Ruling, card_of
from rules.rulesets.play import Play
from rules.rulesets.verdict import Odds, Verdict
from rules.terrain import Terrain

_MAN_TRIPS, _VEHICLE_TRIPS, _PROBED_MINE_FIRES = 12, 9, 11
_INSIDE, _OUTSIDE = Risk(wounds="1D-4", on="9+"), Risk(on="10+")


def cross(case: Ruling) -> Verdict:
    piece, field = case.actor, _field_crossed(case)
    if field is None:
        case.forbid("no-mines", f"{piece.name} has not been in a minefield this turn.")
    anti_tank = field is not None and case.state(field, "mines").text == "anti-tank"
    if piece.is_vehicle:
        return case.conclude(_driving_through(case, piece, anti_tank=anti_tank))
    drill = case.option("mine_drill").text
    if anti_tank and drill != "probing":
        case.forbid("too-light", "A man does not set off anti-tank mines.", ours=True)
    if drill == "following in file":
        case.forbid("in-file", "In single file, only the leader rolls.")
    rolls = 2 if drill == "moving" and pace_of(case, piece)[0] == "run" else 1
    area = blasts.burst(case, piece, direct=piece, blast="mine")

    def resolve(play: Play) -> None:
        if not any(dice.reaches(play, f"{piece.name} comes on a mine", _MAN_TRIPS) for _ in range(rolls)):
            play.say(f"{piece.name} comes on no mine.")
        elif drill == "probing" and not dice.reaches(play, "It explodes", _PROBED_MINE_FIRES):
            play.say(f"{piece.name} finds a mine, and marks it.")
        else:
            play.say(f"A mine explodes under {piece.name}.")
            area.resolve(play)

    chance = odds.at_least(_MAN_TRIPS)
    bang = odds.at_least_once(chance, rolls) * (odds.at_least(_PROBED_MINE_FIRES) if drill == "probing" else 1)
    headline = f"A mine on {_MAN_TRIPS}{', rolled twice for running' if rolls == 2 else ''}"
    return case.conclude(
        Verdict(headline, _MAN_TRIPS, chance, rolls, odds=(Odds("One explodes", bang),), procedure=resolve)
    )


def _field_crossed(case: Ruling) -> Terrain | None:
    """Of several, one that was laid for its like."""
    fields = [item for item in case.crossed(case.actor) if item.kind == "minefield"]
    meant = (field for field in fields if (case.state(field, "mines").text == "anti-tank") == case.actor.is_vehicle)
    return next(meant, fields[0] if fields else None)


def _driving_through(case: Ruling, vehicle: Piece, *, anti_tank: bool) -> Verdict:
    soft = card_of(case, vehicle).build == "soft"
    heavy_mine = on_armour(case.part("mine"), vehicle, case.book.weapons["anti-tank-mine"]).procedure

    def resolve(play: Play) -> None:
        if not dice.reaches(play, f"{vehicle.name} runs over a mine", _VEHICLE_TRIPS):
            play.say(f"{vehicle.name} gets through.")
        elif anti_tank and heavy_mine:
            heavy_mine(play)
        elif soft:
            wrecks.damage(play, case, vehicle, "engine")
            play.say(f"Each man in it takes {_INSIDE.effect}")
            wrecks.hurt_riders(play, case, vehicle, _INSIDE)
            wrecks.roll_damage(play, case, vehicle, {"11+": "fire"})
        else:
            wrecks.roll_damage(play, case, vehicle, {"9+": "track"})
            wrecks.hurt_riders(play, case, vehicle, _OUTSIDE)

    return Verdict(
        dice.headline("A mine", _VEHICLE_TRIPS), _VEHICLE_TRIPS, odds.at_least(_VEHICLE_TRIPS), 1, procedure=resolve
    )
