//! Bound symbols: expanded case by case in quantifiers, and left to the solver in choices.

use hil_model::{
    Binder, Comparison, Domain, Expr, ExprKind, Origin, Quantifier, Stage, SymbolId, Type, UnaryOp,
};

use super::Encoder;
use crate::lit::Lit;
use crate::symbolic::Symbolic;
use crate::term::{MAX_ELEMENTS, Members, Term};
use crate::word::Word;

/// One way to bind the symbols: when it is a solution, their tuple, and the body's value.
type Case = (Lit, Term, Term);

impl Encoder<'_> {
    /// Gives the symbols terms that can take the values of any solution.
    pub(super) fn leave_to_solver(&mut self, binder: &Binder) {
        for symbol in binder.predicate().free_symbols() {
            let domain = self.domain_of(symbol);
            self.domains.set(symbol, &domain);
        }
        self.domains.choose(binder.symbols(), binder.conjuncts());
        let domains: Vec<Domain> =
            binder.symbols().iter().map(|&symbol| self.domains.get(symbol).clone()).collect();
        self.load(binder.symbols(), &vec![None; domains.len()]);
        for stage in binder.stages() {
            if let Some(term) = self.ignoring_faults(|this| this.determined(stage)) {
                self.bind(&stage.pattern, &term);
                continue;
            }
            for (symbol, domain) in binder
                .symbols()
                .iter()
                .zip(&domains)
                .filter(|(symbol, _)| stage.symbols.contains(symbol))
            {
                let term = self.input(domain);
                self.evaluation.set(*symbol, term);
            }
        }
        let chosen = binder
            .symbols()
            .iter()
            .filter_map(|&symbol| Some((symbol, self.evaluation.value(symbol)?.clone())));
        self.choices.extend(chosen);
    }

    fn domain_of(&self, symbol: SymbolId) -> Domain {
        let model = &self.instance.model;
        match self.evaluation.value(symbol) {
            Some(term) => term.domain(&|set| model[set].elements.len() as u32),
            None if self.instance.constant(symbol).is_some() => self.domains.get(symbol).clone(),
            None => Domain::Anything,
        }
    }

    /// The pattern's value, if an equation gives it.
    fn determined(&mut self, stage: &Stage) -> Option<Term> {
        stage.origins.iter().find_map(|(_, origin)| match origin {
            Origin::Equal(value) => self.term(value),
            Origin::Member(_) => None,
        })
    }

    fn bind(&mut self, pattern: &Expr, term: &Term) {
        match pattern.kind() {
            ExprKind::Binary(_, left, right) => {
                self.bind(left, term.left());
                self.bind(right, term.right());
            }
            ExprKind::Symbol(symbol) => drop(self.evaluation.set(*symbol, Some(term.clone()))),
            _ => unreachable!("a pattern is a tuple of symbols"),
        }
    }

    pub(super) fn quantified(
        &mut self,
        quantifier: Quantifier,
        binder: &Binder,
        body: &Expr,
    ) -> Option<Term> {
        use Quantifier::*;
        let mut cases = Vec::new();
        self.scoped(binder.symbols(), |this| {
            let applies = this.all_hold(binder, binder.closed(), Lit::TRUE);
            this.expand(binder, binder.stages(), applies, body, &mut cases)
        })?;
        let bodies: Vec<(Lit, Term)> =
            cases.iter().map(|(applies, _, body)| (*applies, body.clone())).collect();
        Some(match quantifier {
            Exists => Term::Bool(self.circuit.any(cases.iter().map(|case| case.0))),
            ForAll => Term::Bool(!self.circuit.contains(&bodies, &Term::Bool(Lit::FALSE))?),
            Let => self.circuit.first_present(&bodies)?,
            Comprehension => Term::Set(self.circuit.set(bodies)?),
            Lambda => {
                Term::Set(self.circuit.set(
                    cases.iter().map(|(applies, key, body)| (*applies, Term::pair(key, body))),
                )?)
            }
            Union => self.on_set(UnaryOp::UnionOf, &bodies)?,
            Intersection => return None,
            Sum | Product => {
                let keys: Vec<_> =
                    cases.iter().map(|(applies, key, _)| (*applies, key.clone())).collect();
                let neutral = Word::small((quantifier == Product).into());
                let firsts = self.circuit.firsts(&keys)?;
                let counted = |(counts, (_, body)): (Lit, &(Lit, Term))| {
                    self.circuit.select_word(counts, body.word(), &neutral)
                };
                let words: Vec<Word> =
                    firsts.into_iter().zip(&bodies).map(counted).collect::<Option<_>>()?;
                Term::Int(match quantifier {
                    Sum => self.circuit.sum(&words)?,
                    _ => words.iter().try_fold(neutral, |product, factor| {
                        self.circuit.multiply(&product, factor)
                    })?,
                })
            }
        })
    }

    fn all_hold(&mut self, binder: &Binder, conjuncts: &[usize], so_far: Lit) -> Lit {
        conjuncts.iter().fold(so_far, |so_far, &index| {
            let holds = if so_far == Lit::FALSE {
                so_far
            } else {
                self.predicate(&binder.conjuncts()[index])
            };
            self.circuit.and(so_far, holds)
        })
    }

    fn expand(
        &mut self,
        binder: &Binder,
        stages: &[Stage],
        applies: Lit,
        body: &Expr,
        cases: &mut Vec<Case>,
    ) -> Option<()> {
        if applies == Lit::FALSE {
            return Some(());
        }
        let Some((stage, rest)) = stages.split_first() else {
            let parts: Option<Vec<Term>> = binder
                .symbols()
                .iter()
                .map(|symbol| self.evaluation.value(*symbol).cloned())
                .collect();
            let tuple = parts?.into_iter().reduce(|left, right| Term::pair(&left, &right))?;
            let is_predicate = matches!(
                body.kind(),
                ExprKind::Compare(..)
                    | ExprKind::Quantified(Quantifier::ForAll | Quantifier::Exists, ..)
            );
            let value =
                if is_predicate { Term::Bool(self.predicate(body)) } else { self.term(body)? };
            cases.push((applies, tuple, value));
            return (cases.len() <= MAX_ELEMENTS * 4).then_some(());
        };
        for (guard, candidate) in self.candidates(stage)?.iter() {
            self.effort(1)?;
            self.bind(&stage.pattern, candidate);
            let applies = self.circuit.and(applies, *guard);
            let applies = self.all_hold(binder, &stage.checks, applies);
            self.expand(binder, rest, applies, body, cases)?;
        }
        Some(())
    }

    fn candidates(&mut self, stage: &Stage) -> Option<Members> {
        if let Some(term) = self.determined(stage) {
            return Some([(Lit::TRUE, term)].into());
        }
        let (mut min, mut max) = (None::<i128>, None::<i128>);
        let mut narrow = |low: Option<i128>, high: Option<i128>| {
            (min, max) = (min.max(low), max.into_iter().chain(high).min())
        };
        for (_, origin) in &stage.origins {
            let Origin::Member(set) = origin else { continue };
            if let Some((low, high)) = self.interval(set) {
                narrow(low.map(|low| low.min), high.map(|high| high.max));
            } else if let Some(members) = self.set(set) {
                return Some(members);
            }
        }
        for bound in &stage.bounds {
            match (bound.comparison, self.word(&bound.limit)) {
                (Comparison::Less | Comparison::AtMost, Some(limit)) => {
                    narrow(None, Some(limit.max))
                }
                (_, limit) => narrow(limit.map(|limit| limit.min), None),
            }
        }
        let model = &self.instance.model;
        let symbol = &model[stage.pattern.as_symbol()?];
        let domain = match symbol.ty {
            Type::Int => Domain::Int(hil_model::Range { min, max }),
            _ => Domain::of_type(&symbol.ty, model),
        };
        let values = domain.values(MAX_ELEMENTS as u64)?;
        values.iter().map(|value| Some((Lit::TRUE, Term::of_value(value)?))).collect()
    }
}
