"""`tablesight serve` or `demo` as a process of its own, on loopback."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.server.running import Client


class Launched:
    def __init__(self, process, log_path):
        self.process = process
        self.links = {}
        self._log_path = log_path

    @property
    def messages(self):
        return self._log_path.read_text(encoding="utf-8")

    def link(self, label):
        """Waits for it to be printed."""
        while label not in self.links:
            line = self.process.stdout.readline()
            assert line, f"No link for {label} was printed.\n{self.messages}"
            name, _, link = line.strip().rpartition(": ")
            self.links[name] = link
        return self.links[label]

    def client(self, label):
        return Client(self.link(label), self.link(label))

    def interrupt(self):
        """Presses Ctrl-C, and gives the exit status."""
        self.process.send_signal(signal.SIGINT)
        try:
            return self.process.wait(20)
        finally:
            self.process.kill()  # or whoever reads its streams would wait for ever


@contextmanager
def launched(folder, *words, prelude=None):
    """The folder is its data folder. `prelude` is Python to run first. What still runs at the end is killed."""
    program = ["-c", f"{prelude}\nfrom tablesight.cli import main\nmain()"] if prelude else ["-m", "tablesight"]
    command = [sys.executable, *program, *map(str, words), "--host", "127.0.0.1", "--port", "0"]
    environment = os.environ | {"TABLESIGHT_HOME": str(folder), "PYTHONIOENCODING": "utf-8"}
    if environment.pop("PYTHONDONTWRITEBYTECODE", None):  # Compiling afresh would take most of each restart.
        environment["PYTHONPYCACHEPREFIX"] = str(Path(__file__).parents[2] / ".bytecode_cache")
    log_path = folder / "messages.txt"
    with (
        log_path.open("wb") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment, encoding="utf-8") as process,
    ):
        try:
            yield Launched(process, log_path)
        finally:
            process.kill()
