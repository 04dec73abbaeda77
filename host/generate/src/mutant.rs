//! The model with one small change.

use std::sync::Arc;

use hil_model::{
    Action, ActionKind, BinaryOp, Binder, Comparison, Expr, ExprKind, Model, Operation,
};

use crate::partition::logic::{differ, replaced, simplified};
use crate::partition::{Site, read};

#[derive(Clone, Debug)]
pub struct Mutant {
    /// The index of the operation; `None` for the initialisation.
    pub operation: Option<usize>,
    /// A node of the model, and what stands in its place.
    pub old: Expr,
    pub new: Expr,
    /// Whether `new` is the variable that `old` is assigned to.
    pub(crate) is_omission: bool,
}

impl Mutant {
    pub fn describe(&self, model: &Model) -> String {
        let text = |expr: &Expr| match expr.as_truth() {
            Some(truth) => truth.to_string(),
            None => format!("`{}`", model.printer().expr(expr)),
        };
        match self.is_omission {
            true => format!("the assignment to {} left out", text(&self.new)),
            false => format!("{} in place of {}", text(&self.new), text(&self.old)),
        }
    }

    pub fn is_in(&self, expr: &Expr) -> bool {
        expr.is_same_node(&self.old) || expr.children().into_iter().any(|child| self.is_in(child))
    }

    /// When the change gives `expr`, which stands at `site`, another value.
    pub(crate) fn difference(&self, site: &Site, expr: &Expr) -> Option<Expr> {
        let mutated = read(&site.values, &replaced(expr, &self.old, &self.new))?;
        Some(differ(&read(&site.values, expr)?, &simplified(&mutated)))
    }

    /// What a division that the change brings in needs of its operands.
    pub(crate) fn needs(&self, site: &Site) -> Vec<Expr> {
        let is = |it: &Expr, comparison| it.compare(comparison, &Expr::int(0_i64, it.span()));
        let needs = match self.new.kind() {
            ExprKind::Binary(BinaryOp::Divide, _, by) => vec![is(by, Comparison::NotEqual)],
            ExprKind::Binary(BinaryOp::Modulo, number, by) => {
                vec![is(number, Comparison::AtLeast), is(by, Comparison::Greater)]
            }
            _ => Vec::new(),
        };
        needs.iter().filter_map(|it| read(&site.values, it)).collect()
    }

    pub fn applied_to(&self, operation: &Operation) -> Operation {
        let Operation { name, span, parameters, results, body, .. } = operation;
        Operation::new(name.clone(), *span, parameters.clone(), results.clone(), self.action(body))
    }

    pub fn action(&self, action: &Action) -> Action {
        use ActionKind::*;
        let expr = |expr: &Expr| replaced(expr, &self.old, &self.new);
        let each = |parts: &[Action]| parts.iter().map(|part| self.action(part)).collect();
        let inner = |body: &Action| Box::new(self.action(body));
        let kind = match &action.kind {
            Assign(target, value) => Assign(*target, expr(value)),
            Parallel(parts) => Parallel(each(parts)),
            Sequence(parts) => Sequence(each(parts)),
            Choice(parts) => Choice(each(parts)),
            Require(condition, body) => Require(expr(condition), inner(body)),
            Guard(condition, body) => Guard(expr(condition), inner(body)),
            If(arms, otherwise) => If(
                arms.iter().map(|it| (expr(&it.0), self.action(&it.1))).collect(),
                inner(otherwise),
            ),
            Any(binder, body) => {
                Any(Binder::new(binder.symbols().into(), &expr(binder.predicate())), inner(body))
            }
            Local(locals, body) => Local(locals.clone(), inner(body)),
            While { condition, body, invariant, variant } => While {
                condition: expr(condition),
                body: inner(body),
                invariant: invariant.clone(),
                variant: variant.clone(),
            },
            Call { operation, arguments, receivers } => Call {
                operation: Arc::new(self.applied_to(operation)),
                arguments: arguments.iter().map(expr).collect(),
                receivers: receivers.clone(),
            },
        };
        Action { kind, span: action.span }
    }
}
