//! The paragraphs in each kind of environment, and schema texts.

use hil_model::Diagnostic;

use super::operators::{Fixity, binds};
use super::{Parsed, Parser};
use crate::lexer::{BREAK, Kind};
use crate::syntax::{Branch, Declaration, Ident, Paragraph, SchemaText, Term, TermKind};

impl Parser<'_> {
    pub(super) fn environment(&mut self, name: &str, all: &mut Vec<Paragraph>) -> Parsed<()> {
        match name {
            "schema" => {
                let (name, formals) = (self.schema_name()?, self.formals()?);
                let text = self.boxed_text()?;
                let span = text.span;
                all.push(Paragraph::Definition(
                    name,
                    formals,
                    Term::new(TermKind::Schema(text), span),
                ));
            }
            "axdef" | "gendef" => all.push(Paragraph::Axioms(self.formals()?, self.boxed_text()?)),
            "zsection" => self.section()?,
            _ if self.peek().kind == Kind::End => {}
            _ => all.extend(self.separated(r"\\ ;", Self::paragraph)?.into_iter().flatten()),
        }
        if self.peek().kind == Kind::End {
            Ok(())
        } else {
            Err(self.unexpected("the end of the line"))
        }
    }

    /// Every toolkit is always there, and no other parent can be.
    fn section(&mut self) -> Parsed<()> {
        self.expect(r"\SECTION")?;
        self.word()?;
        if !self.eat(r"\parents") || self.peek().kind == Kind::End {
            return Ok(());
        }
        let parents = self.separated(",", Self::word)?;
        match parents.iter().find(|it| !it.name.ends_with("_toolkit") && &*it.name != "prelude") {
            None => Ok(()),
            Some(parent) => Err(Diagnostic::error("only toolkits are supported as parents")
                .at(parent.span)
                .help(r"bring its text in with `\input`, and take it off this list")),
        }
    }

    pub(super) fn schema_name(&mut self) -> Parsed<Ident> {
        let first = self.peek();
        if !self.eat(r"\Delta \Xi") {
            return self.word();
        }
        let name = format!("{} {}", first.text, self.word()?.name).into();
        Ok(Ident { name, span: self.since(first.span) })
    }

    fn formals(&mut self) -> Parsed<Vec<Ident>> {
        let opener = self.peek();
        if self.eat("[") { self.list(opener, "]", Self::word) } else { Ok(Vec::new()) }
    }

    fn boxed_text(&mut self) -> Parsed<SchemaText> {
        self.eat(BREAK);
        self.schema_text(None)
    }

    fn paragraph(&mut self) -> Parsed<Option<Paragraph>> {
        let (start, first) = (self.position, self.peek());
        if self.eat(r"\function \relation \generic") {
            return self.template(&first.text).map(|()| None);
        }
        if self.eat(r"\vdash") {
            return Ok(Some(Paragraph::Conjecture(self.term()?)));
        }
        if first.is("[") && self.is_name(self.ahead(1)) && self.ahead(2).is_any(", ]") {
            return Ok(Some(Paragraph::GivenSets(self.formals()?)));
        }
        if self.ahead(1).is("::=") {
            let name = self.word()?;
            self.next();
            return Ok(Some(Paragraph::FreeType(name, self.separated("|", Self::branch)?)));
        }
        if let Ok((name, formals)) = self.defined_name()
            && self.eat(r"== \defs")
        {
            return Ok(Some(Paragraph::Definition(name, formals, self.term()?)));
        }
        self.position = start;
        Ok(Some(Paragraph::Constraint(self.term()?)))
    }

    /// What stands left of `==`, such as `Table[X]` or `X \rel Y`.
    fn defined_name(&mut self) -> Parsed<(Ident, Vec<Ident>)> {
        match (self.operators.of(self.peek()), self.operators.of(self.ahead(1))) {
            (Some(Fixity::Prefix), _) => Ok((self.word()?, vec![self.word()?])),
            (_, Some(Fixity::Infix { .. })) => {
                let (left, name, right) = (self.word()?, self.word()?, self.word()?);
                Ok((name, vec![left, right]))
            }
            _ if self.peek().is_any("( _") => Ok((self.declared_name()?, self.formals()?)),
            _ => Ok((self.schema_name()?, self.formals()?)),
        }
    }

    fn branch(&mut self) -> Parsed<Branch> {
        let (name, opener) = (self.declared_name()?, self.peek());
        if !self.eat(r"\ldata") {
            return Ok((name, None));
        }
        let domain = self.term()?;
        self.close(opener, r"\rdata")?;
        Ok((name, Some(domain)))
    }

    /// Standard Z's `\function 30 \leftassoc (\_ \op \_)` and its like.
    fn template(&mut self, category: &str) -> Parsed<()> {
        let precedence = (self.peek().kind == Kind::Number).then(|| self.next());
        let precedence = precedence.and_then(|token| token.text.parse::<u16>().ok());
        let groups_right = self.peek().is(r"\rightassoc");
        self.eat(r"\leftassoc \rightassoc");
        let opener = self.peek();
        self.expect("(")?;
        let (has_left, word, has_right) = (self.eat("_"), self.word()?, self.eat("_"));
        let binds = binds::FUNCTION + u32::from(precedence.unwrap_or(0));
        let fixity = match (category == r"\relation", has_left, has_right, self.eat(")")) {
            (true, true, true, true) => Fixity::InfixRelation,
            (true, false, true, true) => Fixity::PrefixRelation,
            (false, true, true, true) => Fixity::Infix { binds, groups_right },
            (false, false, true, true) => Fixity::Prefix,
            (false, true, false, true) => Fixity::Postfix,
            _ => {
                return Err(Diagnostic::error("operators of this form are not supported")
                    .at(self.since(opener.span))
                    .help("use one infix, prefix or postfix symbol, or a plain function"));
            }
        };
        self.operators.declare(&word.name, fixity);
        Ok(())
    }

    /// `first` is an inclusion that was read before it was known to be one.
    pub(super) fn schema_text(&mut self, first: Option<Term>) -> Parsed<SchemaText> {
        let start = first.as_ref().map_or(self.peek().span, |first| first.span);
        let mut declarations = Vec::from_iter(first.map(Declaration::Inclusion));
        let has_more = match declarations.is_empty() {
            true => self.peek().kind != Kind::End && !self.peek().is_any(r"| \where ]"),
            false => self.eat(r"; \\"),
        };
        if has_more {
            declarations.extend(self.separated(r"; \\", Self::declaration)?);
        }
        let has_predicate = self.eat(r"| \where") && self.peek().kind != Kind::End;
        let predicate = has_predicate.then(|| self.lines()).transpose()?;
        Ok(SchemaText { declarations, predicate, span: self.since(start) })
    }

    fn declaration(&mut self) -> Parsed<Declaration> {
        if self.declares_variables() {
            let names = self.separated(",", Self::declared_name)?;
            self.expect(":")?;
            Ok(Declaration::Variables(names, self.expression()?))
        } else if self.ahead(1).is("==") {
            let (name, value) = self.equation()?;
            Ok(Declaration::Equal(name, value))
        } else {
            Ok(Declaration::Inclusion(self.expression()?))
        }
    }

    /// Whether names and a colon come next.
    pub(super) fn declares_variables(&mut self) -> bool {
        let start = self.position;
        let skip_name = |this: &mut Self| {
            while this.eat("( _") {}
            let is_word = this.next().kind == Kind::Word;
            while is_word && this.ahead(1).is_any(") : ,") && this.eat("_ )") {}
            is_word
        };
        let mut is_declaration = false;
        while skip_name(self) {
            is_declaration = self.peek().is(":");
            if !self.eat(",") {
                break;
            }
        }
        self.position = start;
        is_declaration
    }

    pub(super) fn equation(&mut self) -> Parsed<(Ident, Term)> {
        let name = self.declared_name()?;
        self.expect("==")?;
        Ok((name, self.expression()?))
    }
}
