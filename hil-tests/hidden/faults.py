"""Runs a suite against a controller in Python, its listed faults and its mutants.

A controller has a function for each operation, which takes the state, the results and the
arguments. `INITIAL` is its state after a reset, `SHOWN` the part of it that can be observed, and
`CALLS` has arguments for a random walk. `FAULTS` are edits of its text.
"""

import ast
import copy
import random
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from suites import Step, Suite, Values

SWAPS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
}


class Controller:
    def __init__(self, source: str) -> None:
        self.names: dict[str, Any] = {}
        exec(source, self.names)  # noqa: S102 - a controller is Python that we have edited
        self.reset()

    def reset(self) -> None:
        self.state = SimpleNamespace(**copy.deepcopy(self.names["INITIAL"]))

    def call(self, operation: str, arguments: Values, repeat: int) -> tuple[Values, Values]:
        """The results of the last call, and what is shown after it."""
        function, results = self.names[operation], SimpleNamespace()
        for _ in range(repeat):
            function(self.state, results, **arguments)
        return vars(results), {name: getattr(self.state, name) for name in self.names["SHOWN"]}

    def passes(self, suite: Suite) -> bool:
        def passes(step: Step) -> bool:
            results, shown = self.call(step.operation, step.arguments, step.repeat)
            return results == step.results and shown.items() <= step.state.items()

        for test in sorted(suite.tests, key=lambda test: sum(step.repeat for step in test)):
            self.reset()
            try:
                if not all(map(passes, test)):
                    return False
            except Exception:  # noqa: BLE001 - a mutant that crashes is caught, however it does
                return False
        return True

    def walks(self, calls: int) -> Suite:
        """What this controller does in random walks, in which calls come in bursts."""
        draw, tests = random.Random(1), []
        while calls > 0:
            self.reset()
            steps = []
            for _ in range(draw.choice([10, 40, 160])):
                operation, choices = draw.choice(list(self.names["CALLS"].items()))
                arguments = {name: draw.choice(values) for name, values in choices.items()}
                repeat = int(2 ** (14 * draw.random() ** 4))
                steps.append(
                    Step(operation, arguments, repeat, *self.call(operation, arguments, repeat))
                )
                calls -= repeat
            tests.append(steps)
        return Suite(tests, 0, 0)


def with_faults(source: str) -> Iterator[tuple[str, str]]:
    """The name and the text of each faulty controller."""
    head, keyword, functions = source.partition("\ndef ")
    for name, (old, new) in Controller(source).names["FAULTS"].items():
        if old not in keyword + functions:
            raise ValueError(f"the fault {name!r} edits text that is not there")
        yield name, head + (keyword + functions).replace(old, new, 1)


def mutants(source: str) -> Iterator[tuple[str, str]]:
    """A description and the text of each. It lacks a statement, or has one other token."""

    def changes(node: object) -> list[ast.AST]:
        if isinstance(node, ast.Assign | ast.AugAssign | ast.Return):
            return [ast.Pass()]
        if isinstance(node, ast.Constant) and isinstance(node.value, bool):
            return [ast.Constant(not node.value)]
        if isinstance(node, ast.Constant) and isinstance(node.value, int):
            return [ast.Constant(node.value + 1), ast.Constant(node.value - 1)]
        return [other() for other in SWAPS.get(type(node), [])]

    tree = ast.parse(source)
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    for parent in [node for function in functions for node in ast.walk(function)]:
        for field, own in list(ast.iter_fields(parent)):
            nodes = own if isinstance(own, list) else [own]
            for index, node in enumerate(nodes):
                for new in changes(node):
                    changed = [*nodes[:index], new, *nodes[index + 1 :]]
                    setattr(parent, field, changed if isinstance(own, list) else new)
                    line = getattr(node, "lineno", getattr(parent, "lineno", 0))
                    yield f"line {line}: {ast.dump(new)}", ast.unparse(tree)
                    setattr(parent, field, own)
