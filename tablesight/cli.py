"""The `tablesight` command: finds the subcommand, and turns refusals into one plain message."""

import importlib
import os
import pkgutil

import click

from calibration.errors import CalibrationError
from rules.errors import RulesError
from server.errors import ServerError
from tablesight import commands
from vision.errors import VisionError

# Our matrices are small: BLAS's own threads only spin, and take the cores from the camera and the phones.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


class _Commands(click.Group):
    """Each public module of `tablesight.commands` holds a `command`, imported late so that start-up stays quick."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__) if module.name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (CalibrationError, RulesError, ServerError, VisionError) as refusal:
            raise click.ClickException(str(refusal)) from refusal


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="tablesight")
def main() -> None:
    """Range, sight and cover for miniatures wargames, from a camera above the table.

    Try `tablesight demo` first: it needs no camera, printer or miniatures.
    """
