//! A machine's variables, invariant and initialisation, with what it inherits of them.

use std::collections::BTreeSet;
use std::rc::Rc;

use hil_model::{Abstraction, Action, ActionKind, Comparison, Expr, Role, Span, SymbolId};
use itertools::Itertools;

use super::gluing::Gluing;
use super::{Exports, Flattener};
use crate::check::Entity;
use crate::syntax::{Ident, Machine};

/// What one copy of one machine adds to the state of the model.
#[derive(Default)]
pub(super) struct Part {
    pub variables: Vec<SymbolId>,
    pub invariant: Vec<Expr>,
    pub assertions: Vec<Expr>,
    pub initialisation: Vec<Action>,
}

impl Part {
    pub fn merged<'p>(parts: impl IntoIterator<Item = &'p Rc<Part>>) -> Part {
        let mut all = Part::default();
        for part in parts {
            all.variables.extend(&part.variables);
            all.invariant.extend_from_slice(&part.invariant);
            all.assertions.extend_from_slice(&part.assertions);
            all.initialisation.extend_from_slice(&part.initialisation);
        }
        all
    }

    pub fn start(&self, span: Span) -> Action {
        Action { kind: ActionKind::Sequence(self.initialisation.clone()), span }
    }
}

impl Flattener<'_> {
    /// Declares and checks all of the part but its initialisation, which may call local operations.
    /// `exports` has the parts of the machines that this one names.
    pub(super) fn declare_state(
        &mut self,
        machine: &Machine,
        prefix: &str,
        refined: &Exports,
        exports: &mut Exports,
    ) -> (Part, Gluing) {
        let kept: BTreeSet<_> = exports.parts.iter().map(Rc::as_ptr).collect();
        let left = Part::merged(refined.parts.iter().filter(|it| !kept.contains(&Rc::as_ptr(it))));
        let mut vanished: BTreeSet<SymbolId> = left.variables.iter().copied().collect();
        let mut variables = Vec::new();
        for ident in &machine.clauses.variables {
            let symbol = match exports.names.get(&ident.name) {
                Some(&(Entity::Symbol(same), _)) if vanished.remove(&same) => same,
                _ => {
                    let name = format!("{prefix}{}", ident.name).into();
                    self.checker.new_symbol(name, Role::Variable, ident.span)
                }
            };
            self.declare(ident, Entity::Symbol(symbol), true, exports);
            variables.push(symbol);
            if machine.clauses.concrete_variables.contains(&ident.name) {
                exports.concrete.insert(symbol);
            }
        }
        let mut clauses = Vec::new();
        for (name, &(entity, _)) in &refined.names {
            let Entity::Symbol(old) = entity else { continue };
            match exports.names[name].0 {
                _ if !vanished.contains(&old) => {}
                // The variable of an imported machine implements the one of the same name.
                Entity::Symbol(new) if new != old => {
                    let span = self.checker.symbols[new.index()].span;
                    self.checker.expect_type(
                        &self.checker.type_of(new),
                        &self.checker.type_of(old),
                        span,
                    );
                    let [old, new] = [old, new].map(|symbol| Expr::symbol(symbol, span));
                    clauses.push(old.compare(Comparison::Equal, &new));
                }
                _ if refined.concrete.contains(&old) => {
                    vanished.remove(&old);
                    variables.push(old);
                    exports.concrete.insert(old);
                }
                _ => {}
            }
        }
        exports
            .names
            .retain(|_, it| !matches!(it.0, Entity::Symbol(old) if vanished.contains(&old)));
        self.checker.own_variables = variables.iter().copied().collect();

        let stated = machine.clauses.invariant.iter();
        clauses.extend(stated.flat_map(|term| self.checker.predicate(term).conjuncts()));
        let assertions = machine.clauses.assertions.iter().map(|it| self.checker.predicate(it));
        let assertions = left.assertions.iter().cloned().chain(assertions).collect_vec();
        let gluing = Gluing::new(vanished.clone(), &[&left.invariant[..], &clauses].concat());
        if let Some(Ident { name, span }) = refined.machine.clone() {
            let whole = Part::merged(&refined.parts);
            exports.abstractions.push(Abstraction {
                name,
                span,
                variables: vanished.iter().copied().collect(),
                gluing: clauses.iter().filter(|it| gluing.is_abstract(it)).cloned().collect(),
                initialisation: whole.start(span),
                invariant: whole.invariant,
                operations: refined.operations.iter().map(|it| it.1.clone()).collect(),
            });
            exports.abstractions.extend_from_slice(&refined.abstractions);
            // A restated clause may be well defined only where the refinement's own clauses hold.
            let (glued, plain): (Vec<_>, Vec<_>) =
                left.invariant.into_iter().partition(|clause| gluing.is_abstract(clause));
            let all = [plain, clauses, glued].concat();
            clauses = all.iter().filter_map(|clause| gluing.restated(clause)).unique().collect();
        }
        self.checker.vanished = vanished;
        let is_inherited = |start: &Action| {
            machine.clauses.initialisation.is_none() && gluing.leaves_intact(start)
        };
        let part = Part {
            variables,
            invariant: clauses,
            assertions: assertions.iter().filter_map(|it| gluing.restated(it)).collect(),
            initialisation: left.initialisation.into_iter().filter(is_inherited).collect(),
        };
        (part, gluing)
    }
}
