//! Substitutions: B's statements.

use hil_model::{Diagnostic, Span};

use super::{Parsed, Parser};
use crate::lexer::{Kind, Token};
use crate::syntax::{Ident, Substitution, SubstitutionKind, Term, TermKind};

type Arms = (Vec<(Term, Substitution)>, Option<Substitution>);

impl Parser<'_> {
    /// `||` binds tighter than `;`, as in ProB.
    pub(super) fn substitution(&mut self) -> Parsed<Substitution> {
        self.nested(|this| {
            let start = this.peek().span;
            let mut parts = vec![this.parallel(false)?];
            while !this.separates_operations() && this.eat(";") {
                parts.push(this.parallel(true)?);
            }
            Ok(this.joined(parts, SubstitutionKind::Sequence, start))
        })
    }

    fn parallel(&mut self, follows_semicolon: bool) -> Parsed<Substitution> {
        let start = self.peek().span;
        let parts = self.separated("||", |this| {
            let position = this.position;
            this.single().inspect(|part| this.cover(position, part.span))
        })?;
        if follows_semicolon && parts.len() > 1 {
            let warning =
                Diagnostic::warning("`||` binds tighter than the `;` before it, as in ProB");
            let help = "Atelier B groups them from the left; add BEGIN and END to make both agree";
            self.diagnostics.push(warning.at(self.since(start)).help(help));
        }
        Ok(self.joined(parts, SubstitutionKind::Parallel, start))
    }

    fn joined(
        &self,
        parts: Vec<Substitution>,
        join: fn(Vec<Substitution>) -> SubstitutionKind,
        start: Span,
    ) -> Substitution {
        match <[_; 1]>::try_from(parts) {
            Ok([only]) => only,
            Err(parts) => Substitution { kind: Box::new(join(parts)), span: self.since(start) },
        }
    }

    fn single(&mut self) -> Parsed<Substitution> {
        use SubstitutionKind::*;
        let opener = self.peek();
        if opener.kind == Kind::Name || (opener.kind == Kind::Open && self.group_is_assigned()) {
            return Ok(Substitution {
                kind: Box::new(self.assignment_or_call()?),
                span: self.since(opener.span),
            });
        }
        let blocks = [
            "skip", "BEGIN", "PRE", "ASSERT", "IF", "SELECT", "CASE", "CHOICE", "ANY", "LET",
            "VAR", "WHILE", "WITNESS",
        ];
        if opener.kind != Kind::Open && !opener.is_any(&blocks) {
            return Err(self.unexpected("a substitution"));
        }
        self.next();
        let kind = match if opener.kind == Kind::Open { "BEGIN" } else { &opener.text } {
            "skip" => {
                return Ok(Substitution {
                    kind: Box::new(Parallel(Vec::new())),
                    span: opener.span,
                });
            }
            "BEGIN" => *self.substitution()?.kind,
            "PRE" => Precondition(self.term()?, self.after("THEN")?),
            "ASSERT" => Assert(self.term()?, self.after("THEN")?),
            "WITNESS" => Witness(self.term()?, self.after("THEN")?),
            "IF" => self.arms("ELSIF", Self::term).map(|(arms, otherwise)| If(arms, otherwise))?,
            "SELECT" => {
                self.arms("WHEN", Self::term).map(|(arms, otherwise)| Select(arms, otherwise))?
            }
            "CASE" => self.cases()?,
            "CHOICE" => Choice(self.separated("OR", Self::substitution)?),
            "ANY" => Any(self.chosen_names()?, self.term_after("WHERE")?, self.after("THEN")?),
            "LET" => Any(self.chosen_names()?, self.term_after("BE")?, self.after("IN")?),
            "VAR" => Var(self.idents()?, self.after("IN")?),
            _ => self.repetition()?,
        };
        self.close(opener)?;
        Ok(Substitution { kind: Box::new(kind), span: self.since(opener.span) })
    }

    fn after(&mut self, keyword: &str) -> Parsed<Substitution> {
        self.expect(keyword)?;
        self.substitution()
    }

    fn term_after(&mut self, keyword: &str) -> Parsed<Term> {
        self.expect(keyword)?;
        self.term()
    }

    fn chosen_names(&mut self) -> Parsed<Vec<Ident>> {
        if self.peek().is("(") { self.parameters() } else { self.idents() }
    }

    fn arms(
        &mut self,
        separator: &str,
        mut condition: impl FnMut(&mut Self) -> Parsed<Term>,
    ) -> Parsed<Arms> {
        let arms = self.separated(separator, |this| Ok((condition(this)?, this.after("THEN")?)))?;
        let otherwise = self.eat("ELSE").then(|| self.substitution()).transpose()?;
        Ok((arms, otherwise))
    }

    fn cases(&mut self) -> Parsed<SubstitutionKind> {
        let selector = self.relational()?;
        self.expect("OF")?;
        let either = self.peek();
        self.expect("EITHER")?;
        let (arms, otherwise) = self.arms("OR", |this| {
            let start = this.peek().span;
            Ok(Term::new(TermKind::Set(this.terms()?), this.since(start)))
        })?;
        self.close(either)?;
        Ok(SubstitutionKind::Case(selector, arms, otherwise))
    }

    fn repetition(&mut self) -> Parsed<SubstitutionKind> {
        let (condition, body) = (self.term()?, self.after("DO")?);
        let (invariant, variant) = if self.peek().is("VARIANT") {
            let variant = self.term_after("VARIANT")?;
            (self.term_after("INVARIANT")?, variant)
        } else {
            (self.term_after("INVARIANT")?, self.term_after("VARIANT")?)
        };
        Ok(SubstitutionKind::While { condition, body, invariant, variant })
    }

    /// Whether the definition that starts here is the target of an assignment, not a substitution.
    fn group_is_assigned(&self) -> bool {
        let mut depth = 0;
        let closes = |token: &Token| {
            depth += token.nesting();
            depth == 0
        };
        let len = self.tokens[self.position..].iter().position(closes);
        len.is_some_and(|len| self.ahead(len + 1).is_any(&[":=", "::", ":", "<--", ",", "(", "'"]))
    }

    fn assignment_or_call(&mut self) -> Parsed<SubstitutionKind> {
        use SubstitutionKind::*;
        let mut targets = self.separated(",", Self::target)?;
        if self.eat(":=") {
            return Ok(Assign(targets, self.terms()?));
        }
        if self.eat("::") {
            return Ok(BecomesMember(targets, self.term()?));
        }
        if self.eat(":") {
            return Ok(BecomesSuchThat(targets, self.target()?));
        }
        let call = if self.eat("<--") {
            self.target()?
        } else if targets.len() == 1 && !self.peek().is("=") {
            targets.remove(0)
        } else {
            return Err(self.unexpected("`:=`"));
        };
        let (callee, arguments) = match *call.kind {
            TermKind::Apply(callee, arguments) => (callee, arguments),
            _ => (call, Vec::new()),
        };
        let TermKind::Name(name) = *callee.kind else {
            let error = Diagnostic::error("expected an assignment or a call").at(callee.span);
            return Err(error.help("write `x := value`, or `operation(arguments)`"));
        };
        self.callees.push(name.clone());
        Ok(Call { receivers: targets, operation: Ident { name, span: callee.span }, arguments })
    }
}
