"""Smoke: laying it, and how it grows and clears."""

from collections.abc import Iterator
from dataclasses import replace

from rules.geometry import Cloud, Template, features
from rules.geometry.levels import Spot
from rules.pieces import Pose
from rules.rulesets.effects import Effect, PutTerrain, RemoveTerrain, unused_name
from rules.rulesets.fire_and_maneuver.aiming import take_aim
from rules.rulesets.fire_and_maneuver.blasts import scattered
from rules.rulesets.fire_and_maneuver.harm import listing, roll_to_hit
from rules.rulesets.fire_and_maneuver.tables import Sheet
from rules.rulesets.play import Play
from rules.rulesets.shapes import drawn
from rules.rulesets.verdict import Verdict
from rules.terrain import Terrain

SMOKE_STEP = 3


def lay(case: Sheet) -> Verdict:
    aim = take_aim(case, None)
    lasts, wind_deg = 5 if aim.arm.large else 4, case.condition("wind_deg").number
    case.explain(f"It grows downwind each turn, and lasts {lasts} turns.")

    def laid(spot: Spot) -> Template:
        return _cloud(case).template(spot, wind_deg, 1)

    def resolve(play: Play) -> None:
        for hit in roll_to_hit(case, play, replace(aim, shots=1), "the point"):
            if landed := (case.aim if hit else scattered(case, play, aim)):
                state, pose = {"laid_turn": case.situation.turn, "lasts": lasts}, Pose(*landed.xy, facing_deg=wind_deg)
                item = Terrain(
                    unused_name(case.game, "Smoke"), "smoke", _cloud(case).outline(1), state=state, pose=pose
                )
                play.show(*drawn("smoke", "smoke", laid(landed).region, landed))
                play.say("Smoke starts to spread.", PutTerrain(features.cloud_on(case.scene, item, landed)))

    grown = _cloud(case).template(case.aim, wind_deg, lasts)
    shapes = drawn(f"by turn {lasts}", "safe", grown.region, case.aim)
    shapes += drawn("smoke", "smoke", laid(case.aim).region, case.aim)
    listed = tuple(listing(case, hit, None) for hit in case.under_template(laid(case.aim)))
    return case.conclude(Verdict(aim.headline, aim.needs, aim.chance, 1, shapes=shapes, hits=listed, procedure=resolve))


def spread(case: Sheet) -> Iterator[Effect]:
    for item in case.game.terrain:
        if item.kind == "smoke" and (laid := case.state(item, "laid_turn")).is_set:
            age = case.situation.turn - laid.whole + 1
            if age > case.state(item, "lasts").whole:
                yield RemoveTerrain(item.name)
            elif age > 1:
                yield PutTerrain(replace(item, outline=_cloud(case).outline(age)))


def _cloud(case: Sheet) -> Cloud:
    step_mm = case.mm(SMOKE_STEP)
    return Cloud(step_mm, step_mm, longer_mm=step_mm, wider_mm=step_mm, upwind_mm=step_mm / 2)
