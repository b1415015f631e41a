"""The facts of the table, free of any one rulebook. docs/geometry.md explains the model."""

from rules.geometry import templates
from rules.geometry.buildings import Gap
from rules.geometry.cover import AtGap, Position, Profile, at_gaps, just_behind, position, profile
from rules.geometry.groups import Cohesion, cohesion, within_radius
from rules.geometry.measure import (
    Angle,
    Aspect,
    Distance,
    Place,
    aspect,
    base_outline,
    bearing_deg,
    distance,
    group_centre,
    in_contact,
    off_facing,
    step,
)
from rules.geometry.scene import Scene, Veil
from rules.geometry.sight import Crossing, Sight, exposure_table, sight, watchers
from rules.geometry.templates import Cloud, Hit, Template, hits, near_misses, scatter

__all__ = [
    "Angle",
    "Aspect",
    "AtGap",
    "Cloud",
    "Cohesion",
    "Crossing",
    "Distance",
    "Gap",
    "Hit",
    "Place",
    "Position",
    "Profile",
    "Scene",
    "Sight",
    "Template",
    "Veil",
    "aspect",
    "at_gaps",
    "base_outline",
    "bearing_deg",
    "cohesion",
    "distance",
    "exposure_table",
    "group_centre",
    "hits",
    "in_contact",
    "just_behind",
    "near_misses",
    "off_facing",
    "position",
    "profile",
    "scatter",
    "sight",
    "step",
    "templates",
    "watchers",
    "within_radius",
]
