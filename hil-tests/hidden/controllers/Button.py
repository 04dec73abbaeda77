"""Keeps a shift register of samples, and one timer that serves both the press and the pause."""

from types import SimpleNamespace as Fields

INITIAL = {"history": 0, "down": False, "ticks": 0, "clicked": False}
SHOWN: list[str] = []
CALLS = {"sample": {"level": [False, True]}, "cancel": {}}
FAULTS = {
    "the timer has 8 bits": ("s.ticks += 1", "s.ticks = (s.ticks + 1) % 256"),
    "a press does not restart the timer": (
        's.ticks = 0\n        out.event = "down"',
        'out.event = "down"',
    ),
    "a bounce restarts the timer": (
        "s.ticks += 1",
        "s.ticks = 0 if level != s.down else s.ticks + 1",
    ),
    "a long press keeps the last click": (
        'out.event = "up"\n            s.clicked = False',
        'out.event = "up"',
    ),
    "a third click is a double one": ("s.clicked = not s.clicked", "s.clicked = True"),
    "cancelling restarts the timer": (
        "def cancel(s: Fields, out: Fields) -> None:\n",
        "def cancel(s: Fields, out: Fields) -> None:\n    s.ticks = 0\n",
    ),
    "a long press repeats": ('out.event = "long"', 'out.event = "long"\n            s.ticks = 0'),
    "the pause runs on during the second press": (
        "if not s.down and s.ticks == 60",
        "if s.ticks == 60",
    ),
}


def sample(s: Fields, out: Fields, level: bool) -> None:
    s.history = (s.history * 2 + level) % 16
    out.event = "nothing"
    if not s.down and s.history == 15:
        s.down = True
        s.ticks = 0
        out.event = "down"
    elif s.down and s.history == 0:
        if s.ticks >= 300:
            out.event = "up"
            s.clicked = False
        else:
            out.event = "double" if s.clicked else "click"
            s.clicked = not s.clicked
        s.down = False
        s.ticks = 0
    else:
        s.ticks += 1
        if s.down and s.ticks == 300:
            out.event = "long"
        if not s.down and s.ticks == 60:
            s.clicked = False


def cancel(s: Fields, out: Fields) -> None:
    s.clicked = False
