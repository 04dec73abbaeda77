//! The terms that bind names: quantifiers, comprehensions and substituted predicates.

use hil_model::{Diagnostic, Quantifier};

use super::{Parsed, Parser};
use crate::lexer::{Kind, Token};
use crate::syntax::{Ident, Term, TermKind};

impl<'a> Parser<'a> {
    /// The token after what could be a list of names.
    fn after_names(&self) -> &'a Token {
        let mut depth = 0;
        let is_in_list = |token: &Token| {
            depth += token.nesting();
            let is_bracket =
                matches!(token.kind, Kind::Open | Kind::Close) || token.is_any(&["(", ")"]);
            depth >= 0 && (token.kind == Kind::Name || token.is(",") || is_bracket)
        };
        self.ahead(
            (0..).map(|count| self.ahead(count)).map(is_in_list).take_while(|&it| it).count(),
        )
    }

    /// What follows `{`: `a, b}`, `x | P}`, or Event-B's `x · P | E}`.
    pub(super) fn set(&mut self, opener: &Token) -> Parsed<TermKind> {
        if !self.after_names().is_any(&["|", "."]) {
            return Ok(TermKind::Set(self.listed(opener, "}")?));
        }
        let names = self.bound_names()?;
        let has_body = self.eat(".");
        if !has_body {
            self.expect("|")?;
        }
        let predicate = self.term()?;
        let (quantifier, body) = if has_body {
            self.expect("|")?;
            let element = self.relational()?;
            let span = element.span;
            (Quantifier::Union, Some(Term::new(TermKind::Set(vec![element]), span)))
        } else {
            (Quantifier::Comprehension, None)
        };
        self.close(opener)?;
        Ok(TermKind::Quantified { quantifier, names, predicate, body })
    }

    /// What follows `[`: `a, b]`, or `x := e] P`.
    pub(super) fn sequence(&mut self, opener: &Token) -> Parsed<TermKind> {
        if !self.after_names().is(":=") {
            return Ok(TermKind::Sequence(self.listed(opener, "]")?));
        }
        let names = self.bound_names()?;
        self.expect(":=")?;
        let values = self.terms()?;
        self.close(opener)?;
        if names.len() != values.len() {
            let error = Diagnostic::error("the two sides of `:=` differ in length");
            return Err(error.at(self.since(opener.span)).help("give one value for each name"));
        }
        Ok(TermKind::Substituted(names, values, self.comparison()?))
    }

    fn listed(&mut self, opener: &Token, closer: &str) -> Parsed<Vec<Term>> {
        let is_empty = self.peek().is(closer);
        let parts = if is_empty { Vec::new() } else { self.separated(",", Self::relational)? };
        self.close(opener)?;
        Ok(parts)
    }

    fn bound_names(&mut self) -> Parsed<Vec<Ident>> {
        let names = if self.peek().is("(") { self.parameters() } else { self.idents() }?;
        // The search for their values, and their tuple, go one level down for each.
        (0..names.len()).try_for_each(|_| self.descend())?;
        Ok(names)
    }

    pub(super) fn quantified(
        &mut self,
        word: &'a Token,
        quantifier: Quantifier,
    ) -> Parsed<TermKind> {
        let names = self.bound_names()?;
        if matches!(quantifier, Quantifier::ForAll | Quantifier::Exists) {
            self.expect(".")?;
            let predicate = self.bracketed()?;
            return Ok(TermKind::Quantified { quantifier, names, predicate, body: None });
        }
        let (opener, before, between) = match quantifier {
            Quantifier::Let => (word, &["BE"][..], "IN"),
            _ => (self.ahead(1), &[".", "("][..], "|"),
        };
        before.iter().try_for_each(|fixed| self.expect(fixed))?;
        let predicate = self.term()?;
        self.expect(between)?;
        let body = Some(self.relational()?);
        self.close(opener)?;
        Ok(TermKind::Quantified { quantifier, names, predicate, body })
    }
}
