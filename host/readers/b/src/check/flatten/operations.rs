//! The operations that a machine offers: its own, those it promotes, and those it inherits.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hil_model::{Action, ActionKind, Diagnostic, Expr, Name, Operation, did_you_mean};
use itertools::Itertools;

use super::gluing::Gluing;
use super::{Exports, Flattener};
use crate::syntax::{Ident, Machine, OperationSyntax};

/// Every later stage recurses through calls.
const MAX_CALL_DEPTH: usize = 32;

impl Flattener<'_> {
    /// Makes the local operations callable. Each is specified in `LOCAL_OPERATIONS`, and
    /// implemented in `OPERATIONS`, where it may call the others.
    pub(super) fn define_local_operations(
        &mut self,
        machine: &Machine,
        prefix: &str,
        exports: &Exports,
    ) {
        let mut waiting = BTreeMap::new();
        // A specification may say what becomes of an imported machine's variables.
        let own = self.checker.own_variables.clone();
        self.checker.own_variables.extend(exports.parts.iter().flat_map(|part| &part.variables));
        for syntax in &machine.clauses.local_operations {
            let specified = self.operation(syntax, prefix, None, &Gluing::default());
            let name = &syntax.name.name;
            match machine.clauses.operations.iter().find(|it| it.name.name == *name) {
                Some(body) => drop(waiting.insert(name.clone(), (body, specified))),
                None => drop(self.checker.callable.insert(name.clone(), specified)),
            }
        }
        self.checker.own_variables = own;
        let mut rounds = 0;
        while let Some((_, (first, _))) = waiting.first_key_value() {
            rounds += 1;
            let is_ready =
                |body: &OperationSyntax| !body.callees.iter().any(|it| waiting.contains_key(it));
            let ready = waiting.values().map(|it| it.0).filter(|body| is_ready(body)).collect_vec();
            if ready.is_empty() || rounds > MAX_CALL_DEPTH {
                let message = format!(
                    "local operations call each other in a cycle, or over {MAX_CALL_DEPTH} deep"
                );
                self.checker.error(message, first.name.span, "B has no recursion: use WHILE");
                let specifications = waiting.into_iter().map(|(name, (_, it))| (name, it));
                return self.checker.callable.extend(specifications);
            }
            for body in ready {
                let specified = waiting.remove(&body.name.name).map(|it| it.1);
                let operation =
                    self.operation(body, prefix, specified.as_deref(), &Gluing::default());
                self.checker.callable.insert(body.name.name.clone(), operation);
            }
        }
    }

    fn operation(
        &mut self,
        syntax: &OperationSyntax,
        prefix: &str,
        refined: Option<&Operation>,
        gluing: &Gluing,
    ) -> Arc<Operation> {
        let shape = (syntax.parameters.len(), syntax.results.len());
        let refined = refined.filter(|it| self.checker.has_header(it, shape, &syntax.name));
        let name = format!("{prefix}{}", syntax.name.name).into();
        let operation = self.checker.operation(syntax, name, refined);
        Arc::new(match refined {
            Some(refined) => gluing.refine(self.checker, operation, refined),
            None => operation,
        })
    }

    /// Completes `exports`, which has the operations of the machines that this one extends.
    pub(super) fn define_operations(
        &mut self,
        machine: &Machine,
        prefix: &str,
        (refined, gluing): (&Exports, &Gluing),
        exports: &mut Exports,
    ) {
        let mut unrefined: BTreeMap<Name, Arc<Operation>> =
            refined.operations.iter().cloned().collect();
        let local: BTreeSet<&Name> =
            machine.clauses.local_operations.iter().map(|it| &it.name.name).collect();
        let promoted =
            machine.clauses.promotes.iter().filter_map(|it| self.promoted(it)).collect_vec();
        let borrowed = [promoted, std::mem::take(&mut exports.operations)].concat();
        for syntax in machine.clauses.operations.iter().filter(|it| !local.contains(&it.name.name))
        {
            let name = &syntax.name.name;
            let operation =
                self.operation(syntax, prefix, unrefined.remove(name).as_deref(), gluing);
            exports.operations.push((name.clone(), operation));
        }
        for (name, operation) in borrowed.into_iter().unique_by(|it| Arc::as_ptr(&it.1)) {
            let operation = match unrefined.remove(&name) {
                Some(refined) if !Arc::ptr_eq(&refined, &operation) => {
                    let call = self.forwarding(&refined, operation);
                    Arc::new(gluing.refine(self.checker, call, &refined))
                }
                _ => operation,
            };
            exports.operations.push((name, operation));
        }
        for (name, operation) in
            refined.operations.iter().filter(|it| unrefined.contains_key(&it.0))
        {
            if gluing.leaves_intact(&operation.body) {
                exports.operations.push((name.clone(), operation.clone()));
                continue;
            }
            let message =
                format!("`{}` does not refine `{name}`, so that has no tests", machine.name.name);
            let help = "it uses a variable that disappears: write it again in the refinement";
            self.checker
                .diagnostics
                .push(Diagnostic::warning(message).at(operation.span).help(help));
        }
        let declared = exports.operations.iter().map(|(name, it)| (name.clone(), it.span));
        self.report_duplicates(declared.collect());
    }

    fn promoted(&mut self, Ident { name, span }: &Ident) -> Option<(Name, Arc<Operation>)> {
        let callable = &self.checker.callable;
        let operation = callable.get(name).cloned();
        if operation.is_none() {
            let help = did_you_mean(name, callable.keys().map(|name| &**name))
                .unwrap_or_else(|| "name an operation of an included machine".to_owned());
            self.checker.error(format!("there is no operation `{name}` to promote"), *span, help);
        }
        Some((name.clone(), operation?))
    }

    /// An operation with the header of `refined`, which calls `callee`.
    fn forwarding(&mut self, refined: &Operation, callee: Arc<Operation>) -> Operation {
        let Operation { name, parameters, results, .. } = refined.clone();
        let (span, shape) = (callee.span, (callee.parameters.len(), callee.results.len()));
        if self.checker.has_header(refined, shape, &Ident { name: name.clone(), span }) {
            let theirs = callee.parameters.iter().chain(&callee.results);
            for (&ours, &theirs) in parameters.iter().chain(&results).zip(theirs) {
                let [ours, theirs] = [ours, theirs].map(|symbol| self.checker.type_of(symbol));
                self.checker.expect_type(&theirs, &ours, span);
            }
        }
        let arguments = parameters.iter().map(|&symbol| Expr::symbol(symbol, span)).collect();
        let kind = ActionKind::Call { operation: callee, arguments, receivers: results.clone() };
        Operation::new(name, span, parameters, results, Action { kind, span })
    }
}
