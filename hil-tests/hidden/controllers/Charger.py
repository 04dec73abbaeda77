"""Counts down what is left, and loads its counters when it is unplugged."""

from types import SimpleNamespace as Fields

INITIAL = {"phase": "unplugged", "hot": False, "high": 0, "seconds": 7200, "missing": 7200000}
SHOWN = ["phase", "hot"]
CALLS = {
    "plug": {},
    "unplug": {},
    "heat": {"celsius": [-40, 20, 40, 41, 44, 45, 130]},
    "second": {"mv": [3700, 4250, 4251], "ma": [0, 1, 1000, 40000, 50000]},
}
FAULTS = {
    "the timer runs while it is hot": (
        "or s.hot:\n",
        "or s.hot:\n        s.seconds -= s.phase == 'charging' and s.seconds > 1\n",
    ),
    "the timer is left over": ("s.seconds = 7200\n", "s.seconds = s.seconds or 7200\n"),
    "the strikes are left over": ("s.high = 0\n    s.seconds", "s.seconds"),
    "plugging again restarts the timer": (
        '    if s.phase == "unplugged":',
        '    s.seconds = 7200\n    if s.phase == "unplugged":',
    ),
    "the current is signed in 16 bits": (
        "s.missing -= ma",
        "s.missing -= ma - 65536 * (ma > 32767)",
    ),
    "the temperature is signed in 8 bits": (
        "    if celsius > 44",
        "    celsius -= 256 * (celsius > 127)\n    if celsius > 44",
    ),
    "heat forgives the strikes": ("s.hot = True", "s.hot = True\n        s.high = 0"),
    "a good reading takes one strike back": (
        "if mv > 4250 else 0",
        "if mv > 4250 else max(0, s.high - 1)",
    ),
}


def plug(s: Fields, out: Fields) -> None:
    if s.phase == "unplugged":
        s.phase = "charging"


def unplug(s: Fields, out: Fields) -> None:
    s.phase = "unplugged"
    s.high = 0
    s.seconds = 7200
    s.missing = 7200000


def heat(s: Fields, out: Fields, celsius: int) -> None:
    if celsius > 44:
        s.hot = True
    if celsius < 41:
        s.hot = False


def second(s: Fields, out: Fields, mv: int, ma: int) -> None:
    if s.phase != "charging" or s.hot:
        return
    s.high = s.high + 1 if mv > 4250 else 0
    s.seconds -= 1
    s.missing -= ma
    if s.high == 3 or s.seconds == 0:
        s.phase = "fault"
    elif s.missing <= 0:
        s.phase = "full"
