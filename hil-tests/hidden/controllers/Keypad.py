"""Keeps a clock and deadlines, where the model counts down."""

from types import SimpleNamespace as Fields

INITIAL = {"open": False, "secret": 271828, "allowed": 3, "now": 0, "free_at": 0, "shut_at": 0}
SHOWN = ["open"]
CALLS = {
    "enter": {"digits": [0, 7, 9684, 271828, 337364]},
    "change": {"digits": [7, 271828, 337364]},
    "shut": {},
    "elapse": {"ms": [1, 4999, 5000, 65536, 89999, 90000]},
}
FAULTS = {
    "the bar never ends": ("s.free_at = s.now + 90000", "s.free_at = s.now + 10**12"),
    "the bar is kept in 16 bits": ("s.now + 90000", "s.now + 90000 % 65536"),
    "the code is compared in 16 bits": ("digits == s.secret", "(digits - s.secret) % 65536 == 0"),
    "shutting forgives the misses": (
        "def shut(s: Fields, out: Fields) -> None:\n",
        "def shut(s: Fields, out: Fields) -> None:\n    s.allowed = 3\n",
    ),
    "a try during the bar prolongs it": (
        "        return\n",
        "        s.free_at = s.now + 90000\n        return\n",
    ),
    "the right code keeps the misses": (
        "s.shut_at = s.now + 5000\n        s.allowed = 3",
        "s.shut_at = s.now + 5000",
    ),
    "only the first bar works": (
        "s.now + 90000\n        s.allowed = 3",
        "s.now + 90000\n        s.allowed = 255",
    ),
    "a second code does not prolong the opening": (
        "s.open = True\n        s.shut_at = s.now + 5000",
        "s.shut_at = s.shut_at if s.open else s.now + 5000\n        s.open = True",
    ),
}


def enter(s: Fields, out: Fields, digits: int) -> None:
    if s.now < s.free_at:
        return
    if digits == s.secret:
        s.open = True
        s.shut_at = s.now + 5000
        s.allowed = 3
        return
    s.allowed -= 1
    if s.allowed == 0:
        s.free_at = s.now + 90000
        s.allowed = 3


def change(s: Fields, out: Fields, digits: int) -> None:
    if s.open:
        s.secret = digits


def shut(s: Fields, out: Fields) -> None:
    s.open = False


def elapse(s: Fields, out: Fields, ms: int) -> None:
    s.now += ms
    if s.now >= s.shut_at:
        s.open = False
