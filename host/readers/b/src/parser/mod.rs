//! A recursive-descent parser that resumes at the next clause or operation after an error.

mod binders;
mod machine;
mod substitution;
mod term;

use std::collections::BTreeMap;

use hil_model::{Diagnostic, Name, Span};

use crate::lexer::{Kind, Token};
use crate::syntax::{Ident, Term};

/// The deepest that a syntax tree may be. Every later stage recurses over these trees.
const MAX_DEPTH: usize = 1_000;

type Parsed<T> = Result<T, Diagnostic>;

pub struct Parser<'a> {
    /// Ends in [`Kind::End`], which is never consumed.
    tokens: &'a [Token],
    position: usize,
    depth: usize,
    /// Warnings, and the errors that parsing went on after.
    diagnostics: &'a mut Vec<Diagnostic>,
    /// For each token with pragmas, the most that is known to start there.
    covered: BTreeMap<usize, Span>,
    /// The operations called since this was last taken.
    callees: Vec<Name>,
}

impl<'a> Parser<'a> {
    pub fn new(tokens: &'a [Token], diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        Parser {
            tokens,
            position: 0,
            depth: 0,
            diagnostics,
            covered: BTreeMap::new(),
            callees: Vec::new(),
        }
    }

    /// One expression or predicate, and nothing else.
    pub fn formula(mut self) -> Parsed<Term> {
        let term = self.term()?;
        match self.peek().kind {
            Kind::End => Ok(term),
            _ => Err(self.unexpected("the end of the formula")),
        }
    }

    /// `operation` or `operation(a, b)`, and nothing else.
    pub fn call(mut self) -> Parsed<(Ident, Vec<Term>)> {
        let call = (self.ident()?, self.parenthesised(Self::relational)?);
        match self.peek().kind {
            Kind::End => Ok(call),
            _ => Err(self.unexpected("the end of the step").help("write `operation(a, b)`")),
        }
    }

    /// Records that a label before the token at `position` is on `span`.
    fn cover(&mut self, position: usize, span: Span) {
        if self.tokens[position].pragmas.is_some() {
            self.covered.insert(position, span);
        }
    }

    fn peek(&self) -> &'a Token {
        self.ahead(0)
    }

    fn ahead(&self, count: usize) -> &'a Token {
        &self.tokens[(self.position + count).min(self.tokens.len() - 1)]
    }

    fn next(&mut self) -> &'a Token {
        let token = self.peek();
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    /// From `start` to the last token consumed.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    fn eat(&mut self, fixed: &str) -> bool {
        let found = self.peek().is(fixed);
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, fixed: &str) -> Parsed<()> {
        if self.eat(fixed) { Ok(()) } else { Err(self.unexpected(&format!("`{fixed}`"))) }
    }

    /// Expects what closes the bracket or block that `opener` began.
    fn close(&mut self, opener: &Token) -> Parsed<()> {
        let closed = match (opener.kind, &*opener.text) {
            (Kind::Open, _) if self.peek().kind != Kind::Close => {
                Err(self.unexpected("the end of the definition"))
            }
            (Kind::Open, _) => {
                self.next();
                Ok(())
            }
            (_, "(") => self.expect(")"),
            (_, "[") => self.expect("]"),
            (_, "{") => self.expect("}"),
            _ => self.expect("END"),
        };
        closed.map_err(|error| error.label(opener.span, "to close this"))
    }

    fn unexpected(&self, expected: &str) -> Diagnostic {
        let token = self.peek();
        let found = match token.kind {
            Kind::Stray => return crate::lexer::explain(token),
            Kind::End => "the end of the file".to_owned(),
            Kind::Close => format!("the end of `{}`", token.text),
            Kind::String => "a string".to_owned(),
            _ => format!("`{}`", token.text),
        };
        let help = match (token.kind, &*token.text) {
            (Kind::End, _) => "the text stops early: is an `END` or a bracket missing?",
            (Kind::Fixed, "==") => "`==` is for definitions; compare with `=`",
            (Kind::Fixed, "=") => "assign with `:=`; between operations put `;`",
            (Kind::Fixed, ":=") => "compare with `=`; between assignments put `||`",
            (Kind::Fixed, "!") => "B writes `/=` for \"not equal\", and `not(…)` to negate",
            (Kind::Name, "and" | "AND") => "B writes `&` for \"and\"",
            (Kind::Name, word) if crate::lexer::is_reserved(&word.to_uppercase()) => {
                "B's keywords are in capitals"
            }
            (Kind::Name, _) => {
                "is an operator or a separator (`&`, `,`, `||`, `;`) missing before it?"
            }
            _ => "is something missing before it, or is there a separator too many?",
        };
        Diagnostic::error(format!("expected {expected}, found {found}")).at(token.span).help(help)
    }

    fn ident(&mut self) -> Parsed<Ident> {
        if self.peek().kind != Kind::Name {
            return Err(self.unexpected("a name"));
        }
        let token = self.next();
        Ok(Ident { name: token.text.clone(), span: token.span })
    }

    /// A definition may stand for several of them.
    fn idents(&mut self) -> Parsed<Vec<Ident>> {
        let groups = self.separated(",", |this| {
            let opener = this.peek();
            if opener.kind != Kind::Open {
                return Ok(vec![this.ident()?]);
            }
            this.next();
            let group = this.nested(Self::idents)?;
            this.close(opener)?;
            Ok(group)
        })?;
        Ok(groups.concat())
    }

    /// `(a, b)`, or no names where no parenthesis follows.
    fn parameters(&mut self) -> Parsed<Vec<Ident>> {
        Ok(self.parenthesised(Self::idents)?.concat())
    }

    /// One or more items.
    fn separated<T>(
        &mut self,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// `(a, b)`, or no items where no parenthesis follows.
    fn parenthesised<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let opener = self.peek();
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        let items = self.separated(",", item)?;
        self.close(opener)?;
        Ok(items)
    }

    /// Counts one more level of the tree.
    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth <= MAX_DEPTH {
            return Ok(());
        }
        let error = Diagnostic::error(format!("this is nested more than {MAX_DEPTH} deep"))
            .at(self.peek().span);
        Err(error.help("name a part of it with a constant, or list the elements in one set"))
    }

    /// Runs `parse` a level further down.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        let parsed = self.descend().and_then(|()| parse(self));
        self.depth = depth;
        parsed
    }
}

pub fn unsupported(what: &str, span: Span) -> Diagnostic {
    Diagnostic::error(format!("{what} is valid B that `hil` does not support")).at(span)
}
