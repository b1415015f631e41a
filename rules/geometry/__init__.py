"""The facts of the table, free of any one rulebook. docs/geometry.md explains the model."""

from rules.geometry import templates
from rules.geometry.buildings import Gap
from rules.geometry.catching import Hit, hits, near_misses
from rules.geometry.cover import AtGap, Position, at_gaps, just_behind, position
from rules.geometry.coverage import Template
from rules.geometry.crossings import Crossing
from rules.geometry.doubt import exposure_ranges
from rules.geometry.going import IMPASSABLE, MoveCosts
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
from rules.geometry.movement import Crossed, Route, cheapest_route, reach, route
from rules.geometry.reaction import Glimpse, Interruption, glimpses, interrupt
from rules.geometry.scene import Scene
from rules.geometry.side_view import Profile, profile
from rules.geometry.sight import Sight, exposure_table, sight, watchers
from rules.geometry.templates import Cloud, scatter
from rules.geometry.veils import Veil
from rules.geometry.zones import FireZone, Storey, danger_zone, fire_zone, seen_from

__all__ = [
    "IMPASSABLE",
    "Angle",
    "Aspect",
    "AtGap",
    "Cloud",
    "Cohesion",
    "Crossed",
    "Crossing",
    "Distance",
    "FireZone",
    "Gap",
    "Glimpse",
    "Hit",
    "Interruption",
    "MoveCosts",
    "Place",
    "Position",
    "Profile",
    "Route",
    "Scene",
    "Sight",
    "Storey",
    "Template",
    "Veil",
    "aspect",
    "at_gaps",
    "base_outline",
    "bearing_deg",
    "cheapest_route",
    "cohesion",
    "danger_zone",
    "distance",
    "exposure_ranges",
    "exposure_table",
    "fire_zone",
    "glimpses",
    "group_centre",
    "hits",
    "in_contact",
    "interrupt",
    "just_behind",
    "near_misses",
    "off_facing",
    "position",
    "profile",
    "reach",
    "route",
    "scatter",
    "seen_from",
    "sight",
    "step",
    "templates",
    "watchers",
    "within_radius",
]
