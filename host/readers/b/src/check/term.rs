//! Checks expressions and predicates.

use std::sync::Arc;

use hil_model::{
    BinaryOp, Binder, Builtin, Comparison, Expr, ExprKind, Name, Quantifier, Role, Span, UnaryOp,
    Value, did_you_mean, words,
};
use itertools::Itertools;

use super::unify::{Ty, Unifier};
use super::{Checker, Deferred, Entity, library, overloaded};
use crate::parser::unsupported;
use crate::syntax::{Ident, Infix, Term, TermKind};

type Typed = (ExprKind, Ty);

impl Checker {
    pub(super) fn predicate(&mut self, term: &Term) -> Expr {
        let mut each = |parts: &[Term]| parts.iter().map(|part| self.predicate(part)).collect();
        let kind = match &*term.kind {
            TermKind::And(parts) => ExprKind::And(each(parts)),
            TermKind::Or(parts) => ExprKind::Or(each(parts)),
            TermKind::Not(inner) => ExprKind::Not(self.predicate(inner)),
            TermKind::Infix(Infix::Implies, left, right) => {
                ExprKind::Implies(self.predicate(left), self.predicate(right))
            }
            TermKind::Infix(Infix::Equivalent, left, right) => {
                ExprKind::Equivalent(self.predicate(left), self.predicate(right))
            }
            TermKind::Infix(Infix::Compare(comparison), left, right) => {
                let (left_type, right_type) = self.types.of_comparison(*comparison);
                ExprKind::Compare(
                    *comparison,
                    self.typed(left, &left_type),
                    self.typed(right, &right_type),
                )
            }
            TermKind::If(condition, then, otherwise) => ExprKind::If(
                self.predicate(condition),
                self.predicate(then),
                self.predicate(otherwise),
            ),
            TermKind::Quantified {
                quantifier: quantifier @ (Quantifier::ForAll | Quantifier::Exists | Quantifier::Let),
                names,
                predicate,
                body,
            } => self.with_locals(names, Role::Bound, |this, symbols| {
                let (predicate, truth) = (this.predicate(predicate), Expr::truth(true, term.span));
                let (condition, body) = match (quantifier, predicate.kind(), body) {
                    (_, _, Some(body)) => (predicate, this.predicate(body)),
                    (Quantifier::Exists, ..) => (predicate, truth),
                    (_, ExprKind::Implies(condition, body), _) => (condition.clone(), body.clone()),
                    _ => (truth, predicate),
                };
                ExprKind::Quantified(*quantifier, Box::new(Binder::new(symbols, &condition)), body)
            }),
            TermKind::Substituted(names, values, inner) => {
                return self.with_arguments(names, values, |this| (this.predicate(inner), ())).0;
            }
            TermKind::Apply(function, arguments)
                if self.predefined(function).is_some_and(library::only_prints) =>
            {
                arguments.iter().for_each(|argument| drop(self.expression(argument)));
                ExprKind::And(Vec::new())
            }
            TermKind::Name(name) if matches!(&**name, "btrue" | "bfalse") => {
                return Expr::truth(&**name == "btrue", term.span);
            }
            _ => {
                let errors = self.diagnostics.len();
                self.expression(term);
                if self.diagnostics.len() == errors {
                    self.error(
                        "expected a predicate, found a value",
                        term.span,
                        "compare it, as in `x = TRUE`",
                    );
                }
                ExprKind::And(Vec::new())
            }
        };
        Expr::new(kind, term.span)
    }

    pub(super) fn typed(&mut self, term: &Term, expected: &Ty) -> Expr {
        let (expr, found) = self.expression(term);
        self.expect_type(&found, expected, term.span);
        expr
    }

    pub(super) fn expression(&mut self, term: &Term) -> (Expr, Ty) {
        let span = term.span;
        let (kind, ty) = match &*term.kind {
            TermKind::Name(name) => self.name(name, span),
            TermKind::Number(number) => (ExprKind::Literal(Value::Int(number.clone())), Ty::Int),
            TermKind::String(text) => {
                (ExprKind::Literal(Value::String(Arc::new(text.to_string()))), Ty::String)
            }
            TermKind::Negate(operand) => self.unary(UnaryOp::Negate, operand),
            TermKind::Inverse(operand) => self.unary(UnaryOp::Inverse, operand),
            TermKind::Infix(
                Infix::Binary(operator @ (BinaryOp::Multiply | BinaryOp::Subtract)),
                left,
                right,
            ) => self.overload(*operator, left, right, span),
            TermKind::Infix(Infix::Binary(operator), left, right) => {
                self.binary(*operator, left, right)
            }
            TermKind::Infix(Infix::Arrow(arrow), left, right) => {
                let (left_type, right_type, pairs) = self.types.of_binary(BinaryOp::Product);
                (
                    ExprKind::Relations(
                        *arrow,
                        self.typed(left, &left_type),
                        self.typed(right, &right_type),
                    ),
                    Ty::set(&pairs),
                )
            }
            TermKind::Apply(function, arguments) => self.application(function, arguments, span),
            TermKind::Field(record, name) => {
                let ((record, record_type), field) =
                    (self.expression(record), self.types.unknown());
                match self.types.head(&record_type) {
                    Ty::Unknown(_) => {
                        self.deferred.push(Deferred::Field {
                            record: record_type,
                            name: name.clone(),
                            field: field.clone(),
                        });
                    }
                    _ => self.expect_field(&record_type, name, &field),
                }
                (ExprKind::Field(record, name.name.clone()), field)
            }
            TermKind::Set(parts) | TermKind::Sequence(parts) => {
                let element = self.types.unknown();
                let parts = parts.iter().map(|part| self.typed(part, &element)).collect();
                match &*term.kind {
                    TermKind::Set(_) => (ExprKind::Set(parts), Ty::set(&element)),
                    _ => (ExprKind::Sequence(parts), Ty::sequence(&element)),
                }
            }
            TermKind::Record(fields) => {
                let (fields, ty) = self.fields(fields, Ty::clone);
                (ExprKind::Record(fields), ty)
            }
            TermKind::RecordSet(fields) => {
                let (fields, ty) = self.fields(fields, Ty::set);
                (ExprKind::RecordSet(fields), Ty::set(&ty))
            }
            TermKind::Bool(predicate) => (ExprKind::Bool(self.predicate(predicate)), Ty::Bool),
            TermKind::If(condition, then, otherwise) => {
                let (condition, (then, ty)) = (self.predicate(condition), self.expression(then));
                (ExprKind::If(condition, then, self.typed(otherwise, &ty)), ty)
            }
            TermKind::Quantified { quantifier, names, predicate, body }
                if !matches!(quantifier, Quantifier::ForAll | Quantifier::Exists) =>
            {
                self.quantified(*quantifier, names, predicate, body.as_ref())
            }
            _ => {
                self.predicate(term);
                self.error(
                    "expected a value, found a predicate",
                    span,
                    "write `bool(…)` around it to get a BOOL",
                );
                self.placeholder()
            }
        };
        (Expr::new(kind, span), ty)
    }

    fn placeholder(&mut self) -> Typed {
        (ExprKind::Set(Vec::new()), self.types.unknown())
    }

    fn name(&mut self, name: &str, span: Span) -> Typed {
        match (self.look_up(name), name) {
            (Some(Entity::Symbol(symbol)), _) => {
                if self.vanished.contains(&symbol) && !self.in_annotation {
                    let help =
                        "list it under VARIABLES to keep it, or use the variables that replace it";
                    self.error(format!("`{name}` disappears in this refinement"), span, help);
                }
                (ExprKind::Symbol(symbol), self.type_of(symbol))
            }
            // In a loop's invariant, `x$0` is the abstraction's `x`.
            (None, _)
                if self.in_annotation
                    && let Some(Entity::Symbol(symbol)) =
                        name.strip_suffix("$0").and_then(|name| self.look_up(name)) =>
            {
                let earlier = self.bound_copy(symbol, "$0");
                self.vanished.insert(earlier);
                (ExprKind::Symbol(earlier), self.type_of(earlier))
            }
            (Some(Entity::Set(set)), _) => (ExprKind::Given(set), Ty::set(&Ty::Given(set))),
            (Some(Entity::Element(set, index)), _) => {
                (ExprKind::Literal(Value::Element(set, index)), Ty::Given(set))
            }
            (None, "TRUE" | "FALSE") => (ExprKind::Literal(Value::Bool(name == "TRUE")), Ty::Bool),
            (None, "succ" | "pred") => {
                let symbol = self.new_symbol("n".into(), Role::Bound, span);
                self.expect_type(&self.type_of(symbol), &Ty::Int, span);
                let number = Expr::symbol(symbol, span);
                let is_integer = number.compare(
                    Comparison::Member,
                    &Expr::new(ExprKind::Builtin(Builtin::Integer), span),
                );
                let binder = Box::new(Binder::new(vec![symbol], &is_integer));
                (
                    ExprKind::Quantified(Quantifier::Lambda, binder, neighbour(name, &number)),
                    Ty::sequence(&Ty::Int),
                )
            }
            (None, _) => match Builtin::from_text(name) {
                Some(builtin) => (ExprKind::Builtin(builtin), Unifier::of_builtin(builtin)),
                // `size` is no operator here, so it may go without its backquotes.
                None if self.look_up(&words::spelled(name)).is_some() => {
                    self.name(&words::spelled(name), span)
                }
                None => {
                    self.unknown_name(name, span);
                    self.placeholder()
                }
            },
        }
    }

    pub(super) fn unknown_name(&mut self, name: &str, span: Span) {
        if let Some(family) = library::unsupported(name) {
            let error = unsupported(&format!("`{name}`, as {family},"), span);
            return self.diagnostics.push(error.help("say it with integers, sets and relations"));
        }
        let declared = self
            .globals
            .keys()
            .chain(self.locals.iter().map(|(local, _)| local))
            .map(|name| &**name);
        let predefined =
            Builtin::ALL.iter().map(|it| it.text()).chain(UnaryOp::ALL.iter().map(|it| it.text()));
        let help = if name.ends_with("$0") {
            "`x$0` is the old value of `x` inside `x :( … )`".to_owned()
        } else if self.callable.contains_key(name) {
            format!("it is an operation: call it as a substitution, as in `result <-- {name}`")
        } else {
            // Comparing every unknown name with every known one would take quadratic time.
            let declared = declared.take(if self.diagnostics.len() < 100 { usize::MAX } else { 0 });
            did_you_mean(name, declared.chain(predefined).chain(["TRUE", "FALSE"]))
                .unwrap_or_else(|| "declare it, or see or include the machine that does".to_owned())
        };
        self.error(format!("`{name}` is not declared"), span, help);
    }

    fn unary(&mut self, operator: UnaryOp, operand: &Term) -> Typed {
        let (expected, result) = self.types.of_unary(operator);
        let operand = self.typed(operand, &expected);
        match (operator, operand.kind()) {
            (UnaryOp::Negate, ExprKind::Literal(Value::Int(number))) => {
                (ExprKind::Literal(Value::Int(&hil_model::Integer::ZERO - number)), result)
            }
            _ => (ExprKind::Unary(operator, operand), result),
        }
    }

    fn binary(&mut self, operator: BinaryOp, left: &Term, right: &Term) -> Typed {
        let (left_type, right_type, result) = self.types.of_binary(operator);
        (
            ExprKind::Binary(
                operator,
                self.typed(left, &left_type),
                self.typed(right, &right_type),
            ),
            result,
        )
    }

    /// `*` and `-` work on integers and on sets.
    fn overload(&mut self, arithmetic: BinaryOp, left: &Term, right: &Term, span: Span) -> Typed {
        let ((left, left_type), (right, right_type)) =
            (self.expression(left), self.expression(right));
        let number = self.overloads_seen;
        self.overloads_seen += 1;
        let types = [left_type, right_type, self.types.unknown()];
        let Some(is_on_sets) =
            self.are_sets(&types).or(self.on_sets.contains(&number).then_some(true))
        else {
            let result = types[2].clone();
            self.deferred.push(Deferred::Overload { number, operator: arithmetic, types, span });
            return (ExprKind::Binary(arithmetic, left, right), result);
        };
        let operator = overloaded(arithmetic, is_on_sets);
        let (for_left, for_right, result) = self.types.of_binary(operator);
        self.expect_type(&types[0], &for_left, left.span());
        self.expect_type(&types[1], &for_right, right.span());
        (ExprKind::Binary(operator, left, right), result)
    }

    /// The name that `term` is, unless the model declares it.
    fn predefined<'t>(&self, term: &'t Term) -> Option<&'t str> {
        let TermKind::Name(name) = &*term.kind else { return None };
        self.look_up(name).is_none().then_some(name)
    }

    fn application(&mut self, function: &Term, arguments: &[Term], span: Span) -> Typed {
        if let Some(name) = self.predefined(function) {
            // The model's own `iterate` is B's from 1 upwards, and the library builds on that.
            let is_positive =
                |term: &Term| matches!(&*term.kind, TermKind::Number(it) if it.bits() > 0);
            let is_plain =
                name == "iterate" && (self.in_library || arguments.iter().any(is_positive));
            if !is_plain && let Some((expr, ty)) = self.defined(name, arguments, span) {
                return (expr.kind().clone(), ty);
            }
            match (UnaryOp::from_text(name), BinaryOp::from_text(name), arguments) {
                (Some(operator), _, [operand]) => return self.unary(operator, operand),
                (_, Some(operator), [left, right]) => return self.binary(operator, left, right),
                (_, _, [number]) if matches!(name, "succ" | "pred") => {
                    return (
                        neighbour(name, &self.typed(number, &Ty::Int)).kind().clone(),
                        Ty::Int,
                    );
                }
                (None, None, _) => {}
                (unary, ..) => {
                    let help = if unary.is_some() { "it takes one" } else { "it takes two" };
                    self.error(
                        format!("`{name}` is given the wrong number of arguments"),
                        span,
                        help,
                    );
                    return self.placeholder();
                }
            }
        }
        let (function_type, key_type, result) = self.types.of_binary(BinaryOp::Apply);
        let function = self.typed(function, &function_type);
        let (parts, types): (Vec<Expr>, Vec<Ty>) =
            arguments.iter().map(|argument| self.expression(argument)).unzip();
        let key = Expr::tuple(parts);
        self.expect_type(&tuple_type(types), &key_type, key.span());
        (ExprKind::Binary(BinaryOp::Apply, function, key), result)
    }

    /// The fields in order of name, and the record's type. `written` is a field's type as it is written.
    fn fields(
        &mut self,
        fields: &[(Ident, Term)],
        written: fn(&Ty) -> Ty,
    ) -> (Vec<(Name, Expr)>, Ty) {
        for (again, _) in fields.iter().duplicates_by(|(field, _)| &field.name) {
            self.error(
                format!("the field `{}` is given twice", again.name),
                again.span,
                "rename one of them",
            );
        }
        let check = |(field, term): &(Ident, Term)| {
            let ty = self.types.unknown();
            ((field.name.clone(), self.typed(term, &written(&ty))), (field.name.clone(), ty))
        };
        let (fields, types): (Vec<_>, Vec<_>) =
            fields.iter().sorted_by_key(|(field, _)| &field.name).map(check).unzip();
        (fields, Ty::Record(types.into()))
    }

    fn quantified(
        &mut self,
        quantifier: Quantifier,
        names: &[Ident],
        predicate: &Term,
        body: Option<&Term>,
    ) -> Typed {
        self.with_locals(names, Role::Bound, |this, symbols| {
            let predicate = this.predicate(predicate);
            let key = tuple_type(symbols.iter().map(|&symbol| this.type_of(symbol)).collect());
            let any = this.types.unknown();
            let (body_type, result) = match quantifier {
                Quantifier::Sum | Quantifier::Product => (Ty::Int, Ty::Int),
                Quantifier::Union | Quantifier::Intersection => (Ty::set(&any), Ty::set(&any)),
                Quantifier::Lambda => (any.clone(), Ty::relation(&key, &any)),
                Quantifier::Comprehension => (any, Ty::set(&key)),
                _ => (any.clone(), any),
            };
            let body = match body {
                Some(body) => this.typed(body, &body_type),
                None => Expr::tuple(
                    symbols.iter().map(|&symbol| Expr::symbol(symbol, predicate.span())),
                ),
            };
            (
                ExprKind::Quantified(quantifier, Box::new(Binder::new(symbols, &predicate)), body),
                result,
            )
        })
    }
}

/// `succ` or `pred` of a number.
fn neighbour(name: &str, number: &Expr) -> Expr {
    number.binary(
        if name == "succ" { BinaryOp::Add } else { BinaryOp::Subtract },
        &Expr::int(1_i64, number.span()),
    )
}

pub(super) fn tuple_type(parts: Vec<Ty>) -> Ty {
    parts.into_iter().reduce(|left, right| Ty::pair(&left, &right)).expect("a tuple has a part")
}
