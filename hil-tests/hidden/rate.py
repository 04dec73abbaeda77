"""Rates the default suites against controllers that hide their state.

Arguments: the `hil` to run, then the names of the models to rate (default: all).
"""

import sys
from pathlib import Path

import automata
from faults import Controller, mutants, with_faults
from suites import generate

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
SHARED = REPOSITORY.parent / "shared" / "hidden"
# A mutant that neither the suite nor so long a walk tells from the controller is not rated.
WALK_CALLS = 300_000
EXTRA_STATE_FAULTS = 2_000


def rate_controller(hil: Path, model: Path, door: float) -> bool:
    suite, source = generate(hil, model), model.with_suffix(".py").read_text()
    if not Controller(source).passes(suite):
        raise ValueError(f"the correct {model.stem} fails")
    faults = list(with_faults(source))
    missed = [name for name, text in faults if Controller(text).passes(suite)]
    walks, changed = Controller(source).walks(WALK_CALLS), list(mutants(source))
    passing = [(name, text) for name, text in changed if Controller(text).passes(suite)]
    survivors = [name for name, text in passing if not Controller(text).passes(walks)]
    killed = len(changed) - len(passing)
    by_walks = sum(not Controller(text).passes(walks) for _, text in faults)
    caught, rated = f"{len(faults) - len(missed)}/{len(faults)}", killed + len(survivors)
    print(
        f"{model.stem:<11} {suite.seconds / door:>6.1f} {suite.unknown:>7} {suite.steps():>6}"
        f" {suite.calls():>9} {caught:>6} {by_walks:>5} {f'{killed}/{rated}':>8}"
        f" {len(changed) - rated:>7}"
    )
    for name in missed + survivors:
        print(f"  missed: {name}")
    return not missed


def rate_automaton(hil: Path, model: Path, door: float) -> bool:
    machine, is_complete = automata.read(model.read_text()), True
    for extra, level, faulty in [
        (0, "standard", automata.wrong_transitions(machine)),
        (1, "thorough", automata.extra_states(machine, EXTRA_STATE_FAULTS)),
    ]:
        suite = generate(hil, model, "--level", level)
        caught, count = automata.rate(machine, suite, faulty)
        print(
            f"{model.parent.name:<11} {level:<9} {suite.seconds / door:>6.1f}"
            f" {f'{caught}/{count}':>13} {suite.calls():>8}"
            f" {automata.w_method_steps(machine, extra):>9}"
        )
        is_complete &= caught == count
    return is_complete


def main() -> int:
    hil, names = Path(sys.argv[1]).resolve(), sys.argv[2:]
    door = generate(hil, REPOSITORY / "models" / "door.mch").seconds
    print(f"The door takes {door:.2f} s of CPU. `time` is a multiple of that.")
    if not SHARED.is_dir():
        print(f"Not rated: the models in {SHARED}, which is not there.")
    print(f"\n{'controller':<11}   time unknown  steps     calls faults  walk  mutants unrated")
    models = sorted((HERE / "controllers").glob("*.mch")) + sorted(SHARED.glob("*.mch"))
    results = [rate_controller(hil, it, door) for it in models if not names or it.stem in names]
    print(f"\n{'automaton':<11} level       time        faults    steps  W-method")
    models = sorted(SHARED.glob("automata/*/*.mch"))
    results += [
        rate_automaton(hil, it, door) for it in models if not names or it.parent.name in names
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
