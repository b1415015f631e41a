"""What `serve` and `demo` share: where to listen, the links, and running until Ctrl-C."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, NoReturn, TypeVar

import click

if TYPE_CHECKING:
    from server.battle import Battle
    from server.serving import Serving
    from vision.sources import Source

DEFAULT_PORT = 8642
_STOP_WAIT_S = 2.0
_SWITCH_INTERVAL_S = 0.0005
"""A ruling gives up Python's lock at many small NumPy calls, and would wait the usual 5 ms each time to get it back."""

_Command = TypeVar("_Command", bound=Callable[..., None])


def listening_options(command: _Command) -> _Command:
    host_help = "Listen on this address alone. Without it, any phone on your network can join with a link."
    port_help = "The number in the links. Choose another if it is in use; 0 takes any that is free."
    port_type = click.IntRange(0, 65535)
    for decorate in (
        click.option("--port", type=port_type, default=DEFAULT_PORT, metavar="N", show_default=True, help=port_help),
        click.option("--host", default="0.0.0.0", metavar="ADDRESS", help=host_help),
    ):
        command = decorate(command)
    return command


def serve_until_stopped(battle: "Battle", source: "Source | None", host: str, port: int) -> None:
    """Standard output gets the links and nothing else, so that scripts can read them."""
    from server.host import Host  # Late, so that --help does not wait for OpenCV.
    from server.serving import Serving

    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    # SIGINT too, since a script that starts us in the background leaves it ignored.
    before = {number: signal.signal(number, signal.default_int_handler) for number in (signal.SIGINT, signal.SIGTERM)}
    serving = None
    try:
        with ExitStack() as running:
            with suppress(KeyboardInterrupt):
                serving = running.enter_context(Serving(running.enter_context(Host(battle, source)), host, port))
                _announce(serving)
                _wait(serving)
            stopped = _stop_soon(running.pop_all())
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    last = serving.table.battle if serving else battle
    last.close()
    if trouble := last.trouble:
        raise click.ClickException(f"The last {trouble.unsaved} events were not saved. {trouble.message}")
    if not stopped:  # Python's own way out can crash on a thread that is still inside OpenCV.
        click.get_current_context().call_on_close(partial(os._exit, 0))


def _announce(serving: "Serving") -> None:
    serving.table.wait_for_first_look()
    links = serving.links()
    click.echo("\n".join(f"{label}: {link}" for label, link in links.items()))
    _show_join_code(links["join"])
    if others := serving.listener.urls[1:]:
        click.echo(f"If phones cannot connect, try {' or '.join(others)} in the link.", err=True)
    _offer_replay(serving.table.battle, links["referee"])
    click.echo("Open the referee's link on this computer. Ctrl-C stops.", err=True)


def _wait(serving: "Serving") -> NoReturn:
    gc.freeze()  # Or each full collection walks every library's objects, and holds up a seek or a ruling.
    path = serving.table.battle.path
    while True:
        time.sleep(1)
        if (now := serving.table.battle.path) != path:
            click.echo(f"{path} is kept. Recording in {now}.", err=True)
            path = now


def _stop_soon(running: ExitStack) -> bool:
    """Whether all of it stopped. One hard picture can keep the camera's thread for many seconds, and is not awaited."""
    stopping = threading.Thread(target=running.close, name="stopping", daemon=True)
    stopping.start()
    with suppress(KeyboardInterrupt):
        stopping.join(_STOP_WAIT_S)
    return not stopping.is_alive()


def _offer_replay(battle: "Battle", referees_link: str) -> None:
    from rules.errors import RulesError
    from server.host import check_playable

    if battle.state.playing or battle.state.moves or battle.state.shots:
        click.echo(f"To watch the battle so far, open {referees_link}?page=replay", err=True)
    try:
        check_playable(battle.state.game)
    except RulesError as refusal:
        click.echo(f"The rules no longer fit this battle in full. Its replay and report are whole. {refusal}", err=True)


def _show_join_code(link: str) -> None:
    import segno

    rows = [list(row) for row in segno.make(link, error="l").matrix_iter(border=2)]
    rows.append([0] * len(rows[0]))
    # Two modules to a character, in explicit colours: a code is not read white on black by every phone.
    lines = [
        "".join(" ▄▀█"[2 * bool(top) + bool(bottom)] for top, bottom in zip(*pair, strict=True))
        for pair in zip(rows[::2], rows[1::2], strict=False)
    ]
    try:
        "▄▀█".encode(sys.stderr.encoding or "ascii")
    except UnicodeEncodeError:
        ink, paper = click.style("##", fg="black", bg="black"), click.style("  ", bg="bright_white")
        lines = ["".join(ink if dark else paper for dark in row) for row in rows]
    click.echo("\nPlayers scan this to join:", err=True)
    click.echo("\n".join(click.style(line, fg="black", bg="bright_white") for line in lines), err=True)
