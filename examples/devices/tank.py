"""Answers hil's JSON lines. A real program would pass them on to an instrument or a relay board."""

import json
import sys
from typing import Any

level = 0
for line in sys.stdin:
    request = json.loads(line)
    call, litres = request.get("call"), request.get("arguments", {}).get("litres", 0)
    answer: dict[str, Any] = {"id": request["id"]}
    if "read" in request:
        answer["values"] = {"level": level}
    elif call == "reset":
        level = 0
    elif call == "is_low":
        answer["results"] = {"low": level < 10}
    elif not 1 <= litres <= 20 or (call == "fill" and level + litres > 100):
        answer["refused"] = True
    elif call == "fill":
        level += litres
    else:
        answer["results"] = {"given": min(litres, level)}
        level = max(0, level - litres)
    print(json.dumps(answer), flush=True)
