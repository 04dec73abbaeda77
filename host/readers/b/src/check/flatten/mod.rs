//! Merges a machine and everything that it sees, includes or refines into one model.

mod declare;
mod gluing;
mod inputs;
mod operations;
mod state;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use hil_model::{
    Abstraction, Action, Bounds, Comparison, Diagnostic, Expr, Model, Name, Operation, Role, Span,
    SymbolId,
};
use itertools::Itertools;

use self::state::Part;
use super::unassigned::Unassigned;
use super::unify::Ty;
use super::{Checker, Entity};
use crate::Project;
use crate::syntax::{Ident, Machine, Reference, Relation, Term};

/// Renamed inclusion can double the number of machines at each level.
const MAX_INSTANCES: usize = 2_000;

/// What one copy of a machine offers to those that see, include or refine it.
#[derive(Default)]
struct Exports {
    machine: Option<Ident>,
    /// Each name, and whether a renamed inclusion puts its prefix on it.
    names: BTreeMap<Name, (Entity, bool)>,
    operations: Vec<(Name, Arc<Operation>)>,
    parameters: Vec<(Name, Entity)>,
    /// Its own and those of all that it needs, in the order in which they are initialised.
    parts: Vec<Rc<Part>>,
    /// The variables that a refinement keeps without naming them.
    concrete: BTreeSet<SymbolId>,
    abstractions: Vec<Abstraction>,
    /// The machines that it sees, includes or extends. An abstraction's are not kept.
    used: Vec<(Relation, Rc<Exports>)>,
    /// `front.`, or empty.
    prefix: String,
}

struct Flattener<'a> {
    checker: &'a mut Checker,
    project: &'a Project,
    model: Model,
    /// By prefix and name, so that a machine which is seen from several places is one machine.
    instances: BTreeMap<(String, Name), Rc<Exports>>,
    /// Copies of a machine share its constants.
    constants: BTreeMap<Span, SymbolId>,
    /// What the abstractions declare. A set or constant that is declared again is the same one.
    inherited: BTreeMap<Name, Entity>,
}

/// The model, still without its sets and symbols, which `checker` holds.
pub(super) fn flatten(checker: &mut Checker, project: &Project) -> Model {
    let Ident { name, span } = project.top.name.clone();
    let model = Model {
        name,
        span,
        sources: project.sources.clone(),
        bounds: Bounds::default(),
        sets: Vec::new(),
        symbols: Vec::new(),
        constants: Vec::new(),
        properties: Vec::new(),
        variables: Default::default(),
        invariant: Vec::new(),
        assertions: Vec::new(),
        initialisation: Action::skip(span),
        operations: Vec::new(),
        abstractions: Vec::new(),
        points: Default::default(),
        domains: Default::default(),
        labels: project
            .machines()
            .flat_map(|it| &it.labels)
            .unique()
            .sorted_by_key(|it| it.span)
            .cloned()
            .collect(),
    };
    let mut flattener = Flattener {
        checker,
        project,
        model,
        instances: BTreeMap::new(),
        constants: BTreeMap::new(),
        inherited: BTreeMap::new(),
    };
    let exports = flattener.instantiate(&project.top, "", true);
    let whole = Part::merged(&exports.parts);
    let inputs = inputs::of(&exports);
    flattener.checker.inputs = inputs.len();
    let own = exports.operations.into_iter().map(|(_, operation)| operation);
    flattener.model = Model {
        initialisation: whole.start(span),
        variables: whole.variables.into(),
        invariant: whole.invariant,
        assertions: whole.assertions,
        operations: own.chain(inputs).collect(),
        abstractions: exports.abstractions,
        ..flattener.model
    };
    flattener.report_open_ends();
    flattener.model
}

impl Flattener<'_> {
    fn instantiate(&mut self, machine: &Machine, prefix: &str, is_top: bool) -> Exports {
        let clauses = &machine.clauses;
        let (refines, others): (Vec<&Reference>, Vec<&Reference>) =
            clauses.references.iter().partition(|it| it.relation == Relation::Refines);
        let refined = refines.first().map_or_else(Exports::default, |reference| {
            self.instantiate(&self.project.others[&reference.machine.name], prefix, is_top)
        });
        self.inherited.extend(refined.names.iter().map(|(name, it)| (name.clone(), it.0)));
        let used = others.into_iter().map(|it| (it, self.instance(it, prefix))).collect_vec();

        let (name, names) = (Some(machine.name.clone()), refined.names.clone());
        let mut exports = Exports { machine: name, names, ..Exports::default() };
        self.checker.callable.clear();
        self.checker.vanished.clear();
        for (reference, other) in &used {
            self.import(reference, other, &mut exports);
        }
        exports.parts = used
            .iter()
            .flat_map(|it| &it.1.parts)
            .unique_by(|it| Rc::as_ptr(it))
            .cloned()
            .collect();
        self.checker.globals =
            exports.names.iter().map(|(name, &(entity, _))| (name.clone(), entity)).collect();
        match refined.machine {
            Some(_) => self.inherit_parameters(machine, &refined, &mut exports),
            None => self.declare_parameters(machine, prefix, is_top, &mut exports),
        }
        self.declare_statics(machine, &mut exports);
        self.give_values(machine);
        self.static_clause(clauses.constraints.iter().chain(&clauses.properties));
        for (reference, other) in
            used.iter().filter(|(reference, _)| reference.relation != Relation::Sees)
        {
            self.pass_arguments(reference, other);
        }

        let (mut part, gluing) = self.declare_state(machine, prefix, &refined, &mut exports);
        self.define_local_operations(machine, prefix, &exports);
        part.initialisation.extend(clauses.initialisation.iter().map(|it| self.checker.action(it)));
        self.define_operations(machine, prefix, (&refined, &gluing), &mut exports);
        exports.parts.push(Rc::new(part));
        let used = used.into_iter().map(|(reference, other)| (reference.relation, other)).collect();
        Exports { used, prefix: prefix.to_owned(), ..exports }
    }

    fn instance(&mut self, reference: &Reference, outer_prefix: &str) -> Rc<Exports> {
        let key = |outer| (format!("{outer}{}", reference.prefix), reference.machine.name.clone());
        // Inside a renamed copy, a machine sees its sibling in that copy if it has one.
        let is_shared = reference.relation == Relation::Sees
            && !self.instances.contains_key(&key(outer_prefix));
        let key = key(if is_shared { "" } else { outer_prefix });
        if let Some(known) = self.instances.get(&key) {
            return known.clone();
        }
        if self.instances.len() >= MAX_INSTANCES {
            let message = format!("the model includes more than {MAX_INSTANCES} machines");
            self.checker.error(message, self.model.span, "model the copies as a function instead");
            return Rc::default();
        }
        let exports = Rc::new(self.instantiate(&self.project.others[&key.1], &key.0, false));
        self.instances.insert(key, exports.clone());
        exports
    }

    fn import(&mut self, reference: &Reference, other: &Exports, exports: &mut Exports) {
        let renamed = |name: &Name| Name::from(format!("{}{name}", reference.prefix));
        for (name, &(entity, takes_prefix)) in &other.names {
            if !takes_prefix {
                exports.names.insert(name.clone(), (entity, false));
            }
            // A name that the copies share may be written with the prefix too.
            exports.names.insert(renamed(name), (entity, takes_prefix));
        }
        if reference.relation != Relation::Sees {
            exports.concrete.extend(&other.concrete);
        }
        for (name, operation) in &other.operations {
            self.checker.callable.insert(renamed(name), operation.clone());
            if reference.relation == Relation::Extends {
                exports.operations.push((renamed(name), operation.clone()));
            }
        }
    }

    fn static_clause<'t>(&mut self, terms: impl Iterator<Item = &'t Term>) {
        for term in terms {
            let predicate = self.checker.predicate(term);
            self.add_properties(&predicate);
        }
    }

    fn add_properties(&mut self, predicate: &Expr) {
        for conjunct in predicate.conjuncts() {
            let mut free = conjunct
                .free_symbols()
                .into_iter()
                .map(|symbol| &self.checker.symbols[symbol.index()]);
            if let Some(variable) = free.find(|symbol| symbol.role == Role::Variable) {
                let message =
                    format!("constants cannot depend on the variable `{}`", variable.name);
                self.checker.error(message, conjunct.span(), "move this to the INVARIANT");
            }
            self.model.properties.push(conjunct);
        }
    }

    fn pass_arguments(&mut self, reference: &Reference, other: &Exports) {
        let Ident { name, span } = &reference.machine;
        if reference.arguments.len() != other.parameters.len() {
            let help = format!("it takes {}", other.parameters.len());
            return self.checker.error(
                format!("`{name}` is given the wrong number of arguments"),
                *span,
                help,
            );
        }
        for (argument, (_, entity)) in reference.arguments.iter().zip(&other.parameters) {
            let &Entity::Symbol(parameter) = entity else { continue };
            let ty: Ty = self.checker.type_of(parameter);
            let value = self.checker.typed(argument, &ty);
            self.add_properties(
                &Expr::symbol(parameter, argument.span).compare(Comparison::Equal, &value),
            );
        }
    }

    /// `VALUES`: each is one more property.
    fn give_values(&mut self, machine: &Machine) {
        for (Ident { name, span }, term) in &machine.clauses.values {
            match self.checker.look_up(name) {
                Some(Entity::Symbol(symbol))
                    if self.checker.symbols[symbol.index()].role == Role::Constant =>
                {
                    let value = self.checker.typed(term, &self.checker.type_of(symbol));
                    self.add_properties(
                        &Expr::symbol(symbol, *span).compare(Comparison::Equal, &value),
                    );
                }
                Some(_) => {
                    let help = "VALUES is for constants and deferred sets";
                    self.checker.error(format!("`{name}` cannot be given a value"), *span, help);
                }
                None => self.checker.unknown_name(name, *span),
            }
        }
    }

    fn report_duplicates(&mut self, declarations: Vec<(Name, Span)>) {
        let mut first_at = BTreeMap::new();
        for (name, span) in declarations {
            if let Some(first) = first_at.insert(name.clone(), span) {
                self.declared_twice(&name, span, first);
            }
        }
    }

    /// What only the whole model shows.
    fn report_open_ends(&mut self) {
        let draft = |symbol: &SymbolId| &self.checker.symbols[symbol.index()];
        let mut unassigned = Vec::new();
        let is_left_open = |action: &Action, symbol: &SymbolId| !action.always_writes(*symbol);
        let Model { variables, initialisation, operations, .. } = &self.model;
        for &symbol in variables.iter().filter(|it| is_left_open(initialisation, it)) {
            let variable = draft(&symbol);
            let message = format!("`{}` may be left without a first value", variable.name);
            let help = "assign it on every path of the INITIALISATION";
            let warning = Diagnostic::warning(message).at(variable.span).help(help);
            unassigned.push(Unassigned { operation: None, symbol, warning });
        }
        for operation in operations {
            for &symbol in operation.results.iter().filter(|it| is_left_open(&operation.body, it)) {
                let result = draft(&symbol);
                let message = format!(
                    "`{}` leaves its result `{}` unassigned on some path",
                    operation.name, result.name
                );
                let help =
                    "there a controller may give any value of its type; assign it if it should not";
                let warning = Diagnostic::warning(message).at(result.span).help(help);
                unassigned.push(Unassigned { operation: Some(operation.clone()), symbol, warning });
            }
        }
        let globals = self.model.constants.iter().chain(&self.model.variables).map(draft);
        let globals = globals.map(|symbol| (symbol.name.clone(), symbol.span)).collect();
        if !self.checker.has_errors() {
            self.checker.unassigned.extend(unassigned);
            self.report_duplicates(globals);
        }
    }
}
