"""`tablesight cameras`: what is attached."""

import contextlib

import click

from vision.errors import VisionError


@click.command()
def command() -> None:
    """List the USB cameras attached, with the picture that each really gives.

    The number in front is what to put after --camera. Each camera is switched on for a few seconds.
    """
    from vision.sources.webcam import attached_webcams

    found = False
    for webcam in attached_webcams():
        found = True
        try:
            with contextlib.closing(webcam):
                webcam.open()
        except VisionError as fault:
            click.echo(f"{webcam.index}  {fault}")
            continue
        width, height = webcam.mode.size_px
        click.echo(f"{webcam.index}  {webcam.name}: {width} x {height}, about {webcam.mode.fps:.0f} frames a second")
        for advice in webcam.advice:
            click.echo(f"   {advice}")
    if not found:
        click.echo("No USB camera was found. Plug one in, and allow camera access if the system asks.")
    click.echo("--camera also takes an rtsp:// or http:// address, the word phone, a picture, a video or a folder.")
