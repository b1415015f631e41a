"""What can be put on the simulated table. Each thing is an immutable value that lists the parts it is built of.

`at_mm` is a thing's centre, `z_mm` the height it stands at, and sizes run along the facing first, then across it.
"""

import math
import string
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Protocol

import cv2
import numpy as np
import segno
from numpy.typing import ArrayLike

from calibration.camera import Floats
from vision.simulator.mats import Colour
from vision.simulator.parts import Face, Part, Point, Print, Rod
from vision.simulator.view import floats
from vision.symbols import MODULES, PIECE_MARGIN_MM, symbol
from vision.tones import tone_colour

Outline = tuple[Point, ...]

PLASTER, TILES = (214, 202, 178), (164, 84, 62)
_SKIN = (222, 170, 140)
_GUNMETAL = (44, 40, 38)
_TIMBER = (104, 78, 54)


class Thing(Protocol):
    """Anything hashable that is made of parts."""

    def parts(self) -> Iterator[Part]: ...


def _turned(offsets_mm: ArrayLike, at_mm: Point, facing_deg: float) -> Floats:
    """(n, 2) offsets ahead and to the left -> (n, 2) on the table."""
    cos, sin = math.cos(math.radians(facing_deg)), math.sin(math.radians(facing_deg))
    return np.asarray(np.asarray(offsets_mm, float) @ [[cos, sin], [-sin, cos]] + at_mm)


def at_height(points_mm: ArrayLike, z_mm: ArrayLike) -> Floats:
    points = np.asarray(points_mm, float)
    raised = np.empty((len(points), 3))
    raised[:, :2], raised[:, 2] = points, z_mm
    return raised


def rectangle(at_mm: Point, size_mm: Point, facing_deg: float = 0.0) -> Outline:
    corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * size_mm / 2
    return tuple((x, y) for x, y in _turned(corners, at_mm, facing_deg).tolist())


def ellipse(at_mm: Point, size_mm: Point, facing_deg: float = 0.0, corners: int = 24) -> Outline:
    angles = np.arange(corners) * math.tau / corners
    rim = np.column_stack([np.cos(angles), np.sin(angles)]) * size_mm / 2
    return tuple((x, y) for x, y in _turned(rim, at_mm, facing_deg).tolist())


def anticlockwise(corners_mm: ArrayLike) -> Floats:
    """(n, 2) or (n, 3) corners, in the order that runs anticlockwise seen from above."""
    corners = np.array(corners_mm, float)
    return corners[::-1] if cv2.contourArea(floats(corners[:, :2].copy()), oriented=True) < 0 else corners


def tilted_axes(facing_deg: float, slope: Point = (0.0, 0.0)) -> Floats:
    """As rows, the directions ahead, to the left and up of a thing on a slope. From above it keeps its facing."""
    cos, sin = math.cos(math.radians(facing_deg)), math.sin(math.radians(facing_deg))
    ahead, up = np.array([cos, sin, cos * slope[0] + sin * slope[1]]), np.array([-slope[0], -slope[1], 1])
    axes = np.array([ahead, np.cross(up, ahead), up])
    return np.asarray(axes / np.linalg.norm(axes, axis=1, keepdims=True))


def _lighter(colour: Colour, factor: float) -> Colour:
    red, green, blue = (min(round(channel * factor), 255) for channel in colour)
    return red, green, blue


def sides(lower_mm: Floats, upper_mm: Floats, colour: Colour | None) -> Iterator[Face]:
    """The faces between two (n, 3) rings, looking outward if the rings run anticlockwise."""
    for corner in range(len(lower_mm)):
        yield Face(np.array([lower_mm[corner - 1], lower_mm[corner], upper_mm[corner], upper_mm[corner - 1]]), colour)


@dataclass(frozen=True)
class Prism:
    """A hill, a wall, a hedge, a crate; with no height, a road or a pond. With no colour, it wears the mat."""

    outline_mm: Outline
    height_mm: float
    colour: Colour | None = None
    _: KW_ONLY
    z_mm: float = 0.0
    skirt_mm: float = 0.0  # how far its sides slope out beyond the outline, which is that of the top

    def parts(self) -> Iterator[Part]:
        outline = anticlockwise(self.outline_mm)
        top = at_height(outline, self.z_mm + self.height_mm)
        yield Face(top, self.colour)
        if self.height_mm > 0:
            chords = np.roll(outline, -1, axis=0) - np.roll(outline, 1, axis=0)
            outward = chords[:, ::-1] * (1, -1) / np.maximum(np.hypot(*chords.T), 1e-9)[:, None]
            yield from sides(at_height(outline + outward * self.skirt_mm, self.z_mm), top, self.colour)


@dataclass(frozen=True)
class _Placed:
    _: KW_ONLY
    facing_deg: float = 0.0
    z_mm: float = 0.0

    def _points(self, at_mm: Point, offsets_mm: ArrayLike) -> Floats:
        """(n, 3) offsets ahead, to the left and up -> (n, 3) on the table."""
        offsets = np.asarray(offsets_mm, float)
        return at_height(_turned(offsets[:, :2], at_mm, self.facing_deg), offsets[:, 2] + self.z_mm)


@dataclass(frozen=True)
class _Tilting(_Placed):
    """A thing that leans with the ground, whose `slope` is its rise for each millimetre along x and along y."""

    _: KW_ONLY
    slope: Point = (0.0, 0.0)

    def _tilted(self, at_mm: Point, level_parts: Iterator[Part]) -> Iterator[Part]:
        pivot_mm = np.array([*at_mm, self.z_mm])
        turn = tilted_axes(self.facing_deg).T @ tilted_axes(self.facing_deg, self.slope)
        for part in level_parts:
            if isinstance(part, Face):
                yield replace(part, corners_mm=(part.corners_mm - pivot_mm) @ turn + pivot_mm)
            elif isinstance(part, Rod):
                yield replace(part, ends_mm=(part.ends_mm - pivot_mm) @ turn + pivot_mm)


@dataclass(frozen=True)
class Tag(_Tilting):
    """A printed tag, with its centre at exactly `z_mm`."""

    number: int
    at_mm: Point
    _: KW_ONLY
    size_mm: float = 18.0
    margin_mm: float = PIECE_MARGIN_MM
    tone: str = "white"

    @property
    def centre_mm(self) -> Floats:
        return np.array([*self.at_mm, self.z_mm], float)

    @property
    def corners_mm(self) -> Floats:
        """(4, 3) corners of the symbol as printed: top left, top right, bottom right, bottom left."""
        own_mm = np.array([(1, 1, 0), (1, -1, 0), (-1, -1, 0), (-1, 1, 0)]) * self.size_mm / 2
        return np.asarray(self.centre_mm + own_mm @ tilted_axes(self.facing_deg, self.slope))

    def parts(self) -> Iterator[Part]:
        ink, axes = floats(symbol(self.number)), tilted_axes(self.facing_deg, self.slope)
        yield Print(ink, self.size_mm / MODULES, self.margin_mm, self.centre_mm, axes, tone_colour(self.tone))


@dataclass(frozen=True)
class ForeignCode(_Placed):
    """Somebody else's QR code."""

    text: str
    at_mm: Point
    size_mm: float = 20.0

    def parts(self) -> Iterator[Part]:
        ink = floats(segno.make_qr(self.text).matrix)
        yield Print(ink, self.size_mm / len(ink), 2.0, np.array([*self.at_mm, self.z_mm]), tilted_axes(self.facing_deg))


@dataclass(frozen=True)
class Paper(_Placed):
    """A sheet of printed nonsense."""

    at_mm: Point
    size_mm: Point = (148.0, 105.0)
    seed: int = 0

    def parts(self) -> Iterator[Part]:
        cell_mm, margin_mm, line_cells = 0.3, min(self.size_mm) / 12, 16
        rows, columns = (round((length - 2 * margin_mm) / cell_mm) for length in self.size_mm)
        page = np.zeros((rows, columns), np.uint8)
        random = np.random.default_rng(self.seed)
        for baseline in range(line_cells, rows, line_cells):
            words = "".join(random.choice(list(string.ascii_lowercase + " " * 6), columns // 5))
            cv2.putText(page, words, (0, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.42, 255, 1, cv2.LINE_AA)
        centre_mm = np.array([*self.at_mm, self.z_mm])
        yield Print(floats(page / 255), cell_mm, margin_mm, centre_mm, tilted_axes(self.facing_deg))


@dataclass(frozen=True)
class Die(_Placed):
    at_mm: Point
    pips: int = 5
    size_mm: float = 16.0

    def parts(self) -> Iterator[Part]:
        outline = rectangle(self.at_mm, (self.size_mm, self.size_mm), self.facing_deg)
        yield from Prism(outline, self.size_mm, (238, 236, 228), z_mm=self.z_mm).parts()
        pairs = [(1, 1), (1, -1), (0, 1)][: self.pips // 2]
        face = np.zeros((40, 40), np.uint8)
        for x, y in [*pairs, *((-x, -y) for x, y in pairs), *[(0, 0)] * (self.pips % 2)]:
            cv2.circle(face, (20 + 11 * x, 20 + 11 * y), 4, 255, -1, cv2.LINE_AA)
        centre_mm = np.array([*self.at_mm, self.z_mm + self.size_mm])
        yield Print(floats(face / 255), self.size_mm / 40, 0.0, centre_mm, tilted_axes(self.facing_deg))


@dataclass(frozen=True)
class Building(_Placed):
    """Four walls and a floor, under a tiled roof whose flat top is at `height_mm`, or open to the camera."""

    at_mm: Point
    size_mm: Point
    height_mm: float
    _: KW_ONLY
    colour: Colour = PLASTER
    roof: Colour | None = TILES
    hipped: bool = True  # else the whole roof is flat

    def _ring(self, inset_mm: float, up_mm: float) -> Floats:
        length, width = (max(side - 2 * inset_mm, 1) for side in self.size_mm)
        return at_height(rectangle(self.at_mm, (length, width), self.facing_deg), self.z_mm + up_mm)

    def parts(self) -> Iterator[Part]:
        if self.roof is None:
            wall_mm = 4.0
            outer, inner = self._ring(0, self.height_mm), self._ring(wall_mm, self.height_mm)
            floor = self._ring(wall_mm, 0)
            yield Face(floor, (150, 118, 84), (9.0, _unit(floor[1] - floor[0])))
            yield from sides(self._ring(0, 0), outer, self.colour)
            yield from sides(outer, inner, _lighter(self.colour, 0.85))
            yield from sides(inner, floor, self.colour)
            return
        if not self.hipped:
            top = self._ring(0, self.height_mm)
            yield from sides(self._ring(0, 0), top, self.colour)
            yield Face(top, self.roof, (6.0, _unit(top[1] - top[2])))
            return
        inset_mm = max(min(self.size_mm) / 2 - 20, 0)  # leaves room on top for a tag
        eaves = self._ring(0, self.height_mm - min(inset_mm * 0.7, self.height_mm * 0.4))
        top = self._ring(inset_mm, self.height_mm)
        yield from sides(self._ring(0, 0), eaves, self.colour)
        for slope in sides(eaves, top, self.roof):
            along = _unit(slope.corners_mm[1] - slope.corners_mm[0])
            yield Face(slope.corners_mm, self.roof, (6.0, np.array([-along[1], along[0], 0])))
        yield Face(top, _lighter(self.roof, 0.85))


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / np.linalg.norm(vector))


@dataclass(frozen=True)
class Vehicle(_Tilting):
    """A tracked hull whose deck is at `deck_mm`. The turret stands forward, leaving the rear third for a tag."""

    at_mm: Point
    size_mm: Point = (110.0, 55.0)
    deck_mm: float = 28.0
    _: KW_ONLY
    colour: Colour = (104, 110, 70)
    turret_mm: float = 14.0  # its height; 0 for none

    def parts(self) -> Iterator[Part]:
        return self._tilted(self.at_mm, self._level_parts())

    def _level_parts(self) -> Iterator[Part]:
        length, width = self.size_mm
        for side in (-1, 1):
            x, y = _turned([(0, side * width * 0.4)], self.at_mm, self.facing_deg)[0]
            track = rectangle((x, y), (length, width * 0.2), self.facing_deg)
            yield from Prism(track, self.deck_mm * 0.5, (58, 54, 50), z_mm=self.z_mm).parts()
        deck = rectangle(self.at_mm, (length * 0.88, width * 0.72), self.facing_deg)
        yield from Prism(deck, self.deck_mm, self.colour, z_mm=self.z_mm, skirt_mm=width * 0.1).parts()
        if self.turret_mm > 0:
            ahead, gun_mm = length * 0.2, self.deck_mm + self.turret_mm / 2
            gun = self._points(self.at_mm, [(ahead, 0, gun_mm), (length * 0.68, 0, gun_mm)])
            centre, across, deck_z = (gun[0, 0], gun[0, 1]), min(width * 0.5, length * 0.3), self.z_mm + self.deck_mm
            turret = ellipse(centre, (across * 1.15, across), self.facing_deg, 10)
            yield from Prism(turret, self.turret_mm, _lighter(self.colour, 1.12), z_mm=deck_z, skirt_mm=3).parts()
            hatch = ellipse(centre, (across * 0.4, across * 0.4), corners=10)
            yield Face(at_height(hatch, deck_z + self.turret_mm + 0.5), _lighter(self.colour, 0.8))
            yield Rod(gun, width * 0.035, _lighter(self.colour, 0.8))


@dataclass(frozen=True)
class Figure(_Tilting):
    """A soldier on a round or oval base. Its tag is a thing of its own."""

    at_mm: Point
    _: KW_ONLY
    colour: Colour = (122, 116, 76)
    base_mm: float = 25.0
    base_width_mm: float | None = None  # of an oval
    height_mm: float = 30.0
    rifle_deg: float = 0.0  # from the facing; near 180, with a long reach, it hangs over the tab
    rifle_reach_mm: float = 17.0  # from the centre of the base to the muzzle

    def parts(self) -> Iterator[Part]:
        return self._tilted(self.at_mm, self._level_parts())

    def _level_parts(self) -> Iterator[Part]:
        length_mm, width_mm = self.base_mm, self.base_width_mm or self.base_mm
        for inset_mm, up_mm, colour in ((0, 1.0, (40, 34, 30)), (2.5, 3.0, (126, 108, 76))):
            disc = ellipse(self.at_mm, (length_mm - inset_mm, width_mm - inset_mm), self.facing_deg, 16)
            yield Face(at_height(disc, self.z_mm + up_mm), colour)
        unit = self.height_mm / 30
        limbs = [
            ([(-1, 0, 6), (0, 0, 20)], 3.6, _lighter(self.colour, 0.85)),
            ([(-0.5, -4, 21), (1.5, 4, 21)], 2.7, self.colour),
            ([(0.8, 0, 26.8), (1.2, 0, 26.8)], 3.2, _lighter(self.colour, 1.15)),
        ]
        for ends, radius, colour in limbs:
            yield Rod(self._points(self.at_mm, np.array(ends) * unit), radius * unit, colour)
        rifle = _turned([(0, -3 * unit), (self.rifle_reach_mm, 0)], self.at_mm, self.facing_deg + self.rifle_deg)
        yield Rod(at_height(rifle, self.z_mm + 21 * unit), 0.9 * unit, _GUNMETAL)


@dataclass(frozen=True)
class Tree(_Placed):
    at_mm: Point
    height_mm: float = 90.0
    radius_mm: float = 30.0
    _: KW_ONLY
    colour: Colour = (62, 112, 54)
    seed: int = 0

    def parts(self) -> Iterator[Part]:
        random = np.random.default_rng(self.seed)
        clump_mm = self.radius_mm * 0.45
        crown_mm = self.height_mm - clump_mm
        yield Rod(self._points(self.at_mm, [(0, 0, 0), (0, 0, crown_mm)]), self.radius_mm / 9, _TIMBER)
        for clump in range(10):
            outward, angle = math.sqrt(clump / 9), clump * 2.4 + random.uniform(0, 0.7)
            reach_mm, up_mm = outward * (self.radius_mm - clump_mm), crown_mm * (1 - 0.3 * outward**2)
            centre = (reach_mm * math.cos(angle), reach_mm * math.sin(angle), up_mm)
            colour = _lighter(self.colour, random.uniform(0.9, 1.1) * (1.2 - 0.3 * outward))
            yield Rod(self._points(self.at_mm, [centre, centre]), clump_mm, colour, leafy=True)


@dataclass(frozen=True)
class Hand:
    """A hand with its palm over `at_mm`, on an arm that rises toward the point `from_mm` where its owner stands."""

    at_mm: Point
    from_mm: Point
    z_mm: float = 70.0  # of the palm; the fingertips hang about 30 mm lower
    sleeve: Colour = (62, 84, 122)

    def parts(self) -> Iterator[Part]:
        run, rise = np.subtract(self.at_mm, self.from_mm).tolist()
        facing_deg, arm_mm = math.degrees(math.atan2(rise, run)), max(math.hypot(run, rise), 300.0)

        def bone(joints: ArrayLike, radius_mm: float, colour: Colour = _SKIN) -> Iterator[Rod]:
            offsets = np.array(joints)
            points = at_height(_turned(offsets[:, :2], self.at_mm, facing_deg), offsets[:, 2] + self.z_mm)
            for joint in range(len(points) - 1):
                yield Rod(points[joint : joint + 2], radius_mm, colour)

        for left, length in ((28, 70), (9, 78), (-10, 72), (-28, 54)):
            knuckles = [(26, left, 3), (26 + length * 0.55, left * 1.15, -2), (26 + length, left * 1.1, -22)]
            yield from bone(knuckles, 9)
            yield from bone([(-42, left * 0.4, 2), (20, left * 0.85, 0)], 15)
        yield from bone([(-40, 14, -2), (-4, 48, -10), (32, 58, -22)], 11)
        yield from bone([(-45, 0, -2), (-130, 0, 10)], 26)
        # In short lengths, since a long diagonal rod would have a large and mostly empty box.
        sleeve = np.linspace((-150, 0, 16), (-arm_mm, 0, 16 + arm_mm * 0.12), math.ceil(arm_mm / 400) + 1)
        yield from bone(sleeve, 38, self.sleeve)
