"""Generates a suite, and reads its tests."""

import json
import resource
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

Value = bool | int | str
Values = dict[str, Value]


@dataclass
class Step:
    operation: str
    arguments: Values
    repeat: int
    results: Values
    state: Values


@dataclass
class Suite:
    """Each test ends before its first invalid call."""

    tests: list[list[Step]]
    unknown: int
    seconds: float

    def steps(self) -> int:
        return sum(len(test) for test in self.tests)

    def calls(self) -> int:
        return sum(step.repeat for test in self.tests for step in test)


def values(texts: dict[str, str]) -> Values:
    def value(text: str) -> Value:
        if text in ("TRUE", "FALSE"):
            return text == "TRUE"
        return int(text) if text.lstrip("-").isdigit() else text

    return {name: value(text) for name, text in texts.items()}


def generate(hil: Path, model: Path, *flags: str) -> Suite:
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    with tempfile.TemporaryDirectory() as folder:
        command = [str(hil), "gen", model.name, "--out", folder, *flags]
        before = cpu()
        subprocess.run(command, cwd=model.parent, check=True, capture_output=True)
        seconds = cpu() - before
        stored = json.loads((Path(folder) / "suite.json").read_text())
    tests = []
    for test in stored["tests"]:
        state = values(test.get("initial") or stored["initial"])
        steps = []
        for step in test["steps"]:
            if "results" not in step:
                break
            state = state | values(step.get("state", {}))
            arguments, results = values(step["arguments"]), values(step["results"])
            steps.append(Step(step["operation"], arguments, step.get("repeat", 1), results, state))
        tests.append(steps)
    unknown = sum(it["status"] == "unknown" for it in stored["classes"])
    return Suite(tests, unknown, seconds)
