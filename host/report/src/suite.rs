//! A model and its suite, for people.

use hil_model::{Diagnostic, Model, Operation, SymbolId};
use hil_suite::{Class, Kind, Status, Suite};
use itertools::Itertools;

use crate::text::{counted, inert, table, trace};

/// Of the classes that are proved to need no test, this many are explained unless all are asked for.
const MAX_EXPLAINED: usize = 12;

/// What `hil check` says of a model that is free of errors.
pub fn outline(model: &Model) -> String {
    let names = |symbols: &[SymbolId]| symbols.iter().map(|&symbol| &model[symbol].name).join(", ");
    let signature = |operation: &Operation| {
        let results = if operation.results.is_empty() {
            String::new()
        } else {
            names(&operation.results) + " <-- "
        };
        let parameters = if operation.parameters.is_empty() {
            String::new()
        } else {
            format!("({})", names(&operation.parameters))
        };
        format!("  {results}{}{parameters}\n", operation.name)
    };
    let counts = [
        counted(model.operations.len(), "operation"),
        counted(model.variables.len(), "variable"),
        counted(model.invariant.len(), "invariant conjunct"),
    ];
    format!(
        "{}: {}\n{}",
        model.name,
        counts.join(", "),
        model.operations.iter().map(|it| signature(it)).join("")
    )
}

/// The suite's own warnings, and one for the shortest trace on which the model breaks its invariant.
pub fn warnings(model: &Model, suite: &Suite) -> Vec<Diagnostic> {
    let fault = suite.faults.first().map(|fault| {
        let others = match suite.faults.len() - 1 {
            0 => String::new(),
            count => {
                format!("; it breaks {} too, as suite.json shows", counted(count, "other clause"))
            }
        };
        Diagnostic::warning(format!(
            "the model breaks its own invariant: {}",
            trace(model, &fault.trace)
        ))
        .label(fault.clause.span(), "false after that")
        .help(format!("tests avoid such states where they can{others}"))
    });
    fault.into_iter().chain(suite.warnings.iter().cloned()).collect()
}

pub fn totals(model: &Model, suite: &Suite) -> String {
    let statuses =
        Status::ALL.map(|status| format!("{} {}", suite.count(status), status.name())).join(", ");
    let (tests, steps) = (counted(suite.tests.len(), "test"), counted(suite.steps(), "step"));
    let omissions =
        suite.omissions.iter().map(|omission| format!("left out of {}\n", inert(omission)));
    format!(
        "{}: {tests} of {steps}; classes: {statuses}\n{}",
        model.name,
        omissions.collect::<String>()
    )
}

/// Classes per operation, and why those without a test have none.
pub fn summary(model: &Model, suite: &Suite, explains_all: bool) -> String {
    let mut rows = vec![
        ["operation", "valid tests", "invalid tests", "infeasible", "unreachable", "unknown"]
            .map(str::to_owned)
            .into(),
    ];
    let mut classes = suite.classes.iter().into_group_map_by(|class| class.operation);
    for (index, operation) in model.operations.iter().enumerate() {
        let own = classes.remove(&index).unwrap_or_default();
        let count = |wanted: &dyn Fn(&Class) -> bool| {
            own.iter().filter(|class| wanted(class)).count().to_string()
        };
        let tested = [Kind::Valid, Kind::Invalid]
            .map(|kind| count(&|class| class.status == Status::Tested && class.kind == kind));
        let untested =
            Status::ALL[1..].iter().map(|&status| count(&|class| class.status == status));
        rows.push([operation.name.to_string()].into_iter().chain(tested).chain(untested).collect());
    }
    let guarantee = suite.guarantee.iter().map(|it| inert(&it.statement) + "\n").join("");
    table(&rows)
        + &explanations(model, suite, explains_all)
        + "\n"
        + &guarantee
        + &totals(model, suite)
}

fn explanations(model: &Model, suite: &Suite, explains_all: bool) -> String {
    let untested = suite.classes.iter().filter(|class| class.status != Status::Tested);
    let mut untested =
        untested.sorted_by_key(|class| (class.status != Status::Unknown, class.kind)).collect_vec();
    let unknown = suite.count(Status::Unknown);
    let rest = untested.split_off(if explains_all {
        untested.len()
    } else {
        untested.len().min(unknown + MAX_EXPLAINED)
    });
    let explain = |class: &&Class| {
        let (status, kind, place) =
            (class.status.name(), class.kind.name(), model.sources.place(class.span));
        let (predicate, reason) =
            (model.printer().expr(&class.predicate()), class.reason.as_deref().unwrap_or_default());
        inert(&format!(
            "\n{status}: {} ({kind}, {place})\n  class: {predicate}\n  why:   {reason}\n",
            class.id
        ))
    };
    let mut text: String = untested.iter().map(explain).collect();
    if !rest.is_empty() {
        let negating = rest.iter().filter(|class| class.kind == Kind::BrokenInvariant).count();
        text += &format!(
            "\n{} more are proved to need no test; {negating} of them negate the invariant. `--explain` and suite.json give each reason.\n",
            rest.len()
        );
    }
    text
}
