//! Walks an operation symbolically, and states each condition in it over the inputs alone.

mod dispatch;
mod relation;

use std::rc::Rc;

use hil_model::{Action, ActionKind, Binder, Expr, ExprKind, Operation, Span, SymbolId};
use itertools::Itertools;

use self::dispatch::Dispatch;
use self::relation::{Case, stored_when};
use super::logic::differ;
use super::site::{Path, Site, Usage, Values, read, shortest_of};
use crate::tuning::MAX_VALUE_NODES;

/// Clauses that must hold wherever a path is taken, for the call to be valid.
#[derive(Clone)]
pub struct Demand {
    pub path: Path,
    pub clauses: Vec<Expr>,
}

/// The index of a decision, and of one of its branches.
pub type Branch = (usize, usize);

/// An `IF`, `CASE` or `SELECT`, or the cases of a predicate that defines a choice.
pub struct Decision {
    pub within: Option<Branch>,
    /// The conjuncts under which each branch is taken.
    pub branches: Vec<(Vec<Expr>, Span)>,
}

#[derive(Default)]
pub struct Body {
    /// Each comes before those within it.
    pub decisions: Vec<Decision>,
    /// Those inside the body. The operation's own are in its `inputs`.
    pub demands: Vec<Demand>,
    pub sites: Vec<Site>,
    /// What the operation writes.
    pub outcome: Values,
    /// Conditions that depend on a loop or on an earlier choice in a sequence.
    pub skipped: Vec<Span>,
}

#[derive(Clone, Default)]
struct Context {
    path: Path,
    values: Rc<Values>,
    within: Option<Branch>,
    /// Whether another branch may be taken when this one is blocked.
    has_alternative: bool,
    /// Whether something runs after this, in sequence.
    is_followed: bool,
}

impl Context {
    fn read(&self, expr: &Expr) -> Option<Expr> {
        read(&self.values, expr)
    }

    fn value(&self, symbol: SymbolId, span: Span) -> Option<Expr> {
        self.read(&Expr::symbol(symbol, span))
    }

    fn under(&self, conditions: impl IntoIterator<Item = Expr>) -> Context {
        let mut inner = self.clone();
        inner.path.conditions.extend(conditions);
        inner
    }

    fn knowing(&self, values: impl IntoIterator<Item = (SymbolId, Option<Expr>)>) -> Context {
        let mut inner = self.clone();
        Rc::make_mut(&mut inner.values).extend(values);
        inner
    }
}

impl Body {
    pub fn of(operation: &Operation) -> Body {
        let mut body = Body::default();
        let context = Context::default().knowing(operation.results.iter().map(|&it| (it, None)));
        body.note_demanded(operation.inputs.conjuncts(), &context);
        body.outcome = body.walk(operation.inner_body(), &context);
        body
    }

    /// Returns what the action writes.
    fn walk(&mut self, action: &Action, context: &Context) -> Values {
        let walked = match &action.kind {
            ActionKind::Assign(target, value) => {
                self.note(value, Usage::Assigned(*target), context);
                return Values::from([(*target, context.read(value))]);
            }
            ActionKind::Parallel(parts) => {
                return parts.iter().flat_map(|part| self.walk(part, context)).collect();
            }
            ActionKind::Sequence(parts) => return self.sequence(parts, context),
            ActionKind::Require(condition, body) => {
                self.conditional(condition, body, true, context)
            }
            ActionKind::Guard(condition, body) => {
                self.conditional(condition, body, !context.has_alternative, context)
            }
            ActionKind::If(arms, otherwise) => self.branches(arms, otherwise, context),
            ActionKind::Choice(parts) => self.alternatives(parts, action.span, context),
            ActionKind::Any(binder, body) => self.choice(binder, body, context),
            ActionKind::Local(locals, body) => {
                Some(self.walk(body, &context.knowing(locals.iter().map(|&local| (local, None)))))
            }
            // The loop is skipped, or entered; what it then does has no closed form.
            ActionKind::While { condition, .. } => {
                self.condition(condition, context).and_then(|read| {
                    self.note_decisive(condition, context);
                    let decision = self.decide(context);
                    for side in [read.negated(), read] {
                        self.branch(decision, vec![side], action.span, context);
                    }
                    None
                })
            }
            ActionKind::Call { operation, arguments, receivers } => {
                Some(self.call(operation, arguments, receivers, context))
            }
        };
        walked.unwrap_or_else(|| action.writes().into_iter().map(|symbol| (symbol, None)).collect())
    }

    fn note(&mut self, expr: &Expr, usage: Usage, context: &Context) {
        let is_final = !context.is_followed && !matches!(usage, Usage::Passed);
        let (path, values) = (context.path.clone(), context.values.clone());
        self.sites.push(Site { expr: expr.clone(), path, values, usage, is_final });
    }

    /// Notes a condition whose effect is not known.
    fn note_decisive(&mut self, condition: &Expr, context: &Context) {
        self.note(condition, Usage::Decides(Expr::truth(true, condition.span())), context);
    }

    fn note_demanded(&mut self, clauses: &[Expr], context: &Context) {
        for clause in clauses.iter().filter(|clause| !super::states_a_type(clause)) {
            self.note(clause, Usage::Demanded, context);
        }
    }

    fn condition(&mut self, condition: &Expr, context: &Context) -> Option<Expr> {
        let read = context.read(condition);
        self.skipped.extend(read.is_none().then(|| condition.span()));
        read
    }

    fn decide(&mut self, context: &Context) -> usize {
        self.decisions.push(Decision { within: context.within, branches: Vec::new() });
        self.decisions.len() - 1
    }

    /// Adds a branch, and returns the context inside it.
    fn branch(
        &mut self,
        decision: usize,
        conditions: Vec<Expr>,
        span: Span,
        context: &Context,
    ) -> Context {
        let branches = &mut self.decisions[decision].branches;
        branches.push((context.path.with(&conditions), span));
        Context { within: Some((decision, branches.len() - 1)), ..context.under(conditions) }
    }

    fn call(
        &mut self,
        called: &Operation,
        arguments: &[Expr],
        receivers: &[SymbolId],
        context: &Context,
    ) -> Values {
        arguments.iter().for_each(|argument| self.note(argument, Usage::Passed, context));
        let arguments = arguments.iter().map(|it| context.read(it));
        let received = receivers.iter().map(|&it| context.value(it, called.span));
        let symbols = called.parameters.iter().chain(&called.results).copied();
        let inner = context.knowing(symbols.zip(arguments.chain(received)));
        let receiver = |symbol| {
            called
                .results
                .iter()
                .position(|&it| it == symbol)
                .map_or(symbol, |index| receivers[index])
        };
        self.walk(&called.body, &inner)
            .into_iter()
            .map(|(symbol, value)| (receiver(symbol), value))
            .collect()
    }

    fn sequence(&mut self, parts: &[Action], context: &Context) -> Values {
        let mut writes = Values::new();
        for (index, part) in parts.iter().enumerate() {
            let is_followed = context.is_followed || index + 1 < parts.len();
            let inner = Context { is_followed, ..context.knowing(writes.clone()) };
            writes.extend(self.walk(part, &inner));
        }
        writes
    }

    fn conditional(
        &mut self,
        condition: &Expr,
        body: &Action,
        is_demanded: bool,
        context: &Context,
    ) -> Option<Values> {
        let mut clauses = self.condition(condition, context)?.conjuncts();
        clauses.retain(|clause| !super::states_a_type(clause));
        if is_demanded {
            self.note_demanded(&condition.conjuncts(), context);
            self.demands.push(Demand { path: context.path.clone(), clauses: clauses.clone() });
        } else {
            self.note_decisive(condition, context);
        }
        Some(self.walk(body, &context.under(clauses)))
    }

    fn branches(
        &mut self,
        arms: &[(Expr, Action)],
        otherwise: &Action,
        context: &Context,
    ) -> Option<Values> {
        let conditions: Vec<Expr> =
            arms.iter().map(|arm| self.condition(&arm.0, context)).collect::<Option<_>>()?;
        let (decision, rest) =
            (self.decide(context), conditions.iter().map(Expr::negated).collect_vec());
        let (mut taken, mut sites) = (Vec::new(), Vec::new());
        let dispatch = Dispatch::of(arms, &conditions);
        for (at, ((written, arm), condition)) in arms.iter().zip(&conditions).enumerate() {
            sites.push(self.sites.len());
            let mut own = dispatch.rivals(at).into_iter().map(|it| rest[it].clone()).collect_vec();
            self.note_decisive(written, &context.under(own.clone()));
            own.push(condition.clone());
            let inner = self.branch(decision, own, condition.span(), context);
            taken.push(self.walk(arm, &inner));
        }
        let inner = self.branch(decision, rest, otherwise.span, context);
        let mut later = self.walk(otherwise, &inner);
        for ((writes, condition), site) in taken.into_iter().zip(conditions).zip(sites).rev() {
            let (span, mut merged, mut differences) = (condition.span(), Values::new(), Vec::new());
            for &symbol in writes.keys().chain(later.keys()).unique() {
                let [then, otherwise] = [&writes, &later].map(|it| {
                    it.get(&symbol).cloned().unwrap_or_else(|| context.value(symbol, span))
                });
                let both = then.zip(otherwise);
                differences
                    .push(both.as_ref().map_or(Expr::truth(true, span), |(a, b)| differ(a, b)));
                let value = both.map(|(then, otherwise)| match condition.as_truth() {
                    Some(false) => otherwise,
                    None if then != otherwise => {
                        Expr::new(ExprKind::If(condition.clone(), then, otherwise), span)
                    }
                    _ => then,
                });
                merged.insert(symbol, value.filter(|value| value.node_count() <= MAX_VALUE_NODES));
            }
            self.sites[site].usage = Usage::Decides(shortest_of(differences, &condition));
            later = merged;
        }
        Some(later)
    }

    fn alternatives(&mut self, parts: &[Action], span: Span, context: &Context) -> Option<Values> {
        let guard = |part: &Action| match &part.kind {
            ActionKind::Guard(guard, _) => context.read(guard),
            _ => None,
        };
        let guards = parts.iter().map(guard).collect_vec();
        if let Some(all) = guards.iter().cloned().collect::<Option<Vec<Expr>>>()
            && !context.has_alternative
        {
            self.demands
                .push(Demand { path: context.path.clone(), clauses: vec![Expr::or(all, span)] });
        }
        let decision = self.decide(context);
        for (part, guard) in parts.iter().zip(guards) {
            let span = guard.as_ref().map_or(part.span, Expr::span);
            let within = self.branch(decision, guard.into_iter().collect(), span, context).within;
            self.walk(part, &Context { has_alternative: true, within, ..context.clone() });
        }
        None
    }

    fn choice(&mut self, binder: &Binder, body: &Action, context: &Context) -> Option<Values> {
        let mut inner = context.clone();
        let (mut chosen, mut defining) = (Vec::new(), Vec::new());
        for stage in binder.stages() {
            match stage.pattern.as_symbol().zip(stage.equation()) {
                Some((symbol, (conjunct, value))) => {
                    if chosen.is_empty() {
                        self.note(value, Usage::Passed, &inner);
                    }
                    inner = inner.knowing([(symbol, inner.read(value))]);
                    defining.push(conjunct);
                }
                None => chosen.extend(&stage.symbols),
            }
        }
        let others =
            binder.conjuncts().iter().enumerate().filter(|(index, _)| !defining.contains(index));
        let written = Expr::and(others.map(|(_, it)| it.clone()), binder.predicate().span());
        inner.path.chosen.extend(&chosen);
        let predicate = self.condition(&written, &inner)?;
        if !context.has_alternative {
            let path = Path { conditions: Vec::new(), chosen: chosen.clone() };
            let clauses = path.with(std::slice::from_ref(&predicate));
            self.demands.push(Demand { path: context.path.clone(), clauses });
        }
        let cases = self.relation(&written, &inner);
        inner.has_alternative |= !chosen.is_empty();
        let (inner, first) = (inner.under([predicate]), self.sites.len());
        let writes = self.walk(body, &inner);
        if let Some(is_stored) = stored_when(&self.sites[first..], &inner.path, &written) {
            for Case { site, values } in cases {
                let effect = read(&values, &is_stored);
                if let Some(effect) = effect.filter(|it| !inner.path.depends_on_choice(it)) {
                    self.sites[site].usage = Usage::Decides(effect);
                }
            }
        }
        chosen.is_empty().then_some(writes)
    }
}
