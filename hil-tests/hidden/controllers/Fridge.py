"""Keeps its readings in a ring, and one timer for resting and thawing."""

from types import SimpleNamespace as Fields

INITIAL = {"mode": "resting", "ring": [40, 40, 40], "next": 0, "timer": 180, "frost": 0}
SHOWN = ["mode"]
CALLS = {"read": {"tenths": [-400, 19, 20, 40, 60, 61, 600]}, "tick": {}, "thaw": {}}
FAULTS = {
    "the ring has two places": ("(s.next + 1) % 3", "(s.next + 1) % 2"),
    "a reading is kept in 8 bits": ("] = tenths", "] = (tenths + 128) % 256 - 128"),
    "the mean is rounded down": ("sum(s.ring) > 180", "sum(s.ring) // 3 > 60"),
    "readings are ignored while it thaws": (
        "    s.ring[s.next]",
        '    if s.mode == "thawing":\n        return\n    s.ring[s.next]',
    ),
    "each run counts its frost anew": (
        's.mode = "cooling"\n',
        's.mode = "cooling"\n        s.frost = 0\n',
    ),
    "thawing by hand keeps the frost": (
        "        s.frost = 0\n        s.timer = 90",
        "        s.frost %= 2000\n        s.timer = 90",
    ),
    "there is no rest after thawing": (
        "s.timer == 0:\n        rest(s)",
        's.timer == 0:\n        s.mode = "resting"',
    ),
    "thawing again starts it again": ('    if s.mode != "thawing":', "    if s.mode:"),
}


def rest(s: Fields) -> None:
    s.mode = "resting"
    s.timer = 180


def read(s: Fields, out: Fields, tenths: int) -> None:
    s.ring[s.next] = tenths
    s.next = (s.next + 1) % 3
    if s.mode == "resting" and s.timer <= 0 and sum(s.ring) > 180:
        s.mode = "cooling"
    elif s.mode == "cooling" and sum(s.ring) < 60:
        rest(s)


def tick(s: Fields, out: Fields) -> None:
    s.timer -= 1
    s.frost += s.mode == "cooling"
    if s.frost == 2000:
        thaw(s, out)
    elif s.mode == "thawing" and s.timer == 0:
        rest(s)


def thaw(s: Fields, out: Fields) -> None:
    if s.mode != "thawing":
        s.mode = "thawing"
        s.frost = 0
        s.timer = 90
