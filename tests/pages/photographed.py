"""A simulated photo, taken by hand, of untagged figures between the marks."""

from functools import cache

import cv2

from vision import simulator as sim

TABLE_MM = (1219.2, 914.4)
SHOOTER_MM = (250.0, 200.0)
TARGET_MM = (820.0, 640.0)
ON_HILL_MM = (1000.0, 250.0, 50.0)
CAMERA = sim.camera_over(TABLE_MM, (1600, 1200), height_mm=1150, tilt_deg=22, roll_deg=3, fill=0.93)


@cache
def photo_jpeg():
    x_mm, y_mm, z_mm = ON_HILL_MM
    things = (
        *sim.marks(TABLE_MM, numbers=range(1, 9)),
        sim.Figure(SHOOTER_MM, facing_deg=40),
        sim.Figure(TARGET_MM, facing_deg=220),
        sim.Prism(sim.ellipse((x_mm, y_mm), (220, 160)), z_mm),
        sim.Figure((x_mm, y_mm), z_mm=z_mm),
    )
    picture = sim.Simulator(CAMERA, sim.Webcam()).frame(sim.Scene(TABLE_MM, "grass", things=things))
    return cv2.imencode(".jpg", picture)[1].tobytes()


def pixel_of(point_mm):
    """Counted from the picture's corner, as a page does."""
    return (CAMERA.pixels_from_table((*point_mm, 0.0)[:3]) + 0.5).tolist()
