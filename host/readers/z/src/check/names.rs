//! What a name stands for: scopes, and the instances of generic definitions.

use hil_model::{Expr, ExprKind, Name, Span, did_you_mean};

use super::{Checked, Checker, Global, Schema, Typed, declared, error};
use crate::syntax::{Ident, Paragraph, Term, split_stroke};
use crate::types::Ty;

/// Of generic definitions that use one another.
const MAX_GENERIC_DEPTH: usize = 50;
/// Setting up an instance takes about as long as building this many terms.
const INSTANCE_WORK: usize = 50;

impl<'a> Checker<'a> {
    pub(super) fn with_locals<T>(
        &mut self,
        locals: Vec<(Name, Typed)>,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        for (name, value) in &locals {
            self.locals.entry(name.clone()).or_default().push(value.clone());
        }
        let result = inside(self);
        for (name, _) in &locals {
            self.locals.get_mut(name).and_then(Vec::pop);
        }
        result
    }

    /// As for a definition that stands elsewhere: no other locals are in sight.
    pub(super) fn with_only<T>(
        &mut self,
        locals: Vec<(Name, Typed)>,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::take(&mut self.locals);
        let result = self.with_locals(locals, inside);
        self.locals = outer;
        result
    }

    fn local(&self, name: &str) -> Option<&Typed> {
        self.locals.get(name)?.last()
    }

    pub(super) fn global(&self, name: &str) -> Option<&Global<'a>> {
        let is_visible = !self.is_in_toolkit && self.local(name).is_none();
        self.globals.get(name).filter(|_| is_visible).map(|(global, _)| global)
    }

    pub(super) fn is_declared(&self, name: &str) -> bool {
        self.local(name).is_some() || self.global(name).is_some()
    }

    /// The declared name that `name` decorates, and the strokes on it.
    pub(super) fn undecorated<'n>(&self, name: &'n str) -> Option<(&'n str, &'n str)> {
        let mut stems = std::iter::successors(Some(name), |it| Some(split_stroke(it)?.0));
        stems.find(|stem| self.is_declared(stem)).map(|stem| name.split_at(stem.len()))
    }

    pub(super) fn names_schema(&self, name: &str) -> bool {
        let global = self.undecorated(name).and_then(|(stem, _)| self.global(stem));
        name.contains(' ')
            || matches!(global, Some(Global::Schema | Global::Generic { is_schema: true, .. }))
    }

    pub(super) fn name(&mut self, name: &str, actuals: &[Term], span: Span) -> Checked<Typed> {
        let (value, ty) = match (self.local(name).cloned(), self.global(name).cloned()) {
            (Some(value), _) | (_, Some(Global::Value(value) | Global::Constructor(value))) => {
                self.actuals(&[], actuals, span)?;
                value
            }
            (_, Some(Global::Generic { paragraph, .. })) => {
                return self.instance(paragraph, actuals, span, |this| match paragraph {
                    Paragraph::Definition(_, _, term) => this.expression(term),
                    Paragraph::Axioms(_, text) => {
                        let mut all = this.axioms(text, true)?.into_iter();
                        all.find(|(it, _)| &*it.name == name).map(|(_, value)| value).ok_or(None)
                    }
                    _ => Err(None),
                });
            }
            _ => return self.toolkit_value(name, actuals, span),
        };
        self.formulas().weigh(&value);
        let is_a_word =
            matches!(value.kind(), ExprKind::Symbol(_) | ExprKind::Literal(_) | ExprKind::Given(_));
        Ok((if is_a_word { Expr::new(value.kind().clone(), span) } else { value }, ty))
    }

    /// A schema by its name without strokes, with symbols of its own.
    pub(super) fn declared_schema(
        &mut self,
        name: &str,
        actuals: &[Term],
        span: Span,
    ) -> Checked<Schema> {
        match self.global(name).cloned() {
            Some(Global::Schema) => {
                self.actuals(&[], actuals, span)?;
                let schema = self.meaning.schemas[name].schema.clone();
                Ok(schema.copied(self.formulas()))
            }
            Some(Global::Generic {
                paragraph: paragraph @ Paragraph::Definition(_, _, term),
                is_schema: true,
            }) => self.instance(paragraph, actuals, span, |this| this.schema(term)),
            Some(Global::Broken) => Err(None),
            _ => error(format!("`{name}` is no schema"), span, "a variable is declared as `x : S`"),
        }
    }

    pub(super) fn undeclared<T>(&mut self, name: &str, span: Span) -> Checked<T> {
        if let Some((stem, _)) = self.undecorated(name)
            && matches!(self.global(stem), Some(Global::Broken))
        {
            return Err(None);
        }
        self.missing = Some(name.trim_end_matches('\'').into());
        let locals = self.locals.iter().filter(|(_, values)| !values.is_empty());
        let known = locals.map(|(name, _)| name).chain(self.globals.keys()).map(|name| &**name);
        let help = match name.strip_suffix('\'') {
            Some(before) if self.is_declared(before) => {
                r"include the state as `\Delta S` to speak of its value afterwards".to_owned()
            }
            _ => did_you_mean(name, known.chain(super::toolkit::names().map(|name| name as &str)))
                .unwrap_or_else(|| "declare it, or include the schema that does".to_owned()),
        };
        error(format!("`{name}` is not declared"), span, help)
    }

    /// Checks a generic paragraph once for its mistakes, and declares its names.
    pub(super) fn generic(&mut self, paragraph: &'a Paragraph) -> Checked<()> {
        let names = declared(paragraph);
        let span = names.first().map_or(Span::default(), |name| name.span);
        let is_schema = self.instance(paragraph, &[], span, |this| match paragraph {
            Paragraph::Definition(_, _, term) if this.defines_schema(term) => {
                this.schema(term).map(|_| true)
            }
            Paragraph::Definition(_, _, term) => this.expression(term).map(|_| false),
            Paragraph::Axioms(_, text) => this.axioms(text, true).map(|_| false),
            _ => Err(None),
        })?;
        names
            .into_iter()
            .try_for_each(|it| self.define(it, Global::Generic { paragraph, is_schema }))
    }

    fn instance<T>(
        &mut self,
        paragraph: &Paragraph,
        actuals: &[Term],
        span: Span,
        inside: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        let (Paragraph::Definition(_, formals, _) | Paragraph::Axioms(formals, _)) = paragraph
        else {
            return Err(None);
        };
        if self.generic_depth == MAX_GENERIC_DEPTH {
            let message =
                format!("generic definitions are nested more than {MAX_GENERIC_DEPTH} deep");
            return error(message, span, "write some of them out");
        }
        let locals = self.actuals(formals, actuals, span)?;
        self.formulas().spend(INSTANCE_WORK);
        self.generic_depth += 1;
        let result = self.with_only(locals, inside);
        self.generic_depth -= 1;
        result
    }

    /// The set for each generic parameter. One that is not written is a whole type.
    fn actuals(
        &mut self,
        formals: &[Ident],
        actuals: &[Term],
        span: Span,
    ) -> Checked<Vec<(Name, Typed)>> {
        if !actuals.is_empty() && actuals.len() != formals.len() {
            let help = format!("it has {} generic parameters", formals.len());
            return error(format!("this is given {} sets in brackets", actuals.len()), span, help);
        }
        let actual = |(index, formal): (usize, &Ident)| {
            let (set, element) = match actuals.get(index) {
                Some(actual) => self.set(actual)?,
                None => {
                    let element = self.formulas().types.unknown();
                    (self.carrier(&element, span), element)
                }
            };
            Ok((formal.name.clone(), (set, Ty::set(element))))
        };
        formals.iter().enumerate().map(actual).collect()
    }
}
