//! Checks substitutions and operations, and lowers them to actions.

use std::collections::BTreeMap;

use hil_model::{
    Action, ActionKind, BinaryOp, Binder, Comparison, Diagnostic, Expr, ExprKind, Name, Operation,
    Role, Span, SymbolId, did_you_mean,
};
use itertools::Itertools;

use super::term::tuple_type;
use super::unassigned::Unassigned;
use super::unify::Ty;
use super::{Checker, Entity, library};
use crate::syntax::{Ident, OperationSyntax, Substitution, SubstitutionKind, Term, TermKind};

/// Of one operation, with all that it calls. Calls that call twice double it at each level.
const MAX_ACTIONS: usize = 1_000_000;

impl Checker {
    /// An operation that refines another has that one's parameters and results.
    pub(super) fn operation(
        &mut self,
        syntax: &OperationSyntax,
        name: Name,
        refined: Option<&Operation>,
    ) -> Operation {
        if let Some(both) = syntax
            .results
            .iter()
            .find(|result| syntax.parameters.iter().any(|it| it.name == result.name))
        {
            self.error(
                format!("`{}` is both a parameter and a result", both.name),
                both.span,
                "rename one of them",
            );
        }
        let mut declare = |names: &[Ident], role| {
            names.iter().map(|it| self.new_symbol(it.name.clone(), role, it.span)).collect()
        };
        let (parameters, results) = match refined {
            Some(refined) => (refined.parameters.clone(), refined.results.clone()),
            None => (
                declare(&syntax.parameters, Role::Parameter),
                declare(&syntax.results, Role::Result),
            ),
        };
        self.with_names(&syntax.parameters, parameters, |this, parameters| {
            this.with_names(&syntax.results, results, |this, results| {
                this.size = 0;
                let body = without_result_typing(this.action(&syntax.body), &results);
                this.sizes.insert(syntax.name.span, std::mem::take(&mut this.size));
                Operation::new(name, syntax.name.span, parameters, results, body)
            })
        })
    }

    /// Whether `operation` has these numbers of parameters and results, as `user` needs.
    pub(super) fn has_header(
        &mut self,
        operation: &Operation,
        shape: (usize, usize),
        user: &Ident,
    ) -> bool {
        let expected = (operation.parameters.len(), operation.results.len());
        if shape != expected {
            let error =
                Diagnostic::error(format!("this does not match the header of `{}`", user.name));
            let help = format!("it has {} parameters and {} results", expected.0, expected.1);
            self.diagnostics
                .push(error.at(user.span).label(operation.span, "declared here").help(help));
        }
        shape == expected
    }

    /// What a proof annotation says of the concrete state.
    fn annotation(&mut self, term: &Term) -> Expr {
        self.in_annotation = true;
        let predicate = self.predicate(term);
        self.in_annotation = false;
        let is_concrete = |part: &Expr| part.free_symbols().is_disjoint(&self.vanished);
        Expr::and(predicate.conjuncts().into_iter().filter(is_concrete), predicate.span())
    }

    pub(super) fn action(&mut self, syntax: &Substitution) -> Action {
        use SubstitutionKind::*;
        let span = syntax.span;
        self.size += 1;
        let mut each =
            |parts: &[Substitution]| parts.iter().map(|part| self.action(part)).collect_vec();
        let kind = match &*syntax.kind {
            Sequence(parts) => ActionKind::Sequence(each(parts)),
            Choice(parts) => ActionKind::Choice(each(parts)),
            Parallel(parts) => {
                let parts = each(parts);
                self.parallel(parts)
            }
            Assign(targets, values) => self.assignments(targets, values, span),
            BecomesMember(targets, set) => self.choose(targets, span, |this, chosen| {
                let ty = tuple_type(chosen.iter().map(|&symbol| this.type_of(symbol)).collect());
                let tuple = Expr::tuple(chosen.iter().map(|&symbol| Expr::symbol(symbol, span)));
                tuple.compare(Comparison::Member, &this.typed(set, &Ty::set(&ty)))
            }),
            BecomesSuchThat(targets, predicate) => self.choose(targets, span, |this, chosen| {
                let outer = this.locals.len();
                for (target, &new) in targets.iter().zip(chosen) {
                    if let TermKind::Name(name) = &*target.kind
                        && let Some(Entity::Symbol(old)) = this.look_up(name)
                    {
                        this.locals
                            .extend([(format!("{name}$0").into(), old), (name.clone(), new)]);
                    }
                }
                let predicate = this.predicate(predicate);
                this.locals.truncate(outer);
                predicate
            }),
            Call { receivers, operation, arguments } => self.call(receivers, operation, arguments),
            Precondition(condition, body) => {
                ActionKind::Require(self.predicate(condition), self.boxed(body))
            }
            Assert(condition, body) => {
                ActionKind::Require(self.annotation(condition), self.boxed(body))
            }
            Witness(hint, body) => {
                self.annotation(hint);
                self.action(body).kind
            }
            If(arms, otherwise) => ActionKind::If(self.arms(arms), self.or_skip(otherwise, span)),
            Case(selector, arms, otherwise) => {
                ActionKind::If(self.cases(selector, arms), self.or_skip(otherwise, span))
            }
            Select(arms, otherwise) => {
                let mut arms = self.arms(arms);
                if let Some(otherwise) = otherwise {
                    let none =
                        Expr::and(arms.iter().map(|(guard, _)| guard.negated()), otherwise.span);
                    arms.push((none, self.action(otherwise)));
                }
                let guarded = |(guard, body): (Expr, Action)| Action {
                    span: guard.span(),
                    kind: ActionKind::Guard(guard, Box::new(body)),
                };
                match <[_; 1]>::try_from(arms) {
                    Ok([only]) => guarded(only).kind,
                    Err(arms) => ActionKind::Choice(arms.into_iter().map(guarded).collect()),
                }
            }
            Any(names, predicate, body) => self.with_locals(names, Role::Bound, |this, symbols| {
                ActionKind::Any(Binder::new(symbols, &this.predicate(predicate)), this.boxed(body))
            }),
            Var(names, body) => self.with_locals(names, Role::Local, |this, symbols| {
                ActionKind::Local(symbols, this.boxed(body))
            }),
            While { condition, body, invariant, variant } => ActionKind::While {
                condition: self.predicate(condition),
                body: self.boxed(body),
                invariant: self.annotation(invariant),
                variant: self.typed(variant, &Ty::Int),
            },
        };
        Action { kind, span }
    }

    fn boxed(&mut self, syntax: &Substitution) -> Box<Action> {
        Box::new(self.action(syntax))
    }

    fn or_skip(&mut self, syntax: &Option<Substitution>, span: Span) -> Box<Action> {
        syntax.as_ref().map_or_else(|| Box::new(Action::skip(span)), |it| self.boxed(it))
    }

    fn cases(&mut self, selector: &Term, arms: &[(Term, Substitution)]) -> Vec<(Expr, Action)> {
        let (selector, ty) = self.expression(selector);
        let arm = |(values, body): &(Term, Substitution)| {
            let values = self.typed(values, &Ty::set(&ty));
            let (comparison, right) = match values.kind() {
                ExprKind::Set(only) if only.len() == 1 => (Comparison::Equal, only[0].clone()),
                _ => (Comparison::Member, values.clone()),
            };
            let kind = ExprKind::Compare(comparison, selector.clone(), right);
            (Expr::new(kind, values.span()), self.action(body))
        };
        arms.iter().map(arm).collect()
    }

    fn arms(&mut self, arms: &[(Term, Substitution)]) -> Vec<(Expr, Action)> {
        arms.iter().map(|(condition, arm)| (self.predicate(condition), self.action(arm))).collect()
    }

    fn parallel(&mut self, parts: Vec<Action>) -> ActionKind {
        let mut writers: BTreeMap<SymbolId, Span> = BTreeMap::new();
        for part in &parts {
            for symbol in part.writes() {
                if let Some(first) = writers.insert(symbol, part.span) {
                    self.assigned_twice(symbol, part.span, first);
                }
            }
        }
        <[_; 1]>::try_from(parts).map_or_else(ActionKind::Parallel, |[only]| only.kind)
    }

    fn assigned_twice(&mut self, symbol: SymbolId, again: Span, first: Span) {
        let message =
            format!("`{}` is assigned twice in parallel", self.symbols[symbol.index()].name);
        let error = Diagnostic::error(message).label(again, "and here").label(first, "here");
        self.diagnostics.push(error.help("both sides of `||` happen at once: keep one assignment, or choose between them with IF"));
    }

    fn assignments(&mut self, targets: &[Term], values: &[Term], span: Span) -> ActionKind {
        if targets.len() != values.len() {
            let message = format!(
                "the two sides of `:=` differ in length: {} and {}",
                targets.len(),
                values.len()
            );
            self.error(message, span, "give one value for each target");
        }
        let assign = |(target, value): (&Term, &Term)| {
            let (place, ty) = self.expression(target);
            let value = self.typed(value, &ty);
            let span = if targets.len() == 1 { span } else { target.span };
            Action { kind: self.store(target, &place, value), span }
        };
        let parts = targets.iter().zip(values).map(assign).collect();
        self.parallel(parts)
    }

    /// Assigns to a name, or through `f(x)` and `r'field` to the name at their root.
    fn store(&mut self, target: &Term, place: &Expr, value: Expr) -> ActionKind {
        let span = target.span;
        match (&*target.kind, place.kind()) {
            (TermKind::Apply(outer, _), ExprKind::Binary(BinaryOp::Apply, function, key)) => {
                let update =
                    Expr::new(ExprKind::Set(vec![key.binary(BinaryOp::Maplet, &value)]), span);
                self.store(outer, function, function.binary(BinaryOp::Override, &update))
            }
            (TermKind::Field(outer, changed), ExprKind::Field(record, _)) => {
                let (_, ty) = self.expression(outer);
                let Ty::Record(fields) = self.types.head(&ty).clone() else {
                    self.error(
                        "the type of this record is not known yet",
                        outer.span,
                        "state it before assigning a field",
                    );
                    return Action::skip(span).kind;
                };
                let field = |(name, _): &(Name, Ty)| {
                    let kept = || Expr::new(ExprKind::Field(record.clone(), name.clone()), span);
                    (name.clone(), if *name == changed.name { value.clone() } else { kept() })
                };
                self.store(
                    outer,
                    record,
                    Expr::new(ExprKind::Record(fields.iter().map(field).collect()), span),
                )
            }
            _ => self
                .assignable(target)
                .map_or(Action::skip(span).kind, |symbol| ActionKind::Assign(symbol, value)),
        }
    }

    fn assignable(&mut self, target: &Term) -> Option<SymbolId> {
        let TermKind::Name(name) = &*target.kind else {
            self.error("this cannot be assigned", target.span, "name a variable here");
            return None;
        };
        let help = match self.look_up(name) {
            None => {
                self.unknown_name(name, target.span);
                return None;
            }
            Some(Entity::Symbol(symbol)) => match self.symbols[symbol.index()].role {
                Role::Result | Role::Local => return Some(symbol),
                Role::Variable if self.own_variables.contains(&symbol) => return Some(symbol),
                Role::Variable if self.vanished.contains(&symbol) => {
                    "it disappears in this refinement: list it under VARIABLES to keep it"
                }
                Role::Variable => {
                    "it belongs to another machine: call one of that machine's operations"
                }
                Role::Constant => "it is a constant: declare it under VARIABLES if it must change",
                Role::Parameter | Role::Bound => "it is an input: copy it into a variable",
            },
            Some(_) => "it is a set, or an element of one",
        };
        self.error(format!("`{name}` cannot be assigned"), target.span, help);
        None
    }

    /// `ANY new WHERE predicate THEN targets := new END`
    fn choose(
        &mut self,
        targets: &[Term],
        span: Span,
        predicate: impl FnOnce(&mut Self, &[SymbolId]) -> Expr,
    ) -> ActionKind {
        let (mut chosen, mut parts) = (Vec::new(), Vec::new());
        for target in targets {
            let (place, ty) = self.expression(target);
            let name = place.as_symbol().map_or("value", |old| &self.symbols[old.index()].name);
            let symbol = self.new_symbol(format!("new_{name}").into(), Role::Bound, target.span);
            self.expect_type(&self.type_of(symbol), &ty, target.span);
            parts.push(Action {
                kind: self.store(target, &place, Expr::symbol(symbol, span)),
                span: target.span,
            });
            chosen.push(symbol);
        }
        let predicate = predicate(self, &chosen);
        ActionKind::Any(
            Binder::new(chosen, &predicate),
            Box::new(Action { kind: self.parallel(parts), span }),
        )
    }

    fn call(&mut self, receivers: &[Term], callee: &Ident, arguments: &[Term]) -> ActionKind {
        let Ident { name, span } = callee;
        let Some(operation) = self.callable.get(name).cloned() else {
            if library::only_prints(name) {
                arguments.iter().for_each(|argument| drop(self.expression(argument)));
                return Action::skip(*span).kind;
            }
            let help = did_you_mean(name, self.callable.keys().map(|name| &**name));
            let help = help.unwrap_or_else(|| {
                "a machine can call the operations of those that it includes or sees".to_owned()
            });
            self.error(format!("there is no operation `{name}` to call"), *span, help);
            return Action::skip(*span).kind;
        };
        if !self.has_header(&operation, (arguments.len(), receivers.len()), callee) {
            return Action::skip(*span).kind;
        }
        let size = self.size + self.sizes.get(&operation.span).unwrap_or(&0);
        if size > MAX_ACTIONS {
            let message = format!("calls expand to more than {MAX_ACTIONS} substitutions here");
            self.error(message, *span, "use a loop for what is repeated");
            return Action::skip(*span).kind;
        }
        self.size = size;
        let typed = |(argument, &parameter)| self.typed(argument, &self.type_of(parameter));
        let arguments = arguments.iter().zip(&operation.parameters).map(typed).collect();
        let mut symbols = Vec::new();
        for (receiver, &result) in receivers.iter().zip(&operation.results) {
            let Some(symbol) = self.assignable(receiver) else { return Action::skip(*span).kind };
            self.expect_type(&self.type_of(symbol), &self.type_of(result), receiver.span);
            if symbols.contains(&symbol) {
                self.assigned_twice(symbol, receiver.span, receivers[0].span);
            }
            if !operation.body.always_writes(result) {
                let [result_name, receiver_name] =
                    [result, symbol].map(|it| &self.symbols[it.index()].name);
                let warning = Diagnostic::warning(format!(
                    "`{name}` leaves its result `{result_name}` unassigned on some path"
                ));
                let help = format!(
                    "on that path `{receiver_name}` keeps its value; assign `{result_name}` there if it should not"
                );
                let warning =
                    warning.at(receiver.span).label(operation.span, "declared here").help(help);
                let operation = Some(operation.clone());
                self.unassigned.push(Unassigned { operation, symbol: result, warning });
            }
            symbols.push(symbol);
        }
        ActionKind::Call { operation, arguments, receivers: symbols }
    }
}

/// Some models type a result in the precondition. That types it, and restricts nothing.
fn without_result_typing(body: Action, results: &[SymbolId]) -> Action {
    let ActionKind::Require(condition, inner) = body.kind else { return body };
    let is_about_inputs =
        |conjunct: &Expr| !conjunct.free_symbols().iter().any(|symbol| results.contains(symbol));
    let condition =
        Expr::and(condition.conjuncts().into_iter().filter(is_about_inputs), condition.span());
    Action { kind: ActionKind::Require(condition, inner), span: body.span }
}
