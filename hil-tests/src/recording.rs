//! The log that a correct controller would leave: a random walk of its model.

use std::io::{self, Write};
use std::path::Path;

use hil_model::{Effect, Instance, State, SymbolId, TraceStep, Value};
use itertools::Itertools;

/// The most values that are tried for a parameter or a choice.
const BREADTH: usize = 200;

pub fn instance(path: &Path) -> Instance {
    let project = hil_b::parse(path, &hil_b::from_disk).expect("it parses");
    let model = project.lower(&hil_b::ReadOptions::default()).expect("it is well typed").model;
    hil_search::choose_constants(model, &[]).expect("it has constants").instance
}

/// Valid calls, without end.
pub fn walk(instance: &Instance, seed: u64) -> impl Iterator<Item = TraceStep> {
    let (mut random, mut evaluator) = (fastrand::Rng::with_seed(seed), instance.evaluator());
    evaluator.breadth = BREADTH;
    let starts = evaluator.clone().initial_states().expect("it starts").values;
    let mut state: State = random.choice(starts).expect("it starts");
    let attempt = move || {
        let index = random.usize(..instance.model.operations.len());
        let operation = &instance.model.operations[index];
        evaluator.load_state(&state);
        let arguments = random.choice(evaluator.solutions(&operation.inputs).ok()?.values)?;
        let Ok(Effect::Allowed(outcomes)) = evaluator.call(operation, &arguments) else {
            return None;
        };
        let outcome = random.choice(outcomes.values)?;
        state = outcome.state.clone();
        Some(TraceStep { operation: index, arguments, outcome, times: 1 })
    };
    std::iter::repeat_with(attempt).flatten()
}

/// The names of the variables, and those of the parameters and results.
pub fn names(instance: &Instance) -> [Vec<&str>; 2] {
    let model = &instance.model;
    let name = |&symbol: &SymbolId| &*model[symbol].name;
    let of_calls = model.operations.iter().flat_map(|it| it.parameters.iter().chain(&it.results));
    [model.variables.iter().map(name).collect(), of_calls.map(name).unique().collect()]
}

/// `columns` may have `operation` too.
pub fn write_csv(
    instance: &Instance,
    steps: impl IntoIterator<Item = TraceStep>,
    columns: &[&str],
    mut out: impl Write,
) -> io::Result<()> {
    let (model, printer) = (&instance.model, instance.model.printer());
    let column = |name: &str| columns.iter().position(|it| *it == name);
    let places = model.symbols.iter().map(|symbol| column(&symbol.name)).collect_vec();
    writeln!(out, "{}", columns.join(","))?;
    for TraceStep { operation, arguments, outcome, .. } in steps {
        let (operation, mut cells) =
            (&model.operations[operation], vec![String::new(); columns.len()]);
        let results = operation.results.iter().zip(&outcome.results);
        let values: Vec<(&SymbolId, &Value)> = (model.variables.iter().zip(&outcome.state))
            .chain(operation.parameters.iter().zip(&arguments))
            .chain(results.filter_map(|(symbol, value)| Some((symbol, value.as_ref()?))))
            .collect();
        for (symbol, value) in values {
            if let Some(place) = places[symbol.index()] {
                let text = printer.value(value);
                cells[place] = if text.contains(',') { format!("\"{text}\"") } else { text };
            }
        }
        if let Some(place) = column("operation") {
            cells[place] = operation.name.to_string();
        }
        writeln!(out, "{}", cells.join(","))?;
    }
    out.flush()
}
