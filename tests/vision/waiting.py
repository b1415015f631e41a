import time


def wait_for(feed, state):
    """The feed's health, once it is in that state."""
    deadline = time.monotonic() + 15
    while (health := feed.health()).state != state:
        assert time.monotonic() < deadline, f"never {state}: {health}"
        time.sleep(0.005)
    return health
