//! Step 6 of the method: the ways to make one clause false.

use hil_model::{BinaryOp, Comparison, Expr, ExprKind, Instance, Role};

/// One way in which a clause is false.
pub struct Negation {
    pub whole: Expr,
    /// The part of that which makes a class.
    pub nearest: Expr,
}

impl Negation {
    fn plain(whole: Expr) -> Negation {
        Negation { nearest: whole.clone(), whole }
    }
}

/// For a range, just below it and just above. Otherwise the plain negation.
pub fn negations(instance: &Instance, clause: &Expr) -> Vec<Negation> {
    let (model, span) = (&instance.model, clause.span());
    let ExprKind::Compare(Comparison::Member, subject, set) = clause.kind() else {
        return vec![Negation::plain(clause.negated())];
    };
    let (min, max) = match set.kind() {
        ExprKind::Binary(BinaryOp::Interval, min, max) => (Some(min.clone()), Some(max.clone())),
        ExprKind::Builtin(builtin) => {
            let range = builtin.range(&model.bounds).unwrap_or(hil_model::Range::ALL);
            (range.min.map(|min| Expr::int(min, span)), range.max.map(|max| Expr::int(max, span)))
        }
        _ => return vec![Negation::plain(clause.negated())],
    };
    let outside = |(end, beyond, step): (Option<Expr>, Comparison, BinaryOp)| {
        let end = end?;
        let whole = subject.compare(beyond, &end);
        // A state cannot be set to just any value, so there any value beyond the end will do.
        let Some(parameter) =
            subject.as_symbol().filter(|&symbol| model[symbol].role == Role::Parameter)
        else {
            return Some(Negation::plain(whole));
        };
        let next = end.binary(step, &Expr::int(1_i64, span));
        let Some(value) =
            model.is_constant(&next).then(|| instance.evaluator().evaluate(&next).ok()).flatten()
        else {
            return Some(Negation { whole, nearest: subject.compare(Comparison::Equal, &next) });
        };
        let is_passable = instance.word(parameter).contains(value.as_int().to_i128()?);
        let nearest = subject.compare(Comparison::Equal, &Expr::literal(value, span));
        is_passable.then_some(Negation { whole, nearest })
    };
    [(min, Comparison::Less, BinaryOp::Subtract), (max, Comparison::Greater, BinaryOp::Add)]
        .into_iter()
        .filter_map(outside)
        .collect()
}
