"""`tablesight report`: writes a battle up."""

from pathlib import Path

import click

from rules.files import suggestion
from server.battle import Battle
from server.errors import ServerError
from server.report import EVERYTHING, Reader, report_bytes


@click.command("report")
@click.argument("battle_path", metavar="BATTLE", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write, ending in .html, .jsonl or .csv. Unless given, a page beside the battle.",
)
@click.option("--side", metavar="SIDE", help="Leave out whatever was hidden from this side.")
def command(battle_path: Path, output: Path | None, side: str | None) -> None:
    """Write up a recorded battle.

    A .html file is one page to post or print: forces, a map and an account of each turn, photos and losses.
    A .jsonl or .csv file lists every event. The battle may still be running, and is not changed.

    \b
      tablesight report friday.battle -o friday.html
      tablesight report friday.battle -o blue.csv --side Blue
    """
    with Battle.read(battle_path) as battle:
        output = output or battle_path.with_suffix(".html")
        if output.exists() and output.samefile(battle_path):
            raise ServerError(f"{output} is the battle itself. Name another file with -o.")
        reader = EVERYTHING if side is None else Reader(_side_called(side, battle.state.game.sides))
        report = report_bytes(battle, output.suffix.lower().lstrip("."), reader)
    try:
        output.write_bytes(report)
    except OSError as failure:
        raise ServerError(
            f"{output} cannot be written: {failure.strerror}. Choose another folder or name."
        ) from failure
    click.echo(f"Wrote {output}")


def _side_called(typed: str, sides: tuple[str, ...]) -> str:
    for side in sorted(sides, key=lambda side: side != typed):
        if side.casefold() == typed.casefold():
            return side
    raise ServerError(
        f'This battle has no side "{typed}". {suggestion(typed, sides) if sides else "Leave out --side."}'
    )
