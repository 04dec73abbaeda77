//! A state space: for people, as JSON, and as a graph.

use std::fmt::Write;

use hil_model::{Constant, Diagnostic, Model, Severity, State, SymbolId, TraceStep, Value};
use hil_search::explore::{Exploration, Failure, Graph, Limit, Trace};
use itertools::Itertools;
use serde_json::{Map, json};

use crate::json::FORMAT;
use crate::text::{counted, inert, trace};

/// A longer value is cut short in a message or a graph. JSON has all of it.
const MAX_VALUE_CHARS: usize = 120;

pub fn summary(model: &Model, found: &Exploration) -> String {
    let extent = match found.limit {
        None => "all that are reachable",
        Some(Limit::States) => "not all: raise `--max-states`",
        Some(Limit::Memory) => "not all: raise `--max-memory`",
        Some(Limit::Start) => "not all: the constants or the initialisation allow too many values",
        Some(Limit::Sampled(..)) => "not all: a few integers stood for a range too wide to try",
        Some(Limit::Refused(..)) => "not all is known: something cannot be evaluated",
    };
    let mut text = format!(
        "{}: {} and {} ({extent})\n",
        model.name,
        counted(found.states, "state"),
        counted(found.transitions, "transition")
    );
    let is_unsure = matches!(found.limit, Some(Limit::Refused(..))) || found.states == 0;
    if found.counterexample().is_none() {
        text += match is_unsure {
            true => "no fault was found in what could be evaluated\n",
            false => "they keep the invariant, and none is a deadlock\n",
        };
    }
    if !found.never_enabled.is_empty() {
        let names = found.never_enabled.iter().map(|&index| &model.operations[index].name);
        let heading = if found.is_complete() { "never enabled" } else { "not seen enabled" };
        text += &format!("{heading}: {}\n", { names }.join(", "));
    }
    inert(&text)
}

pub(crate) fn brief(model: &Model, value: &Value) -> String {
    console::truncate_str(&model.printer().value(value), MAX_VALUE_CHARS, "…").into_owned()
}

/// `a = 1, b = TRUE`.
pub(crate) fn valuation<'v>(
    model: &Model,
    values: impl IntoIterator<Item = (&'v SymbolId, &'v Value)>,
) -> String {
    let equation = |(&symbol, value): (&SymbolId, _)| {
        format!("{} = {}", model[symbol].name, brief(model, value))
    };
    values.into_iter().map(equation).join(", ")
}

pub(crate) fn named<'v>(
    model: &Model,
    values: impl IntoIterator<Item = (&'v SymbolId, &'v Value)>,
) -> Map<String, serde_json::Value> {
    let field = |(&symbol, value): (&SymbolId, _)| {
        (model[symbol].name.to_string(), model.printer().value_of(symbol, value).into())
    };
    values.into_iter().map(field).collect()
}

/// Those that are not kept as formulas.
pub(crate) fn listed_constants<'a>(
    model: &'a Model,
    constants: &'a [Constant],
) -> impl Iterator<Item = (&'a SymbolId, &'a Value)> {
    model.constants.iter().zip(constants).filter_map(|(symbol, constant)| match constant {
        Constant::Value(value) => Some((symbol, value)),
        Constant::Formula(_) => None,
    })
}

/// `headline`, with the trace that leads there and the state.
fn located(model: &Model, headline: &str, path: &Trace) -> String {
    let mut text = format!("{headline}: {}", trace(model, &path.steps));
    let values = [
        ("state", valuation(model, model.variables.iter().zip(path.end().iter()))),
        ("constants", valuation(model, listed_constants(model, &path.constants))),
    ];
    for (heading, values) in values.iter().filter(|(_, values)| !values.is_empty()) {
        text += &format!("\n{heading}: {values}");
    }
    text
}

fn failed(model: &Model, path: &Trace, Failure { error, call, .. }: &Failure) -> Diagnostic {
    let call = call
        .iter()
        .map(|(index, arguments)| format!(", in {}", model.printer().call(*index, arguments)));
    let headline = format!("{error}{}, after", call.collect::<String>());
    Diagnostic { message: located(model, &headline, path), ..error.diagnostic() }
}

/// Each with a shortest trace to it.
pub fn faults(model: &Model, found: &Exploration) -> Vec<Diagnostic> {
    let error = |headline, path| Diagnostic::error(located(model, headline, path));
    let clauses = [
        ("the invariant is broken by", &found.violation),
        ("an assertion is false after", &found.false_assertion),
    ];
    let clauses = clauses.into_iter().filter_map(|(headline, fault)| {
        fault
            .as_ref()
            .map(|(path, clause)| error(headline, path).label(clause.span(), "false there"))
    });
    let deadlock = found.deadlock.iter().map(|path| error("no operation is enabled after", path));
    let ill_defined = found.ill_defined.iter().map(|(path, failure)| failed(model, path, failure));
    clauses.chain(deadlock).chain(ill_defined).chain(refusal(model, found)).collect()
}

/// What is too big or too much work to evaluate.
pub fn refusal(model: &Model, found: &Exploration) -> Option<Diagnostic> {
    let Some(Limit::Refused(path, failure)) = &found.limit else { return None };
    Some(failed(model, path, failure))
}

/// What could not be evaluated, through no fault of the model.
pub fn gaps(model: &Model, found: &Exploration) -> Vec<Diagnostic> {
    let unchecked = found.unchecked_assertions.iter().map(|assertion| {
        Diagnostic::warning("this assertion is too much work to check in every state")
            .at(assertion.span())
            .help("bound what it quantifies over, or try `hil check --prove`")
    });
    let limit = found.limit.iter().filter_map(|limit| match limit {
        Limit::Sampled(path, failure) => {
            Some(Diagnostic { severity: Severity::Warning, ..failed(model, path, failure) })
        }
        _ => None,
    });
    limit.chain(unchecked).collect()
}

pub fn json(model: &Model, found: &Exploration) -> serde_json::Value {
    let state = |state: &State| named(model, model.variables.iter().zip(state));
    let step = |step: &TraceStep| {
        let operation = &model.operations[step.operation];
        json!({
            "operation": &*operation.name,
            "arguments": named(model, operation.parameters.iter().zip(&step.arguments)),
            "results": named(model, operation.results.iter().zip(step.outcome.results.iter().flatten())),
            "state": state(&step.outcome.state),
        })
    };
    let path = found.counterexample();
    let diagnostics = [faults(model, found), gaps(model, found)].concat();
    json!({
        "format": FORMAT,
        "states": found.states,
        "transitions": found.transitions,
        "complete": found.is_complete(),
        "deadlock": found.deadlock.is_some(),
        "invariant_violated": found.violation.is_some(),
        "assertion_violated": found.false_assertion.is_some(),
        "ill_defined": found.ill_defined.is_some(),
        "counterexample": path.map(|path| path.steps.iter().map(step).collect_vec()),
        "constants": path.map(|path| named(model, listed_constants(model, &path.constants))),
        "initial": path.map(|path| state(&path.start)),
        "never_enabled": found.never_enabled.iter().map(|&index| &*model.operations[index].name).collect_vec(),
        "refusal": refusal(model, found).map(|error| error.message),
        "diagnostics": crate::diagnostics::json(&diagnostics, &model.sources),
    })
}

/// In Graphviz's language. An initial state has a double border, a deadlock a dashed one, and a
/// state that breaks the invariant is filled.
pub fn dot(model: &Model, graph: &Graph) -> String {
    let printer = model.printer();
    let mut text =
        format!("digraph {} {{\n  node [shape=box];\n", quoted([model.name.to_string()]));
    for (index, (values, node)) in graph.nodes.iter().enumerate() {
        let line = |(expr, value)| format!("{} = {}", printer.conjunct(expr), brief(model, value));
        let label = quoted(graph.shown.iter().zip(values).map(line));
        let styles = [(node.is_deadlock, "dashed"), (node.breaks_invariant, "filled")];
        let style = styles.iter().filter(|it| it.0).map(|it| it.1).join(",");
        let borders = 1 + usize::from(node.is_initial);
        let _ =
            writeln!(text, "  {index} [label={label}, peripheries={borders}, style=\"{style}\"];");
    }
    // Parallel edges share one arrow.
    let edges = graph.edges.iter().sorted_by_key(|edge| edge.ends);
    for ((source, target), edges) in &edges.chunk_by(|edge| edge.ends) {
        let label = quoted(edges.map(|edge| {
            let results = edge.results.iter().map(|result| brief(model, result)).join(", ");
            let arrow = if results.is_empty() { "" } else { " <-- " };
            format!("{results}{arrow}{}", printer.call(edge.operation, &edge.arguments))
        }));
        let _ = writeln!(text, "  {source} -> {target} [label={label}];");
    }
    text + "}\n"
}

/// In a label, `\` starts an escape and `&` an entity.
fn quoted(lines: impl IntoIterator<Item = String>) -> String {
    let escaped = |line: String| {
        inert(&line).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    format!("\"{}\"", lines.into_iter().map(escaped).join("\\n"))
}
