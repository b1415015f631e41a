"""The patterns that a lens is calibrated from, and finding them in pictures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.camera import Floats

Grey = NDArray[np.uint8]

_FEWEST_CORNERS = 12
_FEWEST_MARKERS = 8
_MOST_COLUMNS = 24
_SEARCH_PX = 1000  # chessboards are looked for at this size, and their corners refined at full size
# Each of these begins with the smaller dictionaries of its family.
_DICTIONARIES = (
    cv2.aruco.DICT_4X4_1000,
    cv2.aruco.DICT_5X5_1000,
    cv2.aruco.DICT_6X6_1000,
    cv2.aruco.DICT_7X7_1000,
)


@dataclass(frozen=True, eq=False)
class View:
    """The corners of a board in one picture."""

    on_board: Floats  # (n, 2) in squares: a lens does not depend on the board's real size
    pixels: Floats  # (n, 2)


@dataclass(frozen=True)
class Chessboard:
    inner_corners: tuple[int, int]

    def __str__(self) -> str:
        return "a chessboard with {} x {} inner corners".format(*self.inner_corners)

    def find(self, grey: Grey) -> View | None:
        small, shrink = _shrunk(grey)
        flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
        found, corners = cv2.findChessboardCorners(small, self.inner_corners, flags=flags)
        if not found:
            found, corners = cv2.findChessboardCornersSB(small, self.inner_corners)
        if not found:
            return None
        columns, rows = self.inner_corners
        grid = (corners.reshape(rows, columns, 2) + 0.5) / shrink - 0.5
        square_px = min(np.linalg.norm(np.diff(grid, axis=axis), axis=-1).min() for axis in (0, 1))
        reach_px = int(np.clip(square_px / 3, 2, 15))
        until = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 30, 0.01)
        pixels = cv2.cornerSubPix(grey, grid.reshape(-1, 1, 2).astype(np.float32), (reach_px,) * 2, (-1, -1), until)
        on_board = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)
        return View(on_board.reshape(-1, 2).astype(float), pixels.reshape(-1, 2).astype(float))


@dataclass(frozen=True)
class Charuco:
    """A chessboard with a marker in each white square, so that part of it is enough."""

    squares: tuple[int, int]  # columns, rows
    marker_share: float  # of a square's side
    dictionary: int
    starts_white: bool = False  # boards with an even number of rows, as OpenCV drew them before 4.6

    def __str__(self) -> str:
        return "a ChArUco board of {} x {} squares".format(*self.squares)

    @cached_property
    def layout(self) -> cv2.aruco.CharucoBoard:
        dictionary = cv2.aruco.getPredefinedDictionary(self.dictionary)
        layout = cv2.aruco.CharucoBoard(self.squares, 1.0, self.marker_share, dictionary)
        layout.setLegacyPattern(self.starts_white)
        return layout

    def find(self, grey: Grey) -> View | None:
        corners, numbers, _, _ = cv2.aruco.CharucoDetector(self.layout).detectBoard(grey)
        if numbers is None or len(numbers) < _FEWEST_CORNERS:
            return None
        on_board = np.asarray(self.layout.getChessboardCorners(), float).reshape(-1, 3)[numbers.ravel().astype(int), :2]
        if np.linalg.matrix_rank(on_board - on_board[0]) < 2:
            return None
        return View(on_board, corners.reshape(-1, 2).astype(float))


Board = Chessboard | Charuco

# Printed sheets depend on these figures, so they never change. An odd number of rows reads alike in every OpenCV.
SHEET = Charuco(squares=(7, 9), marker_share=0.75, dictionary=cv2.aruco.DICT_4X4_1000)
SHEET_CELL_MM = 3.0
_CELLS_PER_SQUARE = 8


def sheet_cells() -> NDArray[np.bool_]:
    """(72, 56) cells of the sheet that we print, top row first; True is black."""
    columns, rows = SHEET.squares
    return np.asarray(SHEET.layout.generateImage((columns * _CELLS_PER_SQUARE, rows * _CELLS_PER_SQUARE))) < 128


def recognise_board(pictures: Sequence[Grey]) -> Board | None:
    """Which board a few pictures show: our sheet, any other ChArUco board, or a chessboard of any size."""
    charucos = [board for board in map(_recognise_charuco, pictures) if board]
    if charucos:
        # A view of part of the board shows too few rows, never too many.
        return max(charucos, key=lambda board: board.squares[1])
    sizes = Counter(size for size in map(_chessboard_size, pictures) if size)
    if not sizes:
        return None
    return Chessboard(max(sizes, key=lambda size: (sizes[size], size[0] * size[1])))


def _chessboard_size(grey: Grey) -> tuple[int, int] | None:
    found, _, meta = cv2.findChessboardCornersSBWithMeta(_shrunk(grey)[0], (3, 3), cv2.CALIB_CB_LARGER)
    return (max(meta.shape), min(meta.shape)) if found and meta.size >= _FEWEST_CORNERS else None


def _recognise_charuco(grey: Grey) -> Charuco | None:
    for dictionary in _DICTIONARIES:
        corners, numbers, _ = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(dictionary)).detectMarkers(grey)
        if numbers is not None and len(numbers) >= _FEWEST_MARKERS:
            markers = np.asarray(corners, float).reshape(-1, 4, 2)
            if board := _charuco_layout(markers, numbers.ravel().astype(int), dictionary):
                return board
    return None


def _charuco_layout(markers: Floats, numbers: NDArray[np.int_], dictionary: int) -> Charuco | None:
    """Markers are numbered row by row, so only the right number of columns lays them flat on a grid of squares."""
    best, most_agreeing = None, max(_FEWEST_MARKERS, 0.7 * len(numbers)) - 1
    for columns in range(3, _MOST_COLUMNS + 1):
        for starts_white in (False, True):
            row, rest = np.divmod(2 * numbers, columns)
            column = rest // 2 * 2 + (row + (not starts_white)) % 2
            if columns % 2:  # with an odd width, every second square in reading order is white
                row, column = np.divmod(2 * numbers + (not starts_white), columns)
            centres = np.stack([column, row], axis=-1).astype(float)
            board_from_pixels, agreeing = cv2.findHomography(markers.mean(axis=1), centres, cv2.RANSAC, 0.25)
            if board_from_pixels is None or agreeing.sum() <= most_agreeing:
                continue
            kept = agreeing.ravel() > 0
            flat = cv2.perspectiveTransform(markers[kept], board_from_pixels)
            across, down = np.median(flat[:, 1] - flat[:, 0], axis=0), np.median(flat[:, 3] - flat[:, 0], axis=0)
            share = float(across[0] + down[1]) / 2
            if 0.3 < share < 0.95 and np.allclose([across, down], share * np.eye(2), atol=0.08):
                rows = int(row[kept].max()) + 1
                rows += rows % 2 if starts_white else 0
                best, most_agreeing = Charuco((columns, rows), share, dictionary, starts_white), kept.sum()
    return SHEET if best and _is_part_of_sheet(best) else best


def _is_part_of_sheet(board: Charuco) -> bool:
    columns, rows = board.squares
    same_markers = (columns, board.dictionary, board.starts_white) == (SHEET.squares[0], SHEET.dictionary, False)
    return same_markers and rows <= SHEET.squares[1] and abs(board.marker_share - SHEET.marker_share) < 0.06


def _shrunk(grey: Grey) -> tuple[Grey, float]:
    shrink = min(1.0, _SEARCH_PX / max(grey.shape))
    return np.asarray(cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA), np.uint8), shrink
