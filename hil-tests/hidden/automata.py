"""Rates a suite against faults of a Mealy machine, beside the W-method."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, product

from suites import Suite

# From a state and an input, to the next state and the output.
Machine = dict[tuple[str, str], tuple[str, str]]
Word = tuple[str, ...]

START = "st0"
EXTRA = "extra"


def read(text: str) -> Machine:
    """Of a B machine in which each operation is a `CASE` over the state."""
    machine = {}
    for name, body in re.findall(r"<-- (\w+) =(.*?)END END", text, re.DOTALL):
        for state, after, output in re.findall(r"(\w+) THEN \w+ := (\w+) \|\| \w+ := (\w+)", body):
            machine[state, name] = (after, output)
    return machine


def outputs(machine: Machine, word: Word, state: str = START) -> Iterator[str]:
    for symbol in word:
        state, output = machine[state, symbol]
        yield output


def parts(machine: Machine) -> tuple[list[str], list[str]]:
    return sorted({state for state, _ in machine}), sorted({symbol for _, symbol in machine})


def separating(one: Machine, other: Machine, states: tuple[str, str]) -> Word | None:
    """A shortest word on which their outputs differ."""
    queue: list[tuple[tuple[str, str], Word]] = [(states, ())]
    seen, symbols = {states}, parts(one)[1]
    for (left, right), word in queue:
        for symbol in symbols:
            (ours, output), (theirs, differing) = one[left, symbol], other[right, symbol]
            if output != differing:
                return (*word, symbol)
            if (ours, theirs) not in seen:
                seen.add((ours, theirs))
                queue.append(((ours, theirs), (*word, symbol)))
    return None


def w_method_steps(machine: Machine, extra_states: int) -> int:
    """It has a shortest word for each pair of states that no earlier word separates.

    A test that begins another is not counted.
    """
    states, symbols = parts(machine)
    cover: dict[str, Word] = {START: ()}
    queue = [START]
    for state in queue:
        for symbol in symbols:
            after = machine[state, symbol][0]
            if after not in cover:
                cover[after] = (*cover[state], symbol)
                queue.append(after)
    words: list[Word] = []
    for left, right in combinations(states, 2):
        if all(
            list(outputs(machine, it, left)) == list(outputs(machine, it, right)) for it in words
        ):
            words += filter(None, [separating(machine, machine, (left, right))])
    middles = [it for length in range(extra_states + 2) for it in product(symbols, repeat=length)]
    tests = sorted(
        {start + middle + end for start, middle, end in product(cover.values(), middles, words)}
    )
    return sum(
        len(test)
        for test, following in zip(tests, [*tests[1:], ()], strict=True)
        if following[: len(test)] != test
    )


def wrong_transitions(machine: Machine) -> Iterator[tuple[tuple[str, str], Machine]]:
    """Each with the transition that leads astray."""
    for (key, (after, output)), state in product(machine.items(), parts(machine)[0]):
        if state != after:
            yield key, machine | {key: (state, output)}


def extra_states(machine: Machine, count: int) -> Iterator[tuple[tuple[str, str], Machine]]:
    """One transition leads to a copy of its state, in which one output or next state is another."""
    draw, (states, symbols) = random.Random(1), parts(machine)
    for _ in range(count):
        key = draw.choice(list(machine))
        after, output = machine[key]
        copy = {(EXTRA, symbol): machine[after, symbol] for symbol in symbols}
        changed = draw.choice(list(copy))
        state, reply = copy[changed]
        copy[changed] = draw.choice([(draw.choice(states), reply), (state, "wrong")])
        yield key, machine | copy | {key: (EXTRA, output)}


def rate(
    machine: Machine, suite: Suite, faulty: Iterator[tuple[tuple[str, str], Machine]]
) -> tuple[int, int]:
    """How many are caught, of those that behave otherwise than the machine."""
    # A fault can show only after its transition is taken.
    rests = defaultdict(list)
    for test in suite.tests:
        word, state = tuple(step.operation for step in test for _ in range(step.repeat)), START
        taken = set()
        for index, symbol in enumerate(word):
            if (state, symbol) not in taken:
                taken.add((state, symbol))
                rests[state, symbol].append(word[index:])
            state = machine[state, symbol][0]
    caught = missed = 0
    for key, other in faulty:
        if any(
            list(outputs(machine, it, key[0])) != list(outputs(other, it, key[0]))
            for it in rests[key]
        ):
            caught += 1
        elif separating(machine, other, (START, START)):
            missed += 1
    return caught, caught + missed
