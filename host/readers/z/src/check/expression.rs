//! Checks expressions.

use hil_model::{BinaryOp, Expr, ExprKind, Quantifier, Span, Value};
use itertools::Itertools;

use super::schema::record;
use super::{Checked, Checker, Global, Schema, Typed, error, plain};
use crate::logic::{Values, all};
use crate::syntax::{Binding, Ident, Paragraph, SchemaText, Term, TermKind};
use crate::types::{Ty, product};

/// A tuple is as deep in the model as it is long.
const MAX_TUPLE_LEN: usize = 100;

impl Checker<'_> {
    pub(super) fn expression(&mut self, term: &Term) -> Checked<Typed> {
        let span = term.span;
        self.formulas().spend(1);
        self.formulas().within_limits(span)?;
        if self.is_schema(term) {
            let schema = self.schema(term)?;
            return self.bindings(&schema, span);
        }
        let (kind, ty) = match &*term.kind {
            TermKind::Name(name, actuals) => return self.name(name, actuals, span),
            TermKind::Number(number) => (ExprKind::Literal(Value::Int(number.clone())), Ty::Int),
            TermKind::Operator(operator, operands) => {
                return self.operator(operator, operands, span);
            }
            TermKind::Apply(function, argument) => {
                let argument = std::slice::from_ref(argument);
                return match &*function.kind {
                    TermKind::Name(name, actuals) if actuals.is_empty() => self.call(
                        &Ident { name: name.clone(), span: function.span },
                        argument,
                        span,
                    ),
                    _ => self.expression(function).and_then(|it| self.apply(it, argument, span)),
                };
            }
            TermKind::Tuple(parts) => return self.tuple(parts, span),
            TermKind::Product(factors) => {
                require_short(factors.len(), span)?;
                let factors: Vec<Typed> = factors.iter().map(|it| self.set(it)).try_collect()?;
                let (sets, types): (Vec<Expr>, Vec<Ty>) = factors.into_iter().unzip();
                (product(sets).kind().clone(), Ty::set(Ty::tuple(types)))
            }
            // As the Reference Manual reads it, this is a comprehension.
            TermKind::Set(parts) if parts.len() == 1 && self.is_schema(&parts[0]) => {
                return self.expression(&parts[0]);
            }
            TermKind::Set(parts) | TermKind::Sequence(parts) => {
                let element = self.formulas().types.unknown();
                let parts = parts.iter().map(|part| self.typed(part, &element)).try_collect()?;
                match &*term.kind {
                    TermKind::Set(_) => (ExprKind::Set(parts), Ty::set(element)),
                    _ => (ExprKind::Sequence(parts), Ty::relation(Ty::Int, element)),
                }
            }
            TermKind::Binding(fields) => {
                if let Some((again, _)) = fields.iter().duplicates_by(|(it, _)| &it.name).next() {
                    return error(
                        "this component is given twice",
                        again.span,
                        "remove one of them",
                    );
                }
                let field =
                    |(it, value): &(Ident, Term)| Ok((plain(&it.name), self.expression(value)?));
                return Ok(record(fields.iter().map(field).collect::<Checked<_>>()?, span));
            }
            TermKind::Select(whole, part) => return self.select(whole, part, span),
            TermKind::Theta(schema) => {
                let names = self.schema(schema)?.components.into_keys().collect_vec();
                return self.binding_of(&names, schema);
            }
            TermKind::If(condition, then, otherwise) => {
                let (condition, (then, ty)) = (self.predicate(condition)?, self.expression(then)?);
                (ExprKind::If(condition, then, self.typed(otherwise, &ty)?), ty)
            }
            TermKind::Let(equations, body) => {
                return self.with_equations(equations, |this| this.expression(body));
            }
            TermKind::Bound(binding, text, body) if !binding.is_logical() => {
                return self.bound(*binding, text, body.as_ref(), span);
            }
            _ => {
                let help = r"to choose a value by it, write `\IF … \THEN … \ELSE …`";
                return error("expected a value, found a predicate", span, help);
            }
        };
        Ok((self.formulas().build(kind, span), ty))
    }

    fn typed(&mut self, term: &Term, expected: &Ty) -> Checked<Expr> {
        let (value, found) = self.expression(term)?;
        self.expect(&found, expected, term.span).map(|()| value)
    }

    /// A set, and the type of its elements.
    pub(super) fn set(&mut self, term: &Term) -> Checked<Typed> {
        let element = self.formulas().types.unknown();
        Ok((self.typed(term, &Ty::set(element.clone()))?, element))
    }

    pub(super) fn tuple(&mut self, parts: &[Term], span: Span) -> Checked<Typed> {
        let parts = parts.iter().map(|part| self.expression(part)).try_collect()?;
        tuple_of(parts, span)
    }

    pub(super) fn with_equations<T>(
        &mut self,
        equations: &[(Ident, Term)],
        inside: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        let local =
            |(ident, value): &(Ident, Term)| Ok((ident.name.clone(), self.expression(value)?));
        let locals = equations.iter().map(local).collect::<Checked<_>>()?;
        self.with_locals(locals, inside)
    }

    fn operator(&mut self, operator: &Ident, operands: &[Term], span: Span) -> Checked<Typed> {
        match self.global(&operator.name) {
            // `X \rel Y` is an instance, where `a \cup b` is an application.
            Some(Global::Generic { paragraph: Paragraph::Definition(..), .. }) => {
                self.name(&operator.name, operands, span)
            }
            _ => self.call(operator, operands, span),
        }
    }

    fn call(&mut self, function: &Ident, arguments: &[Term], span: Span) -> Checked<Typed> {
        let operands = match arguments.first().map(|first| &*first.kind) {
            Some(TermKind::Tuple(parts)) if arguments.len() == 1 => parts,
            _ => arguments,
        };
        let fits = |operands: &&[Term]| super::toolkit::takes(&function.name, operands.len());
        if let Some(operands) = [arguments, operands].into_iter().find(fits)
            && !self.is_declared(&function.name)
        {
            return self.toolkit(function, operands, span);
        }
        let is_constructor = matches!(self.global(&function.name), Some(Global::Constructor(_)));
        let function = self.name(&function.name, &[], function.span)?;
        let (value, ty) = self.apply(function, arguments, span)?;
        // A constructor outside its domain gives what is in no free type, so no state can hold it.
        if let ExprKind::Binary(BinaryOp::Apply, function, argument) = value.kind()
            && let ExprKind::Quantified(Quantifier::Lambda, binder, body) = function.kind()
            && is_constructor
        {
            let values = Values::from([(binder.symbols()[0], argument.clone())]);
            return Ok((self.formulas().substitute(body, &values), ty));
        }
        Ok((value, ty))
    }

    fn apply(
        &mut self,
        (function, found): Typed,
        arguments: &[Term],
        span: Span,
    ) -> Checked<Typed> {
        let types = &mut self.formulas().types;
        let (from, to) = (types.unknown(), types.unknown());
        if !types.unify(&found, &Ty::relation(from.clone(), to.clone())) {
            let message = format!("this applies `{}` as a function", types.describe(&found));
            return error(
                message,
                span,
                r"an operator, or a `\\` at the end of a line, may be missing",
            );
        }
        let (argument, found) = self.tuple(arguments, span)?;
        self.expect(&found, &from, arguments[0].span.to(span))?;
        Ok((self.formulas().build(ExprKind::Binary(BinaryOp::Apply, function, argument), span), to))
    }

    fn select(&mut self, whole: &Term, part: &Ident, span: Span) -> Checked<Typed> {
        let (mut value, ty) = self.expression(whole)?;
        let (types, name) = (&mut self.formulas().types, plain(&part.name));
        let place = name.parse::<usize>().ok();
        if place.is_some() && matches!(types.solved(&ty), Ty::Unknown(_)) {
            let pair = Ty::pair(types.unknown(), types.unknown());
            types.unify(&ty, &pair);
        }
        match (types.solved(&ty).clone(), place) {
            (Ty::Binding(ref fields), _)
                if let Some((_, ty)) = fields.iter().find(|it| it.0 == name) =>
            {
                Ok((self.formulas().build(ExprKind::Field(value, name), span), ty.clone()))
            }
            (Ty::Tuple(parts), Some(place)) if (1..=parts.len()).contains(&place) => {
                for len in (place.max(2)..=parts.len()).rev() {
                    let [front, last] =
                        [Ty::tuple(parts[..len - 1].to_vec()), parts[len - 1].clone()]
                            .map(|ty| self.carrier(&ty, span));
                    let side = if len == place {
                        BinaryOp::SecondProjection
                    } else {
                        BinaryOp::FirstProjection
                    };
                    let projected =
                        ExprKind::Binary(BinaryOp::Apply, front.binary(side, &last), value);
                    value = self.formulas().build(projected, span);
                }
                Ok((value, parts[place - 1].clone()))
            }
            _ => {
                let help = format!("its type is `{}`", types.describe(&ty));
                error(format!("this value has no component `{name}`"), part.span, help)
            }
        }
    }

    fn bound(
        &mut self,
        binding: Binding,
        text: &SchemaText,
        body: Option<&Term>,
        span: Span,
    ) -> Checked<Typed> {
        let (schema, parts) = self.schema_text(text)?;
        let (value, ty) = match body {
            Some(body) => self.within(&schema, |this| this.expression(body))?,
            None => tuple_of(parts.clone(), span)?,
        };
        let (formulas, symbols) = (self.formulas(), schema.symbols());
        Ok(match binding {
            Binding::Lambda => return self.lambda(&schema, parts, (value, ty), span),
            Binding::Mu => (formulas.the(symbols, schema.predicate, value, span), ty),
            _ => (formulas.set_of(symbols, schema.predicate, value, span), Ty::set(ty)),
        })
    }

    /// The model's lambda takes a tuple of distinct symbols, so each binding gets one.
    fn lambda(
        &mut self,
        schema: &Schema,
        parts: Vec<Typed>,
        (body, to): Typed,
        span: Span,
    ) -> Checked<Typed> {
        let from = tuple_of(parts.clone(), span)?.1;
        let (mut arguments, mut equations) = (Vec::new(), Vec::new());
        for (part, ty) in parts {
            let own = part.as_symbol().filter(|symbol| !arguments.contains(symbol));
            let ident = Ident { name: "binding".into(), span };
            let argument = own.map_or_else(|| self.symbol(&ident, ty), Ok)?;
            equations.push(self.formulas().equal(&part, &Expr::symbol(argument, span), span));
            arguments.push(argument);
        }
        let others =
            schema.symbols().into_iter().filter(|it| !arguments.contains(it)).collect_vec();
        let formulas = self.formulas();
        let values = formulas.definitions(&equations, &others, &[]);
        let domain = all(equations.into_iter().chain([schema.predicate.clone()]), span);
        let [domain, body] = [domain, body].map(|part| formulas.substitute(&part, &values));
        Ok((
            formulas.quantified(Quantifier::Lambda, arguments, domain, body, span),
            Ty::relation(from, to),
        ))
    }
}

fn tuple_of(parts: Vec<Typed>, span: Span) -> Checked<Typed> {
    require_short(parts.len(), span)?;
    let (values, types): (Vec<Expr>, Vec<Ty>) = parts.into_iter().unzip();
    Ok((Expr::tuple(values), Ty::tuple(types)))
}

fn require_short(len: usize, span: Span) -> Checked<()> {
    match len {
        1..=MAX_TUPLE_LEN => Ok(()),
        _ => error(
            format!("this tuple has {len} parts"),
            span,
            format!("one has from 1 to {MAX_TUPLE_LEN}"),
        ),
    }
}
