//! Checks predicates.

use hil_model::{Comparison, Expr, ExprKind, Quantifier, Role, Span, SymbolId, Value};

use super::{Checked, Checker, error};
use crate::logic::{Values, all, implies};
use crate::syntax::{Binding, Term, TermKind};
use crate::types::Ty;

impl Checker<'_> {
    pub(super) fn predicate(&mut self, term: &Term) -> Checked<Expr> {
        let span = term.span;
        self.formulas().within_limits(span)?;
        if let Some(predicate) = self.connective(term, &mut Self::predicate)? {
            return Ok(predicate);
        }
        Ok(match &*term.kind {
            TermKind::Relation(relation, operands) if self.is_declared(&relation.name) => {
                let (operands, ty) = self.tuple(operands, span)?;
                let (set, found) = self.name(&relation.name, &[], relation.span)?;
                self.expect(&found, &Ty::set(ty), relation.span)?;
                self.formulas().member(&operands, &set, span)
            }
            TermKind::Relation(relation, operands) => self.toolkit(relation, operands, span)?.0,
            TermKind::Bound(binding, text, Some(body)) if binding.is_logical() => {
                let bound = self.schema_text(text)?.0;
                let body = self.within(&bound, |this| this.predicate(body))?;
                self.quantify(*binding, bound.symbols(), bound.predicate, body, span)
            }
            TermKind::Let(equations, body) => {
                self.with_equations(equations, |this| this.predicate(body))?
            }
            TermKind::If(condition, then, otherwise) => {
                let condition = self.predicate(condition)?;
                let then = implies(condition.clone(), self.predicate(then)?, then.span);
                self.formulas().weigh(&condition);
                all(
                    [
                        then,
                        implies(condition.negated(), self.predicate(otherwise)?, otherwise.span),
                    ],
                    span,
                )
            }
            _ if self.is_schema(term) => {
                let (schema, mut values) = (self.schema(term)?, Values::new());
                for (name, &symbol) in &schema.components {
                    let (value, found) = self.name(name, &[], span)?;
                    let expected = self.meaning.formulas[symbol].ty.clone();
                    self.expect(&found, &expected, span)?;
                    values.insert(symbol, value);
                }
                self.formulas().substitute(&schema.predicate, &values)
            }
            _ => {
                let (value, ty) = self.expression(term)?;
                if !self.formulas().types.unify(&ty, &Ty::Bool) {
                    let help =
                        r"compare it with something; a line may break only beside an infix symbol";
                    return error("expected a predicate, found a value", span, help);
                }
                self.formulas().equal(&value, &Expr::literal(Value::Bool(true), span), span)
            }
        })
    }

    /// `None` unless `term` joins its operands by a connective, which predicates and schemas share.
    pub(super) fn connective(
        &mut self,
        term: &Term,
        operand: &mut dyn FnMut(&mut Self, &Term) -> Checked<Expr>,
    ) -> Checked<Option<Expr>> {
        let mut operand = |part| operand(self, part);
        let kind = match &*term.kind {
            TermKind::Not(inner) => ExprKind::Not(operand(inner)?),
            TermKind::And(parts) => {
                ExprKind::And(parts.iter().map(operand).collect::<Checked<_>>()?)
            }
            TermKind::Or(parts) => ExprKind::Or(parts.iter().map(operand).collect::<Checked<_>>()?),
            TermKind::Implies(left, right) => ExprKind::Implies(operand(left)?, operand(right)?),
            TermKind::Equivalent(left, right) => {
                ExprKind::Equivalent(operand(left)?, operand(right)?)
            }
            _ => return Ok(None),
        };
        self.formulas().within_limits(term.span)?;
        Ok(Some(self.formulas().build(kind, term.span)))
    }

    pub(super) fn quantify(
        &mut self,
        binding: Binding,
        symbols: Vec<SymbolId>,
        range: Expr,
        body: Expr,
        span: Span,
    ) -> Expr {
        let formulas = self.formulas();
        if binding == Binding::ForAll {
            return formulas.quantified(Quantifier::ForAll, symbols, range, body, span);
        }
        let mut claim = all([range, body], span);
        if binding == Binding::ExistsOne {
            let rivals: Vec<_> = symbols.iter().map(|&it| formulas.copy(it, Role::Bound)).collect();
            let values: Values = symbols
                .iter()
                .zip(&rivals)
                .map(|(&it, &rival)| (it, formulas.mention(rival)))
                .collect();
            let same = values
                .iter()
                .map(|(&it, rival)| rival.compare(Comparison::Equal, &formulas.mention(it)));
            let (same, also) = (all(same, span), formulas.substitute(&claim, &values));
            claim = all(
                [claim, formulas.quantified(Quantifier::ForAll, rivals, also, same, span)],
                span,
            );
        }
        formulas.exists(symbols, claim, span)
    }
}
