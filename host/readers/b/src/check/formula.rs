//! Reads B text that stands outside the model's files: settings, stored suites and steps.

use std::path::Path;

use hil_model::{Diagnostic, Expr, Model, Name, SetId, SymbolId, Type, did_you_mean, words};
use itertools::Itertools;

use super::unify::Ty;
use super::{Checker, Draft, Entity};
use crate::lexer::{self, Kind, Token};
use crate::parser::Parser;
use crate::syntax::{Ident, Term};

/// Reads formulas in the scope of a model, which gains their text and their bound symbols.
pub struct FormulaReader<'a> {
    model: &'a mut Model,
    checker: Checker,
}

/// A name as the lexer gives it.
fn key(name: &Name) -> Name {
    words::spelled(name).into()
}

impl<'a> FormulaReader<'a> {
    pub fn new(model: &'a mut Model) -> Self {
        let mut checker = Checker { sets: model.sets.clone(), ..Checker::default() };
        for (set, given) in (0..).map(SetId).zip(&model.sets) {
            checker.globals.insert(key(&given.name), Entity::Set(set));
            checker.globals.extend(
                given.elements.iter().map(key).zip((0..).map(|index| Entity::Element(set, index))),
            );
        }
        let globals = model.constants.iter().chain(&model.variables);
        checker
            .globals
            .extend(globals.map(|&symbol| (key(&model[symbol].name), Entity::Symbol(symbol))));
        let draft = |symbol: &hil_model::Symbol| Draft {
            name: symbol.name.clone(),
            role: symbol.role,
            ty: (&symbol.ty).into(),
            span: symbol.span,
        };
        checker.symbols = model.symbols.iter().map(draft).collect();
        FormulaReader { model, checker }
    }

    pub fn model(&self) -> &Model {
        self.model
    }

    /// An expression of type `ty`. Diagnostics name `origin` as its file.
    pub fn expression(&mut self, origin: &str, text: &str, ty: &Type) -> Result<Expr, Diagnostic> {
        self.read(origin, text, |checker, term| checker.typed(term, &Ty::from(ty)))
    }

    /// A predicate over the state and the parameters of an operation.
    pub fn predicate(
        &mut self,
        origin: &str,
        text: &str,
        operation: usize,
    ) -> Result<Expr, Diagnostic> {
        let parameters = self.model.operations[operation].parameters.clone();
        self.with(&parameters, |this| this.read(origin, text, Checker::predicate))
    }

    /// A predicate over the state.
    pub fn state_predicate(&mut self, origin: &str, text: &str) -> Result<Expr, Diagnostic> {
        self.read(origin, text, Checker::predicate)
    }

    /// Runs `inside` with `symbols` in scope too.
    pub fn with<T>(&mut self, symbols: &[SymbolId], inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.checker.locals.len();
        let named = symbols.iter().map(|&symbol| (key(&self.model[symbol].name), symbol));
        self.checker.locals.extend(named);
        let result = inside(self);
        self.checker.locals.truncate(outer);
        result
    }

    /// An expression of any type, or a predicate.
    pub fn formula(&mut self, origin: &str, text: &str) -> Result<Expr, Diagnostic> {
        self.read(origin, text, |checker, term| match term.is_predicate() {
            true => checker.predicate(term),
            false => checker.expression(term).0,
        })
    }

    /// A step: `operation` or `operation(a, b)`, whose arguments may mention the state. Gives the
    /// index of the operation, and the arguments.
    pub fn step(&mut self, origin: &str, text: &str) -> Result<(usize, Vec<Expr>), Diagnostic> {
        let mut tokens = self.tokens(origin, text)?;
        // An operation from another notation may have a name such as `key-up`.
        let head = text.split('(').next().unwrap_or_default().trim();
        if let Some(index) = self.model.operation_named(head)
            && let Some(len @ 1..) = tokens.iter().position(|it| it.is("(") || it.kind == Kind::End)
        {
            let (text, span) = (
                self.model.operations[index].name.clone(),
                tokens[0].span.to(tokens[len - 1].span),
            );
            tokens.splice(..len, [Token { kind: Kind::Name, text, span, pragmas: None }]);
        }
        let (Ident { name, span }, arguments) = Parser::new(&tokens, &mut Vec::new()).call()?;
        let model = &*self.model;
        let names = || model.operations.iter().map(|operation| &*operation.name);
        let index = model.operation_named(&name).ok_or_else(|| {
            let help = did_you_mean(&name, names())
                .unwrap_or_else(|| format!("the operations are: {}", names().join(", ")));
            Diagnostic::error(format!("there is no operation `{name}`")).at(span).help(help)
        })?;
        let parameters = model.operations[index].parameters.clone();
        if arguments.len() != parameters.len() {
            let listed = parameters.iter().map(|&symbol| &model[symbol].name).join(", ");
            let header =
                if listed.is_empty() { name.to_string() } else { format!("{name}({listed})") };
            let error =
                Diagnostic::error(format!("`{name}` is given the wrong number of arguments"));
            return Err(error.at(span).help(format!("write `{header}`")));
        }
        let arguments = self.check(|checker| {
            let typed = |(term, &symbol)| checker.typed(term, &checker.type_of(symbol));
            arguments.iter().zip(&parameters).map(typed).collect()
        })?;
        Ok((index, arguments))
    }

    fn tokens(&mut self, origin: &str, text: &str) -> Result<Vec<Token>, Diagnostic> {
        let file = self.model.sources.add(Path::new(origin), text.as_bytes());
        lexer::tokenize(&self.model.sources.file(file).text, file)
    }

    fn read(
        &mut self,
        origin: &str,
        text: &str,
        check: impl Fn(&mut Checker, &Term) -> Expr,
    ) -> Result<Expr, Diagnostic> {
        let term = Parser::new(&self.tokens(origin, text)?, &mut Vec::new()).formula()?;
        self.check(|checker| check(checker, &term))
    }

    fn check<T>(&mut self, check: impl Fn(&mut Checker) -> T) -> Result<T, Diagnostic> {
        let (checker, known) = (&mut self.checker, self.model.symbols.len());
        checker.on_sets.clear();
        let checked = loop {
            checker.symbols.truncate(known);
            checker.diagnostics.clear();
            checker.generic.clear();
            checker.overloads_seen = 0;
            let checked = check(checker);
            match checker.settle() {
                Some(on_sets) => checker.on_sets = on_sets,
                None => break checked,
            }
        };
        let bound = checker.finish_symbols(known);
        if let Some(error) = checker.diagnostics.drain(..).find(Diagnostic::is_error) {
            return Err(error);
        }
        self.model.symbols.extend(bound);
        Ok(checked)
    }
}
