//! The branches and conditions that steps pass.
//!
//! A copy of each operation has one more result for each point, assigned where the point is
//! passed. The evaluator then tells the paths of a call apart, as it does its outcomes.

use std::sync::Arc;

use hil_model::{
    Action, ActionKind, Builtin, Comparison, Effect, Expr, ExprKind, Instance, Model, Operation,
    Role, Span, State, Symbol, SymbolId, Type, Value,
};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Point, PointKind};
use crate::runner::belief::BREADTH;
use crate::runner::test_run::Confirmed;

/// The most paths that are remembered.
const MAX_KNOWN: usize = 1 << 14;

struct Probe {
    hits: usize,
    /// It lies in a precondition or a guard, which is all that an invalid call shows.
    is_demand: bool,
}

pub struct Probes {
    /// The model with the copies in place of its operations.
    instance: Instance,
    /// In the order of their symbols.
    probes: IndexMap<(Span, PointKind, String), Probe>,
    first_symbol: usize,
    /// For each operation that has no choice, the indices of the variables that decide its path.
    reads: Vec<Option<Vec<usize>>>,
    /// The probes that it passes, by their values and the arguments.
    known: FxHashMap<(usize, Vec<Value>), Arc<[usize]>>,
}

impl Probes {
    pub fn new(instance: &Instance) -> Probes {
        let mut model = Model::clone(&instance.model);
        let first_symbol = model.symbols.len();
        let mut instrumenter =
            Instrumenter { model: &instance.model, probes: IndexMap::new(), is_in_demand: false };
        for operation in &mut model.operations {
            let body = instrumenter.action(&operation.body);
            let probes = body.writes().into_iter().filter(|symbol| symbol.index() >= first_symbol);
            *operation = Arc::new(Operation {
                results: probes.collect(),
                body,
                ..Operation::clone(operation)
            });
        }
        let symbol =
            Symbol { name: "probe".into(), role: Role::Result, ty: Type::Bool, span: model.span };
        model.symbols.extend(std::iter::repeat_n(symbol, instrumenter.probes.len()));
        let reads = instance.model.operations.iter().map(|operation| {
            let reads = operation.body.reads();
            let indices = model.variables.positions(reads).into_iter();
            (!operation.body.may_choose()).then(|| indices.collect())
        });
        let (reads, known) = (reads.collect(), FxHashMap::default());
        let instance = Instance::new(Arc::new(model), instance.constants.clone());
        Probes { instance, probes: instrumenter.probes, first_symbol, reads, known }
    }

    pub(crate) fn count(&mut self, operation: usize, arguments: &[Value], step: &Confirmed) {
        let passed = match (step.certain_states(), &self.reads[operation]) {
            ([state], Some(reads)) => {
                let values = reads.iter().map(|&index| &state[index]).chain(arguments);
                let key = (operation, values.cloned().collect_vec());
                self.known.get(&key).cloned().unwrap_or_else(|| {
                    if self.known.len() == MAX_KNOWN {
                        self.known.clear();
                    }
                    let passed = self.passed(operation, arguments, step);
                    self.known.entry(key).or_insert(passed).clone()
                })
            }
            _ => self.passed(operation, arguments, step),
        };
        for &index in &*passed {
            let probe = &mut self.probes[index];
            probe.hits += usize::from(probe.is_demand || step.after.is_some());
        }
    }

    /// Where the controller may have taken several paths, only what lies on all of them counts.
    fn passed(&self, operation: usize, arguments: &[Value], step: &Confirmed) -> Arc<[usize]> {
        let (mut evaluator, operation) =
            (self.instance.evaluator(), &self.instance.model.operations[operation]);
        evaluator.breadth = BREADTH;
        let mut paths = Vec::new();
        for state in step.certain_states() {
            evaluator.load_state(state);
            let Ok(Effect::Allowed(outcomes)) = evaluator.call(operation, arguments) else {
                return Arc::default();
            };
            // Of too many outcomes, the one that was taken need not be in the sample.
            let is_taken = |it: &hil_model::Outcome| {
                !outcomes.complete
                    || step.after.as_ref().is_none_or(|after| after.values.contains(&it.state))
            };
            paths.extend(
                outcomes.values.iter().filter(|it| is_taken(it)).map(|it| it.results.clone()),
            );
        }
        let is_passed =
            |position: usize| !paths.is_empty() && paths.iter().all(|it| it[position].is_some());
        let passed = operation.results.iter().enumerate().filter(|it| is_passed(it.0));
        passed.map(|(_, symbol)| symbol.index() - self.first_symbol).collect()
    }

    /// The conditions that a valid call evaluates on every path that it may take.
    pub fn evaluated(&self, operation: usize, arguments: &[Value], state: &State) -> Vec<Span> {
        let (mut evaluator, operation) =
            (self.instance.evaluator(), &self.instance.model.operations[operation]);
        evaluator.breadth = BREADTH;
        evaluator.load_state(state);
        let Ok(Effect::Allowed(paths)) = evaluator.call(operation, arguments) else {
            return Vec::new();
        };
        let is_passed =
            |position: usize| paths.values.iter().all(|it| it.results[position].is_some());
        let passed = operation.results.iter().enumerate().filter(|it| is_passed(it.0));
        let probes =
            passed.filter_map(|it| self.probes.get_index(it.1.index() - self.first_symbol));
        probes.map(|((span, ..), _)| *span).collect()
    }

    pub(crate) fn hits(&self) -> impl Iterator<Item = usize> {
        self.probes.values().map(|probe| probe.hits)
    }

    pub(crate) fn has_more_for_valid_calls(&self) -> bool {
        let mut missed = self.probes.iter().filter(|(_, probe)| probe.hits == 0);
        missed.any(|((_, kind, _), probe)| !probe.is_demand || *kind != PointKind::False)
    }

    /// In the order of the text.
    pub(crate) fn points(&self) -> Vec<Point> {
        let point = |((span, kind, text), probe): (&(Span, PointKind, String), &Probe)| {
            Point::new(&self.instance.model, *kind, text.clone(), *span, probe.hits)
        };
        self.probes.iter().sorted_by_key(|((span, ..), _)| *span).map(point).collect()
    }
}

struct Instrumenter<'a> {
    model: &'a Model,
    probes: IndexMap<(Span, PointKind, String), Probe>,
    is_in_demand: bool,
}

fn together(parts: Vec<Action>, span: Span) -> Action {
    Action { kind: ActionKind::Parallel(parts), span }
}

fn either(condition: &Expr, then: Action, otherwise: Action) -> Action {
    Action {
        kind: ActionKind::If(vec![(condition.clone(), then)], Box::new(otherwise)),
        span: condition.span(),
    }
}

impl Instrumenter<'_> {
    fn probe(&mut self, span: Span, kind: PointKind, text: String) -> Action {
        let entry = self.probes.entry((span, kind, text));
        let symbol = SymbolId((self.model.symbols.len() + entry.index()) as u32);
        entry.or_insert(Probe { hits: 0, is_demand: self.is_in_demand });
        Action { kind: ActionKind::Assign(symbol, Expr::literal(Value::Bool(true), span)), span }
    }

    fn branch(&mut self, condition: &Expr, body: &Action) -> Action {
        let probe =
            self.probe(condition.span(), PointKind::Branch, self.model.printer().expr(condition));
        together(vec![probe, self.action(body)], body.span)
    }

    /// A false precondition or guard does not block the copy, so that it still shows its probes.
    fn action(&mut self, action: &Action) -> Action {
        use ActionKind::*;
        let span = action.span;
        let mut parts = Vec::new();
        let kind = match &action.kind {
            Assign(_, value) => return together(vec![self.value(value), action.clone()], span),
            Parallel(inner) => Parallel(inner.iter().map(|part| self.action(part)).collect()),
            Sequence(inner) => Sequence(inner.iter().map(|part| self.action(part)).collect()),
            Local(locals, body) => Local(locals.clone(), Box::new(self.action(body))),
            Any(binder, body) => Any(binder.clone(), Box::new(self.action(body))),
            Require(condition, body) | Guard(condition, body) => {
                parts.push(self.demand(condition));
                either(condition, self.action(body), Action::skip(span)).kind
            }
            If(arms, otherwise) => {
                let planted =
                    arms.iter().map(|(it, arm)| (it.clone(), self.branch(it, arm))).collect();
                let last = arms.last().map_or(span, |(condition, _)| condition.span());
                let probe = self.probe(last, PointKind::Branch, "ELSE".to_owned());
                let conditions = arms.iter().map(|(condition, _)| condition.clone()).collect_vec();
                parts.push(self.in_turn(&conditions, false, span));
                If(planted, Box::new(together(vec![probe, self.action(otherwise)], span)))
            }
            Choice(alternatives) => return self.choice(alternatives, span),
            While { condition, body, invariant, variant } => {
                let body =
                    together(vec![self.condition(condition), self.branch(condition, body)], span);
                let (invariant, variant) = (invariant.clone(), variant.clone());
                let kind = While {
                    condition: condition.clone(),
                    body: Box::new(body),
                    invariant,
                    variant,
                };
                Sequence(vec![Action { kind, span }, self.condition(condition)])
            }
            Call { operation, arguments, receivers } => {
                parts.extend(arguments.iter().map(|argument| self.value(argument)));
                let operation =
                    Operation { body: self.action(&operation.body), ..Operation::clone(operation) };
                Call {
                    operation: Arc::new(operation),
                    arguments: arguments.clone(),
                    receivers: receivers.clone(),
                }
            }
        };
        parts.push(Action { kind, span });
        together(parts, span)
    }

    fn choice(&mut self, alternatives: &[Action], span: Span) -> Action {
        let (mut parts, mut guards, mut planted) = (Vec::new(), Vec::new(), Vec::new());
        for alternative in alternatives {
            planted.push(match &alternative.kind {
                ActionKind::Guard(guard, body) => {
                    parts.push(self.demand(guard));
                    guards.push(guard.clone());
                    Action {
                        kind: ActionKind::Guard(guard.clone(), Box::new(self.branch(guard, body))),
                        span,
                    }
                }
                _ => {
                    guards.push(Expr::truth(true, span));
                    let probe =
                        self.probe(alternative.span, PointKind::Branch, "CHOICE".to_owned());
                    together(vec![probe, self.action(alternative)], span)
                }
            });
        }
        let choice = Action { kind: ActionKind::Choice(planted), span };
        parts.push(either(&Expr::or(guards, span), choice, Action::skip(span)));
        together(parts, span)
    }

    fn demand(&mut self, condition: &Expr) -> Action {
        self.is_in_demand = true;
        let probes = self.condition(condition);
        self.is_in_demand = false;
        probes
    }

    /// Each part is evaluated only while those before it have the truth value `goes_on`.
    fn in_turn(&mut self, parts: &[Expr], goes_on: bool, span: Span) -> Action {
        let probes = parts.iter().map(|part| (part, self.condition(part))).collect_vec();
        probes.into_iter().rev().fold(Action::skip(span), |rest, (part, probes)| {
            let (then, otherwise) =
                if goes_on { (rest, Action::skip(span)) } else { (Action::skip(span), rest) };
            together(vec![probes, either(part, then, otherwise)], span)
        })
    }

    fn condition(&mut self, condition: &Expr) -> Action {
        let span = condition.span();
        match condition.kind() {
            ExprKind::And(parts) => self.in_turn(parts, true, span),
            ExprKind::Or(parts) => self.in_turn(parts, false, span),
            ExprKind::Implies(left, right) => {
                self.in_turn(&[left.clone(), right.clone()], true, span)
            }
            ExprKind::Equivalent(left, right) => {
                together(vec![self.condition(left), self.condition(right)], span)
            }
            ExprKind::Not(inner) => self.condition(inner),
            _ if self.model.is_constant(condition) || is_never_false(condition) => {
                Action::skip(span)
            }
            _ => {
                let text = self.model.printer().expr(condition);
                let [holds, fails] = [PointKind::True, PointKind::False]
                    .map(|it| self.probe(span, it, text.clone()));
                either(condition, holds, fails)
            }
        }
    }

    /// The conditions inside an expression.
    fn value(&mut self, value: &Expr) -> Action {
        let parts = match value.kind() {
            ExprKind::Bool(condition) => vec![self.condition(condition)],
            ExprKind::If(condition, then, otherwise) => {
                vec![
                    self.condition(condition),
                    either(condition, self.value(then), self.value(otherwise)),
                ]
            }
            ExprKind::Quantified(..) => Vec::new(),
            _ => value.children().into_iter().map(|child| self.value(child)).collect(),
        };
        let is_needed =
            |part: &Action| !matches!(&part.kind, ActionKind::Parallel(inner) if inner.is_empty());
        together(parts.into_iter().filter(is_needed).collect(), value.span())
    }
}

/// `x : BOOL`, and the like.
fn is_never_false(condition: &Expr) -> bool {
    let ExprKind::Compare(Comparison::Member | Comparison::Subset, _, set) = condition.kind()
    else {
        return false;
    };
    matches!(
        set.kind(),
        ExprKind::Given(_) | ExprKind::Builtin(Builtin::Bool | Builtin::Integer | Builtin::String)
    )
}
