"""A club night in a few minutes: `demo`, with its simulated camera running, and 30 phones on loopback.

Run as `uv run python -m benchmarks.evening [SECONDS]`. It exits with 1 if an event is lost, a request fails, or threads
or memory leak. The time of a ruling is reported beside its goal. Phones and simulator share the server's processors.
"""

import http.client
import socket
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from random import Random

from tests.server.launched import Launched, launched
from tests.server.running import Client

ATTENTIVE, SLEEPY, DEAF = 22, 4, 4
TAP_EVERY_S = 3.0
"""For each phone, on average: far busier than any real player."""
RULING_GOAL_MS = 100
MOST_GROWTH_MB = 50
CATCH_UP_S = 10


class Evening:
    def __init__(self, server: Launched) -> None:
        self.server = server
        self.referee = server.client("referee")
        self.sides = self.referee.state["sides"]
        self.over = threading.Event()
        self.times_ms: defaultdict[str, list[float]] = defaultdict(list)
        self.notes: list[str] = []
        self.faults: list[str] = []
        self.states: dict[int, dict] = {}
        self.reconnections = 0

    def phone(self, number: int) -> Client:
        return self.server.client(self.sides[number % len(self.sides)])

    def timed(self, what: str, client: Client, path: str, body: dict) -> bool:
        start_s = time.perf_counter()
        reply = client.send("POST", path, body)
        self.times_ms[what].append(1000 * (time.perf_counter() - start_s))
        if reply.status != 200:
            self.faults.append(f"{path} {body}: {reply.status} {reply.error}")
        return reply.status == 200

    def tap(self, number: int, client: Client) -> None:
        """Picks a man and a target. Now and then it looks at his fire zone, or writes a note."""
        random = Random(number)
        while not self.over.wait(random.uniform(0, 2 * TAP_EVERY_S)):
            state = self.states.get(number) or client.state
            standing = [piece for piece in state["pieces"] if piece["pose"] and piece["weapons"]]
            own = [piece["name"] for piece in standing if piece["side"] == state["you"]["side"]]
            actor = random.choice(own)
            target = random.choice([piece["name"] for piece in standing if piece["name"] not in own])
            if random.random() < 0.3:
                self.timed("a piece's overview", client, "ask/piece", {"piece": actor})
                self.timed("a fire zone", client, "ask/zone", {"piece": actor})
            self.timed("a ruling", client, "ask/ruling", {"actor": actor, "target": target})
            note = f"Phone {number} at {time.perf_counter()}"
            if random.random() < 0.1 and self.timed("a change", client, "changes", {"kind": "note", "text": note}):
                self.notes.append(note)

    def follow(self, number: int, client: Client) -> None:
        """Reads its stream until the server stops. A sleepy phone drops it every few seconds, and comes back."""
        random = Random(-number)
        while True:
            sleep_at_s = time.monotonic() + random.uniform(2, 8)
            with suppress(OSError, http.client.HTTPException), client.stream() as stream:
                for event, data in stream:
                    if event == "state":
                        self.states[number] = data
                    if number >= ATTENTIVE and time.monotonic() > sleep_at_s and not self.over.is_set():
                        break
                else:
                    return
            if self.server.process.poll() is not None:
                return
            self.over.wait(random.uniform(1, 4))
            self.reconnections += 1

    def stop_reading(self, client: Client) -> None:
        while not self.over.is_set():
            with client.stream():
                self.over.wait(45)

    def say_nothing(self) -> None:
        host, port = self.referee.address.split(":")
        while not self.over.is_set():
            with socket.create_connection((host, int(port))):
                self.over.wait(15)

    def check_nothing_is_lost(self) -> None:
        self.referee.post("camera/demo", playing=False)
        deadline_s = time.monotonic() + CATCH_UP_S
        while behind := self.phones_behind():
            if time.monotonic() > deadline_s:
                self.faults.append(f"Phones {behind} never caught up.")
                break
            time.sleep(0.2)
        length = self.referee.state["log_length"]
        pages = [self.referee.get(f"log?from={first}&limit=2000") for first in range(0, length, 2000)]
        entries = [entry for page in pages for entry in page["entries"]]
        if Counter(
            entry["text"] for entry in entries if entry["event"] == "note" and "Phone" in entry["text"]
        ).total() != len(self.notes):
            self.faults.append("The log does not hold each acknowledged note once.")
        moves = sum(entry["event"] == "moved" for entry in entries)
        print(f"{len(entries)} events: {moves} moves seen by the camera, {len(self.notes)} notes from phones")
        if not moves:
            self.faults.append("The camera saw no move, so it was not running.")

    def phones_behind(self) -> list[int]:
        lengths = {side: self.server.client(side).state["log_length"] for side in self.sides}
        return [number for number, state in self.states.items() if state["log_length"] != lengths[state["you"]["side"]]]


def footprint(process_id: int) -> tuple[int, float] | None:
    """Threads, and megabytes in memory. Only Linux tells."""
    with suppress(OSError):
        status = dict(line.split(":", 1) for line in Path(f"/proc/{process_id}/status").read_text().splitlines())
        return int(status["Threads"]), int(status["VmRSS"].split()[0]) / 1024
    return None


def play(evening: Evening, seconds: float) -> None:
    phones = [evening.phone(number) for number in range(ATTENTIVE + SLEEPY + DEAF)]
    with ThreadPoolExecutor(2 * len(phones) + 1) as pool:
        try:
            tapping = [pool.submit(evening.tap, *phone) for phone in enumerate(phones)]
            others = [pool.submit(evening.follow, *phone) for phone in enumerate(phones[:-DEAF])]
            others += [
                *(pool.submit(evening.stop_reading, phone) for phone in phones[-DEAF:]),
                pool.submit(evening.say_nothing),
            ]
            samples = []
            for _ in range(4):
                time.sleep(seconds / 4)
                samples.append(footprint(evening.server.process.pid))
            evening.over.set()
            for job in tapping:
                job.result()
            evening.check_nothing_is_lost()
        finally:
            evening.over.set()
            status = evening.server.interrupt()
    for job in others:
        job.result()
    if status or "Traceback" in evening.server.messages:
        evening.faults.append(f"The server ended with status {status}:\n{evening.server.messages}")
    if all(samples):
        print(
            "At each quarter:", ", ".join(f"{threads} threads and {megabytes:.0f} MB" for threads, megabytes in samples)
        )
        (threads, megabytes), (last_threads, last_megabytes) = samples[1], samples[-1]  # Caches fill in the first half.
        if last_threads > threads + 1 or last_megabytes > megabytes + MOST_GROWTH_MB:
            evening.faults.append("Threads or memory grew in the second half.")


def main() -> None:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 180
    with tempfile.TemporaryDirectory() as folder, launched(Path(folder), "demo") as server:
        evening = Evening(server)
        print(
            f"{seconds:g} s, {len(evening.referee.state['pieces'])} pieces, a simulated camera, one silent connection"
        )
        print(f"{ATTENTIVE} attentive phones, {SLEEPY} that sleep and {DEAF} that stop reading")
        play(evening, seconds)
    print(f"{evening.reconnections} reconnections\n\n{'ms':<20}{'count':>7}{'median':>8}{'95%':>8}{'worst':>8}")
    for what, times_ms in evening.times_ms.items():
        high_ms = sorted(times_ms)[int(0.95 * len(times_ms))]
        goal = f"  goal {RULING_GOAL_MS}: {'met' if high_ms <= RULING_GOAL_MS else 'MISSED'}" * (what == "a ruling")
        print(
            f"{what:<20}{len(times_ms):>7}{statistics.median(times_ms):>8.0f}{high_ms:>8.0f}{max(times_ms):>8.0f}{goal}"
        )
    print("\n".join(evening.faults[:20]) or "No event lost, and no request failed.")
    sys.exit(bool(evening.faults))


if __name__ == "__main__":
    main()
