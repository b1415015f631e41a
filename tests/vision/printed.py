"""A PDF as it comes out of a perfect printer, measured in millimetres from the top left of the page."""

import numpy as np
import pypdfium2
import zxingcpp

from vision.symbols import number_from_payload

DOTS_PER_MM = 12


class Page:
    def __init__(self, page, dots_per_mm):
        self.dots_per_mm = dots_per_mm
        self.size_mm = tuple(points * 25.4 / 72 for points in page.get_size())
        self.grey = page.render(scale=dots_per_mm * 25.4 / 72, grayscale=True).to_numpy().squeeze().copy()
        self.text = page.get_textpage().get_text_bounded()

    def part(self, left, top, right, bottom):
        left, top, right, bottom = (round(mm * self.dots_per_mm) for mm in (left, top, right, bottom))
        return self.grey[top:bottom, left:right]

    def tags(self):
        """Each tag's (4, 2) corners, clockwise from the top left of its symbol."""
        found = {}
        for code in zxingcpp.read_barcodes(self.grey, formats=zxingcpp.BarcodeFormat.QRCode):
            at = code.position
            corners = [(corner.x, corner.y) for corner in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)]
            found[number_from_payload(code.text)] = self._on_the_ink(np.array(corners)) / self.dots_per_mm
        return found

    def _on_the_ink(self, corners):
        """A reader only estimates the corners, so they are moved to the true bounds of the ink."""
        first, second, _, last = corners
        middle, reach = (second + last) / 2, np.linalg.norm(second - first) / 2 + 0.6 * self.dots_per_mm
        (left, top), (right, bottom) = np.rint([middle - reach, middle + reach]).astype(int)
        ink = np.argwhere(self.grey[top:bottom, left:right] < 100)[:, ::-1] + (left, top)
        return np.where(corners < middle, ink.min(axis=0), ink.max(axis=0) + 1)


def pages_of(pdf, dots_per_mm=DOTS_PER_MM):
    with pypdfium2.PdfDocument(pdf) as document:
        return [Page(page, dots_per_mm) for page in document]


def text_of(pdf):
    return "\n".join(page.text for page in pages_of(pdf, dots_per_mm=0.1))
