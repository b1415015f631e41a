"""Gaming mats and the floor under the table, made from seeded noise, in linear BGR."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from vision.simulator.view import Image, View, floats

Colour = tuple[int, int, int]  # red, green, blue, 0-255, as in CSS

GAMMA = 2.2
RIM_MM = 14.0
FLOOR_Z_MM = -750.0

_MOST_TEXELS = 2600  # along a side; up to here there is one to the millimetre
_COARSE = 4  # colours vary slowly, so they are mixed at this fraction of the grain's resolution


def linear(colour: Colour) -> Image:
    """(3,) reflectance in OpenCV's order."""
    return floats((np.array(colour[::-1]) / 255) ** GAMMA)


def tinted(colour: Image, shade: Image) -> Image:
    """(h, w, 3) from a (3,) colour and (h, w) shades."""
    return floats(cv2.merge([shade * channel for channel in colour]))


def shaded(colours: Image, shade: Image) -> Image:
    """(h, w, 3) colours times (h, w) shades; several times quicker than broadcasting."""
    return floats(cv2.multiply(colours, cv2.merge([shade] * 3)))


@dataclass(frozen=True)
class _Cloth:
    """A mat being painted. Sizes of features are in texels."""

    size: tuple[int, int]
    random: np.random.Generator

    def noise(self, feature: float, shrink: int = 1) -> Image:
        width, height = self.size
        nodes = self.random.standard_normal((int(height / feature) + 2, int(width / feature) + 2), np.float32)
        return floats(cv2.resize(nodes, (width // shrink, height // shrink), interpolation=cv2.INTER_CUBIC))

    def clouds(self, feature: float) -> Image:
        return floats(sum(self.noise(feature / 2.4**octave, _COARSE) * 0.55**octave for octave in range(5)))

    def patches(self, ground: Colour, *layers: tuple[Colour, float, float]) -> Image:
        """Ground overlaid by (colour, size of patch, rarity) layers."""
        colours = tinted(linear(ground), 1 + 0.07 * self.clouds(90))
        for colour, feature, rarity in layers:
            share = floats(np.clip((self.clouds(feature) - rarity) * 0.6, 0, 1))
            colours = shaded(colours, 1 - share) + tinted(linear(colour), share)
        return floats(cv2.resize(colours, self.size))

    def grain(self, fine: float, coarse: float) -> Image:
        speckle = self.random.integers(-128, 128, self.size[::-1], np.int8) * np.float32(fine / 74)
        return floats(np.maximum(1 + speckle + coarse * self.noise(2.6), 0.15))

    def scatter(self, colours: Image, colour: Colour, spacing: float, radius: float) -> None:
        """Stones or tufts, each with its shadow."""
        for _ in range(int(self.size[0] * self.size[1] / spacing**2)):
            x, y = (self.random.random(2) * self.size).astype(int).tolist()
            size, paint = round(radius * self.random.uniform(0.5, 1.3)), linear(colour) * self.random.uniform(0.6, 1.2)
            cv2.circle(colours, (x + 1, y - 1), size, (colours[y, x] * 0.5).tolist(), -1)
            cv2.circle(colours, (x, y), size, paint.tolist(), -1)


def _grass(cloth: _Cloth) -> Image:
    colours = cloth.patches(
        (98, 130, 62), ((62, 104, 52), 260, 0), ((146, 148, 78), 340, 0.2), ((134, 110, 76), 300, 0.8)
    )
    cloth.scatter(colours, (66, 100, 46), 55, 3)
    cloth.scatter(colours, (168, 164, 146), 130, 1.6)
    return shaded(colours, cloth.grain(0.2, 0.17))


def _sand(cloth: _Cloth) -> Image:
    colours = cloth.patches((206, 180, 132), ((224, 204, 162), 300, 0), ((172, 138, 98), 260, 0.5))
    cloth.scatter(colours, (150, 128, 102), 60, 2)
    cloth.scatter(colours, (124, 124, 76), 150, 3.5)
    ripples = np.sin(np.arange(cloth.size[0], dtype=np.float32) * 0.4 + 6 * cloth.noise(90))
    return shaded(colours, floats(cloth.grain(0.08, 0.05) + 0.04 * ripples))


def _snow(cloth: _Cloth) -> Image:
    colours = cloth.patches((236, 239, 244), ((204, 214, 230), 220, 0), ((140, 132, 120), 240, 1.1))
    cloth.scatter(colours, (104, 98, 90), 75, 1.7)
    return shaded(colours, cloth.grain(0.035, 0.035))


def _town(cloth: _Cloth) -> Image:
    colours = cloth.patches((142, 138, 132), ((108, 106, 106), 280, 0), ((150, 128, 102), 240, 0.6))
    width, height = cloth.size
    stone, course = 12, 8
    shades = floats(cloth.random.uniform(0.75, 1.25, (height // course + 1, width // stone + 2)))
    cobbles = shades.repeat(course, axis=0).repeat(stone, axis=1)
    cobbles[::course] = cobbles[:, ::stone] = 0.45
    staggered = np.arange(len(cobbles)) // course % 2 == 1
    cobbles[staggered] = np.roll(cobbles[staggered], stone // 2, axis=1)
    colours = shaded(colours, cobbles[:height, :width] * cloth.grain(0.08, 0.06))
    cloth.scatter(colours, (150, 96, 76), 110, 2)
    return colours


PAINTERS: dict[str, Callable[[_Cloth], Image]] = {"grass": _grass, "sand": _sand, "snow": _snow, "town": _town}


@lru_cache(maxsize=2)
def _texture(kind: str, size: tuple[int, int], rim: int, seed: int) -> Image:
    """The mat inside its wooden rim; rows run along the table's y."""
    mat = PAINTERS[kind](_Cloth(size, np.random.default_rng(seed)))
    return floats(
        cv2.copyMakeBorder(mat, rim, rim, rim, rim, cv2.BORDER_CONSTANT, value=linear((128, 92, 60)).tolist())
    )


class Mat:
    """A mat as one view sees it: no finer than its pixels."""

    def __init__(self, kind: str, table_mm: tuple[float, float], seed: int, view: View) -> None:
        self._table_mm = width_mm, depth_mm = float(table_mm[0]), float(table_mm[1])
        self._view = view
        self._pixels_per_mm = view.pixels_per_mm((width_mm / 2, depth_mm / 2, 0))
        self._texels_per_mm = min(1.0, _MOST_TEXELS / max(table_mm))
        width, height, rim = (round(length * self._texels_per_mm) for length in (*table_mm, RIM_MM))
        self._texture = _texture(kind, (width, height), rim, seed)
        if (shrink := self._pixels_per_mm / self._texels_per_mm) < 0.7:
            self._texture = floats(cv2.resize(self._texture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA))
            self._texels_per_mm *= shrink

    def colours_at(self, x_mm: Image, y_mm: Image) -> Image:
        columns, rows = ((along + RIM_MM) * self._texels_per_mm - 0.5 for along in (x_mm, y_mm))
        return floats(cv2.remap(self._texture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))

    def bare_table(self) -> tuple[Image, Image]:
        """The colour and the height at every pixel, with nothing on the table."""
        x_mm, y_mm = self._view.table_at(self._view.box, 0.0)
        table = floats(np.clip(0.5 + (RIM_MM - self._beyond_mm(x_mm, y_mm)) * self._pixels_per_mm, 0, 1))
        colours = cv2.blendLinear(self.colours_at(x_mm, y_mm), self._floor(), table, 1 - table)
        return floats(colours), floats((table == 0) * np.float32(FLOOR_Z_MM))

    def _beyond_mm(self, x_mm: Image, y_mm: Image) -> Image:
        half_width, half_depth = self._table_mm[0] / 2, self._table_mm[1] / 2
        return floats(np.maximum(np.abs(x_mm - half_width) - half_width, np.abs(y_mm - half_depth) - half_depth))

    def _floor(self) -> Image:
        """Boards, out of focus, darker near the table."""
        x_mm, y_mm = (along[::3, ::3] for along in self._view.table_at(self._view.box, FLOOR_Z_MM))
        boards = y_mm / 140
        board = np.floor(boards)
        plank = np.floor(x_mm / 1100 + board * 0.37)
        joint = np.clip(np.abs(boards - board - 0.5) * 14 - 6, 0, 1)
        shade = (1 + 0.13 * np.sin(board * 12.9 + plank * 78.2)) * (1 - 0.5 * joint)
        shade *= np.clip(0.3 + self._beyond_mm(x_mm, y_mm) / 1300, 0.3, 1)
        return floats(cv2.resize(tinted(linear((88, 74, 64)), floats(shade)), self._view.box.size))
