"""Keeps the whole frame, and looks at it once it is complete."""

from types import SimpleNamespace as Fields

INITIAL = {"frame": [], "patience": 50, "command": 0, "taken": 0, "damaged": False}
SHOWN = ["command", "taken", "damaged"]
CALLS = {"receive": {"byte": [0, 1, 2, 20, 21, 126, 126, 128, 255]}, "tick": {}}
FAULTS = {
    "the sum does not wrap": ("sum(data) % 256", "sum(data)"),
    "the sum leaves out the last byte of a long frame": ("sum(data)", "sum(data[:16])"),
    "the sum is an exclusive or": (
        "sum(data) % 256",
        "__import__('functools').reduce(int.__xor__, data)",
    ),
    "a start byte in the data begins a new frame": (
        "    s.frame.append(byte)\n",
        "    s.frame = [byte] if byte == 126 and len(s.frame) > 1 else [*s.frame, byte]\n",
    ),
    "only the start byte restarts the timeout": (
        "    s.patience = 50\n    if not",
        "    s.patience = s.patience if s.frame else 50\n    if not",
    ),
    "there is no timeout before the length": ("if not s.frame:\n", "if len(s.frame) < 2:\n"),
    "a bad frame sets the command": (
        "        if not s.damaged:\n            s.command = data[0]\n",
        "        s.command = data[0]\n        if not s.damaged:\n",
    ),
    "a bad length is taken as a start byte": (
        "        s.frame = []\n        s.damaged = True\n    elif",
        "        s.frame = [126] * (byte == 126)\n        s.damaged = True\n    elif",
    ),
}


def receive(s: Fields, out: Fields, byte: int) -> None:
    s.patience = 50
    if not s.frame and byte != 126:
        return
    s.frame.append(byte)
    if len(s.frame) == 2 and (byte == 0 or byte > 20):
        s.frame = []
        s.damaged = True
    elif len(s.frame) > 2 and len(s.frame) == s.frame[1] + 3:
        data = s.frame[2:-1]
        s.damaged = sum(data) % 256 != byte
        if not s.damaged:
            s.command = data[0]
            s.taken = len(data)
        s.frame = []


def tick(s: Fields, out: Fields) -> None:
    if not s.frame:
        return
    s.patience -= 1
    if s.patience == 0:
        s.frame = []
        s.damaged = True
