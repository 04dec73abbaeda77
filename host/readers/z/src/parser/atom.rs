//! Applications, what may follow an operand, and the terms that brackets enclose.

use hil_model::{Diagnostic, Integer};

use super::operators::Fixity;
use super::{Parsed, Parser};
use crate::lexer::{Kind, Token};
use crate::syntax::{Binding, Ident, Term, TermKind};

/// Reading digits takes quadratic time.
const MAX_DIGITS: usize = 10_000;

impl Parser<'_> {
    pub(super) fn starts_operand(&self, token: &Token) -> bool {
        self.is_name(token)
            || token.kind == Kind::Number
            || self.operators.of(token) == Some(Fixity::Prefix)
            || token.is_any(r"( [ \{ \langle \lbag \lblot \theta \Delta \Xi")
    }

    pub(super) fn application(&mut self) -> Parsed<Term> {
        let start = self.peek().span;
        let mut function = self.postfix()?;
        while self.starts_operand(self.peek()) {
            self.descend()?;
            let argument = match self.operators.of(self.peek()) {
                Some(_) if self.starts_operand(self.ahead(1)) => self.nested(Self::prefix)?,
                _ => self.nested(Self::postfix)?,
            };
            function = Term::new(TermKind::Apply(function, argument), self.since(start));
        }
        Ok(function)
    }

    fn postfix(&mut self) -> Parsed<Term> {
        let start = self.peek().span;
        let mut term = self.decorated()?;
        loop {
            let token = self.peek();
            let operator = Ident { name: token.text.clone(), span: token.span };
            let kind = if self.operators.of(token) == Some(Fixity::Postfix) {
                self.next();
                TermKind::Operator(operator, vec![term])
            } else if self.eat(r"\limg \bsup") {
                let inner = self.term()?;
                self.close(token, if token.is(r"\limg") { r"\rimg" } else { r"\esup" })?;
                TermKind::Operator(operator, vec![term, inner])
            } else if matches!(self.ahead(1).kind, Kind::Word | Kind::Number) && self.eat(".") {
                let part = self.next();
                TermKind::Select(term, Ident { name: part.text.clone(), span: part.span })
            } else {
                return Ok(term);
            };
            self.descend()?;
            term = Term::new(kind, self.since(start));
        }
    }

    /// An atom with any strokes and renamings.
    fn decorated(&mut self) -> Parsed<Term> {
        let start = self.peek().span;
        let mut term = self.atom()?;
        loop {
            let opener = self.peek();
            let kind = if opener.kind == Kind::Strokes {
                TermKind::Decorate(term, self.next().text.clone())
            } else if self.ahead(2).is("/") && self.eat("[") {
                let renaming = |this: &mut Self| {
                    let new = this.word()?;
                    this.expect("/")?;
                    Ok((new, this.word()?))
                };
                TermKind::Rename(term, self.list(opener, "]", renaming)?)
            } else {
                return Ok(term);
            };
            self.descend()?;
            term = Term::new(kind, self.since(start));
        }
    }

    fn atom(&mut self) -> Parsed<Term> {
        let token = self.peek();
        if !self.starts_operand(token) {
            return Err(self.unexpected("an expression or a predicate"));
        }
        if token.kind == Kind::Word || token.is_any(r"\Delta \Xi") {
            let name = self.schema_name()?;
            return self.instantiated(name);
        }
        if token.is("(") && (self.ahead(1).is("_") || self.ahead(2).is("_")) {
            let name = self.declared_name()?;
            return self.instantiated(name);
        }
        self.next();
        let kind = match &*token.text {
            "(" => {
                let parts = self.separated(",", Self::lines)?;
                self.close(token, ")")?;
                return Ok(self.gathered(parts, TermKind::Tuple, token.span));
            }
            "[" => {
                let text = self.schema_text(None)?;
                self.close(token, "]")?;
                TermKind::Schema(text)
            }
            r"\{" => self.set(token)?,
            r"\langle" => TermKind::Sequence(self.list(token, r"\rangle", Self::term)?),
            r"\lbag" => {
                let items = TermKind::Sequence(self.list(token, r"\rbag", Self::term)?);
                let operator = Ident { name: token.text.clone(), span: token.span };
                TermKind::Operator(operator, vec![Term::new(items, self.since(token.span))])
            }
            r"\lblot" => TermKind::Binding(self.list(token, r"\rblot", Self::equation)?),
            r"\theta" => TermKind::Theta(self.nested(Self::decorated)?),
            digits => TermKind::Number(number(digits).ok_or_else(|| {
                Diagnostic::error(format!("this number has more than {MAX_DIGITS} digits"))
                    .at(token.span)
                    .help("use a smaller one")
            })?),
        };
        Ok(Term::new(kind, self.since(token.span)))
    }

    fn instantiated(&mut self, name: Ident) -> Parsed<Term> {
        let opener = self.peek();
        let has_actuals = !self.ahead(2).is("/") && self.eat("[");
        let actuals = if has_actuals { self.list(opener, "]", Self::term)? } else { Vec::new() };
        Ok(Term::new(TermKind::Name(name.name, actuals), self.since(name.span)))
    }

    fn set(&mut self, opener: &Token) -> Parsed<TermKind> {
        if self.eat(r"\}") {
            return Ok(TermKind::Set(Vec::new()));
        }
        let first = if self.declares_variables() { None } else { Some(self.term()?) };
        let kind = match first {
            Some(first) if !self.peek().is_any("| @ ;") => {
                let rest =
                    if self.eat(",") { self.separated(",", Self::term)? } else { Vec::new() };
                TermKind::Set([first].into_iter().chain(rest).collect())
            }
            _ => {
                let text = self.schema_text(first)?;
                let body = self.eat("@").then(|| self.term()).transpose()?;
                TermKind::Bound(Binding::Comprehension, text, body)
            }
        };
        self.close(opener, r"\}")?;
        Ok(kind)
    }
}

fn number(digits: &str) -> Option<Integer> {
    (digits.len() <= MAX_DIGITS).then(|| Integer::parse(digits, 10))?
}
