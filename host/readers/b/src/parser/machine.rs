//! Machines and their clauses.

use hil_model::{Diagnostic, Label};

use super::{Parsed, Parser, unsupported};
use crate::lexer::{CLAUSES, Kind, Pragma, Token};
use crate::syntax::{
    Clauses, Ident, Machine, OperationSyntax, Reference, Relation, SetSyntax, Term,
};

impl Parser<'_> {
    /// Fails only without a header. Other errors go to the parser's diagnostics.
    pub fn machine(mut self) -> Parsed<Machine> {
        let header = self.peek();
        let refines = header.is_any(&["REFINEMENT", "IMPLEMENTATION"]);
        if !refines && !header.is_any(&["MACHINE", "MODEL", "SYSTEM"]) {
            return Err(self.unexpected("`MACHINE`").help("a model starts with `MACHINE name`"));
        }
        self.next();
        let (name, parameters) = (self.ident()?, self.parameters()?);
        let errors = self.diagnostics.len();
        let mut clauses = Clauses::default();
        while !(self.peek().is("END") && self.ahead(1).kind == Kind::End) {
            let (position, start) = (self.position, self.peek().span);
            if let Err(error) = self.clause(&mut clauses) {
                self.recover(error, |this| this.at_clause());
                if self.peek().kind == Kind::End {
                    break;
                }
            }
            self.cover(position, self.since(start));
        }
        let mut abstractions =
            clauses.references.iter().filter(|it| it.relation == Relation::Refines);
        if refines && abstractions.clone().next().is_none() && self.diagnostics.len() == errors {
            let error = Diagnostic::error("this does not say what it refines").at(header.span);
            self.diagnostics.push(error.help("add `REFINES name`"));
        }
        if let Some(Reference { machine, .. }) = abstractions.nth(refines.into()) {
            let error =
                Diagnostic::error(format!("`{}` cannot refine `{}`", name.name, machine.name));
            let help = "a REFINEMENT or an IMPLEMENTATION refines one machine, and a MACHINE none";
            self.diagnostics.push(error.at(machine.span).help(help));
        }
        Ok(Machine { name, parameters, clauses, preferences: Vec::new(), labels: self.labels() })
    }

    fn labels(&self) -> Vec<Label> {
        let mut labels = Vec::new();
        for (position, token) in self.tokens.iter().enumerate() {
            for pragma in token.pragmas() {
                if let Pragma::Label(name) = pragma {
                    let span = self.covered.get(&position).copied().unwrap_or(token.span);
                    labels.push(Label { span, text: name.to_string() });
                }
            }
        }
        labels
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
            let slip = slip.filter(|_| keyword.kind == Kind::Name);
            return Err(slip.into_iter().fold(error, Diagnostic::help));
        }
        self.next();
        match &*keyword.text {
            "SEES" | "USES" => clauses.references.extend(self.references(Relation::Sees)?),
            "REFINES" => clauses.references.extend(self.references(Relation::Refines)?),
            "INCLUDES" | "IMPORTS" => {
                clauses.references.extend(self.references(Relation::Includes)?)
            }
            "EXTENDS" => clauses.references.extend(self.references(Relation::Extends)?),
            "PROMOTES" => clauses.promotes.extend(self.idents()?),
            "SETS" => clauses.sets.extend(self.separated(";", Self::given_set)?),
            "CONSTANTS" | "CONCRETE_CONSTANTS" | "ABSTRACT_CONSTANTS" => {
                clauses.constants.extend(self.idents()?)
            }
            "VARIABLES" | "ABSTRACT_VARIABLES" => clauses.variables.extend(self.idents()?),
            "CONCRETE_VARIABLES" => {
                let variables = self.idents()?;
                clauses.concrete_variables.extend(variables.iter().map(|it| it.name.clone()));
                clauses.variables.extend(variables);
            }
            "VALUES" => clauses.values.extend(self.separated(";", Self::valuation)?),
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
            "LOCAL_OPERATIONS" => self.operations(&mut clauses.local_operations)?,
            word => {
                let help = "use an enumerated set for the cases, and a record for what they hold";
                return Err(unsupported(&format!("`{word}`"), keyword.span).help(help));
            }
        }
        Ok(())
    }

    fn references(&mut self, relation: Relation) -> Parsed<Vec<Reference>> {
        self.separated(",", |this| {
            let Ident { name, span } = this.ident()?;
            let (prefix, machine) = name.split_at(name.rfind('.').map_or(0, |dot| dot + 1));
            let (prefix, machine) = (prefix.to_owned(), Ident { name: machine.into(), span });
            let arguments = this.parenthesised(Self::relational)?;
            let file = this.peek().pragmas().iter().find_map(|pragma| match pragma {
                Pragma::File(file) => Some(file.clone()),
                Pragma::Label(_) => None,
            });
            Ok(Reference { relation, prefix, machine, arguments, file })
        })
    }

    fn valuation(&mut self) -> Parsed<(Ident, Term)> {
        let name = self.ident()?;
        self.expect("=")?;
        Ok((name, self.term()?))
    }

    fn given_set(&mut self) -> Parsed<SetSyntax> {
        let name = self.ident()?;
        if !self.eat("=") {
            return Ok(SetSyntax { name, elements: Vec::new() });
        }
        Ok(SetSyntax { name, elements: self.elements()? })
    }

    /// `{a, b}`, or a definition that stands for it.
    fn elements(&mut self) -> Parsed<Vec<Ident>> {
        let opener = self.peek();
        let elements = if opener.kind == Kind::Open {
            self.next();
            self.nested(Self::elements)?
        } else {
            self.expect("{")?;
            self.idents()?
        };
        self.close(opener)?;
        Ok(elements)
    }

    fn operations(&mut self, operations: &mut Vec<OperationSyntax>) -> Parsed<()> {
        while !self.peek().is("END") && !self.at_clause() {
            let ends = |this: &Self| {
                this.peek().is_any(&[";", "END"])
                    || this.at_clause()
                    || this.peek().kind == Kind::End
            };
            let operation = self.operation().and_then(|operation| match ends(self) {
                true => Ok(operation),
                false => Err(self.unexpected("`;` or `END`")),
            });
            match operation {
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
        let (position, start) = (self.position, self.peek().span);
        let mut results = self.idents()?;
        let name = if results.len() > 1 || self.peek().is("<--") {
            self.expect("<--")?;
            self.ident()?
        } else {
            results.remove(0)
        };
        let parameters = self.parameters()?;
        if &*self.peek().text == "ref" {
            let error = unsupported("refining an event of another name", self.peek().span);
            return Err(error.help("remove `ref` and the name after it"));
        }
        self.expect("=")?;
        self.callees.clear();
        let body = self.substitution()?;
        self.cover(position, self.since(start));
        Ok(OperationSyntax {
            name,
            parameters,
            results,
            body,
            callees: std::mem::take(&mut self.callees),
        })
    }
}

fn starts_operation(tokens: &[Token]) -> bool {
    let is_in_header =
        |token: &&Token| token.kind == Kind::Name || token.is_any(&["(", ",", ")", "<--"]);
    tokens[0].is(";")
        && tokens[1..].iter().find(|token| !is_in_header(token)).is_some_and(|token| token.is("="))
}
