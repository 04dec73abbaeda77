//! Runs actions, following every choice.

use std::ops::ControlFlow::{Break, Continue};

use itertools::Itertools;

use super::enumerate::Coverage;
use super::{EvalResult, Evaluator, Found, Problem};
use crate::{Action, ActionKind, Constant, Expr, Integer, Operation, Span, State, SymbolId, Value};

/// What the model says about one call in one state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The call is valid and has one of these outcomes, of which there is at least one.
    Allowed(Found<Outcome>),
    /// There is no outcome, because of the condition at this place.
    Refused(Span),
    /// The precondition at this place is false, so nothing is promised.
    Unspecified(Span),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Outcome {
    pub state: State,
    /// `None` for a result that was left unassigned, and so may be any value of its type.
    pub results: Vec<Option<Value>>,
}

/// The assignments along one path. A later entry overrides an earlier one.
pub type Writes = Vec<(SymbolId, Value)>;

/// What running an action has learnt besides its paths.
struct Run {
    complete: bool,
    blocked_at: Span,
    /// Kept only when asked for.
    assignments: Option<Vec<(SymbolId, Span)>>,
}

impl Evaluator<'_> {
    pub fn initial_states(&mut self) -> EvalResult<Found<State>> {
        let model = self.model;
        self.unload_state();
        let (paths, run) = self.paths_of(&model.initialisation)?;
        let states: Vec<State> =
            paths.iter().map(|writes| self.state_after(writes)).try_collect()?;
        Ok(Found { values: states.into_iter().sorted().dedup().collect(), complete: run.complete })
    }

    /// Calls an operation in the loaded state, which stays as it is.
    pub fn call(&mut self, operation: &Operation, arguments: &[Value]) -> EvalResult<Effect> {
        self.load(&operation.parameters, arguments);
        let (paths, run) = match self.paths_of(&operation.body) {
            Err(error) if *error.problem() == Problem::FalseCondition => {
                return Ok(Effect::Unspecified(error.span()));
            }
            other => other?,
        };
        if paths.is_empty() {
            return if run.complete {
                Ok(Effect::Refused(run.blocked_at))
            } else {
                Err(Problem::TooBig.at(run.blocked_at))
            };
        }
        let mut values = Vec::with_capacity(paths.len());
        for writes in &paths {
            let results =
                operation.results.iter().map(|&result| written(writes, result).cloned()).collect();
            values.push(Outcome { state: self.state_after(writes)?, results });
        }
        values.sort();
        values.dedup();
        Ok(Effect::Allowed(Found { values, complete: run.complete }))
    }

    /// The paths of a call whose arguments are a solution of the operation's inputs. Unlike
    /// [`call`](Self::call) this reads only the variables that the operation mentions.
    pub fn paths(
        &mut self,
        operation: &Operation,
        arguments: &[Value],
    ) -> EvalResult<Found<Writes>> {
        self.load(&operation.parameters, arguments);
        let (values, run) = self.paths_of(operation.inner_body())?;
        Ok(Found { values, complete: run.complete })
    }

    /// The assignments that `action` makes on any of its paths from the loaded values, in order.
    pub fn assignments(&mut self, action: &Action) -> Vec<(SymbolId, Span)> {
        self.begin();
        let mut run =
            Run { complete: true, blocked_at: action.span, assignments: Some(Vec::new()) };
        // Those before an error were made all the same.
        let _ = self.alone(action, &mut run);
        run.assignments.unwrap_or_default()
    }

    fn paths_of(&mut self, action: &Action) -> EvalResult<(Vec<Writes>, Run)> {
        self.begin();
        let mut run = Run { complete: true, blocked_at: action.span, assignments: None };
        Ok((self.run(action, vec![Writes::new()], &mut run)?, run))
    }

    fn state_after(&mut self, writes: &Writes) -> EvalResult<State> {
        let (model, mut unset) = (self.model, None);
        if let (Some(state), None) = (&self.state, &self.projection) {
            let loaded = self.overridden.iter().filter_map(|&it| Some((it, self.current(it)?)));
            let changes = loaded.chain(writes.iter().map(|(symbol, value)| (*symbol, value)));
            return Ok(
                state.with(changes.filter_map(|it| Some((model.variables.position(it.0)?, it.1))))
            );
        }
        let state = self.after(writes, |this| {
            let value = |&variable| {
                this.current(variable).cloned().unwrap_or_else(|| {
                    unset.get_or_insert(variable);
                    Value::Bool(false)
                })
            };
            this.projection.as_deref().unwrap_or(&model.variables).iter().map(value).collect()
        });
        unset.map_or(Ok(state), |it| {
            Err(Problem::Unassigned(model[it].name.clone()).at(model[it].span))
        })
    }

    /// Runs `inside` as if `writes` had happened.
    fn after<T>(&mut self, writes: &Writes, inside: impl FnOnce(&mut Self) -> T) -> T {
        for (symbol, value) in writes {
            let outer = self.slot(*symbol).replace(Constant::Value(value.clone()));
            self.hidden.push(outer);
        }
        let result = inside(self);
        for (symbol, _) in writes.iter().rev() {
            self.slots[symbol.index()] = self.hidden.pop().flatten();
        }
        result
    }

    /// Extends each of `paths` in every way that `action` allows. The action reads the loaded
    /// values, not those on the paths, which makes this the meaning of `||`.
    fn run(
        &mut self,
        action: &Action,
        mut paths: Vec<Writes>,
        run: &mut Run,
    ) -> EvalResult<Vec<Writes>> {
        let own = match &action.kind {
            ActionKind::Assign(target, value) => {
                let value = self.value(value)?;
                run.assignments.iter_mut().for_each(|all| all.push((*target, action.span)));
                paths.iter_mut().for_each(|writes| writes.push((*target, value.clone())));
                return Ok(paths);
            }
            ActionKind::Parallel(parts) => {
                return parts.iter().try_fold(paths, |paths, part| self.run(part, paths, run));
            }
            ActionKind::Require(condition, body) => {
                self.require(condition)?;
                return self.run(body, paths, run);
            }
            ActionKind::Guard(condition, body) => match self.first_false(condition)? {
                None => return self.run(body, paths, run),
                Some(span) => {
                    run.blocked_at = span;
                    return Ok(Vec::new());
                }
            },
            ActionKind::If(arms, otherwise) => {
                for (condition, arm) in arms {
                    if self.test(condition)? {
                        return self.run(arm, paths, run);
                    }
                }
                return self.run(otherwise, paths, run);
            }
            ActionKind::Choice(parts) => {
                parts.iter().map(|part| self.alone(part, run)).flatten_ok().try_collect()?
            }
            ActionKind::Any(binder, body) => {
                let (mut own, breadth) = (Vec::new(), self.breadth);
                run.blocked_at = binder.predicate().span();
                let coverage = self.for_each(binder, breadth, &mut |this| {
                    own.extend(this.alone(body, run)?);
                    Ok(if own.len() > breadth { Break(()) } else { Continue(()) })
                })?;
                run.complete &= coverage <= Coverage::Clipped;
                own
            }
            ActionKind::Sequence(parts) => {
                parts.iter().try_fold(vec![Writes::new()], |own, part| self.then(own, part, run))?
            }
            ActionKind::Local(locals, body) => {
                let mut own = self.scoped(locals, |this| {
                    locals.iter().for_each(|local| this.slots[local.index()] = None);
                    this.alone(body, run)
                })?;
                own.iter_mut()
                    .for_each(|writes| writes.retain(|(symbol, _)| !locals.contains(symbol)));
                own
            }
            ActionKind::While { condition, body, invariant, variant } => {
                self.repeat(condition, body, invariant, variant, run)?
            }
            ActionKind::Call { operation, arguments, receivers } => {
                self.inline(operation, arguments, receivers, run)?
            }
        };
        self.product(paths, own, action.span, run)
    }

    fn alone(&mut self, action: &Action, run: &mut Run) -> EvalResult<Vec<Writes>> {
        self.run(action, vec![Writes::new()], run)
    }

    fn product(
        &mut self,
        mut left: Vec<Writes>,
        right: Vec<Writes>,
        span: Span,
        run: &mut Run,
    ) -> EvalResult<Vec<Writes>> {
        if matches!(&left[..], [nothing] if nothing.is_empty()) && right.len() <= self.breadth {
            self.spend(if right.len() == 1 { 0 } else { right.len() }, span)?;
            return Ok(right);
        }
        if let [only] = &right[..] {
            left.iter_mut().for_each(|writes| writes.extend_from_slice(only));
            return Ok(left);
        }
        // Hinted choices come first, so that a limit on the paths keeps them.
        let limit = self.breadth.saturating_mul(16);
        let count = left.len().saturating_mul(right.len());
        run.complete &= count <= limit;
        self.spend(count.min(limit), span)?;
        Ok(left
            .iter()
            .cartesian_product(&right)
            .take(limit)
            .map(|(a, b)| [&a[..], &b[..]].concat())
            .collect())
    }

    /// Runs `action` at the end of each path.
    fn then(
        &mut self,
        paths: Vec<Writes>,
        action: &Action,
        run: &mut Run,
    ) -> EvalResult<Vec<Writes>> {
        let mut longer = Vec::new();
        for writes in paths {
            self.spend(1, action.span)?;
            let more = self.after(&writes, |this| this.alone(action, run))?;
            longer.extend(
                self.product(vec![writes], more, action.span, run)?.into_iter().map(latest_only),
            );
        }
        longer.sort();
        longer.dedup();
        Ok(longer)
    }

    fn repeat(
        &mut self,
        condition: &Expr,
        body: &Action,
        invariant: &Expr,
        variant: &Expr,
        run: &mut Run,
    ) -> EvalResult<Vec<Writes>> {
        let mut finished = Vec::new();
        let mut running: Vec<(Writes, Option<Integer>)> = vec![(Writes::new(), None)];
        while let Some((writes, previous)) = running.pop() {
            let measure = self.after(&writes, |this| {
                this.require(invariant)?;
                this.test(condition)?.then(|| this.int(variant)).transpose()
            })?;
            match measure {
                None => finished.push(writes),
                Some(measure)
                    if measure < Integer::ZERO
                        || previous.is_some_and(|previous| measure >= previous) =>
                {
                    return Err(Problem::FalseCondition.at(variant.span()));
                }
                measure => running.extend(
                    self.then(vec![writes], body, run)?
                        .into_iter()
                        .map(|next| (next, measure.clone())),
                ),
            }
        }
        Ok(finished)
    }

    fn inline(
        &mut self,
        operation: &Operation,
        arguments: &[Expr],
        receivers: &[SymbolId],
        run: &mut Run,
    ) -> EvalResult<Vec<Writes>> {
        let arguments = self.values(arguments)?;
        self.load(&operation.parameters, &arguments);
        let mut paths = self.scoped(&operation.results, |this| {
            for (result, receiver) in operation.results.iter().zip(receivers) {
                this.slots[result.index()] = this.current(*receiver).cloned().map(Constant::Value);
            }
            this.alone(&operation.body, run)
        })?;
        for (symbol, _) in paths.iter_mut().flatten() {
            if let Some(index) = operation.results.iter().position(|result| result == symbol) {
                *symbol = receivers[index];
            }
        }
        Ok(paths)
    }

    fn require(&mut self, condition: &Expr) -> EvalResult<()> {
        self.first_false(condition)?.map_or(Ok(()), |span| Err(Problem::FalseCondition.at(span)))
    }

    /// The place of the first conjunct that is false.
    fn first_false(&mut self, condition: &Expr) -> EvalResult<Option<Span>> {
        let crate::ExprKind::And(conjuncts) = condition.kind() else {
            return Ok((!self.test(condition)?).then(|| condition.span()));
        };
        conjuncts
            .iter()
            .map(|conjunct| self.first_false(conjunct))
            .find_map(Result::transpose)
            .transpose()
    }
}

fn written(writes: &Writes, wanted: SymbolId) -> Option<&Value> {
    writes.iter().rev().find(|(symbol, _)| *symbol == wanted).map(|(_, value)| value)
}

fn latest_only(mut writes: Writes) -> Writes {
    writes.reverse();
    writes.sort_by_key(|(symbol, _)| *symbol);
    writes.dedup_by_key(|(symbol, _)| *symbol);
    writes
}
