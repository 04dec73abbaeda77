"""Keeps the last counter, or -1, and derives its status from its points."""

from types import SimpleNamespace as Fields

INITIAL = {"status": "active", "points": 0, "last": -1, "pauses": 0}
SHOWN = ["status"]
CALLS = {"frame": {"counter": [0, 1, 2, 3, 128, 129, 254, 255]}, "idle": {}, "resync": {}}
FAULTS = {
    "the points have 8 bits": ("s.points += 8", "s.points = (s.points + 8) % 256"),
    "the counter wraps to 1": ("counter == (s.last + 1) % 256", "counter == s.last % 255 + 1"),
    "the counter is compared in 7 bits": (
        "counter == (s.last + 1) % 256",
        "counter % 128 == (s.last + 1) % 128",
    ),
    "a frame does not restart the recovery": (
        "        s.pauses = 0\n        return",
        "        return",
    ),
    "the second recovery is at once": (
        "s.points = 0\n        s.pauses = 0",
        "s.points = 0\n        s.pauses = 127",
    ),
    "idle times count before it is off": (
        '    if s.status == "off":\n        s.pauses += 1',
        '    s.pauses += s.status == "off" or s.pauses < 127',
    ),
    "resyncing forgives the points": (
        "def resync(s: Fields, out: Fields) -> None:",
        "def resync(s: Fields, out: Fields) -> None:\n    s.points *= s.points > 127",
    ),
    "good frames earn credit below zero": ("max(0, s.points - 1)", "s.points - 1"),
}


def frame(s: Fields, out: Fields, counter: int) -> None:
    out.good = False
    if s.status == "off":
        s.pauses = 0
        return
    out.good = s.last < 0 or counter == (s.last + 1) % 256
    s.last = counter
    if out.good:
        s.points = max(0, s.points - 1)
    else:
        s.points += 8
    s.status = "off" if s.points > 255 else "passive" if s.points > 127 else "active"


def idle(s: Fields, out: Fields) -> None:
    if s.status == "off":
        s.pauses += 1
    if s.pauses == 128:
        s.status = "active"
        s.points = 0
        s.pauses = 0
        s.last = -1


def resync(s: Fields, out: Fields) -> None:
    s.last = -1
