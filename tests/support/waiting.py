import time

PATIENCE_SECONDS = 120


def until(condition, what, timeout=PATIENCE_SECONDS, pause=0.01):
    """Wait for `condition()` to give something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(pause)
    return found
