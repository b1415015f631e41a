"""How long the geometry takes on a crowded made-up table, and on one ten times as large.

Run it as `uv run python -m benchmarks.geometry`. Times are this process's CPU time. It exits with 1 if the 95th
percentile misses a goal.
"""

import math
import random
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial

from rich.console import Console
from rich.table import Table

from rules import geometry
from rules.game import Game
from rules.geometry import MoveCosts, Scene, Veil
from rules.pieces import Base, Piece, Pose
from rules.terrain import KINDS, Terrain, rectangle

_TWENTY_ITEMS = (
    *["building"] * 4, *["wall"] * 3, *["hedge"] * 2, *["woods"] * 2, *["hill"] * 2,
    "ruin", "fence", "crops", "foxhole", "bunker", "rough", "smoke",
)  # fmt: skip
_VEILS = {"woods": Veil(25.4, 25.4, 152.4, 0.0), "smoke": Veil.depth(0.0)}
_BANDS = {"short": 304.8, "medium": 609.6, "long": 1219.2}
_COSTS = MoveCosts({"woods": 2, "rough": 2}, {"wall": 50.8, "hedge": 50.8, "hill": 50.8, "door": 50.8, "window": 101.6})
_GOALS_MS = {"One ruling": 10.0, "One fire zone": 100.0, "Sight between 100 and 100": 500.0}


def crowded_table(times: int) -> Game:
    """200 pieces, a twentieth of them tanks, and 60 terrain items on 8 x 5 ft; or so many times all three."""
    dice = random.Random(times)
    width_mm, depth_mm = 2438.4 * math.sqrt(times), 1524.0 * math.sqrt(times)

    def anywhere() -> Pose:
        return Pose(dice.uniform(0, width_mm), dice.uniform(0, depth_mm), 0, dice.uniform(0, 360), 1.0, 1.0)

    terrain = []
    for number, kind in enumerate(_TWENTY_ITEMS * 3 * times):
        length_mm, across_mm = KINDS[kind].size_mm
        outline = rectangle(length_mm, across_mm)
        if kind in ("hill", "woods", "rough"):
            spokes = [(turn * math.tau / 16, dice.uniform(0.4, 0.55)) for turn in range(16)]
            outline = tuple((length_mm * r * math.cos(a), across_mm * r * math.sin(a)) for a, r in spokes)
        floors = 2 if kind == "building" else 1
        terrain.append(Terrain(f"{kind} {number}", kind, outline, floors=floors, pose=anywhere()))
    pieces = [
        Piece(f"tank {number}", base=Base.rectangle(80, 40), height_mm=38, vehicle="tank", pose=anywhere())
        if number % 20 == 0
        else Piece(f"man {number}", pose=anywhere())
        for number in range(200 * times)
    ]
    return Game("none", width_mm, depth_mm, pieces=tuple(pieces), terrain=tuple(terrain)).settled()


def ruling(game: Game, shooter: Piece, target: Piece) -> None:
    """Every fact of one shot, just after a move, so that the scene is made afresh."""
    scene = Scene(game, _VEILS)
    line = geometry.sight(scene, shooter, target)
    geometry.just_behind(scene, line, target)
    geometry.position(scene, target)
    geometry.distance(shooter, target, edges=True)
    geometry.aspect(target, shooter)


def times_ms(jobs: Sequence[Callable[[], object]]) -> list[float]:
    taken = []
    for job in jobs:
        started = time.process_time()
        job()
        taken.append(1000 * (time.process_time() - started))
    return sorted(taken)


def measure(game: Game) -> dict[str, list[float]]:
    results = {"Preparing the terrain": times_ms([partial(Scene, game, _VEILS)])}
    scene, ours, theirs = Scene(game, _VEILS), game.pieces[:100], game.pieces[100:200]
    moves = [(piece, geometry.step(piece, piece.placed.facing_deg, 200.0)) for piece in ours[:20]]
    jobs: dict[str, list[Callable[[], object]]] = {
        "One ruling": [partial(ruling, game, *pair) for pair in zip(ours, theirs, strict=True)],
        "One fire zone": [partial(geometry.fire_zone, scene, piece, _BANDS) for piece in ours[:40]],
        "Sight between 100 and 100": [partial(geometry.exposure_table, scene, ours, theirs)] * 3,
        "Cheapest 200 mm move": [partial(geometry.cheapest_route, scene, *move, _COSTS) for move in moves],
        "Reach of 254 mm": [partial(geometry.reach, scene, piece, 254.0, _COSTS) for piece in ours[:20]],
        "100 enemies watch a move": [partial(geometry.glimpses, scene, p, [end], theirs) for p, end in moves[:5]],
    }
    return results | {name: times_ms(batch) for name, batch in jobs.items()}


def main() -> int:
    usual, tenfold = measure(crowded_table(1)), measure(crowded_table(10))
    table = Table("Milliseconds", "Median", "95%", "Goal", "Median at 10x", "Growth")
    missed = False
    for name, taken in usual.items():
        median, large = statistics.median(taken), statistics.median(tenfold[name])
        slow = taken[math.ceil(0.95 * len(taken)) - 1]
        goal = _GOALS_MS.get(name, math.inf)
        missed |= slow > goal
        verdict = "" if goal == math.inf else f"{goal:g} {'met' if slow <= goal else 'MISSED'}"
        # Windows counts CPU time in steps of 16 ms, so a median can be zero.
        growth = f"{large / median:.1f}x" if median else ""
        table.add_row(name, f"{median:.1f}", f"{slow:.1f}", verdict, f"{large:.1f}", growth)
    Console().print(table)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
