"""Smoke, and the wind that spreads it."""

import math
from collections.abc import Iterator
from dataclasses import replace

from rules.geometry import Cloud, Template, features, position, templates
from rules.geometry.levels import Spot
from rules.pieces import Piece, Pose
from rules.rulesets import shapes
from rules.rulesets.behind_enemy_lines.soldier import stat
from rules.rulesets.behind_enemy_lines.tables import Ruling
from rules.rulesets.effects import Effect, PutTerrain, RemoveTerrain, SetCondition, SetState, unused_name
from rules.rulesets.play import Play
from rules.rulesets.verdict import Verdict
from rules.terrain import Terrain

_TURNS_A_MINUTE = 6
_CHOKING_TURNS = 3
_WINDS = (("east", 0), ("south-east", 315), ("south-west", 225), ("west", 180), ("north-west", 135), ("north-east", 45))


def first_smoke(case: Ruling, at: Spot) -> Template:
    return templates.nested({"smoke": _cloud(case).template(at, case.condition("wind_deg").number, 1)})


def lay_smoke(play: Play, case: Ruling, at: Spot) -> None:
    minutes = play.roll("Minutes that the smoke lasts")
    state = {"laid_turn": case.situation.turn, "lasts": minutes * _TURNS_A_MINUTE}
    pose = Pose(*at.xy, facing_deg=case.condition("wind_deg").number)
    smoke = Terrain(unused_name(play.now(case.game), "Smoke"), "smoke", _cloud(case).outline(1), state=state, pose=pose)
    play.show(*shapes.zones_drawn(first_smoke(case, at)))
    play.say(
        f"{smoke.name} will spread downwind for {minutes} minutes.",
        PutTerrain(features.cloud_on(case.scene, smoke, at)),
    )


def drift(case: Ruling) -> Iterator[Effect]:
    """Smoke lengthens or clears, and wears down the men inside it."""
    table_mm = math.hypot(case.game.width_mm, case.game.depth_mm)
    longest = math.ceil(table_mm / case.mm(case.book.rulings.smoke_growth))
    choking: dict[str, Piece] = {}
    for item in case.scene.terrain:
        if item.kind != "smoke" or not case.state(item, "laid_turn").is_set:
            continue
        age = case.situation.turn - case.state(item, "laid_turn").whole
        if age >= case.state(item, "lasts").whole:
            yield RemoveTerrain(item.name)
        elif 0 < age < longest:
            yield PutTerrain(replace(item, outline=_cloud(case).outline(age + 1)))
        if age > 0 and age % _CHOKING_TURNS == 0:
            men = (man for man in case.game.in_play if not man.is_vehicle)
            choking |= {man.name: man for man in men if item in position(case.scene, man).inside}
    for man in choking.values():
        yield SetState(man.name, "stamina", stat(case, man, "stamina"))
        yield SetState(man.name, "endurance", max(stat(case, man, "endurance") - 1, 0))


def wind(case: Ruling) -> Verdict:
    def resolve(play: Play) -> None:
        name, toward_deg = _WINDS[play.roll("The wind", 1) - 1]
        play.say(f"The wind blows toward the {name}.", SetCondition("wind_deg", toward_deg))

    case.explain("The die gives where it blows to, not where it comes from.", ours=True)
    return case.conclude(Verdict("Roll one die for the wind", procedure=resolve))


def _cloud(case: Ruling) -> Cloud:
    growth_mm = case.mm(case.book.rulings.smoke_growth)
    return Cloud(case.mm(case.book.sighting.smoke_width), growth_mm, longer_mm=growth_mm)
