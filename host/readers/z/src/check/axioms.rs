//! Axiomatic definitions. Their names become constants, and their predicates properties.
//!
//! Z defines a function or a set by a law about all its arguments, which no search could solve
//! where those are infinitely many. Such laws are turned into a lambda or a comprehension.

use hil_model::{BinaryOp, Comparison, Expr, ExprKind, Quantifier, Role, SymbolId, UnaryOp};
use itertools::Itertools;

use super::{Checked, Checker, Typed};
use crate::logic::{Facts, Formulas, Values, all, any, empty_set, mentions, sides, unary};
use crate::syntax::{Ident, SchemaText};
use crate::types::Ty;

/// `\forall symbols | range @ claim`, where the claim is no conjunction.
#[derive(Clone)]
struct Law {
    symbols: Vec<SymbolId>,
    range: Expr,
    claim: Expr,
}

impl Law {
    fn split(self, laws: &mut Vec<Law>) {
        let narrowed = |more: &Expr| all([self.range.clone(), more.clone()], more.span());
        match self.claim.kind() {
            ExprKind::And(parts) => parts
                .iter()
                .for_each(|part| Law { claim: part.clone(), ..self.clone() }.split(laws)),
            ExprKind::Implies(condition, claim) => {
                Law { range: narrowed(condition), claim: claim.clone(), ..self.clone() }.split(laws)
            }
            ExprKind::Quantified(Quantifier::ForAll, binder, claim) => {
                let symbols = [&self.symbols, binder.symbols()].concat();
                Law { symbols, range: narrowed(binder.predicate()), claim: claim.clone() }
                    .split(laws)
            }
            _ => laws.push(self),
        }
    }

    fn is_unconditional(&self) -> bool {
        self.symbols.is_empty() && self.range.is_truth(true)
    }

    /// The set of which this says that `subject` is a member.
    fn declares(&self, subject: SymbolId) -> Option<&Expr> {
        match self.claim.kind() {
            ExprKind::Compare(Comparison::Member, left, set) if self.is_unconditional() => {
                (left.as_symbol() == Some(subject)).then_some(set)
            }
            _ => None,
        }
    }

    /// The value that this gives `subject` outright.
    fn equates(&self, subject: &Expr) -> Option<&Expr> {
        let found = sides(&self.claim).into_iter().find(|(left, _)| *left == subject);
        found.filter(|_| self.is_unconditional()).map(|(_, value)| value)
    }

    /// The pattern and the value, if this says `function(pattern) = value`.
    fn clause(&self, function: SymbolId) -> Option<(&Expr, &Expr)> {
        let ExprKind::Compare(Comparison::Equal, left, value) = self.claim.kind() else {
            return None;
        };
        let ExprKind::Binary(BinaryOp::Apply, applied, pattern) = left.kind() else { return None };
        (applied.as_symbol() == Some(function)).then_some((pattern, value))
    }
}

impl Checker<'_> {
    /// What each declared name stands for. An instance of a generic gets no constants if it can.
    pub(super) fn axioms(
        &mut self,
        text: &SchemaText,
        is_generic: bool,
    ) -> Checked<Vec<(Ident, Typed)>> {
        let (schema, span) = (self.schema_text(text)?.0, text.span);
        let (formulas, mut laws) = (self.formulas(), Vec::new());
        Law {
            symbols: Vec::new(),
            range: Expr::truth(true, span),
            claim: schema.predicate.clone(),
        }
        .split(&mut laws);
        laws.iter().for_each(|law| formulas.weigh(&law.range));
        formulas.spend(laws.len() * schema.components.len() / 20);
        formulas.within_limits(span)?;

        let mut written_out = Values::new();
        for symbol in schema.symbols() {
            let subject = formulas.mention(symbol);
            let rule = set_rule(formulas, symbol, &mut laws)
                .or_else(|| function_rule(formulas, symbol, &mut laws));
            laws.extend(rule.map(|rule| Law {
                symbols: Vec::new(),
                range: Expr::truth(true, span),
                claim: subject.compare(Comparison::Equal, &rule),
            }));
            let Some(value) = laws.iter().find_map(|law| law.equates(&subject)).cloned() else {
                continue;
            };
            // Written out, such a set shows its conditions to the search for classes.
            let is_described = matches!(
                value.kind(),
                ExprKind::Quantified(Quantifier::Comprehension | Quantifier::Union, ..)
            );
            let is_infinite = formulas.types.has(&formulas[symbol].ty, |ty| *ty == Ty::Int);
            if (is_generic || (is_described && is_infinite)) && !mentions(&value, &[symbol]) {
                laws.retain(|law| law.declares(symbol).is_none());
                let values = Values::from([(symbol, value)]);
                let parts = laws.iter_mut().flat_map(|law| [&mut law.range, &mut law.claim]);
                parts
                    .chain(written_out.values_mut())
                    .for_each(|it| *it = formulas.substitute(it, &values));
                written_out.extend(values);
            }
        }
        let properties = laws.into_iter().map(|Law { symbols, range, claim }| {
            let span = claim.span();
            formulas.quantified(Quantifier::ForAll, symbols, range, claim, span)
        });
        let properties = properties.collect_vec();
        self.meaning.properties.extend(properties);
        let declared = schema.components.into_iter().map(|(name, symbol)| {
            let value = written_out.remove(&symbol).unwrap_or_else(|| self.constant(symbol));
            let draft = &self.meaning.formulas[symbol];
            (Ident { name, span: draft.span }, (value, draft.ty.clone()))
        });
        Ok(declared.collect())
    }
}

/// Takes out a law `\forall x : X @ x \in set \iff P`, if `set` is declared to lie within `X`.
fn set_rule(formulas: &mut Formulas, set: SymbolId, laws: &mut Vec<Law>) -> Option<Expr> {
    let within = laws.iter().find_map(|law| match law.declares(set)?.kind() {
        ExprKind::Unary(operator, base) if operator.is_powerset() => Some(base.clone()),
        ExprKind::Relations(_, from, to) => Some(from.binary(BinaryOp::Product, to)),
        _ => None,
    });
    let mut rule = |law: &Law| {
        let ExprKind::Equivalent(left, right) = law.claim.kind() else { return None };
        let (pattern, condition) =
            [(left, right), (right, left)].into_iter().find_map(|(side, other)| {
                match side.kind() {
                    ExprKind::Compare(Comparison::Member, pattern, it)
                        if it.as_symbol() == Some(set) =>
                    {
                        Some((pattern, other))
                    }
                    _ => None,
                }
            })?;
        let symbols = tuple_symbols(pattern)?;
        let span = law.claim.span();
        let inside = within
            .as_ref()
            .map_or(Expr::truth(true, span), |it| formulas.member(pattern, it, span));
        let is_for_all = symbols.iter().sorted().eq(law.symbols.iter().sorted())
            && law.range.conjuncts().iter().all(|it| inside.conjuncts().contains(it));
        (is_for_all && !mentions(condition, &[set])).then(|| {
            formulas.set_of(symbols, all([inside, condition.clone()], span), pattern.clone(), span)
        })
    };
    let (index, rule) =
        laws.iter().enumerate().find_map(|(index, law)| Some((index, rule(law)?)))?;
    laws.remove(index);
    Some(rule)
}

fn tuple_symbols(tuple: &Expr) -> Option<Vec<SymbolId>> {
    match tuple.kind() {
        ExprKind::Binary(BinaryOp::Maplet, left, right) => {
            Some([tuple_symbols(left)?, tuple_symbols(right)?].concat())
        }
        _ => Some(vec![tuple.as_symbol()?]),
    }
}

/// Takes out the laws `\forall … @ function(pattern) = value`, and makes one lambda of them.
fn function_rule(formulas: &mut Formulas, function: SymbolId, laws: &mut Vec<Law>) -> Option<Expr> {
    let Ty::Set(pair) = formulas.types.solved(&formulas[function].ty).clone() else { return None };
    let Ty::Tuple(pair) = formulas.types.solved(&pair).clone() else { return None };
    let clauses = laws.iter().filter(|law| law.clause(function).is_some()).cloned().collect_vec();
    let general = clauses.iter().find(|law| !law.symbols.is_empty())?;
    let span = general.claim.span();
    let (arrow, from) = laws.iter().find_map(|law| match law.declares(function)?.kind() {
        ExprKind::Relations(arrow, from, _) if arrow.is_functional() => {
            Some((*arrow, from.clone()))
        }
        _ => None,
    })?;
    let domain = unary(UnaryOp::Dom, &formulas.mention(function));
    let stated_domain = laws.iter().find_map(|law| law.equates(&domain)).cloned();

    let names = tuple_symbols(general.clause(function)?.0).unwrap_or_default();
    let types = match formulas.types.solved(&pair[0]) {
        Ty::Tuple(parts) if parts.len() == names.len() || names.is_empty() => parts.to_vec(),
        _ => vec![pair[0].clone()],
    };
    let parameters = types.into_iter().enumerate().map(|(index, ty)| {
        let name = names.get(index).map_or("x".into(), |&symbol| formulas[symbol].name.clone());
        formulas.declare(name, Role::Bound, ty, span)
    });
    let parameters = parameters.collect_vec();
    let argument = Expr::tuple(parameters.iter().map(|&it| Expr::symbol(it, span)));
    let is_inside = formulas.member(&argument, stated_domain.as_ref().unwrap_or(&from), span);

    let mut facts = Facts::default();
    facts.assume(&is_inside);
    let case = |law: &Law| {
        let (pattern, value) = law.clause(function)?;
        let matches = all([matching(formulas, pattern, &argument), law.range.clone()], span);
        let values = formulas.definitions(&matches.conjuncts(), &law.symbols, &law.symbols);
        let value =
            Some(formulas.substitute(value, &values)).filter(|it| !mentions(it, &law.symbols))?;
        let matches = formulas.exists(law.symbols.clone(), matches, span);
        (!formulas.is_exhausted()).then(|| (facts.simplify(&matches), value))
    };
    let cases: Vec<(Expr, Expr)> = clauses.iter().map(case).collect::<Option<_>>()?;
    let mut is_covered = any(cases.iter().map(|(condition, _)| condition.clone()), span);
    let has_gaps = !facts.imply(&is_covered);
    // Where the arguments are few, the search for constants finds each function that a loose
    // definition allows.
    let is_loose = has_gaps || (!arrow.is_total() && stated_domain.is_none());
    if is_loose && !formulas.types.has(&pair[0], |ty| matches!(ty, Ty::Int | Ty::Unknown(_))) {
        return None;
    }
    if !has_gaps {
        is_covered = Expr::truth(true, span);
    }
    let mut cases = cases.into_iter().rev();
    let last = cases.next()?.1;
    let value = cases.fold(last, |later, (condition, value)| {
        formulas.build(ExprKind::If(condition, value, later), span)
    });
    laws.retain(|law| {
        law.clause(function).is_none() && (has_gaps || law.equates(&domain).is_none())
    });
    Some(formulas.quantified(
        Quantifier::Lambda,
        parameters,
        all([is_inside, is_covered], span),
        value,
        span,
    ))
}

/// Says that `argument` has the form of `pattern`, by equations for the pattern's parts.
fn matching(formulas: &mut Formulas, pattern: &Expr, argument: &Expr) -> Expr {
    use UnaryOp::{Card, First, Front, Last, Tail};
    let span = pattern.span();
    let only = |sequence: &Expr| match sequence.kind() {
        ExprKind::Sequence(items) => items.iter().exactly_one().ok().cloned(),
        _ => None,
    };
    let (of, longer_than) = (
        |operator| unary(operator, argument),
        |len: i64| unary(Card, argument).compare(Comparison::Greater, &Expr::int(len, span)),
    );
    let (form, parts) = match (pattern.kind(), argument.kind()) {
        (ExprKind::Binary(BinaryOp::Maplet, a, b), ExprKind::Binary(BinaryOp::Maplet, c, d)) => {
            (Expr::truth(true, span), vec![(a.clone(), c.clone()), (b.clone(), d.clone())])
        }
        (ExprKind::Binary(BinaryOp::Concatenate, front, back), _) => {
            match (only(front), only(back)) {
                (Some(item), _) => {
                    (longer_than(0), vec![(item, of(First)), (back.clone(), of(Tail))])
                }
                (_, Some(item)) => {
                    (longer_than(0), vec![(front.clone(), of(Front)), (item, of(Last))])
                }
                // The law holds wherever the sequence is cut, so one cut will do.
                _ => {
                    let first = Expr::new(ExprKind::Sequence(vec![of(First)]), span);
                    (longer_than(1), vec![(front.clone(), first), (back.clone(), of(Tail))])
                }
            }
        }
        _ => match only(pattern) {
            Some(item) => {
                (formulas.equal(&of(Card), &Expr::int(1_i64, span), span), vec![(item, of(First))])
            }
            None if *pattern == empty_set(span) => return formulas.equal(argument, pattern, span),
            None => return formulas.equal(pattern, argument, span),
        },
    };
    let parts = parts.iter().map(|(part, value)| matching(formulas, part, value));
    all([form].into_iter().chain(parts), span)
}
