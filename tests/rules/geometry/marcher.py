"""A slow, obvious judge of sight: it walks along rays in small steps, and asks the surface what is there."""

import math

import numpy as np
import shapely

from rules.ground import covered, footprint

COLUMNS, ROWS, STEP_MM = 9, 30, 0.5


def marched_exposure(table, observer, target):
    """The share of a grid of points on a man that are in view, over hills, obstacles and the roofs of houses."""
    surface = table.game.surface
    start, end = np.array(observer.placed.xy), np.array(target.placed.xy)
    eye_mm = surface.top_mm(start) + 0.9 * observer.body_height_mm
    left = np.array([start[1] - end[1], end[0] - start[0]]) / math.dist(start, end)
    feet = end + ((np.arange(COLUMNS) + 0.5) / COLUMNS - 0.5)[:, None] * 0.4 * target.height_mm * left
    heights_mm = surface.top_mm(feet)[:, None] + (np.arange(ROWS) + 0.5) / ROWS * target.body_height_mm
    shares = np.linspace(0, 1, int(math.dist(start, end) / STEP_MM))
    top_mm = surface.top_mm(start + shares[:, None] * (feet[:, None] - start))  # (columns, steps)
    ray_mm = eye_mm + shares * (heights_mm[..., None] - eye_mm)  # (columns, rows, steps)
    return 1 - (ray_mm < top_mm[:, None]).any(axis=2).mean()


def marched_depth_mm(table, observer, target, kind):
    """How much of the line from an eye to the top of a head is in any item of a kind."""
    surface, start, end = table.game.surface, np.array(observer.placed.xy), np.array(target.placed.xy)
    steps = int(math.dist(start, end) / 0.1)
    shares = (np.arange(steps) + 0.5) / steps
    points = start + shares[:, None] * (end - start)
    eye_mm = surface.top_mm(start) + 0.9 * observer.body_height_mm
    over_mm = eye_mm + shares * (surface.top_mm(end) + target.body_height_mm - eye_mm) - surface.ground_mm(points)
    inside = [covered(item, points) & (over_mm < item.tall_mm) for item in table.terrain if item.kind == kind]
    return np.any(inside, axis=0).mean() * math.dist(start, end)


def standing_clear(table, men):
    """Those who are in no obstacle and at no edge, each put on the ground or on the roof where he is."""
    solids = [footprint(item) for item in table.terrain if item.form == "solid"]
    edges = [footprint(item).boundary for item in table.terrain if item.form != "volume" and not item.is_dome]
    awkward = shapely.GeometryCollection([*solids, *edges])
    clear = [one for one in men if awkward.is_empty or awkward.distance(shapely.Point(one.placed.xy)) > 8]
    return [one.at(*one.placed.xy, float(table.game.surface.top_mm(one.placed.xy))) for one in clear]
