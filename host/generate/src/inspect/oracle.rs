//! A template's oracle: the operation's substitution, with what the template decides worked out.

use hil_model::{Action, ActionKind, Comparison, Expr, ExprKind, Role, SymbolId, Value};
use hil_solver::{Goal, Validity};
use hil_suite::{Kind, Template};
use itertools::Itertools;

use super::Inspector;
use crate::partition::logic::{is_predicate, simplified};
use crate::partition::{Body, read};

struct Specialiser<'s, 'a> {
    inspector: &'s mut Inspector<'a>,
    template: &'s Template,
    body: Body,
}

impl Inspector<'_> {
    /// As a B substitution. Only a valid template has one.
    pub fn oracle(&mut self, template: &Template) -> Option<String> {
        let model = &*self.reach.instance().model;
        let operation =
            Some(&model.operations[template.operation]).filter(|_| template.kind == Kind::Valid)?;
        let mut specialiser = Specialiser { inspector: self, template, body: Body::of(operation) };
        let mut outcome = specialiser.body.outcome.clone();
        outcome.retain(|symbol, _| {
            model[*symbol].role == Role::Variable || operation.results.contains(symbol)
        });
        let Some(values) = outcome
            .into_iter()
            .map(|(symbol, value)| Some((symbol, value?)))
            .collect::<Option<Vec<_>>>()
        else {
            return Some(specialiser.substitution(operation.inner_body()));
        };
        let printer = model.printer();
        let assignment = |(symbol, value): (SymbolId, Expr)| {
            let value = specialiser.value(&value);
            (value.as_symbol() != Some(symbol))
                .then(|| format!("{} := {}", printer.name(symbol), printer.expr(&value)))
        };
        let assignments = values.into_iter().filter_map(assignment).join(" || ");
        Some(if assignments.is_empty() { "skip".to_owned() } else { assignments })
    }
}

impl Specialiser<'_, '_> {
    /// The truth that `predicate` has throughout the template, if it has one.
    fn truth(&mut self, predicate: &Expr) -> Option<bool> {
        let Template { operation, conditions, .. } = self.template;
        [(true, predicate.negated()), (false, predicate.clone())].into_iter().find_map(
            |(truth, opposite)| {
                let goal = Goal {
                    operation: *operation,
                    conditions: [&conditions[..], &[opposite]].concat(),
                    call: Validity::Valid,
                };
                self.inspector.is_impossible(&goal).then_some(truth)
            },
        )
    }

    fn value(&mut self, expr: &Expr) -> Expr {
        let decided = match expr.kind() {
            ExprKind::Quantified(..) if !is_predicate(expr) => return expr.clone(),
            ExprKind::And(_) | ExprKind::Or(_) | ExprKind::Not(_) | ExprKind::Implies(..) => {
                self.truth(expr).map(|it| Expr::truth(it, expr.span()))
            }
            _ if is_predicate(expr) => {
                return self.truth(expr).map_or(expr.clone(), |it| Expr::truth(it, expr.span()));
            }
            ExprKind::Symbol(_) => self.template.conditions.iter().find_map(|it| match it.kind() {
                ExprKind::Compare(Comparison::Equal, name, value)
                    if name == expr && matches!(value.kind(), ExprKind::Literal(_)) =>
                {
                    Some(value.clone())
                }
                _ => None,
            }),
            // The branch that is not taken may be ill defined, and is not looked into.
            ExprKind::If(condition, then, otherwise) => {
                self.truth(condition).map(|it| self.value(if it { then } else { otherwise }))
            }
            _ => None,
        };
        let value =
            decided.unwrap_or_else(|| simplified(&expr.map_children(&mut |it| self.value(it))));
        let number = value
            .free_symbols()
            .is_empty()
            .then(|| self.inspector.reach.instance().evaluator().evaluate(&value).ok());
        number
            .flatten()
            .filter(|it| matches!(it, Value::Int(_)))
            .map_or(value, |it| Expr::literal(it, expr.span()))
    }

    /// The truth of a condition of the model's own text.
    fn written_truth(&mut self, condition: &Expr) -> Option<bool> {
        let site = self
            .body
            .sites
            .iter()
            .filter(|it| it.expr.is_same_node(condition))
            .exactly_one()
            .ok()?;
        let condition = read(&site.values, condition)
            .filter(|it| site.path.with(std::slice::from_ref(it)).ends_with(&it.conjuncts()))?;
        self.truth(&condition)
    }

    fn substitution(&mut self, action: &Action) -> String {
        use ActionKind::*;
        let model = &*self.inspector.reach.instance().model;
        let printer = model.printer();
        let names = |symbols: &[SymbolId]| symbols.iter().map(|&it| printer.name(it)).join(", ");
        let mut each = |parts: &[Action], separator| {
            let grouped = |part: &Action| match (&part.kind, self.substitution(part)) {
                (Assign(..), text) => text,
                (_, text) if text.contains(" || ") || text.contains("; ") => {
                    format!("BEGIN {text} END")
                }
                (_, text) => text,
            };
            parts.iter().map(grouped).collect_vec().join(separator)
        };
        match &action.kind {
            Assign(target, value) => {
                format!("{} := {}", printer.name(*target), printer.expr(value))
            }
            Parallel(parts) if parts.is_empty() => "skip".to_owned(),
            Parallel(parts) => each(parts, " || "),
            Sequence(parts) => each(parts, "; "),
            Choice(parts) => {
                let is_open = |part: &&Action| !matches!(&part.kind, Guard(guard, _) if self.written_truth(guard) == Some(false));
                match &parts.iter().filter(is_open).collect_vec()[..] {
                    [only] => self.substitution(only),
                    open => format!(
                        "CHOICE {} END",
                        open.iter().map(|it| self.substitution(it)).join(" OR ")
                    ),
                }
            }
            Require(_, body) => self.substitution(body),
            Guard(guard, body) if self.written_truth(guard) == Some(true) => {
                self.substitution(body)
            }
            Guard(guard, body) => {
                format!("SELECT {} THEN {} END", printer.expr(guard), self.substitution(body))
            }
            If(arms, otherwise) => {
                let (mut open, mut last) = (Vec::new(), &**otherwise);
                for (condition, arm) in arms {
                    match self.written_truth(condition) {
                        Some(true) => {
                            last = arm;
                            break;
                        }
                        Some(false) => {}
                        None => open.push(format!(
                            "{} THEN {}",
                            printer.expr(condition),
                            self.substitution(arm)
                        )),
                    }
                }
                match (&open[..], self.substitution(last)) {
                    ([], last) => last,
                    (_, last) => format!("IF {} ELSE {last} END", open.join(" ELSIF ")),
                }
            }
            Any(binder, body) => format!(
                "ANY {} WHERE {} THEN {} END",
                names(binder.symbols()),
                printer.expr(binder.predicate()),
                self.substitution(body)
            ),
            Local(locals, body) => {
                format!("VAR {} IN {} END", names(locals), self.substitution(body))
            }
            While { condition, body, invariant, variant } => {
                let [condition, invariant, variant] =
                    [condition, invariant, variant].map(|it| printer.expr(it));
                format!(
                    "WHILE {condition} DO {} INVARIANT {invariant} VARIANT {variant} END",
                    self.substitution(body)
                )
            }
            Call { operation, arguments, receivers } => {
                let arrow = if receivers.is_empty() { "" } else { " <-- " };
                let arguments = arguments.iter().map(|it| printer.expr(it)).join(", ");
                let arguments =
                    if arguments.is_empty() { arguments } else { format!("({arguments})") };
                format!("{}{arrow}{}{arguments}", names(receivers), operation.name)
            }
        }
    }
}
