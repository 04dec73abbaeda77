//! Resolves names, infers types, and lowers syntax to the model, in one walk.
//!
//! After an error the walk goes on with a placeholder of unknown type, so that one run reports
//! every mistake and no mistake twice.

mod action;
mod bounds;
mod flatten;
mod formula;
mod library;
mod signatures;
mod term;
mod unassigned;
mod unify;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hil_model::{
    BinaryOp, Diagnostic, GivenSet, Name, Operation, Role, SetId, Span, Symbol, SymbolId, Type,
};
use itertools::Itertools;

pub use self::bounds::is_preference;
pub use self::formula::FormulaReader;
pub use self::library::is_library_file;
use self::unassigned::Unassigned;
use self::unify::{Ty, Unifier};
use crate::syntax::Ident;
use crate::{Lowered, Project, ReadOptions, Rejected};

pub fn lower(project: &Project, options: &ReadOptions) -> Result<Lowered, Rejected> {
    let mut checker = Checker::default();
    let mut model = flatten::flatten(&mut checker, project);
    if let Some(on_sets) = checker.settle() {
        checker = Checker { on_sets, ..Checker::default() };
        model = flatten::flatten(&mut checker, project);
        checker.settle();
    }
    model.symbols = checker.finish_symbols(0);
    model.sets = std::mem::take(&mut checker.sets);
    if !checker.has_errors() {
        bounds::apply(&mut checker, &mut model, &project.top, options);
    }
    let has_errors = checker.has_errors();
    if !has_errors {
        let confirmed = checker.unassigned.drain(..).filter(|it| it.is_possible(&model));
        checker.diagnostics.extend(confirmed.map(|it| it.warning));
    }
    let inputs = model.operations.split_off(model.operations.len() - checker.inputs);
    let all = project.warnings.iter().cloned().chain(checker.diagnostics).unique();
    let diagnostics =
        all.sorted_by_key(|diagnostic| diagnostic.labels.first().map(|label| label.span)).collect();
    match has_errors {
        true => Err(Rejected { diagnostics, sources: model.sources }),
        false => Ok(Lowered { model, inputs, warnings: diagnostics }),
    }
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Entity {
    Symbol(SymbolId),
    Set(SetId),
    Element(SetId, u32),
}

/// A symbol whose type may still be unknown.
struct Draft {
    name: Name,
    role: Role,
    ty: Ty,
    span: Span,
}

/// A constraint that must wait until more types are known.
enum Deferred {
    /// The `number`th `*` or `-`, which was taken to be arithmetic.
    Overload {
        number: usize,
        operator: BinaryOp,
        types: [Ty; 3],
        span: Span,
    },
    Field {
        record: Ty,
        name: Ident,
        field: Ty,
    },
}

#[derive(Default)]
struct Checker {
    types: Unifier,
    sets: Vec<GivenSet>,
    symbols: Vec<Draft>,
    diagnostics: Vec<Diagnostic>,
    /// Warnings that can be confirmed only once all types are known.
    unassigned: Vec<Unassigned>,
    /// How many of the model's last operations are those of seen machines.
    inputs: usize,
    /// What the machine being checked can see.
    globals: BTreeMap<Name, Entity>,
    callable: BTreeMap<Name, Arc<Operation>>,
    own_variables: BTreeSet<SymbolId>,
    /// The abstract variables that the refinement being checked does not keep.
    vanished: BTreeSet<SymbolId>,
    /// Whether this is an `ASSERT` or a loop's invariant, which may mention those.
    in_annotation: bool,
    in_library: bool,
    /// The indices of the library's own symbols, for which any type will do if none is inferred.
    generic: BTreeSet<usize>,
    /// The number of actions in each operation, with all that it calls, by where it is named.
    sizes: BTreeMap<Span, usize>,
    /// The same for the operation being checked.
    size: usize,
    /// Innermost last.
    locals: Vec<(Name, SymbolId)>,
    deferred: Vec<Deferred>,
    overloads_seen: usize,
    /// The overloads that an earlier walk found to be on sets.
    on_sets: BTreeSet<usize>,
}

impl Checker {
    fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    fn error(&mut self, message: impl Into<String>, span: Span, help: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error(message).at(span).help(help));
    }

    fn new_symbol(&mut self, name: Name, role: Role, span: Span) -> SymbolId {
        let ty = self.types.unknown();
        self.symbols.push(Draft { name, role, ty, span });
        SymbolId(self.symbols.len() as u32 - 1)
    }

    /// A bound symbol with the name and type of `original`.
    fn bound_copy(&mut self, original: SymbolId, suffix: &str) -> SymbolId {
        let Draft { name, ty, span, .. } = &self.symbols[original.index()];
        let name = format!("{name}{suffix}").into();
        self.symbols.push(Draft { name, role: Role::Bound, ty: ty.clone(), span: *span });
        SymbolId(self.symbols.len() as u32 - 1)
    }

    fn type_of(&self, symbol: SymbolId) -> Ty {
        self.symbols[symbol.index()].ty.clone()
    }

    fn look_up(&self, name: &str) -> Option<Entity> {
        let local = self.locals.iter().rev().find(|(local, _)| &**local == name);
        local.map(|&(_, symbol)| Entity::Symbol(symbol)).or_else(|| self.globals.get(name).copied())
    }

    /// Declares `names` for the length of `inside`.
    fn with_locals<T>(
        &mut self,
        names: &[Ident],
        role: Role,
        inside: impl FnOnce(&mut Self, Vec<SymbolId>) -> T,
    ) -> T {
        let declare = |ident: &Ident| self.new_symbol(ident.name.clone(), role, ident.span);
        let symbols = names.iter().map(declare).collect();
        self.with_names(names, symbols, inside)
    }

    /// Lets `names` stand for `symbols` for the length of `inside`.
    fn with_names<T>(
        &mut self,
        names: &[Ident],
        symbols: Vec<SymbolId>,
        inside: impl FnOnce(&mut Self, Vec<SymbolId>) -> T,
    ) -> T {
        for again in names.iter().duplicates_by(|ident| &ident.name) {
            self.error(
                format!("`{}` is declared twice", again.name),
                again.span,
                "rename one of them",
            );
        }
        let outer = self.locals.len();
        self.locals
            .extend(names.iter().map(|ident| ident.name.clone()).zip(symbols.iter().copied()));
        let result = inside(self, symbols);
        self.locals.truncate(outer);
        result
    }

    fn expect_type(&mut self, found: &Ty, expected: &Ty, span: Span) {
        if !self.types.unify(found, expected) {
            let [found, expected] = [found, expected].map(|ty| self.types.describe(ty, &self.sets));
            let help = if expected == format!("POW({found})") {
                "a set is needed here: write `{…}` around an element, and use `:` for membership"
            } else if found == format!("POW({expected})") {
                "an element is needed here: use `<:` for a subset, and `::` to choose an element"
            } else {
                "B never converts between types; a name has the type of its first use"
            };
            let error = Diagnostic::error(format!("expected {expected}, found {found}"));
            self.diagnostics.push(error.label(span, format!("this is {found}")).help(help));
        }
    }

    /// Resolves what was deferred. If an overload was guessed wrongly, returns those that are on
    /// sets, with which the walk must be repeated.
    fn settle(&mut self) -> Option<BTreeSet<usize>> {
        let mut on_sets = self.on_sets.clone();
        let mut waiting = std::mem::take(&mut self.deferred);
        while !waiting.is_empty() {
            let is_ready = |deferred: &Deferred| match deferred {
                Deferred::Overload { types, .. } => self.are_sets(types).is_some(),
                Deferred::Field { record, .. } => {
                    !matches!(self.types.head(record), Ty::Unknown(_))
                }
            };
            let mut ready = waiting.extract_if(.., |deferred| is_ready(deferred)).collect_vec();
            if ready.is_empty() {
                ready.push(waiting.remove(0));
            }
            for deferred in ready {
                match deferred {
                    Deferred::Field { record, name, field } => {
                        self.expect_field(&record, &name, &field)
                    }
                    Deferred::Overload { number, operator, types, span } => {
                        let is_on_sets = self.are_sets(&types) == Some(true);
                        on_sets.extend(is_on_sets.then_some(number));
                        let (left, right, result) =
                            self.types.of_binary(overloaded(operator, is_on_sets));
                        types
                            .iter()
                            .zip([left, right, result])
                            .for_each(|(found, expected)| self.expect_type(found, &expected, span));
                    }
                }
            }
        }
        (on_sets != self.on_sets).then_some(on_sets)
    }

    /// Whether the first of `types` that is known is a set.
    fn are_sets(&self, types: &[Ty]) -> Option<bool> {
        let known =
            types.iter().map(|ty| self.types.head(ty)).find(|ty| !matches!(ty, Ty::Unknown(_)));
        known.map(|ty| matches!(ty, Ty::Set(_)))
    }

    fn expect_field(&mut self, record: &Ty, name: &Ident, field: &Ty) {
        let fields = match self.types.head(record) {
            Ty::Record(fields) => fields.to_vec(),
            _ => Vec::new(),
        };
        match fields.iter().find(|(known, _)| *known == name.name) {
            Some((_, ty)) => self.expect_type(ty, field, name.span),
            None => {
                let help = format!("its type is {}", self.types.describe(record, &self.sets));
                self.error(format!("this value has no field `{}`", name.name), name.span, help);
            }
        }
    }

    fn finish_symbols(&mut self, from: usize) -> Vec<Symbol> {
        for index in std::mem::take(&mut self.generic) {
            self.types.complete(&self.symbols[index].ty);
        }
        // After another error, an unknown type is probably its result, and is not reported.
        let reports = !self.has_errors();
        let finish = |Draft { name, role, ty, span }: &Draft| {
            let ty = self.types.finish(ty).unwrap_or_else(|| {
                let error =
                    Diagnostic::error(format!("the type of `{name}` cannot be inferred")).at(*span);
                self.diagnostics.extend(
                    reports.then(|| error.help(format!("state it, as in `{name} : BOOL`"))),
                );
                Type::Bool
            });
            Symbol { name: name.clone(), role: *role, ty, span: *span }
        };
        self.symbols[from..].iter().map(finish).collect()
    }
}

fn overloaded(arithmetic: BinaryOp, is_on_sets: bool) -> BinaryOp {
    match arithmetic {
        BinaryOp::Multiply if is_on_sets => BinaryOp::Product,
        BinaryOp::Subtract if is_on_sets => BinaryOp::Difference,
        _ => arithmetic,
    }
}
