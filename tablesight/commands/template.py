"""`tablesight template`: who is caught by a blast, a burst or a flame."""

from pathlib import Path

import click

from rules.rulesets import Request
from rules.units import parse_length_mm
from tablesight.commands._rulings import print_ruling, ruling_options


@click.command("template")
@ruling_options
@click.option("--weapon", metavar="ID", help="The shooter's first weapon that has a template is the default.")
@click.option("--at", nargs=2, metavar="X Y", required=True, help='From the corner with mark 1: "20 in" "12 in".')
def command(
    game_path: Path, actor: str, weapon: str | None, at: tuple[str, str], picture: Path | None, as_json: bool
) -> None:
    """Lay a weapon's usual template on a point, and list who is under it.

    Friends are listed too. The game file is not changed.

    \b
    tablesight template game.toml --from 11 --weapon hand-grenade --at "20 in" "12 in"
    """
    point_mm = parse_length_mm(at[0], signed=True), parse_length_mm(at[1], signed=True)
    request = Request(action="template", actor=actor, point_mm=point_mm, weapon=weapon and weapon.lower())
    print_ruling(game_path, picture, request, as_json=as_json)
