"""`tablesight doctor`: is the installation whole, and will this camera do?"""

import importlib.metadata
import platform
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import click

from rules.game import Game
from rules.game_file import load_game
from server.addresses import lan_addresses
from server.camera.briefing import brief_of
from server.camera.lenses import saved_lens
from server.demo.models import scene_of
from server.folders import data_folder
from server.scanning import scan
from vision import simulator as sim
from vision.decoding import zbar_reader
from vision.errors import VisionError
from vision.pictures import grey_of
from vision.quality import assess
from vision.sources import CameraFeed, Frame, PushedSource, Source, open_source

_WAIT_S = 20.0
_WARM_UP_S = 1.5  # a webcam's first frames are dark while its exposure settles


@click.command()
@click.argument("game", type=click.Path(path_type=Path), required=False)
@click.option("--camera", metavar="SOURCE", help="A camera's number or address, a picture or a video. Needs GAME.")
def command(game: Path | None, camera: str | None) -> None:
    """Check the installation and, given GAME and --camera, whether that camera will do for that table.

    Lay the four corner marks first. The exit status is 1 if something must be put right.
    """
    if bool(game) != bool(camera):
        raise click.UsageError("To check a camera, give both the game file and --camera.")
    findings = list(_installation())
    for good, finding in findings:
        click.echo(f"{'ok     ' if good else 'note   ' if good is None else 'FAULT  '}{finding}")
    camera_will_do = _check_camera(load_game(game), open_source(camera)) if game and camera else True
    if not camera_will_do or any(good is False for good, _ in findings):
        raise SystemExit(1)


def _installation() -> Iterator[tuple[bool | None, str]]:
    versions = (f"{name} {importlib.metadata.version(name)}" for name in ("tablesight", "numpy", "zxing-cpp"))
    yield True, f"{', '.join(versions)}, SQLite {sqlite3.sqlite_version}, Python {platform.python_version()}"
    yield _reads_a_table()
    yield (
        (True, "zbar is there as a second QR decoder.") if zbar_reader() else (None, "zbar is absent. It is optional.")
    )
    yield _can_save(data_folder())
    if addresses := lan_addresses():
        yield True, f"Phones on the same network can reach this computer at {addresses[0]}."
    else:
        yield (
            None,
            "This computer is on no network, so phones cannot join. Connect it to a router or a phone's hotspot.",
        )


def _reads_a_table() -> tuple[bool, str]:
    game = Game("fire-and-maneuver", 500, 400, camera_height_mm=600)
    table = scene_of(game).adding(sim.Tag(11, (250, 200), facing_deg=30))
    picture = sim.Simulator(sim.camera_over(table.table_mm, (800, 600), height_mm=600)).frame(table)
    if list(scan(game, picture).placement.unknown) == [11]:
        return True, "A simulated table was calibrated and its tag read."
    return False, "The tag on a simulated table was not read. Install Tablesight again, in an environment of its own."


def _can_save(folder: Path) -> tuple[bool, str]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as failure:
        return False, f"Nothing can be saved in {folder}: {failure.strerror}. Set TABLESIGHT_HOME to another folder."
    return True, f"Battles and lens profiles are kept in {folder}."


def _check_camera(game: Game, source: Source) -> bool:
    frame = _one_frame(source)
    lens = saved_lens(source.name, frame.image) or frame.lens
    report = assess(grey_of(frame.image), brief_of(game, lens), game.tag_size_mm)
    least, most = report.px_per_module
    will_do = game.tag_size_mm >= report.smallest_tag_mm
    click.echo(
        f"\n{source.name}: {report.size_px[0]} x {report.size_px[1]}, {report.height_mm / 10:.0f} cm up, "
        f"tilted {report.tilt_deg:.0f} degrees\n"
        f"  Pixels a module  {least:.2f} to {most:.2f}, for {game.tag_size_mm:g} mm tags\n"
        f"  Blur             {report.blur_px:.2f} px\n"
        f"  Glare            {report.glare_share:.1%} of the table\n"
        f"  Calibration      within {report.error_mm:.1f} mm\n"
        f"  Tags read        {report.tags_read}\n"
        f"  Smallest tag     {report.smallest_tag_mm} mm\n"
    )
    for advice in (*source.advice, *report.advice):
        click.echo(f"note   {advice}")
    click.echo("This camera will do." if will_do else "This camera will not do for tags of this size.")
    return will_do


def _one_frame(source: Source) -> Frame:
    if isinstance(source, PushedSource):
        raise VisionError("A phone can be the camera only while `tablesight serve` runs. Its set-up page checks it.")
    with CameraFeed(source) as feed:
        frame = feed.next_frame(_WAIT_S)
        if frame is None:
            raise VisionError(feed.health().message)
        if not frame.still:
            time.sleep(_WARM_UP_S)
        return feed.newest() or frame
