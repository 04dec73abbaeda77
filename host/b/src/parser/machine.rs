//! Machines and their clauses.

use hil_model::Diagnostic;

use super::{Parsed, Parser};
use crate::lexer::{CLAUSES, Kind, Token};
use crate::syntax::{Clauses, Ident, Machine, OperationSyntax, Reference, Relation, SetSyntax};

impl Parser<'_> {
    /// Fails only without a header. Other errors go to the parser's diagnostics.
    pub fn machine(mut self) -> Parsed<Machine> {
        let header = self.peek();
        if header.is_any(&["REFINEMENT", "IMPLEMENTATION"]) {
            return Err(unsupported(header).help("give the MACHINE that it refines"));
        }
        if !header.is_any(&["MACHINE", "MODEL", "SYSTEM"]) {
            return Err(self.unexpected("`MACHINE`").help("a model starts with `MACHINE name`"));
        }
        self.next();
        let (name, parameters) = (self.ident()?, self.parenthesised(Self::ident)?);
        let mut clauses = Clauses::default();
        while !(self.peek().is("END") && self.ahead(1).kind == Kind::End) {
            if let Err(error) = self.clause(&mut clauses) {
                self.recover(error, |this| this.at_clause());
                if self.peek().kind == Kind::End {
                    break;
                }
            }
        }
        Ok(Machine { name, parameters, clauses, preferences: Vec::new() })
    }

    fn recover(&mut self, error: Diagnostic, resumes: impl Fn(&Self) -> bool) {
        self.diagnostics.push(error);
        while self.peek().kind != Kind::End && !resumes(self) {
            self.next();
        }
    }

    /// `INVARIANT` is also a part of `WHILE`, where `VARIANT` comes before any clause.
    fn at_clause(&self) -> bool {
        let in_loop = || {
            let mut later = self.tokens[self.position + 1..].iter();
            later
                .find(|token| token.is("VARIANT") || token.is_any(CLAUSES))
                .is_some_and(|token| token.is("VARIANT"))
        };
        self.peek().is_any(CLAUSES) && !(self.peek().is("INVARIANT") && in_loop())
    }

    fn clause(&mut self, clauses: &mut Clauses) -> Parsed<()> {
        let keyword = self.peek();
        if keyword.is("END") {
            let error = Diagnostic::error("this `END` closes the machine, but more follows")
                .at(keyword.span);
            return Err(error.help("remove it, or the text after it"));
        }
        if !keyword.is_any(CLAUSES) {
            let error = self.unexpected("a clause or `END`");
            let slip = hil_model::did_you_mean(&keyword.text, CLAUSES.iter().copied());
            return Err(slip.into_iter().fold(error, Diagnostic::help));
        }
        self.next();
        match &*keyword.text {
            "SEES" | "USES" => clauses.references.extend(self.references(Relation::Sees)?),
            "INCLUDES" => clauses.references.extend(self.references(Relation::Includes)?),
            "EXTENDS" => clauses.references.extend(self.references(Relation::Extends)?),
            "PROMOTES" => clauses.promotes.extend(self.idents()?),
            "SETS" => clauses.sets.extend(self.separated(";", Self::given_set)?),
            "CONSTANTS" | "CONCRETE_CONSTANTS" | "ABSTRACT_CONSTANTS" => {
                clauses.constants.extend(self.idents()?)
            }
            "VARIABLES" | "CONCRETE_VARIABLES" | "ABSTRACT_VARIABLES" => {
                clauses.variables.extend(self.idents()?)
            }
            "CONSTRAINTS" => clauses.constraints.push(self.term()?),
            "PROPERTIES" => clauses.properties.push(self.term()?),
            "INVARIANT" => clauses.invariant.push(self.term()?),
            "ASSERTIONS" => clauses.assertions.extend(self.separated(";", Self::term)?),
            "INITIALISATION" | "INITIALIZATION" if clauses.initialisation.is_some() => {
                let error =
                    Diagnostic::error("the machine has two initialisations").at(keyword.span);
                return Err(error.help("join them with `||`"));
            }
            "INITIALISATION" | "INITIALIZATION" => {
                clauses.initialisation = Some(self.substitution()?)
            }
            "OPERATIONS" | "EVENTS" => self.operations(&mut clauses.operations)?,
            _ => {
                return Err(
                    unsupported(keyword).help("`hil` reads the clauses of an abstract MACHINE")
                );
            }
        }
        Ok(())
    }

    fn references(&mut self, relation: Relation) -> Parsed<Vec<Reference>> {
        self.separated(",", |this| {
            let Ident { name, span } = this.ident()?;
            let (prefix, machine) = name.split_at(name.rfind('.').map_or(0, |dot| dot + 1));
            let (prefix, machine) = (prefix.to_owned(), Ident { name: machine.into(), span });
            Ok(Reference { relation, prefix, machine, arguments: this.parenthesised(Self::term)? })
        })
    }

    fn given_set(&mut self) -> Parsed<SetSyntax> {
        let name = self.ident()?;
        if !self.eat("=") {
            return Ok(SetSyntax { name, elements: Vec::new() });
        }
        let opener = self.peek();
        self.expect("{")?;
        let elements = self.idents()?;
        self.close(opener)?;
        Ok(SetSyntax { name, elements })
    }

    fn operations(&mut self, operations: &mut Vec<OperationSyntax>) -> Parsed<()> {
        while !self.peek().is("END") && !self.at_clause() {
            match self.operation() {
                Ok(operation) => operations.push(operation),
                Err(error) if !self.more_operations_follow() => return Err(error),
                Err(error) => self.recover(error, Self::separates_operations),
            }
            if !self.eat(";") {
                break;
            }
        }
        Ok(())
    }

    fn more_operations_follow(&self) -> bool {
        (self.position..self.tokens.len()).any(|at| starts_operation(&self.tokens[at..]))
    }

    /// Whether the next token is a `;` with an operation's header after it.
    pub(super) fn separates_operations(&self) -> bool {
        starts_operation(&self.tokens[self.position..])
    }

    fn operation(&mut self) -> Parsed<OperationSyntax> {
        let mut results = self.idents()?;
        let name = if results.len() > 1 || self.peek().is("<--") {
            self.expect("<--")?;
            self.ident()?
        } else {
            results.remove(0)
        };
        let parameters = self.parenthesised(Self::ident)?;
        self.expect("=")?;
        Ok(OperationSyntax { name, parameters, results, body: self.substitution()? })
    }
}

fn starts_operation(tokens: &[Token]) -> bool {
    let is_in_header =
        |token: &&Token| token.kind == Kind::Name || token.is_any(&["(", ",", ")", "<--"]);
    tokens[0].is(";")
        && tokens[1..].iter().find(|token| !is_in_header(token)).is_some_and(|token| token.is("="))
}

fn unsupported(keyword: &Token) -> Diagnostic {
    Diagnostic::error(format!("`{}` is valid B that `hil` does not support", keyword.text))
        .at(keyword.span)
}
