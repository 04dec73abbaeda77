//! Merges a machine and everything that it sees or includes into one model.

mod declare;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use hil_model::{
    Action, ActionKind, Bounds, Comparison, Diagnostic, Expr, Model, Name, Operation, Role, Span,
    SymbolId, did_you_mean,
};
use itertools::Itertools;

use super::unify::Ty;
use super::{Checker, Entity};
use crate::Project;
use crate::syntax::{Ident, Machine, Reference, Relation, Term};

/// Renamed inclusion can double the number of machines at each level.
const MAX_INSTANCES: usize = 2_000;

/// What one copy of a machine offers to those that see or include it.
#[derive(Default)]
struct Exports {
    /// Each name, and whether a renamed inclusion puts its prefix on it.
    names: BTreeMap<Name, (Entity, bool)>,
    operations: Vec<(Name, Arc<Operation>)>,
    parameters: Vec<SymbolId>,
}

struct Flattener<'a> {
    checker: &'a mut Checker,
    project: &'a Project,
    model: Model,
    /// By prefix and name, so that a machine which is seen from several places is one machine.
    instances: BTreeMap<(String, Name), Rc<Exports>>,
    /// Copies of a machine share its constants.
    constants: BTreeMap<Span, SymbolId>,
    initialisations: Vec<Action>,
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
        variables: Vec::new(),
        invariant: Vec::new(),
        assertions: Vec::new(),
        initialisation: Action::skip(span),
        operations: Vec::new(),
    };
    let mut flattener = Flattener {
        checker,
        project,
        model,
        instances: BTreeMap::new(),
        constants: BTreeMap::new(),
        initialisations: Vec::new(),
    };
    let exports = flattener.instantiate(&project.top, "", true);
    flattener.model.operations =
        exports.operations.into_iter().map(|(_, operation)| operation).collect();
    flattener.model.initialisation.kind =
        ActionKind::Sequence(std::mem::take(&mut flattener.initialisations));
    flattener.report_open_ends();
    flattener.model
}

impl Flattener<'_> {
    fn instantiate(&mut self, machine: &Machine, prefix: &str, is_top: bool) -> Exports {
        let clauses = &machine.clauses;
        let used = clauses
            .references
            .iter()
            .map(|reference| (reference, self.instance(reference, prefix)))
            .collect_vec();
        let mut exports = Exports::default();
        self.checker.callable.clear();
        for (reference, other) in &used {
            self.import(reference, other, &mut exports);
        }
        self.checker.globals =
            exports.names.iter().map(|(name, &(entity, _))| (name.clone(), entity)).collect();
        self.declare_statics(machine, prefix, is_top, &mut exports);
        self.static_clause(clauses.constraints.iter().chain(&clauses.properties));
        for (reference, other) in
            used.iter().filter(|(reference, _)| reference.relation != Relation::Sees)
        {
            self.pass_arguments(reference, other);
        }

        self.checker.own_variables.clear();
        for ident in &clauses.variables {
            let symbol = self.checker.new_symbol(
                format!("{prefix}{}", ident.name).into(),
                Role::Variable,
                ident.span,
            );
            self.declare(ident, Entity::Symbol(symbol), true, &mut exports);
            self.checker.own_variables.insert(symbol);
            self.model.variables.push(symbol);
        }
        self.model.invariant.extend(
            clauses.invariant.iter().flat_map(|term| self.checker.predicate(term).conjuncts()),
        );
        self.model
            .assertions
            .extend(clauses.assertions.iter().map(|term| self.checker.predicate(term)));
        self.initialisations
            .extend(clauses.initialisation.iter().map(|syntax| self.checker.action(syntax)));
        self.define_operations(machine, prefix, &mut exports);
        exports
    }

    fn instance(&mut self, reference: &Reference, outer_prefix: &str) -> Rc<Exports> {
        let outer_prefix = if reference.relation == Relation::Sees { "" } else { outer_prefix };
        let key = (format!("{outer_prefix}{}", reference.prefix), reference.machine.name.clone());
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
            // Shared names answer to the prefix as well.
            exports.names.insert(renamed(name), (entity, takes_prefix));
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
        for (argument, &parameter) in reference.arguments.iter().zip(&other.parameters) {
            let ty: Ty = self.checker.type_of(parameter);
            let value = self.checker.typed(argument, &ty);
            self.add_properties(
                &Expr::symbol(parameter, argument.span).compare(Comparison::Equal, &value),
            );
        }
    }

    fn define_operations(&mut self, machine: &Machine, prefix: &str, exports: &mut Exports) {
        let inherited = std::mem::take(&mut exports.operations);
        for syntax in &machine.clauses.operations {
            let operation =
                self.checker.operation(syntax, format!("{prefix}{}", syntax.name.name).into());
            exports.operations.push((syntax.name.name.clone(), Arc::new(operation)));
        }
        for Ident { name, span } in &machine.clauses.promotes {
            match self.checker.callable.get(name) {
                Some(operation) => exports.operations.push((name.clone(), operation.clone())),
                None => {
                    let help = did_you_mean(name, self.checker.callable.keys().map(|name| &**name));
                    let help = help
                        .unwrap_or_else(|| "name an operation of an included machine".to_owned());
                    self.checker.error(
                        format!("there is no operation `{name}` to promote"),
                        *span,
                        help,
                    );
                }
            }
        }
        exports.operations.extend(inherited);
        exports.operations = exports
            .operations
            .drain(..)
            .unique_by(|(_, operation)| Arc::as_ptr(operation))
            .collect();
        self.report_duplicates(
            exports
                .operations
                .iter()
                .map(|(name, operation)| (name.clone(), operation.span))
                .collect(),
        );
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
        let mut warnings = Vec::new();
        for variable in self
            .model
            .variables
            .iter()
            .filter(|&&it| !self.model.initialisation.always_writes(it))
            .map(draft)
        {
            let warning = Diagnostic::warning(format!(
                "`{}` may be left without a first value",
                variable.name
            ));
            warnings.push(
                warning.at(variable.span).help("assign it on every path of the INITIALISATION"),
            );
        }
        for operation in &self.model.operations {
            for result in
                operation.results.iter().filter(|&&it| !operation.body.always_writes(it)).map(draft)
            {
                let message = format!(
                    "`{}` leaves its result `{}` unassigned on some path",
                    operation.name, result.name
                );
                let help =
                    "there a controller may give any value of its type; assign it if it should not";
                warnings.push(Diagnostic::warning(message).at(result.span).help(help));
            }
        }
        let globals = self.model.constants.iter().chain(&self.model.variables).map(draft);
        let globals = globals.map(|symbol| (symbol.name.clone(), symbol.span)).collect();
        if !self.checker.has_errors() {
            self.checker.diagnostics.extend(warnings);
            self.report_duplicates(globals);
        }
    }
}
