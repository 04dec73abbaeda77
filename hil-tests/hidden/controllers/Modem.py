"""Has one clock, and works the delay out from the number of failures."""

from types import SimpleNamespace as Fields

INITIAL = {"line": "down", "failures": 0, "clock": 0}
SHOWN = ["line"]
CALLS: dict[str, dict[str, list[int]]] = {
    name: {} for name in ("start", "stop", "answer", "lose", "tick")
}
FAULTS = {
    "the delay has no limit": ("min(600, 5 << s.failures)", "5 << s.failures"),
    "the delay is kept in 8 bits": ("5 << s.failures)", "5 << s.failures) % 256"),
    "an answer forgives at once": ('s.line = "up"\n', 's.line = "up"\n        s.failures = 0\n'),
    "the time on the line counts from the dialling": (
        's.line = "up"\n        s.clock = 0\n',
        's.line = "up"\n',
    ),
    "a new start keeps the failures": (
        's.line = "dialling"\n        s.failures = 0\n',
        's.failures *= s.line == "down"\n        s.line = "dialling"\n',
    ),
    "a start while waiting forgives": (
        '    if s.line in ("down"',
        '    s.failures *= s.line != "waiting"\n    if s.line in ("down"',
    ),
    "a loss while waiting starts the wait again": (
        '    if s.line in ("dialling"',
        '    s.clock *= s.line != "waiting"\n    if s.line in ("dialling"',
    ),
    "a stable line forgives one failure only": (
        "== 300:\n        s.failures = 0",
        "== 300:\n        s.failures = max(0, s.failures - 1)",
    ),
}


def start(s: Fields, out: Fields) -> None:
    if s.line in ("down", "abandoned"):
        s.line = "dialling"
        s.failures = 0


def stop(s: Fields, out: Fields) -> None:
    s.line = "down"


def answer(s: Fields, out: Fields) -> None:
    if s.line == "dialling":
        s.line = "up"
        s.clock = 0


def lose(s: Fields, out: Fields) -> None:
    if s.line in ("dialling", "up"):
        s.failures += 1
        s.clock = 0
        s.line = "waiting" if s.failures < 9 else "abandoned"


def tick(s: Fields, out: Fields) -> None:
    s.clock += 1
    if s.line == "waiting" and s.clock >= min(600, 5 << s.failures):
        s.line = "dialling"
    if s.line == "up" and s.clock == 300:
        s.failures = 0
