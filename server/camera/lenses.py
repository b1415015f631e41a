"""The saved profile of a camera's lens."""

from calibration.camera import Lens
from calibration.lens_profiles import find_lens
from server.folders import lens_folder
from vision.pictures import Picture


def saved_lens(camera: str, picture: Picture) -> Lens | None:
    """`camera` is a source's name, which for a picture or a video is its file's."""
    height_px, width_px = picture.shape[:2]
    return find_lens(lens_folder(), camera, (width_px, height_px))
