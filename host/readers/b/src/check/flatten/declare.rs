//! Declares a machine's parameters, sets and constants in the one name space of the model.

use std::collections::BTreeMap;

use hil_model::{Diagnostic, GivenSet, Name, Role, SetId, Sizing, Span, SymbolId};
use itertools::Itertools;

use super::{Exports, Flattener};
use crate::check::Entity;
use crate::check::unify::Ty;
use crate::syntax::{Ident, Machine, SetSyntax};

impl Flattener<'_> {
    pub(super) fn declare(
        &mut self,
        ident: &Ident,
        entity: Entity,
        takes_prefix: bool,
        exports: &mut Exports,
    ) {
        exports.names.insert(ident.name.clone(), (entity, takes_prefix));
        self.declare_privately(ident, entity);
    }

    fn declare_privately(&mut self, ident: &Ident, entity: Entity) {
        let first = match self.checker.globals.insert(ident.name.clone(), entity) {
            Some(same) if same == entity => return,
            Some(Entity::Symbol(symbol)) => self.checker.symbols[symbol.index()].span,
            Some(Entity::Set(set) | Entity::Element(set, _)) => {
                self.checker.sets[usize::from(set.0)].span
            }
            None => return,
        };
        self.declared_twice(&ident.name, ident.span, first);
    }

    pub(super) fn declared_twice(&mut self, name: &str, again: Span, first: Span) {
        let error = Diagnostic::error(format!("`{name}` is declared twice"))
            .label(again, "again")
            .label(first, "first");
        self.checker.diagnostics.push(error.help("rename one of them"));
    }

    pub(super) fn declare_parameters(
        &mut self,
        machine: &Machine,
        prefix: &str,
        is_top: bool,
        exports: &mut Exports,
    ) {
        for ident in &machine.parameters {
            let is_set = !ident.name.contains(char::is_lowercase);
            if is_set && is_top {
                self.declare_set(&SetSyntax { name: ident.clone(), elements: Vec::new() }, exports);
                exports
                    .parameters
                    .extend(self.checker.look_up(&ident.name).map(|set| (ident.name.clone(), set)));
                continue;
            }
            // Parameters of different machines often share a name, and the model has one name space.
            let is_taken = |name: &str| {
                self.model
                    .constants
                    .iter()
                    .any(|it| &*self.checker.symbols[it.index()].name == name)
            };
            let is_declared_above = !is_top && self.is_declared_outside(machine, &ident.name);
            let mut name = format!("{prefix}{}", ident.name);
            if is_taken(&name) || (is_declared_above && prefix.is_empty()) {
                name = format!("{prefix}{}.{}", machine.name.name, ident.name);
            }
            let symbol = self.checker.new_symbol(name.into(), Role::Constant, ident.span);
            self.declare_privately(ident, Entity::Symbol(symbol));
            self.model.constants.push(symbol);
            exports.parameters.push((ident.name.clone(), Entity::Symbol(symbol)));
        }
    }

    /// A refinement has the parameters of its abstraction, whether or not it lists them.
    pub(super) fn inherit_parameters(
        &mut self,
        machine: &Machine,
        refined: &Exports,
        exports: &mut Exports,
    ) {
        let names = || refined.parameters.iter().map(|(name, _)| name);
        if let Some(first) = machine.parameters.first()
            && !machine.parameters.iter().map(|ident| &ident.name).eq(names())
        {
            let help = format!(
                "a refinement repeats those of its abstraction: `({})`",
                names().join(", ")
            );
            self.checker.error("these parameters differ from the abstraction's", first.span, help);
        }
        self.checker.globals.extend(refined.parameters.iter().cloned());
        exports.parameters = refined.parameters.clone();
    }

    pub(super) fn declare_statics(&mut self, machine: &Machine, exports: &mut Exports) {
        for set in &machine.clauses.sets {
            self.declare_set(set, exports);
        }
        for ident in &machine.clauses.constants {
            self.declare_constant(ident, exports);
        }
    }

    fn declare_constant(&mut self, ident: &Ident, exports: &mut Exports) -> SymbolId {
        let symbol = match self.inherited.get(&ident.name) {
            Some(&Entity::Symbol(same)) if self.model.constants.contains(&same) => same,
            _ => *self.constants.entry(ident.span).or_insert_with(|| {
                let symbol =
                    self.checker.new_symbol(ident.name.clone(), Role::Constant, ident.span);
                self.model.constants.push(symbol);
                symbol
            }),
        };
        self.declare(ident, Entity::Symbol(symbol), false, exports);
        symbol
    }

    fn is_declared_outside(&self, machine: &Machine, name: &Name) -> bool {
        let others = self.project.machines().filter(|other| !std::ptr::eq(*other, machine));
        let mut declared = others.flat_map(|other| {
            let sets =
                other.clauses.sets.iter().flat_map(|set| set.elements.iter().chain([&set.name]));
            other
                .parameters
                .iter()
                .chain(&other.clauses.constants)
                .chain(&other.clauses.variables)
                .chain(sets)
        });
        declared.any(|ident| ident.name == *name)
    }

    /// A set that another machine declares with the same elements is that same set.
    fn declare_set(&mut self, syntax: &SetSyntax, exports: &mut Exports) {
        let Ident { name, span } = syntax.name.clone();
        // An implementation may make a deferred set a range of integers, or another set.
        let mut valued = self.project.machines().flat_map(|machine| &machine.clauses.values);
        if syntax.elements.is_empty() && valued.any(|(ident, _)| ident.name == name) {
            let symbol = self.declare_constant(&syntax.name, exports);
            let any_set = Ty::set(&self.checker.types.unknown());
            return self.checker.expect_type(&self.checker.type_of(symbol), &any_set, span);
        }
        let elements = syntax.elements.iter().map(|element| element.name.clone()).collect_vec();
        for again in syntax.elements.iter().duplicates_by(|element| &element.name) {
            self.declared_twice(&again.name, again.span, span);
        }
        let sets = &mut self.checker.sets;
        let index = sets.iter().position(|known| known.name == name).unwrap_or(sets.len());
        let Ok(set) = u16::try_from(index).map(SetId) else {
            return self.checker.error("the model has too many sets", self.model.span, "split it");
        };
        if index == sets.len() {
            let sizing = if elements.is_empty() { Sizing::Default } else { Sizing::Enumerated };
            sets.push(GivenSet { name: name.clone(), elements: elements.clone(), sizing, span });
        }
        if self.inherited.contains_key(&name)
            && sets[index].elements.is_empty()
            && !elements.is_empty()
        {
            (sets[index].elements, sets[index].sizing) = (elements.clone(), Sizing::Enumerated);
        }
        let known = sets[index].clone();
        if !known.elements.iter().sorted().eq(elements.iter().sorted()) {
            let error =
                Diagnostic::error(format!("`{name}` is declared twice, with different elements"));
            let help = "declare it once, in a machine that the others SEE";
            self.checker
                .diagnostics
                .push(error.label(span, "again").label(known.span, "first").help(help));
        }
        self.declare(&syntax.name, Entity::Set(set), false, exports);
        let indices: BTreeMap<&Name, u32> = known.elements.iter().zip(0..).collect();
        for element in &syntax.elements {
            self.declare(
                element,
                Entity::Element(set, indices.get(&element.name).copied().unwrap_or(0)),
                false,
                exports,
            );
        }
    }
}
