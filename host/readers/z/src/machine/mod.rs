//! Makes a model of the schemas: variables, an invariant, an initialisation and operations.

mod export;
mod plan;
mod roles;
mod solvability;

use std::collections::BTreeMap;
use std::sync::Arc;

use hil_model::{
    Action, ActionKind, Bounds, Diagnostic, Expr, Model, Name, Operation, Role, Span, SymbolId,
};
use indexmap::IndexMap;
use itertools::Itertools;

use self::export::Exported;
use self::plan::{MAX_CASES, Planner, Step, under};
use crate::Specification;
use crate::check::{Meaning, NamedSchema, plain};
use crate::logic::{Facts, Formulas, Values, all, guards_first};
use crate::types::Ty;

struct Machine<'w> {
    formulas: Formulas,
    exported: Exported,
    variables: IndexMap<Name, SymbolId>,
    /// The predicate of the state schema, over the variables.
    invariant: Expr,
    warnings: &'w mut Vec<Diagnostic>,
}

pub fn lower(
    specification: &Specification,
    meaning: Meaning,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Model, Diagnostic> {
    let Meaning { formulas, constants, properties, conjectures, schemas } = meaning;
    let roles = roles::find(&schemas, &specification.roles, warnings)?;
    let span = roles.state.map_or(specification.span, |state| state.ident.span);
    let exported = Exported::new(&formulas.types.sets);
    let invariant = Expr::truth(true, span);
    let mut machine =
        Machine { formulas, exported, variables: IndexMap::new(), invariant, warnings };
    machine.formulas.renew_budget();
    if let Some((names, named)) = &roles.variables {
        machine.declare_variables(named, |name| names.contains(name));
    }
    let variables = machine.variables.values().copied().collect_vec();
    let model_variables = machine.exported.each_symbol(&machine.formulas, &variables);
    let model_constants = machine.exported.each_symbol(&machine.formulas, &constants);
    if let Some(state) = roles.state {
        machine.invariant = machine.about_the_state(state)?;
    }
    // As in ProB, this schema is a claim to be checked, where the state's own is enforced.
    let claim = schemas.get("Invariant").map(|claim| machine.about_the_state(claim)).transpose()?;
    let invariant = [machine.invariant.clone()].into_iter().chain(claim);
    let invariant = invariant.flat_map(|it| guards_first(&it)).unique().collect_vec();

    let mut facts = Facts::default();
    properties.iter().for_each(|property| facts.assume(property));
    machine.note_enumerated(&mut facts, &constants);
    let initialisation = machine.initialisation(&mut facts, &roles.inits, span)?;
    facts.assume(&machine.invariant);
    machine.note_enumerated(&mut facts, &variables);
    let operation = |named| facts.scoped(|facts| machine.operation(facts, named).map(Arc::new));
    let operations = roles.operations.iter().copied().map(operation).try_collect()?;

    let Machine { formulas, mut exported, .. } = machine;
    let [properties, invariant, assertions] =
        [properties, invariant, conjectures].map(|all| exported.each(&formulas, &all));
    Ok(Model {
        points: Default::default(),
        domains: Default::default(),
        name: specification.name.clone(),
        span,
        sources: specification.sources.clone(),
        bounds: Bounds::default(),
        sets: formulas.types.sets,
        symbols: exported.symbols,
        constants: model_constants,
        properties,
        variables: model_variables.into(),
        invariant,
        assertions,
        initialisation,
        operations,
        abstractions: Vec::new(),
        labels: Vec::new(),
    })
}

impl Machine<'_> {
    fn declare_variables(&mut self, named: &NamedSchema, is_variable: impl Fn(&str) -> bool) {
        for (name, &symbol) in &named.schema.components {
            let name: Name = name.strip_suffix('\'').unwrap_or(name).into();
            if is_variable(&name) && !self.variables.contains_key(&name) {
                let (ty, span) = (self.formulas[symbol].ty.clone(), self.formulas[symbol].span);
                let variable = self.formulas.declare(plain(&name), Role::Variable, ty, span);
                self.variables.insert(name, variable);
            }
        }
    }

    fn note_enumerated(&self, facts: &mut Facts, symbols: &[SymbolId]) {
        let types = &self.formulas.types;
        for &symbol in symbols {
            if let Ty::Given(set) = types.solved(&self.formulas[symbol].ty)
                && let count @ 1.. = types.sets[usize::from(set.0)].elements.len()
            {
                facts.assume_enumerated(&self.formulas.mention(symbol), count);
            }
        }
    }

    /// The predicate of a schema, with the symbol that `stand_in` gives for each component.
    fn predicate(
        &mut self,
        named: &NamedSchema,
        mut stand_in: impl FnMut(&mut Self, &Name, SymbolId) -> Result<SymbolId, Diagnostic>,
    ) -> Result<Expr, Diagnostic> {
        let mut values = Values::new();
        for (name, &component) in &named.schema.components {
            let symbol = stand_in(self, name, component)?;
            let [found, expected] = [component, symbol].map(|it| self.formulas[it].ty.clone());
            let types = &mut self.formulas.types;
            if !types.unify(&found, &expected) {
                let [found, expected] = [found, expected].map(|ty| types.describe(&ty));
                let message = format!(
                    "`{name}` is `{found}` in `{}`, and `{expected}` in the state",
                    named.ident.name
                );
                return Err(Diagnostic::error(message)
                    .at(self.formulas[component].span)
                    .help("include the state schema instead"));
            }
            values.insert(component, self.formulas.mention(symbol));
        }
        let predicate = self.formulas.substitute(&named.schema.predicate, &values);
        let predicate = self.formulas.with_shared_binders(&predicate);
        self.formulas.within_limits(named.ident.span).map(|()| predicate)
    }

    fn about_the_state(&mut self, named: &NamedSchema) -> Result<Expr, Diagnostic> {
        self.predicate(named, |this, name, component| {
            this.variables.get(name).copied().ok_or_else(|| {
                Diagnostic::error(format!(
                    "`{name}` is in `{}`, and is no variable of the state",
                    named.ident.name
                ))
                .at(this.formulas[component].span)
                .help("this schema may only speak of one state")
            })
        })
    }

    /// An unknown for the next value of each variable, by the variable's name.
    fn after_state(&mut self) -> IndexMap<Name, SymbolId> {
        let unknown = |(name, &variable): (&Name, &SymbolId)| {
            let unknown = self.formulas.copy(variable, Role::Bound);
            self.formulas.symbols[unknown.index()].name = format!("{}'", plain(name)).into();
            (name.clone(), unknown)
        };
        self.variables.iter().map(unknown).collect()
    }

    /// Solves `predicate`, together with the invariant, for the state `after`.
    fn plan(
        &mut self,
        facts: &mut Facts,
        predicate: Expr,
        after: &IndexMap<Name, SymbolId>,
        others: &[(SymbolId, Option<SymbolId>)],
        has_state: bool,
    ) -> Option<Step> {
        let pairs = after.values().copied().zip(self.variables.values().copied());
        let primed =
            pairs.clone().map(|(unknown, it)| (it, self.formulas.mention(unknown))).collect();
        let (kept, span) = (self.formulas.substitute(&self.invariant, &primed), predicate.span());
        let results = others.iter().filter_map(|&(unknown, result)| Some((unknown, result?)));
        let targets: BTreeMap<_, _> = pairs.chain(results).collect();
        let unknowns =
            after.values().copied().chain(others.iter().map(|&(it, _)| it)).collect_vec();
        let Machine { formulas, exported, .. } = self;
        facts.renew_budget();
        Planner { formulas, exported, targets, has_state, cases_left: MAX_CASES }.plan(
            facts,
            &all([predicate, kept], span),
            &unknowns,
        )
    }

    /// A step that cannot be taken stands under a false condition.
    fn conditional(
        &mut self,
        kind: fn(Expr, Box<Action>) -> ActionKind,
        step: Option<Step>,
        named: &NamedSchema,
    ) -> Result<Action, Diagnostic> {
        let span = named.ident.span;
        self.formulas.within_limits(span)?;
        let Step { guard, action } = step.unwrap_or_else(|| {
            let warning = Diagnostic::warning(format!("nothing satisfies `{}`", named.ident.name));
            self.warnings
                .push(warning.at(span).help("its predicate contradicts itself or the state's"));
            Step { guard: vec![Expr::truth(false, span)], action: Action::skip(span) }
        });
        Ok(under(kind, self.exported.expr(&self.formulas, &Expr::and(guard, span)), action))
    }

    fn initialisation(
        &mut self,
        facts: &mut Facts,
        inits: &[&NamedSchema],
        span: Span,
    ) -> Result<Action, Diagnostic> {
        let Some(first) = inits.first() else {
            if self.variables.is_empty() {
                return Ok(Action::skip(span));
            }
            let warning =
                Diagnostic::warning("the state has no initialisation, so no test can reach it");
            self.warnings.push(warning.at(span).help("add a schema named `Init` that includes it"));
            return Ok(Action { kind: ActionKind::Choice(Vec::new()), span });
        };
        self.formulas.renew_budget();
        let (after, mut others, mut conjuncts) = (self.after_state(), Vec::new(), Vec::new());
        for init in inits {
            let has_primes = init.schema.components.keys().any(|name| name.ends_with('\''));
            conjuncts.push(self.predicate(init, |this, name, component| {
                let variable = if has_primes { name.strip_suffix('\'') } else { Some(&**name) };
                Ok(variable.and_then(|name| after.get(name).copied()).unwrap_or_else(|| {
                    others.push((this.formulas.copy(component, Role::Bound), None));
                    others[others.len() - 1].0
                }))
            })?);
        }
        let step = self.plan(facts, all(conjuncts, first.ident.span), &after, &others, false);
        self.conditional(ActionKind::Guard, step, first)
    }

    fn operation(
        &mut self,
        facts: &mut Facts,
        named: &NamedSchema,
    ) -> Result<Operation, Diagnostic> {
        self.formulas.renew_budget();
        let (after, mut parameters, mut others) = (self.after_state(), Vec::new(), Vec::new());
        let predicate = self.predicate(named, |this, name, component| {
            let next = name.strip_suffix('\'').and_then(|name| after.get(name));
            if let Some(&symbol) = next.or(this.variables.get(name)) {
                return Ok(symbol);
            }
            if name.ends_with('?') {
                parameters.push(this.formulas.copy(component, Role::Parameter));
                return Ok(parameters[parameters.len() - 1]);
            }
            let result = name.ends_with('!').then(|| this.formulas.copy(component, Role::Result));
            if result.is_none() {
                let message = format!("`{name}` is no variable, input or output, so `{}` may give it any value that fits", named.ident.name);
                let warning = Diagnostic::warning(message).at(this.formulas[component].span);
                this.warnings.push(warning.help(r"mark an input with `?`, or say that this is meant with `\hide`"));
            }
            others.push((this.formulas.copy(component, Role::Bound), result));
            Ok(others[others.len() - 1].0)
        })?;
        self.note_enumerated(facts, &parameters);
        let results = others.iter().filter_map(|&(_, result)| result).collect_vec();
        let [parameters, results] =
            [parameters, results].map(|all| self.exported.each_symbol(&self.formulas, &all));
        let step = self.plan(facts, predicate, &after, &others, true);
        let body = self.conditional(ActionKind::Require, step, named)?;
        Ok(Operation::new(plain(&named.ident.name), named.ident.span, parameters, results, body))
    }
}
