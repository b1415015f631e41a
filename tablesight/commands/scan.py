"""`tablesight scan`: where everything is in one picture."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from rules.game_file import load_game
from rules.pieces import Piece, Pose
from rules.terrain import Terrain
from rules.units import show_length
from server.camera.lenses import saved_lens
from server.scanning import Scan, scan
from vision.drawing import Callout, annotated
from vision.pictures import read_photo, write_picture

_GREEN, _AMBER, _CYAN, _PINK = (90, 255, 90), (0, 190, 255), (255, 230, 60), (220, 80, 255)


@click.command()
@click.argument("game", type=click.Path(path_type=Path))
@click.argument("picture", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else.")
@click.option(
    "--annotate", type=click.Path(path_type=Path), metavar="FILE", help="Save the picture with each tag outlined."
)
def command(game: Path, picture: Path, as_json: bool, annotate: Path | None) -> None:
    """Find the pieces and terrain of GAME in one PICTURE.

    The picture (JPEG, PNG, WebP or HEIC) must show the four corner marks. In the annotated picture, marks are blue,
    the game's tags green, those at a doubtful height amber, and tags that the game does not list pink.
    """
    loaded, photo = load_game(game), read_photo(picture)
    if annotate and annotate.exists() and annotate.samefile(picture):
        raise click.ClickException(f"--annotate would overwrite {picture}. Give it another file's name.")
    result = scan(loaded, photo.image, saved_lens(picture.name, photo.image) or photo.lens)
    if annotate:
        write_picture(annotate, annotated(photo.image, result.registration.calibration, _callouts(result)))
    if as_json:
        click.echo(json.dumps(_as_json(result)))
    else:
        _print(result)


def _callouts(result: Scan) -> list[Callout]:
    return [
        *(Callout(mark, _CYAN) for mark in result.registration.marks),
        *(Callout(at.sighting, _PINK) for at in result.placement.unknown.values()),
        *(
            Callout(at.sighting, _AMBER if at.doubt else _GREEN, (*at.pose.xy, at.pose.z_mm))
            for at in result.placement.located.values()
        ),
    ]


def _error_mm(pose: Pose) -> float:
    """Of a place as measured from mark 1, which grows with the distance while the table's size is in doubt."""
    return round(pose.error_mm + pose.scale_error * math.hypot(*pose.xy), 2)


def _as_json(result: Scan) -> dict[str, Any]:
    def seen(items: Sequence[Piece | Terrain]) -> list[dict[str, Any]]:
        keys = "x_mm", "y_mm", "z_mm", "facing_deg"
        return [
            {"tag": item.tag, "name": item.name}
            | {key: getattr(item.placed, key) for key in keys}
            | {"error_mm": _error_mm(item.placed)}
            for item in items
            if item.name in result.placement.located
        ]

    calibration = result.registration.calibration
    return {
        "pieces": seen(result.game.pieces),
        "terrain": seen(result.game.terrain),
        "missing": result.missing,
        "unknown": sorted(result.placement.unknown),
        "calibration": {
            "marks": calibration.marks,
            "residual_mm": round(calibration.residual_mm, 2),
            "error_mm": round(calibration.error_mm, 2),
            "print_scale": round(calibration.print_scale, 3),
            "scale_error": round(calibration.scale_error, 4),
        },
        "warnings": result.warnings,
    }


def _print(result: Scan) -> None:
    # Imported here, since a script that asks for JSON should not wait for them.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    game, calibration = result.game, result.registration.calibration
    table = Table(box=None, pad_edge=False)
    for heading in ("Tag", "Name", "x", "y", "Height", "Facing", "Within"):
        table.add_column(heading, justify="left" if heading == "Name" else "right")
    for item in game.items:
        if item.name in result.placement.located:
            pose = item.placed
            lengths = (show_length(length_mm, game.display_unit or "in") for length_mm in (*pose.xy, pose.z_mm))
            facing = f"{round(pose.facing_deg) % 360} deg"
            table.add_row(str(item.tag), Text(item.name), *lengths, facing, f"{_error_mm(pose):.1f} mm")
    Console().print(table)
    camera = calibration.camera
    click.echo(
        f"\nCalibrated on {len(calibration.marks)} marks, with a residual of {calibration.residual_mm:.1f} mm. "
        f"The camera is {camera.centre_mm[2] / 10:.0f} cm up and tilted {camera.tilt_deg:.0f} degrees."
    )
    if missing := [f"{item.name} (tag {item.tag})" for item in game.items if item.tag in result.missing]:
        click.echo(f"Not seen: {', '.join(missing)}.")
    if result.placement.unknown:
        click.echo(f"On the table but not in the game: tags {', '.join(map(str, sorted(result.placement.unknown)))}.")
    for warning in result.warnings:
        click.echo(f"Warning: {warning}")
