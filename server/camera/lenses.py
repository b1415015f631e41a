"""The saved profile of a camera's lens."""

import logging

from calibration.camera import Lens
from calibration.errors import CalibrationError
from calibration.lens_profiles import find_lens
from server.folders import lens_folder
from vision.pictures import Picture

_log = logging.getLogger(__name__)


def saved_lens(camera: str, picture: Picture) -> Lens | None:
    """`camera` is a source's name, which for a picture or a video is its file's.

    A profile that cannot be read is reported and passed over, since the marks alone will do.
    """
    height_px, width_px = picture.shape[:2]
    try:
        return find_lens(lens_folder(), camera, (width_px, height_px))
    except CalibrationError as error:
        _log.warning("The lens profile was not used. %s", error)
        return None
