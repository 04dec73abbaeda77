"""Keeps a ring buffer, and a timer that counts down."""

from types import SimpleNamespace as Fields

INITIAL = {"paused": False, "ring": [0] * 12, "head": 0, "count": 0, "patience": 500, "sent": 0}
SHOWN = ["paused"]
CALLS = {
    "put": {"byte": [0, 1, 77, 200, 255]},
    "take": {},
    "pause": {"on": [False, True]},
    "tick": {},
}
FAULTS = {
    "the ring wraps a place early": ("(s.head + s.count) % 12", "(s.head + s.count) % 11"),
    "the head does not wrap": ("s.head = (s.head + 1) % 12", "s.head = min(s.head + 1, 11)"),
    "a byte is signed": (
        "out.byte = s.ring[s.head]",
        "out.byte = s.ring[s.head] - 256 * (s.ring[s.head] > 127)",
    ),
    "the number wraps to 1": (
        "out.serial = s.sent % 16",
        "out.serial = s.sent and (s.sent - 1) % 15 + 1",
    ),
    "a refused byte restarts the timer": (
        "    out.fits = s.count < 12\n",
        "    out.fits = s.count < 12\n    s.patience = 500\n",
    ),
    "resuming restarts the timer": (
        "s.paused = on",
        "s.patience = 500 if s.paused and not on else s.patience\n    s.paused = on",
    ),
    "a full ring takes the byte all the same": (
        "    if out.fits:\n        s.ring[(s.head + s.count) % 12] = byte\n",
        "    s.ring[(s.head + s.count) % 12] = byte\n    if out.fits:\n",
    ),
    "dropping restarts the numbers": ("s.count = 0", "s.count = 0\n            s.sent = 0"),
}


def put(s: Fields, out: Fields, byte: int) -> None:
    out.fits = s.count < 12
    if out.fits:
        s.ring[(s.head + s.count) % 12] = byte
        s.count += 1
        s.patience = 500


def take(s: Fields, out: Fields) -> None:
    out.byte = -1
    out.serial = -1
    if s.count > 0:
        out.byte = s.ring[s.head]
        out.serial = s.sent % 16
        s.head = (s.head + 1) % 12
        s.count -= 1
        s.sent += 1
        s.patience = 500


def pause(s: Fields, out: Fields, on: bool) -> None:
    s.paused = on


def tick(s: Fields, out: Fields) -> None:
    if s.count > 0 and not s.paused:
        s.patience -= 1
        if s.patience == 0:
            s.count = 0
