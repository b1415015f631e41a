"""A first scan of a ray-traced 4K table, beside general QR decoders on the same picture.

Each try is a fresh process, timed after its imports and after the picture is decoded. It needs ../shared/tables.
"""

import json
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2
import zxingcpp

from rules.game_file import load_game
from server.scanning import scan
from vision.decoding import zbar_reader
from vision.pictures import grey_of, read_picture
from vision.symbols import FIRST_GAME_TAG, number_from_payload

FOLDER = Path(__file__).resolve().parents[2] / "shared/tables/summer-4k"
TRIES = 9
PEER = "zxing-cpp, 3x in tiles"


def ours(game, picture):
    placement = scan(game, picture).placement
    return [at.sighting.number for at in (*placement.located.values(), *placement.unknown.values())]


def zxing(grey):
    return [number_from_payload(code.text) for code in zxingcpp.read_barcodes(grey, formats=zxingcpp.QRCode)]


def zxing_enlarged(game, picture):
    grey = grey_of(picture)
    tiles = (grey[y : y + 400, x : x + 400] for y in range(0, len(grey), 280) for x in range(0, len(grey[0]), 280))
    return [tag for tile in tiles for tag in zxing(cv2.resize(tile, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC))]


def opencv(game, picture):
    return [number_from_payload(text) for text in cv2.QRCodeDetector().detectAndDecodeMulti(grey_of(picture))[1]]


def zbar(game, picture):
    pyzbar = zbar_reader()
    codes = pyzbar.decode(grey_of(picture), symbols=[pyzbar.ZBarSymbol.QRCODE])
    return [number_from_payload(code.data.decode("latin-1")) for code in codes]


READERS = {
    "Tablesight, with calibration": ours,
    PEER: zxing_enlarged,
    "zxing-cpp": lambda game, picture: zxing(grey_of(picture)),
    "OpenCV": opencv,
} | ({"pyzbar": zbar} if zbar_reader() else {})


def one_try(name):
    game, picture = load_game(FOLDER / "game.toml"), read_picture(FOLDER / "frame.jpg")
    began_s, began_cpu_s = time.perf_counter(), time.process_time()
    tags = {tag for tag in READERS[name](game, picture) if tag and tag >= FIRST_GAME_TAG}
    wall_s, cpu_s = time.perf_counter() - began_s, time.process_time() - began_cpu_s
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return wall_s, cpu_s, peak_mb, tags


def main():
    truth = json.loads((FOLDER / "truth.json").read_text())
    present = {tag["tag"] for tag in truth["pieces"] + truth["terrain"] + truth["strays"]}
    tries = {name: [] for name in READERS}
    for name in list(READERS) * TRIES:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            tries[name].append(fresh.submit(one_try, name).result())
    peer_s = statistics.median(wall_s for wall_s, *_ in tries[PEER])
    print(f"Median of {TRIES}. The goal is 3 times the peer, and under 1000 MB.")
    print(f"{'':30}{'seconds':>8}{'x peer':>8}{'CPU s':>8}{'MB':>6}  of {len(present)} tags")
    for name, results in tries.items():
        wall_s, cpu_s, peak_mb = (statistics.median(result[field] for result in results) for field in range(3))
        print(f"{name:30}{wall_s:8.2f}{wall_s / peer_s:8.2f}{cpu_s:8.2f}{peak_mb:6.0f}  {len(results[0][3] & present)}")


if __name__ == "__main__":
    main()
