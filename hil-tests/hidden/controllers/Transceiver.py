"""Works out its standing from its counts after each event."""

from types import SimpleNamespace as Fields

INITIAL = {"standing": "active", "tec": 0, "rec": 0, "waits": 128}
SHOWN = ["standing"]
CALLS = {"send": {"ok": [True, False, False]}, "hear": {"ok": [True, False]}, "rest": {}}
FAULTS = {
    "the sending count wraps in 8 bits": ("s.tec + 8", "(s.tec + 8) % 256"),
    "the receiving count wraps in 8 bits": ("s.rec += 1", "s.rec = (s.rec + 1) % 256"),
    "the receiving count is left over": ("        s.rec = 0\n", ""),
    "the second recovery is at once": ("s.waits = 128", "s.waits = 1"),
    "idling counts before the node is off": (
        '    if s.standing != "off":\n        return\n',
        '    if s.standing != "off":\n        s.waits = max(1, s.waits - 1)\n        return\n',
    ),
    "a good send while off counts": (
        '    if s.standing == "off":\n        return\n    s.tec',
        '    if s.standing == "off" and not ok:\n        return\n    s.tec',
    ),
    "a good send goes below zero": ("max(0, s.tec - 1)", "s.tec - 1"),
    "a good reception also lowers the sending count": (
        "    if not ok:\n",
        "    s.tec -= ok and s.tec > 0\n    if not ok:\n",
    ),
}


def judge(s: Fields) -> None:
    s.standing = "off" if s.tec > 255 else "passive" if max(s.tec, s.rec) > 127 else "active"


def send(s: Fields, out: Fields, ok: bool) -> None:
    if s.standing == "off":
        return
    s.tec = max(0, s.tec - 1) if ok else s.tec + 8
    judge(s)


def hear(s: Fields, out: Fields, ok: bool) -> None:
    if s.standing == "off":
        return
    if not ok:
        s.rec += 1
    elif s.rec > 127:
        s.rec = 119
    elif s.rec > 0:
        s.rec -= 1
    judge(s)


def rest(s: Fields, out: Fields) -> None:
    if s.standing != "off":
        return
    s.waits -= 1
    if s.waits == 0:
        s.tec = 0
        s.rec = 0
        s.waits = 128
        judge(s)
