"""What a simulated frame costs, in processor time on one thread, beside encoding that frame as a JPEG."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from tests.vision.scenes import random_table, soldier
from vision import simulator as sim

TABLE_MM = (1829.0, 1219.0)
STEPS = range(9)


def cost_ms(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return (time.process_time() - start) * 1000


def measure(size_px: tuple[int, int], seed: int) -> None:
    table = random_table(seed, 80, table_mm=TABLE_MM, size_px=size_px, projector=sim.projector_beside(TABLE_MM))
    film, scene = table.simulator.frame, table.scene
    jobs = {
        "first frame": [table.frame],
        "nothing changed": [table.frame for _ in STEPS],
        "a piece moved": [partial(film, scene.adding(*soldier(12, (900 + 9 * step, 600)))) for step in STEPS],
        "a hand moved": [partial(film, scene.adding(sim.Hand((700 + 9 * step, 600), (500, -200)))) for step in STEPS],
        "a new projection": [partial(film, scene, np.full((720, 1280, 3), step, np.uint8)) for step in STEPS],
    }
    costs_ms = {name: statistics.median(map(cost_ms, works)) for name, works in jobs.items()}
    jpeg = partial(cv2.imencode, ".jpg", table.frame())
    jpeg_ms = statistics.median(cost_ms(jpeg) for _ in STEPS)
    print("{} x {}, 80 tags, with a projector".format(*size_px))
    for name, ms in costs_ms.items():
        print(f"  {name:<18}{ms:7.0f} ms {ms / jpeg_ms:7.1f} x JPEG")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    measure((1920, 1080), seed=1)
    measure((3840, 2160), seed=2)
