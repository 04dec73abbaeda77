"""Adds up pulses, and works the litres out from those."""

from types import SimpleNamespace as Fields

INITIAL = {"litres": 0, "leak": False, "before": None, "pulses": 0, "row": 0}
SHOWN = ["litres", "leak"]
CALLS = {"sample": {"count": [0, 1, 449, 450, 30000, 40000, 65535]}, "clear": {}, "zero": {}}
FAULTS = {
    "a wrap loses a pulse": ("more += 65536", "more += 65535"),
    "the difference is signed in 16 bits": (
        "    s.pulses += more\n",
        "    s.pulses += more * (more < 32768)\n",
    ),
    "the part of a litre is lost": ("s.pulses += more", "s.pulses += more - more % 450"),
    "the sum of a reading is kept in 16 bits": (
        "s.pulses += more",
        "s.pulses += (s.pulses % 450 + more) % 65536 - s.pulses % 450",
    ),
    "zeroing keeps the part of a litre": ("s.pulses = 0", "s.pulses %= 450"),
    "zeroing forgets the last reading": ("s.pulses = 0", "s.pulses = 0\n    s.before = None"),
    "clearing keeps the row": ("False\n    s.row = 0", "False"),
    "the litres stop at the top": ("s.pulses // 450 % 10000", "min(9999, s.pulses // 450)"),
}


def sample(s: Fields, out: Fields, count: int) -> None:
    before, s.before = s.before, count
    if before is None:
        return
    more = count - before
    if more < 0:
        more += 65536
    s.pulses += more
    s.litres = s.pulses // 450 % 10000
    s.row = s.row + 1 if more else 0
    if s.row >= 60:
        s.leak = True


def clear(s: Fields, out: Fields) -> None:
    s.leak = False
    s.row = 0


def zero(s: Fields, out: Fields) -> None:
    s.pulses = 0
    s.litres = 0
