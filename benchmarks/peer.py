"""The peer that a scan is timed against: zxing-cpp on enlarged tiles. Run on a picture, it imports nothing of ours."""

import sys

import cv2
import zxingcpp


def texts_in(grey):
    return [code.text for code in zxingcpp.read_barcodes(grey, formats=zxingcpp.QRCode)]


def texts_in_tiles(grey):
    tiles = (grey[y : y + 400, x : x + 400] for y in range(0, len(grey), 280) for x in range(0, len(grey[0]), 280))
    enlarged = (cv2.resize(tile, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC) for tile in tiles)
    return [text for tile in enlarged for text in texts_in(tile)]


if __name__ == "__main__":
    print(*sorted(set(texts_in_tiles(cv2.cvtColor(cv2.imread(sys.argv[1]), cv2.COLOR_BGR2GRAY)))), sep="\n")
