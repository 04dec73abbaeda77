//! Follows the one path through an action, for many calls at once.

use itertools::Itertools;

use super::horizon::Horizon;
use super::line::Line;
use crate::{Action, ActionKind, Expr, Operation, SymbolId, Value};

/// A later entry overrides an earlier one.
pub type Writes = Vec<(SymbolId, Line)>;

#[derive(PartialEq)]
pub enum Path {
    Taken(Writes),
    /// A guard is false.
    Blocked,
}

impl Path {
    fn after(self, mut earlier: Writes) -> Path {
        let Path::Taken(writes) = self else { return Path::Blocked };
        earlier.extend(writes);
        Path::Taken(earlier)
    }
}

pub fn written(writes: &Writes, wanted: SymbolId) -> Option<&Line> {
    writes.iter().rev().find(|(symbol, _)| *symbol == wanted).map(|(_, line)| line)
}

impl Horizon<'_> {
    /// `None` also if a precondition is false, or there are several paths.
    pub fn run(&mut self, action: &Action) -> Option<Path> {
        match &action.kind {
            ActionKind::Assign(target, value) => {
                Some(Path::Taken(vec![(*target, self.line(value)?)]))
            }
            ActionKind::Parallel(parts) => self.each(parts, false),
            ActionKind::Sequence(parts) => self.each(parts, true),
            ActionKind::Require(condition, body) => {
                self.test(condition)?.then(|| self.run(body))?
            }
            ActionKind::Guard(condition, body) => match self.test(condition)? {
                true => self.run(body),
                false => Some(Path::Blocked),
            },
            ActionKind::If(arms, otherwise) => {
                for (condition, arm) in arms {
                    if self.test(condition)? {
                        return self.run(arm);
                    }
                }
                self.run(otherwise)
            }
            ActionKind::Choice(parts) => only(parts.iter().map(|part| self.run(part))),
            ActionKind::Any(binder, body) => {
                let solutions = self.solutions(binder)?;
                only(solutions.iter().map(|solution| self.with(solution, |this| this.run(body))))
            }
            ActionKind::Local(locals, body) => {
                let mut path = self.run(body)?;
                if let Path::Taken(writes) = &mut path {
                    writes.retain(|(symbol, _)| !locals.contains(symbol));
                }
                Some(path)
            }
            ActionKind::While { condition, body, invariant, variant } => {
                self.run_loop([condition, invariant, variant], body)
            }
            ActionKind::Call { operation, arguments, receivers } => {
                self.inline(operation, arguments, receivers)
            }
        }
    }

    fn each(&mut self, parts: &[Action], is_sequence: bool) -> Option<Path> {
        let mut writes = Writes::new();
        for part in parts {
            let seen = if is_sequence { &writes[..] } else { &[] };
            match self.with(seen, |this| this.run(part))?.after(writes) {
                Path::Taken(more) => writes = more,
                Path::Blocked => return Some(Path::Blocked),
            }
        }
        Some(Path::Taken(writes))
    }

    fn run_loop(&mut self, clauses: [&Expr; 3], body: &Action) -> Option<Path> {
        let ([condition, invariant, variant], zero) = (clauses, Line::steady(Value::int(0_i64)));
        let (mut writes, mut previous) = (Writes::new(), None::<Line>);
        loop {
            self.take_turn()?;
            let turn = self.with(&writes, |this| {
                if !this.test(invariant)?.then(|| this.test(condition))?? {
                    return Some(None);
                }
                let measure = this.line(variant)?;
                let falls = previous.as_ref().is_none_or(|it| !this.is_at_most(it, &measure));
                previous = Some(measure).filter(|it| falls && this.is_at_most(&zero, it));
                previous.as_ref().and_then(|_| this.run(body)).map(Some)
            })?;
            match turn.map(|path| path.after(writes.clone())) {
                Some(Path::Taken(more)) => {
                    writes = more.into_iter().rev().unique_by(|it| it.0).collect();
                }
                Some(Path::Blocked) => return Some(Path::Blocked),
                None => return Some(Path::Taken(writes)),
            }
        }
    }

    fn inline(
        &mut self,
        operation: &Operation,
        arguments: &[Expr],
        receivers: &[SymbolId],
    ) -> Option<Path> {
        let arguments: Vec<Line> =
            arguments.iter().map(|it| self.line(it)).collect::<Option<_>>()?;
        let mut bindings = operation.parameters.iter().copied().zip(arguments).collect_vec();
        for (&result, receiver) in operation.results.iter().zip(receivers) {
            bindings.extend(self.lines.get(receiver).map(|line| (result, line.clone())));
        }
        let mut path = self.with(&bindings, |this| this.run(&operation.body))?;
        if let Path::Taken(writes) = &mut path {
            for (symbol, _) in writes {
                let place = operation.results.iter().position(|result| result == symbol);
                *symbol = place.map_or(*symbol, |place| receivers[place]);
            }
        }
        Some(path)
    }
}

/// What all of `paths` do that are not blocked.
fn only(paths: impl Iterator<Item = Option<Path>>) -> Option<Path> {
    let paths: Vec<Path> = paths.collect::<Option<_>>()?;
    match paths.into_iter().filter(|it| *it != Path::Blocked).all_equal_value() {
        Ok(path) => Some(path),
        Err(different) => different.is_none().then_some(Path::Blocked),
    }
}
