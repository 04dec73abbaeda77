//! Walks an operation symbolically, and states each condition in it over the inputs alone.

use std::collections::BTreeMap;

use hil_model::{Action, ActionKind, Binder, Expr, ExprKind, Operation, Span, SymbolId};
use itertools::Itertools;

/// A value whose expression grows past this many nodes is forgotten: nobody could read its classes.
const MAX_NODES: usize = 300;

/// Clauses that must hold wherever a path is taken, for the call to be valid.
#[derive(Clone)]
pub struct Demand {
    pub path: Path,
    pub clauses: Vec<Expr>,
}

/// The conditions that lead to a place in the body, and the symbols chosen on the way.
#[derive(Clone, Default)]
pub struct Path {
    conditions: Vec<Expr>,
    chosen: Vec<SymbolId>,
}

impl Path {
    /// Conjuncts that say: the path can be taken with `more` true at its end.
    pub fn with(&self, more: &[Expr]) -> Vec<Expr> {
        let (inner, mut outer): (Vec<Expr>, Vec<Expr>) = self
            .conditions
            .iter()
            .chain(more)
            .flat_map(Expr::conjuncts)
            .partition(|it| self.depends_on_choice(it));
        let is_decisive = more.iter().any(|it| self.depends_on_choice(it));
        if let (true, Some(first)) = (is_decisive, inner.first()) {
            let predicate = Expr::and(inner.iter().cloned(), first.span());
            let free = predicate.free_symbols();
            outer.push(Expr::exists(
                self.chosen.iter().copied().filter(|it| free.contains(it)).collect(),
                predicate,
            ));
        }
        outer
    }

    fn depends_on_choice(&self, expr: &Expr) -> bool {
        !self.chosen.is_empty()
            && expr.free_symbols().iter().any(|symbol| self.chosen.contains(symbol))
    }
}

#[derive(Default)]
pub struct Body {
    /// For each `IF`, `CASE` and `SELECT`, the conjuncts under which each branch is taken.
    pub decisions: Vec<Vec<(Vec<Expr>, Span)>>,
    /// Those inside the body. The operation's own are in its `inputs`.
    pub demands: Vec<Demand>,
    /// Each comparison that is evaluated, with the conjuncts that lead to it.
    pub comparisons: Vec<(Vec<Expr>, Expr)>,
    /// Conditions that depend on a loop or on an earlier choice in a sequence.
    pub skipped: Vec<Span>,
}

/// The values of symbols in terms of the inputs; `None` where there is no such expression.
type Values = BTreeMap<SymbolId, Option<Expr>>;

#[derive(Clone, Default)]
struct Context {
    path: Path,
    values: Values,
    /// Whether another branch may be taken when this one is blocked.
    has_alternative: bool,
}

impl Context {
    fn read(&self, expr: &Expr) -> Option<Expr> {
        if expr.free_symbols().iter().any(|symbol| self.values.get(symbol) == Some(&None)) {
            return None;
        }
        let read = expr.substitute(&|symbol| self.values.get(&symbol).cloned().flatten());
        (read == *expr || nodes(&read) <= MAX_NODES.max(2 * nodes(expr))).then_some(read)
    }

    fn value(&self, symbol: SymbolId, span: Span) -> Option<Expr> {
        self.read(&Expr::symbol(symbol, span))
    }

    fn under(&self, conditions: impl IntoIterator<Item = Expr>) -> Context {
        let mut inner = self.clone();
        inner.path.conditions.extend(conditions);
        inner
    }
}

fn nodes(expr: &Expr) -> usize {
    let mut count = 0;
    expr.walk(&mut |_| count += 1);
    count
}

impl Body {
    pub fn of(operation: &Operation) -> Body {
        let mut body = Body::default();
        let values = operation.results.iter().map(|&result| (result, None)).collect();
        let context = Context { values, ..Context::default() };
        body.note_comparisons(operation.inputs.predicate(), &context);
        body.walk(operation.inner_body(), &context);
        body
    }

    /// Returns what the action writes.
    fn walk(&mut self, action: &Action, context: &Context) -> Values {
        let walked = match &action.kind {
            ActionKind::Assign(target, value) => {
                let value = context.read(value);
                value.iter().for_each(|value| self.note_comparisons(value, context));
                return Values::from([(*target, value)]);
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
                let mut inner = context.clone();
                inner.values.extend(locals.iter().map(|&local| (local, None)));
                Some(self.walk(body, &inner))
            }
            // The loop is skipped, or entered; what it then does has no closed form.
            ActionKind::While { condition, .. } => {
                self.condition(condition, context).and_then(|condition| {
                    self.decisions.push(
                        [condition.negated(), condition]
                            .map(|it| (context.path.with(&[it]), action.span))
                            .into(),
                    );
                    None
                })
            }
            ActionKind::Call { operation, arguments, receivers } => {
                let mut inner = context.clone();
                inner.values.extend(
                    operation
                        .parameters
                        .iter()
                        .copied()
                        .zip(arguments.iter().map(|it| context.read(it))),
                );
                inner.values.extend(
                    operation
                        .results
                        .iter()
                        .copied()
                        .zip(receivers.iter().map(|&it| context.value(it, action.span))),
                );
                let receiver = |symbol| {
                    operation
                        .results
                        .iter()
                        .position(|&it| it == symbol)
                        .map_or(symbol, |index| receivers[index])
                };
                Some(
                    self.walk(&operation.body, &inner)
                        .into_iter()
                        .map(|(symbol, value)| (receiver(symbol), value))
                        .collect(),
                )
            }
        };
        walked.unwrap_or_else(|| action.writes().into_iter().map(|symbol| (symbol, None)).collect())
    }

    fn condition(&mut self, condition: &Expr, context: &Context) -> Option<Expr> {
        let read = context.read(condition);
        match &read {
            Some(read) => self.note_comparisons(read, context),
            None => self.skipped.push(condition.span()),
        }
        read
    }

    fn note_comparisons(&mut self, expr: &Expr, context: &Context) {
        if matches!(expr.kind(), ExprKind::Compare(..)) && !context.path.depends_on_choice(expr) {
            self.comparisons.push((context.path.with(&[]), expr.clone()));
        }
        if !matches!(expr.kind(), ExprKind::Quantified(..)) {
            expr.children().into_iter().for_each(|child| self.note_comparisons(child, context));
        }
    }

    fn sequence(&mut self, parts: &[Action], context: &Context) -> Values {
        let (mut inner, mut writes) = (context.clone(), Values::new());
        for part in parts {
            writes.extend(self.walk(part, &inner));
            inner.values.extend(writes.clone());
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
        let condition = self.condition(condition, context)?;
        let clauses = condition
            .conjuncts()
            .into_iter()
            .filter(|clause| !super::states_a_type(clause))
            .collect_vec();
        if is_demanded {
            self.demands.push(Demand { path: context.path.clone(), clauses: clauses.clone() });
        }
        Some(self.walk(body, &context.under(clauses)))
    }

    fn branches(
        &mut self,
        arms: &[(Expr, Action)],
        otherwise: &Action,
        context: &Context,
    ) -> Option<Values> {
        let (mut rest, mut decision, mut taken) = (Vec::new(), Vec::new(), Vec::new());
        for (condition, arm) in arms {
            let condition = self.condition(condition, &context.under(rest.clone()))?;
            let conditions = [&rest[..], std::slice::from_ref(&condition)].concat();
            decision.push((context.path.with(&conditions), condition.span()));
            rest.push(condition.negated());
            taken.push((condition, self.walk(arm, &context.under(conditions))));
        }
        decision.push((context.path.with(&rest), otherwise.span));
        self.decisions.push(decision);
        let last = self.walk(otherwise, &context.under(rest));
        Some(taken.into_iter().rev().fold(last, |later, (condition, writes)| {
            let merge = |&symbol: &SymbolId| {
                let span = condition.span();
                let [then, otherwise] = [&writes, &later].map(|it| {
                    it.get(&symbol).cloned().unwrap_or_else(|| context.value(symbol, span))
                });
                let merged = then.zip(otherwise).map(|(then, otherwise)| {
                    Expr::new(ExprKind::If(condition.clone(), then, otherwise), span)
                });
                (symbol, merged.filter(|merged| nodes(merged) <= MAX_NODES))
            };
            writes.keys().chain(later.keys()).map(merge).collect()
        }))
    }

    fn alternatives(&mut self, parts: &[Action], span: Span, context: &Context) -> Option<Values> {
        let guard = |part: &Action| match &part.kind {
            ActionKind::Guard(guard, _) => context.read(guard),
            _ => None,
        };
        let guards = parts.iter().filter_map(guard).collect_vec();
        if guards.len() == parts.len() && !context.has_alternative {
            self.demands.push(Demand {
                path: context.path.clone(),
                clauses: vec![Expr::or(guards.clone(), span)],
            });
        }
        self.decisions.push(
            guards
                .into_iter()
                .map(|guard| (context.path.with(std::slice::from_ref(&guard)), guard.span()))
                .collect(),
        );
        let inner = Context { has_alternative: true, ..context.clone() };
        for part in parts {
            self.walk(part, &inner);
        }
        None
    }

    fn choice(&mut self, binder: &Binder, body: &Action, context: &Context) -> Option<Values> {
        let mut inner = context.clone();
        let (mut chosen, mut defining) = (Vec::new(), Vec::new());
        for stage in binder.stages() {
            match stage.pattern.as_symbol().zip(stage.equation()) {
                Some((symbol, (conjunct, value))) => {
                    inner.values.insert(symbol, inner.read(value));
                    defining.push(conjunct);
                }
                None => chosen.extend(&stage.symbols),
            }
        }
        let others =
            binder.conjuncts().iter().enumerate().filter(|(index, _)| !defining.contains(index));
        let predicate =
            Expr::and(others.map(|(_, conjunct)| conjunct.clone()), binder.predicate().span());
        inner.path.chosen.extend(&chosen);
        let predicate = self.condition(&predicate, &inner)?;
        if !context.has_alternative {
            let clauses = Path { conditions: Vec::new(), chosen: chosen.clone() }
                .with(std::slice::from_ref(&predicate));
            self.demands.push(Demand { path: context.path.clone(), clauses });
        }
        inner.has_alternative |= !chosen.is_empty();
        let writes = self.walk(body, &inner.under([predicate]));
        chosen.is_empty().then_some(writes)
    }
}
