"""Templates for books that measure from centre to centre, at scales where a base is far wider than its man."""

import math
from dataclasses import replace

from rules import geometry
from rules.geometry.measure import pose_of
from rules.pieces import Base
from rules.rulesets.case import Case, Tables

_PINPOINT = Base.round(1e-6)


def caught_by_centre(
    case: Case[Tables], template: geometry.Template, *, through_floors: bool = False
) -> tuple[geometry.Hit, ...]:
    """Who is caught, nearest first. A man is in the zone that holds his centre; a vehicle, in any that it touches."""
    caught = []
    for hit in case.catch(template, through_floors=through_floors).hits:
        body = hit.piece if hit.piece.is_vehicle else replace(hit.piece, base=_PINPOINT)
        zone = template.zone_of(body, 0.0, hit.gap_mm)
        error_mm = math.hypot(body.placed.error_mm, pose_of(template.origin).error_mm)
        on_an_edge = error_mm > 0 and any(part.covers(body, error_mm) == "part" for part in template.zones)
        if hit.close_call if body.is_vehicle else on_an_edge:
            case.close_call(f"{body.name} is too near an edge of the template to call.")
        if zone is None:
            case.explain(f"{body.name} is clear: the template touches his base, but not its centre.", ours=True)
        else:
            caught.append(replace(hit, zone=zone))
    return tuple(caught)
