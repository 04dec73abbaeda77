//! State diagrams: of a chart's regions, or of a variable of an enumeration.

use hil_model::{Comparison, Expr, Instance, Model, Type, Value};
use hil_scxml::ChartOptions;
use hil_scxml::drawing::{Arrow, Region};
use hil_solver::{Answer, Budget, CallSolver, Goal, Validity};
use itertools::Itertools;
use serde::Serialize;

use crate::error::Error;
use crate::load::{Loaded, Parsed};
use crate::project::Project;

/// Nobody can read a diagram of more.
const MAX_STATES: usize = 32;
/// For one pair of states and one operation.
const SOLVER_WORK: u64 = 100_000;

/// States and transitions, yet to be laid out.
#[derive(Clone, Debug, Serialize)]
pub struct Diagram {
    /// The region's or the variable's name.
    pub title: String,
    /// The variable that says which state is the current one.
    pub variable: String,
    /// The states.
    pub nodes: Vec<Node>,
    /// The transitions. Two states may have several.
    pub edges: Vec<Edge>,
}

/// A state of a [`Diagram`].
#[derive(Clone, Debug, Serialize)]
pub struct Node {
    /// What to call it.
    pub name: String,
    /// The variable's value there, in B. The node that stands for any state has none.
    pub value: Option<String>,
    /// Whether it is entered first.
    pub is_initial: bool,
}

/// A transition of a [`Diagram`].
#[derive(Clone, Debug, Serialize)]
pub struct Edge {
    /// The indices of the nodes that it leaves and enters.
    pub ends: (usize, usize),
    /// The event or the operation. A `?` follows one that the solver could not decide.
    pub label: String,
    /// The transition as the chart has it.
    pub text: Option<String>,
}

impl Project {
    /// The diagram of `variable`, or without one those of a chart's regions. A variable's has each
    /// change that some state within the invariant allows, whether that is reachable or not.
    pub fn diagrams(&self, variable: Option<&str>) -> Result<Vec<Diagram>, Error> {
        self.with_loaded(|loaded| {
            let Some(name) = variable else { return self.regions(&loaded) };
            let instance = self.instance(&loaded)?;
            let index = instance.model.variable_named(name);
            let found = index.and_then(|it| Some((it, states(&instance.model, it)?)));
            let (index, states) = found.ok_or_else(|| {
                let help = format!("pick a variable of a set of at most {MAX_STATES} elements");
                Error::new(format!("`{name}` cannot be drawn"), help)
            })?;
            Ok(vec![of_variable(&instance, index, &states)])
        })
    }

    fn regions(&self, loaded: &Loaded) -> Result<Vec<Diagram>, Error> {
        let Parsed::Chart(chart) = Parsed::read(&self.path)? else { return Ok(Vec::new()) };
        let events = loaded.own.chart.events.iter().map(|it| it.get_ref().clone()).collect();
        let regions = chart.regions(&ChartOptions { events, ..ChartOptions::default() });
        Ok(regions.into_iter().filter_map(|it| of_region(&loaded.model, it)).collect())
    }
}

/// The variables that have a diagram. Those of enumerations come before those of `BOOL`.
pub fn drawable(model: &Model) -> Vec<&str> {
    let all = (0..model.variables.len()).filter(|&index| states(model, index).is_some());
    let all = all.map(|index| &model[model.variables[index]]);
    all.sorted_by_key(|it| it.ty == Type::Bool).map(|it| &*it.name).collect()
}

fn states(model: &Model, variable: usize) -> Option<Vec<Value>> {
    match model[model.variables[variable]].ty {
        Type::Bool => Some(vec![Value::Bool(false), Value::Bool(true)]),
        Type::Given(set) if model[set].elements.len() <= MAX_STATES => {
            Some((0..model[set].elements.len() as u32).map(|it| Value::Element(set, it)).collect())
        }
        _ => None,
    }
}

fn of_region(model: &Model, region: Region) -> Option<Diagram> {
    let Region { path, variable, children, initial, arrows } = region;
    let Type::Given(set) = model[model.variables[model.variable_named(&variable)?]].ty else {
        return None;
    };
    let node = |(index, name): (usize, String)| Node {
        name,
        value: Some(model.printer().value(&Value::Element(set, index as u32))),
        is_initial: initial == Some(index),
    };
    let (any, mut nodes) =
        (children.len(), children.into_iter().enumerate().map(node).collect_vec());
    if arrows.iter().any(|it| it.from.is_none()) {
        nodes.push(Node { name: "any state".to_owned(), value: None, is_initial: false });
    }
    let edge = |Arrow { from, to, events, is_guarded, span }| {
        // The file has been read twice, and may have been saved in between.
        let text =
            model.sources.files().first().and_then(|it| it.text.get(hil_model::Span::range(span)));
        Edge {
            ends: (Option::unwrap_or(from, any), to),
            label: format!("{events} {}", if is_guarded { "[…]" } else { "" }).trim().to_owned(),
            text: text.map(|it| it.split_whitespace().join(" ")),
        }
    };
    let title = if path.is_empty() { model.name.to_string() } else { path.join(" / ") };
    let edges = arrows.into_iter().map(edge).collect();
    Some(Diagram { title, variable: variable.to_string(), nodes, edges })
}

fn of_variable(instance: &Instance, index: usize, states: &[Value]) -> Diagram {
    let (model, symbol) = (&instance.model, instance.model.variables[index]);
    let is = |value: &Value| {
        let literal = Expr::literal(value.clone(), model.span);
        Expr::symbol(symbol, model.span).compare(Comparison::Equal, &literal)
    };
    let mut solver = CallSolver::new(instance, &model.invariant);
    let invariant = (0..model.invariant.len()).map(|it| solver.invariant_clause(it)).collect_vec();
    let mut edges = Vec::new();
    for operation in model.operations.iter().positions(|it| it.body.writes().contains(&symbol)) {
        let pairs = (0..states.len()).cartesian_product(0..states.len());
        for (from, to) in pairs.filter(|(from, to)| from != to) {
            let call = Validity::Breaking(is(&states[to]).negated());
            let goal = Goal { operation, conditions: vec![is(&states[from])], call };
            let conditions = [solver.conditions(&goal), invariant.clone()].concat();
            let doubt = match solver.solve(&conditions, &mut Budget(SOLVER_WORK)) {
                Answer::Impossible => continue,
                Answer::Found(()) => "",
                Answer::OutOfBudget => "?",
            };
            let label = format!("{}{doubt}", model.operations[operation].name);
            edges.push(Edge { ends: (from, to), label, text: None });
        }
    }
    let starts = instance.evaluator().initial_states().map(|it| it.values).unwrap_or_default();
    let node = |value: &Value| Node {
        name: model.printer().value(value),
        value: Some(model.printer().value(value)),
        is_initial: starts.iter().any(|start| start[index] == *value),
    };
    let name = model[symbol].name.to_string();
    Diagram { title: name.clone(), variable: name, nodes: states.iter().map(node).collect(), edges }
}
