//! Decides whether a goal can be called in a given state, and with what.

use std::rc::Rc;

use fastrand::Rng;
use hil_model::{
    BinaryOp, Binder, Comparison, Effect, Expr, Found, Outcome, Role, State, SymbolId, Type, Value,
};
use hil_solver::{Answer, Budget, CallSolver, Coin, Goal, Hints, Holding, Validity};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::context::{Context, Move};
use super::graph::{Arguments, Graph, PredicateId};
use crate::Expected;
use crate::tuning::{MAX_PROPOSALS, MAX_STEERED, MEMBERS_COMPARED, QUERY_WORK};

#[derive(Clone)]
pub struct Member {
    pub call: Move,
    pub expected: Expected,
}

pub struct Target<'g> {
    pub goal: &'g Goal,
    /// The conditions that mention no parameter.
    pub on_state: Vec<(Expr, PredicateId)>,
    /// The parameters, under the other conditions.
    arguments: Binder,
    /// The variables that decide whether there is a member.
    pub decisive: Vec<usize>,
    /// For want of arguments, and for any reason.
    refuted: [Refuted; 2],
}

/// Values of some columns with which there is no member.
struct Refuted {
    columns: Vec<usize>,
    values: FxHashSet<Vec<u32>>,
    key: Vec<u32>,
}

impl Refuted {
    fn new(columns: Vec<usize>) -> Refuted {
        Refuted { columns, values: FxHashSet::default(), key: Vec::new() }
    }

    fn covers(&mut self, row: &[u32]) -> bool {
        self.key.clear();
        self.key.extend(self.columns.iter().map(|&column| row[column]));
        self.values.contains(&self.key)
    }

    /// Adds the row that was last asked about.
    fn add(&mut self) {
        self.values.insert(self.key.clone());
    }
}

impl<'g> Target<'g> {
    pub fn new(context: &Context, graph: &mut Graph, goal: &'g Goal) -> Self {
        let (instance, model) = (context.instance, &context.instance.model);
        let operation = &model.operations[goal.operation];
        // A valid call meets the guard, whose typing clauses a class leaves out.
        let guard = operation.inputs.conjuncts().iter().filter(|_| goal.call != Validity::Invalid);
        let conditions = guard.chain(&goal.conditions).flat_map(Expr::conjuncts);
        let (mut on_arguments, on_state): (Vec<Expr>, Vec<Expr>) =
            conditions.partition(|it| mentions(it, |symbol| model[symbol].role == Role::Parameter));
        // Without this, integers would end at MININT and MAXINT, and an invalid call can pass more.
        let passable = |&parameter: &SymbolId| {
            let (min, max) = instance.word(parameter).ends()?;
            let [min, max] = [min, max].map(|end| Expr::int(end, operation.span));
            let word = min.binary(BinaryOp::Interval, &max);
            (model[parameter].ty == Type::Int && goal.call == Validity::Invalid)
                .then(|| Expr::symbol(parameter, operation.span).compare(Comparison::Member, &word))
        };
        on_arguments.extend(operation.parameters.iter().filter_map(passable));
        let on_arguments = Expr::and(on_arguments, operation.span);

        let decisive = context.deciding(goal);
        let columns = [&context.variables_in(&on_arguments), &decisive];
        Target {
            goal,
            refuted: columns.map(|variables| Refuted::new(graph.table.columns_of(variables))),
            on_state: on_state
                .into_iter()
                .map(|it| (it.clone(), graph.cache_predicate(context, &it, None)))
                .unique_by(|(_, predicate)| *predicate)
                .collect(),
            arguments: Binder::new(operation.parameters.clone(), &on_arguments),
            decisive,
        }
    }

    /// Measures the conditions that tie the state to parameters with few values, as `tries(key) = 0` does.
    pub fn argument_predicate(&self, context: &Context, graph: &mut Graph) -> Option<PredicateId> {
        let (instance, mut count) = (context.instance, 1);
        let (mut narrow, mut values, mut wide) = (Vec::new(), Vec::new(), Vec::new());
        for &parameter in self.arguments.symbols() {
            match instance.domain(parameter).values(MAX_STEERED / count).filter(|it| !it.is_empty())
            {
                Some(all) => {
                    count *= all.len() as u64;
                    narrow.push(parameter);
                    values.push(all);
                }
                None => wide.push(parameter),
            }
        }
        let conjuncts = self.arguments.conjuncts().iter();
        let steered =
            conjuncts.filter(|it| !mentions(it, |symbol| wide.contains(&symbol))).cloned();
        let predicate = Expr::and(steered, self.arguments.predicate().span());
        let arguments: Arguments = (narrow, values.into_iter().multi_cartesian_product().collect());
        let is_about_state = !context.variables_in(&predicate).is_empty();
        is_about_state.then(|| graph.cache_predicate(context, &predicate, Some(arguments)))
    }

    /// Tries the evaluator, and the solver where that cannot try every argument.
    pub fn member_at(
        &mut self,
        context: &mut Context,
        graph: &mut Graph,
        node: usize,
        budget: &mut Budget,
    ) -> Answer<Member> {
        if (matches!(self.goal.call, Validity::Breaking(_)) && graph.is_safe(node))
            || self.refuted.iter_mut().any(|refuted| refuted.covers(graph.row(node)))
            || !self.on_state.iter().all(|&(_, predicate)| graph.holds_at(context, predicate, node))
        {
            context.charge(0, budget);
            return Answer::Impossible;
        }
        let (instance, state) = (context.instance, graph.state(node));
        let (answer, has_no_arguments) = self.decide(context, &state, graph.sound[node], budget);
        // Any variable can make a state too wide for the interface, not only a decisive one.
        if answer.is_impossible() && instance.carries_state(&state) {
            self.refuted[usize::from(!has_no_arguments)].add();
        }
        answer
    }

    /// Also says whether no arguments meet the conditions on them.
    fn decide(
        &self,
        context: &mut Context,
        state: &State,
        is_sound: bool,
        budget: &mut Budget,
    ) -> (Answer<Member>, bool) {
        context.stepper.evaluator.load_state(state);
        let mut candidates = match context.stepper.evaluator.solutions(&self.arguments) {
            Ok(found) => found,
            // A condition that is ill defined for some arguments ends their enumeration.
            Err(error) if !error.is_limit() => self.all_arguments(context),
            Err(_) => Found { values: Vec::new(), complete: false },
        };
        candidates.complete &= !self.may_be_clipped(context);
        let has_no_arguments = candidates.complete && candidates.values.is_empty();
        let mut answer = self.enumerate(context, state, candidates);
        context.charge(2, budget);
        if matches!(answer, Answer::OutOfBudget) {
            answer = budget.lend(QUERY_WORK, |budget| {
                self.solve(context, state, is_sound, &mut || false, budget)
            });
        }
        (answer, has_no_arguments)
    }

    /// All that the types of the parameters allow, or a sample of them.
    fn all_arguments(&self, context: &mut Context) -> Found<Vec<Value>> {
        let any = Expr::truth(true, self.arguments.predicate().span());
        let found = context
            .stepper
            .evaluator
            .solutions(&Binder::new(self.arguments.symbols().to_vec(), &any));
        found.unwrap_or(Found { values: Vec::new(), complete: false })
    }

    /// Whether an invalid call could pass, inside a set or a pair, integers that were not tried.
    fn may_be_clipped(&self, context: &Context) -> bool {
        let model = &context.instance.model;
        let is_open =
            |ty: &Type| *ty != Type::Int && hil_model::Domain::of_type(ty, model).count().is_none();
        self.goal.call == Validity::Invalid
            && self.arguments.symbols().iter().any(|&it| is_open(&model[it].ty))
    }

    /// Any of the members at `node`.
    pub fn random_member(
        &self,
        context: &mut Context,
        graph: &Graph,
        node: usize,
        rng: &mut Rng,
        budget: &mut Budget,
    ) -> Option<Member> {
        let state = graph.state(node);
        let drawn = self.solve(context, &state, graph.sound[node], &mut || rng.bool(), budget);
        drawn.found().or_else(|| {
            context.stepper.evaluator.load_state(&state);
            let mut candidates = context.stepper.evaluator.solutions(&self.arguments).ok()?;
            candidates.values.sort_by_cached_key(|_| rng.u64(..));
            self.enumerate(context, &state, candidates).found()
        })
    }

    fn enumerate(
        &self,
        context: &mut Context,
        state: &State,
        candidates: Found<Vec<Value>>,
    ) -> Answer<Member> {
        let mut is_complete = candidates.complete;
        let mut members = Vec::new();
        for arguments in candidates.values {
            match self.confirm(
                context,
                state,
                Move { operation: self.goal.operation, arguments, hints: None, times: 1 },
            ) {
                Answer::Found(member)
                    if members.len() == MEMBERS_COMPARED || self.is_sound(context, &member) =>
                {
                    return Answer::Found(member);
                }
                Answer::Found(member) => members.push(member),
                Answer::Impossible => {}
                Answer::OutOfBudget => is_complete = false,
            }
        }
        members.into_iter().next().map_or(
            if is_complete { Answer::Impossible } else { Answer::OutOfBudget },
            Answer::Found,
        )
    }

    fn is_sound(&self, context: &mut Context, member: &Member) -> bool {
        match (&self.goal.call, &member.expected) {
            (Validity::Valid, Expected::Outcome(outcome)) => {
                context.keeps(&outcome.state, self.goal.operation)
            }
            _ => true,
        }
    }

    fn solve(
        &self,
        context: &mut Context,
        state: &State,
        is_sound: bool,
        coin: Coin,
        budget: &mut Budget,
    ) -> Answer<Member> {
        // The operation's own solver is much quicker to ask, where it can hold the state.
        let usual = context.solver(self.goal.operation);
        let held = self.decisive.iter().map(|&variable| usual.holding(variable)).min();
        let held = if is_sound { held.unwrap_or(Holding::All) } else { Holding::Nothing };
        let mut answer = Answer::OutOfBudget;
        if held > Holding::Nothing {
            answer = self.propose(context, None, state, coin, budget);
        }
        if held < Holding::All && matches!(answer, Answer::OutOfBudget) {
            let own = CallSolver::in_state(context.instance, state);
            answer = self.propose(context, Some(own), state, coin, budget);
        }
        answer
    }

    fn propose<'a>(
        &self,
        context: &mut Context<'a>,
        mut own: Option<CallSolver<'a>>,
        state: &State,
        coin: Coin,
        budget: &mut Budget,
    ) -> Answer<Member> {
        let mut rejected: Vec<Hints> = Vec::new();
        while rejected.len() < MAX_PROPOSALS {
            let solver = own.as_mut().unwrap_or_else(|| context.solver(self.goal.operation));
            let hints = match solver.steered_witness(self.goal, state, &rejected, coin, budget) {
                Answer::Found(hints) => hints,
                Answer::Impossible if rejected.is_empty() => return Answer::Impossible,
                _ => break,
            };
            let Some(call) =
                hinted_call(context, state, self.goal.operation, &self.arguments, &hints)
            else {
                break;
            };
            if let Answer::Found(member) = self.confirm(context, state, call) {
                return Answer::Found(member);
            }
            rejected.push(hints);
        }
        Answer::OutOfBudget
    }

    /// Has the evaluator check that `call` is a member in `state`.
    pub fn confirm(&self, context: &mut Context, state: &State, call: Move) -> Answer<Member> {
        let instance = context.instance;
        let operation = &instance.model.operations[call.operation];
        let parameters = &operation.parameters;
        // A step that breaks the invariant is a fault of the model, whether or not a test could make it.
        let is_carried = matches!(self.goal.call, Validity::Breaking(_))
            || (instance.carries(parameters, &call.arguments) && instance.carries_state(state));
        let has_room = |(&symbol, value): (&SymbolId, &Value)| instance.has_room(symbol, value);
        if !is_carried || !parameters.iter().zip(&call.arguments).all(has_room) {
            return Answer::Impossible;
        }
        context.stepper.evaluator.load_state(state);
        context.stepper.evaluator.load(parameters, &call.arguments);
        let usual = std::mem::replace(
            &mut context.stepper.evaluator.hints,
            call.hints.as_deref().cloned().unwrap_or_default(),
        );
        let failure = self
            .goal
            .conditions
            .iter()
            .map(|it| context.stepper.evaluator.holds(it))
            .find(|holds| *holds != Ok(true));
        context.stepper.evaluator.hints = usual;
        let effect = match failure {
            Some(Err(error)) => Err(error),
            Some(Ok(_)) => return Answer::Impossible,
            None => context.call(&call),
        };
        let expected = match (effect, &self.goal.call) {
            (Err(error), _) if error.is_limit() => return Answer::OutOfBudget,
            (Ok(Effect::Allowed(outcomes)), _) if outcomes.values.is_empty() => {
                return Answer::Impossible;
            }
            (Ok(Effect::Refused(_)), Validity::Invalid) => Expected::Refusal,
            (Ok(Effect::Unspecified(_)), Validity::Invalid) => Expected::Unspecified,
            (Ok(Effect::Allowed(outcomes)), wanted) => {
                let is_wanted = |it: &Outcome| match wanted {
                    Validity::Valid => instance.carries_outcome(operation, it),
                    Validity::Breaking(clause) => context.truth(&it.state, clause) == Some(false),
                    Validity::Invalid => false,
                };
                match outcomes.values.into_iter().find(is_wanted) {
                    Some(outcome) => Expected::Outcome(outcome),
                    None if outcomes.complete => return Answer::Impossible,
                    None => return Answer::OutOfBudget,
                }
            }
            _ => return Answer::Impossible,
        };
        Answer::Found(Member { call, expected })
    }
}

fn mentions(expr: &Expr, is_wanted: impl Fn(SymbolId) -> bool) -> bool {
    let mut is_mentioned = false;
    expr.walk(&mut |part| is_mentioned |= part.as_symbol().is_some_and(&is_wanted));
    is_mentioned
}

/// The call that the solver proposes. Arguments that it has no encoding for come from `inputs`.
pub fn hinted_call(
    context: &mut Context,
    state: &State,
    operation: usize,
    inputs: &Binder,
    hints: &Hints,
) -> Option<Move> {
    let hinted =
        inputs.symbols().iter().map(|symbol| hints.get(symbol)?.first().cloned()).collect_vec();
    let arguments = hinted.iter().cloned().collect::<Option<Vec<Value>>>().or_else(|| {
        context.stepper.evaluator.load_state(state);
        let usual = std::mem::replace(&mut context.stepper.evaluator.hints, hints.clone());
        let all = context.stepper.evaluator.solutions(inputs);
        context.stepper.evaluator.hints = usual;
        let agrees = |arguments: &Vec<Value>| {
            arguments
                .iter()
                .zip(&hinted)
                .all(|(it, hint)| hint.as_ref().is_none_or(|hint| hint == it))
        };
        all.ok()?.values.into_iter().find(agrees)
    })?;
    Some(Move { operation, arguments, hints: Some(Rc::new(hints.clone())), times: 1 })
}
