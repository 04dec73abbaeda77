//! The states that one row can lead to.

use std::hash::BuildHasher;
use std::rc::Rc;

use hil_model::{Evaluator, Expr, Found, Hints, State, initial_states_with};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::log::calls::Calls;
use crate::log::explanation::{Explanation, Taken, Tracked, Witnesses};
use crate::log::proposals::{self, Clues};
use crate::log::row::{Call, Cause, Shown};
use crate::log::rules::Rules;
use crate::log::summary::choices;
use crate::log::transition::{Question, Transition};
use crate::runner::{Belief, MAX_STATES};

/// The values that are tried for a parameter or a choice, at first.
const QUICK_BREADTH: usize = 64;
/// For one row: the calls and outcomes that are evaluated, and the solutions that are asked for.
const MAX_WORK: usize = 400_000;
const MAX_SOLUTIONS: usize = 128;
/// Explanations are remembered until they hold this many values.
const MAX_REMEMBERED: usize = 200_000;
const RECENT: usize = 1 << 13;

#[derive(Clone, Copy, PartialEq)]
enum Effort {
    Quick,
    Listed,
    Solved,
}

struct Memory {
    before: Tracked,
    cause: Cause,
    shown: Shown,
    explanation: Rc<Explanation>,
}

pub struct Explainer<'a> {
    rules: Rules<'a>,
    pub calls: Calls<'a>,
    evaluator: Evaluator<'a>,
    /// A call of each operation that may go unlogged.
    pub any_call: Rc<[Call]>,
    /// A call of each that stands for time or is the controller's secret, until the log names it.
    unseen: Vec<Call>,
    /// Each clause of the invariant, with the indices of its variables.
    clauses: Vec<(&'a Expr, Vec<usize>)>,
    /// They are tried besides those of the row itself.
    pub clues: Clues<'a>,
    solutions_left: usize,
    /// A controller comes by the same states again and again.
    memory: FxHashMap<u64, Memory>,
    remembered: usize,
    /// The hashes of recent questions. Only one that comes twice is worth the memory.
    asked: Vec<u64>,
}

impl<'a> Explainer<'a> {
    pub fn new(rules: Rules<'a>) -> Self {
        let model = rules.model();
        let variables = |clause: &Expr| {
            let symbols = clause.free_symbols();
            model.variables.positions(symbols)
        };
        Explainer {
            rules,
            calls: Calls::new(rules),
            evaluator: rules.instance.evaluator(),
            any_call: rules.unlogged.iter().map(|&it| Call::of(model, it)).collect(),
            unseen: rules.unseen().map(|it| Call::of(model, it)).collect(),
            clauses: model.invariant.iter().map(|clause| (clause, variables(clause))).collect(),
            clues: Vec::new(),
            solutions_left: 0,
            memory: FxHashMap::default(),
            remembered: 0,
            asked: vec![0; RECENT],
        }
    }

    pub fn explain(&mut self, before: &Tracked, cause: &Cause, shown: &Shown) -> Rc<Explanation> {
        let key = FxBuildHasher.hash_one((before, cause, shown));
        if let Some(known) = self.memory.get(&key)
            && (&known.before, &known.cause, &known.shown) == (before, cause, shown)
        {
            return known.explanation.clone();
        }
        let explanation = Rc::new(self.explain_afresh(before, cause, shown));
        if std::mem::replace(&mut self.asked[key as usize % RECENT], key) != key {
            return explanation;
        }
        let weight = (shown.len() + 4) * (explanation.after.values.len() + 2);
        if self.remembered + weight > MAX_REMEMBERED {
            self.memory.clear();
            self.remembered = 0;
        }
        self.remembered += weight;
        let (before, cause, shown) = (before.clone(), cause.clone(), shown.clone());
        self.memory.insert(key, Memory { before, cause, shown, explanation: explanation.clone() });
        explanation
    }

    pub fn explain_afresh(
        &mut self,
        before: &Tracked,
        cause: &Cause,
        shown: &Shown,
    ) -> Explanation {
        (self.calls.work, self.solutions_left) = (0, MAX_SOLUTIONS);
        let (after, taken) = if self.unseen.is_empty() {
            self.by_cause(before, cause, shown)
        } else {
            let start = self.closure(before);
            let (between, taken) = self.by_cause(&start, cause, &self.rules.nothing_shown());
            let end = self.closure(&between);
            (self.by_calls(&end, &[], false, shown).0, taken)
        };
        let broken = self.broken_clause(before, &after);
        let after = if after == **before { before.clone() } else { Tracked::new(after) };
        Explanation { after, taken, broken }
    }

    /// The log has this operation, so it does not happen unseen.
    pub fn expect(&mut self, operation: usize) {
        if self.unseen.extract_if(.., |it| it.operation == operation).count() > 0 {
            self.memory.clear();
        }
    }

    fn by_cause(&mut self, before: &Belief, cause: &Cause, shown: &Shown) -> (Belief, Taken) {
        match cause {
            Cause::Nothing => (self.by_calls(before, &[], false, shown).0, Taken::Nothing),
            Cause::Reset => (self.initial(shown), Taken::Reset),
            Cause::Calls(calls) => self.by_calls(before, calls, true, shown),
            Cause::Unknown => self.by_any_calls(before, shown),
        }
    }

    /// The states that any number of unseen calls lead to.
    fn closure(&mut self, belief: &Belief) -> Belief {
        let (calls, nothing) = (self.unseen.clone(), self.rules.nothing_shown());
        let mut all: IndexSet<State, FxBuildHasher> = belief.values.iter().cloned().collect();
        let mut newest = belief.clone();
        while !newest.values.is_empty() && all.len() <= MAX_STATES {
            newest = self.by_calls(&newest, &calls, false, &nothing).0;
            newest.values.retain(|state| all.insert(state.clone()));
        }
        self.calls.work = 0;
        let complete = newest.complete && all.len() <= MAX_STATES;
        Found { values: all.into_iter().take(MAX_STATES).collect(), complete }
    }

    fn by_any_calls(&mut self, before: &Belief, shown: &Shown) -> (Belief, Taken) {
        let calls = self.any_call.clone();
        let by_one = self.by_calls(before, &calls, false, shown);
        if self.rules.calls_per_row == 1 || (self.is_exact(shown) && !by_one.0.values.is_empty()) {
            return by_one;
        }
        let (mut between, nothing) = (before.clone(), self.rules.nothing_shown());
        for _ in 1..self.rules.calls_per_row {
            let further = self.by_calls(&between, &calls, false, &nothing).0;
            if std::mem::replace(&mut between, further) == between {
                break;
            }
        }
        self.calls.work = 0;
        (self.by_calls(&between, &calls, false, shown).0, Taken::Uncertain(Vec::new()))
    }

    /// Unless the calls are logged, there may have been none.
    fn by_calls(
        &mut self,
        before: &Belief,
        calls: &[Call],
        is_logged: bool,
        shown: &Shown,
    ) -> (Belief, Taken) {
        let (rules, is_exact) = (self.rules, self.is_exact(shown));
        let mut after: IndexSet<State, FxBuildHasher> = IndexSet::default();
        if !is_logged {
            after.extend(before.values.iter().filter(|it| rules.agrees(it, shown)).cloned());
        }
        let stays = !after.is_empty();
        let mut witnesses = Witnesses::new(stays);
        let mut open = Vec::new();
        for state in before.values.iter().take_while(|_| !(is_exact && stays)) {
            let changed = (0..state.len()).filter(|&it| !rules.shows(it, state, shown));
            let changed = changed.filter(|_| !is_logged).collect_vec();
            let writes_them = |call: &&Call| {
                changed.iter().all(|&index| self.calls.summaries[call.operation].writes[index])
            };
            let question = |call| Question { state, call, shown, is_logged };
            open.extend(calls.iter().filter(writes_them).map(question));
        }
        for effort in [Effort::Quick, Effort::Listed, Effort::Solved] {
            let cannot_be_complete = effort == Effort::Solved && !before.complete;
            if !after.is_empty() && (is_exact || cannot_be_complete) {
                break;
            }
            open.retain(|&question| {
                if self.calls.work > MAX_WORK {
                    return true;
                }
                let Found { values, complete } = self.matching(question, effort);
                let is_settled = complete || (!values.is_empty() && self.is_determined(question));
                for transition in values {
                    witnesses.add(question, &transition, complete);
                    after.insert(transition.outcome.state);
                }
                !is_settled
            });
        }
        let complete = (is_exact && !after.is_empty())
            || (before.complete && open.is_empty() && after.len() <= MAX_STATES);
        let after = Found { values: after.into_iter().take(MAX_STATES).collect(), complete };
        let untried = open.iter().map(|question| question.call.operation).collect_vec();
        let taken = witnesses.taken(&untried, before.complete, &after);
        (
            after,
            if is_exact && stays && !calls.is_empty() {
                Taken::Uncertain(Vec::new())
            } else {
                taken
            },
        )
    }

    /// The transitions that agree with the row.
    fn matching(&mut self, question: Question, effort: Effort) -> Found<Transition> {
        let breadth = match effort {
            Effort::Quick => QUICK_BREADTH,
            Effort::Listed => MAX_STATES,
            Effort::Solved => return self.solved(question),
        };
        let transitions = self.calls.transitions(question, breadth, &self.hints(question));
        let values = transitions
            .all
            .into_iter()
            .filter(|transition| self.calls.agrees(question, transition))
            .collect();
        Found { values, complete: !transitions.misses_valid && !transitions.misses_invalid }
    }

    fn solved(&mut self, question: Question) -> Found<Transition> {
        let (operation, shown) = (question.call.operation, question.shown);
        let summary = &self.calls.summaries[operation];
        // Within a tolerance there are a few solutions. What is not logged at all may have any number.
        let has_few = summary.writes.iter().zip(shown).all(|(writes, it)| !writes || it.is_some());
        let most = if has_few && !self.is_determined(question) { MAX_SOLUTIONS } else { 1 };
        let open = self.open_symbols(question).collect_vec();
        let (solutions, is_all) =
            proposals::solve(self.rules, question, most.min(self.solutions_left));
        self.solutions_left = self.solutions_left.saturating_sub(solutions.len().max(1));

        // What the solver has no encoding for, it has not enumerated.
        let is_whole =
            |hints: &Hints| open.iter().all(|it| hints.get(it).is_some_and(|it| it.len() == 1));
        let mut found =
            Found { values: Vec::new(), complete: is_all && solutions.iter().all(is_whole) };
        for hints in solutions.iter().chain([&Hints::new()]) {
            let transitions = self.calls.transitions(question, QUICK_BREADTH, hints);
            found.values.extend(
                transitions
                    .all
                    .into_iter()
                    .filter(|transition| self.calls.agrees(question, transition)),
            );
            found.complete &= !transitions.misses_invalid;
        }
        found
    }

    pub fn hints(&self, question: Question) -> Hints {
        let parameters = &self.rules.model().operations[question.call.operation].parameters;
        let is_listed = |symbol| {
            let count = || self.rules.instance.domain(symbol).count();
            parameters.contains(&symbol) && count().is_some_and(|it| it <= QUICK_BREADTH as u64)
        };
        let mut open = self.open_symbols(question).filter(|&it| !is_listed(it)).peekable();
        if open.peek().is_none() {
            return Hints::new();
        }
        let own = proposals::clues(self.rules, question.state, Some(question.call), question.shown);
        proposals::hints(self.rules, open, own.iter().chain(&self.clues))
    }

    /// The parameters that the row does not give, and the choices.
    fn open_symbols(&self, question: Question) -> impl Iterator<Item = hil_model::SymbolId> {
        let operation = question.call.operation;
        let parameters = self.rules.model().operations[operation].parameters.iter();
        let missing = parameters.zip(self.calls.known(question)).filter(|it| it.1.is_none());
        missing.map(|it| it.0).chain(&self.calls.summaries[operation].choices).copied()
    }

    /// Whether the row leaves only one state possible.
    fn is_exact(&self, shown: &Shown) -> bool {
        (0..shown.len()).all(|index| self.rules.fixes(index, shown))
    }

    /// Whether all transitions that agree with the row end in one state.
    fn is_determined(&self, Question { call, shown, .. }: Question) -> bool {
        let mut written = self.calls.summaries[call.operation].writes.iter().positions(|it| *it);
        written.all(|index| self.rules.fixes(index, shown))
    }

    fn initial(&mut self, shown: &Shown) -> Belief {
        let (rules, is_exact) = (self.rules, self.is_exact(shown));
        let matching = |states: hil_model::EvalResult<Belief>| {
            let mut states = states.unwrap_or(Found { values: Vec::new(), complete: false });
            states.values.retain(|state| rules.agrees(state, shown));
            states.complete |= is_exact && !states.values.is_empty();
            states
        };
        let mut evaluator = rules.instance.evaluator();
        evaluator.breadth = MAX_STATES;
        let mut states = matching(evaluator.clone().initial_states());
        if !states.complete {
            let (clues, open) = (
                proposals::clues(rules, &State::default(), None, shown),
                choices(&rules.model().initialisation),
            );
            let echoes = proposals::hints(rules, open.into_iter(), clues.iter().chain(&self.clues));
            let solved = proposals::solve_start(rules, shown);
            states.complete = solved.is_impossible();
            evaluator.hints.clone_from(&echoes);
            let hinted = solved.found().map(|hints| initial_states_with(&evaluator, &hints));
            for more in hinted.into_iter().chain([evaluator.initial_states()]).map(matching) {
                states.complete |= more.complete;
                states.values.splice(..0, more.values);
            }
            states.values = states.values.into_iter().unique().collect();
        }
        states.complete &= states.values.len() <= MAX_STATES;
        states.values.truncate(MAX_STATES);
        states
    }

    /// A clause that is false in the first of the states, if none of them keeps the invariant.
    fn broken_clause(&mut self, before: &Belief, after: &Belief) -> Option<Expr> {
        let only_before = before.values.iter().exactly_one().ok();
        let mut broken_in = |state: &State| {
            if only_before == Some(state) {
                return None;
            }
            let has_changed =
                |&at: &usize| only_before.is_none_or(|old: &State| old[at] != state[at]);
            self.evaluator.load_state(state);
            let mut touched = self.clauses.iter().filter(|it| it.1.iter().any(has_changed));
            touched.find(|it| self.evaluator.refutes(it.0)).map(|it| it.0.clone())
        };
        let (first, others) = after.values.split_first().filter(|_| after.complete)?;
        broken_in(first).filter(|_| others.iter().all(|state| broken_in(state).is_some()))
    }
}
