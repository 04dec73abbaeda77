//! Makes the model: an operation for each event, from the runs of the chart on that event.

use std::collections::BTreeSet;
use std::sync::Arc;

use hil_b::Lowered;
use hil_model::{
    Action, ActionKind, Comparison, Diagnostic, Expr, ExprKind, Model, Operation, Passage, Point,
    Points, Role, Sources, Span, Start, Symbol, SymbolId, Timeout, Type, Value,
};
use hil_solver::Budget;
use itertools::Itertools;

use crate::ChartOptions;
use crate::body;
use crate::chart::{Chart, ROOT, Reading, Transition};
use crate::endless::{self, Overrun};
use crate::layout::Layout;
use crate::run::{Effects, Emitter, Passed, Run};
use crate::terms::all;

/// In roughly microseconds. Each event adds `WORK_PER_EVENT` to the budget, up to `WORK`.
const WORK: u64 = 20_000_000;
const WORK_PER_EVENT: u64 = 400_000;

struct Lowering<'a> {
    layout: &'a Layout<'a>,
    symbols: Vec<Symbol>,
    budget: Budget,
    /// The most that `budget` may hold.
    work: u64,
    /// The values of the constants.
    constants: Vec<(SymbolId, Value)>,
    /// The part of the invariant that is not about types.
    facts: Vec<Expr>,
    /// By state, its point. History states and the root have none.
    state_points: Vec<usize>,
    points: Points,
    overruns: Vec<Overrun>,
}

pub fn model(
    chart: &Chart,
    sources: &Sources,
    options: &ChartOptions,
) -> Result<Lowered, Diagnostic> {
    let (layout, span) = (Layout::of(chart, options), chart.states[ROOT].span);
    let (types, nesting) = layout.structure();
    let (points, state_points) = points(chart);
    let points = Points { timeouts: timeouts(&layout), ..points };
    let work = options.work.unwrap_or(WORK);
    let mut lowering = Lowering {
        layout: &layout,
        symbols: layout.symbols.clone(),
        budget: Budget(work),
        work,
        constants: Vec::new(),
        facts: nesting,
        state_points,
        points,
        overruns: Vec::new(),
    };
    let initialisation = lowering.start()?;
    lowering.add_stability();
    let operations =
        (0..layout.events.inputs.len()).map(|it| lowering.operation(it)).try_collect()?;
    let Lowering { symbols, constants, facts, points, overruns, .. } = lowering;
    let equation = |(symbol, value): &(SymbolId, Value)| {
        let span = symbols[symbol.index()].span;
        Expr::symbol(*symbol, span).compare(Comparison::Equal, &Expr::literal(value.clone(), span))
    };
    let model = Model {
        name: chart.name.as_str().into(),
        span,
        sources: sources.clone(),
        bounds: hil_model::Bounds { is_int_assumed: true, ..options.bounds },
        sets: layout.sets.clone(),
        properties: constants.iter().map(equation).collect(),
        symbols,
        constants: layout.constants.clone(),
        variables: layout.variables.clone().into(),
        invariant: [types, facts].concat(),
        assertions: Vec::new(),
        initialisation,
        operations,
        points,
        domains: Default::default(),
        abstractions: Vec::new(),
        labels: Vec::new(),
    };
    let values = constants.into_iter().map(|(_, value)| value).collect();
    let mut warnings = endless::examine(&model, values, &overruns)?;
    warnings.extend(never_taken(&model.points));
    Ok(Lowered { model, inputs: Vec::new(), warnings })
}

/// Transitions that no event takes, from whatever state.
fn never_taken(points: &Points) -> Vec<Diagnostic> {
    let passages = points.passages.iter().flatten().map(|passage| passage.point);
    let passed: BTreeSet<usize> = passages.chain(points.at_start.iter().copied()).collect();
    let idle = points
        .all
        .iter()
        .enumerate()
        .filter(|(at, it)| it.source.is_some() && !passed.contains(at));
    let help =
        "check its event and its condition, and that no earlier or inner transition always wins";
    idle.map(|(_, it)| Diagnostic::warning("this transition is never taken").at(it.span).help(help))
        .collect()
}

/// The transitions, each under its own index, and then the states.
fn points(chart: &Chart) -> (Points, Vec<usize>) {
    let is_point = |state: usize| state != ROOT && !chart.states[state].is_history();
    let mut next = chart.transitions.len();
    let number = |state| {
        next += usize::from(is_point(state));
        next.saturating_sub(1)
    };
    let state_points = (0..chart.states.len()).map(number).collect_vec();
    let transitions = chart.transitions.iter().map(|transition| Point {
        name: title(chart, transition).into(),
        span: transition.span,
        source: Some(state_points[transition.source]),
    });
    let states = chart.states.iter().enumerate().filter(|it| is_point(it.0));
    let states =
        states.map(|(_, it)| Point { name: it.id.as_str().into(), span: it.span, source: None });
    (Points { all: transitions.chain(states).collect(), ..Points::default() }, state_points)
}

/// Each event that is sent with a delay. What starts its timer is added as the runs find it.
fn timeouts(layout: &Layout) -> Vec<Timeout> {
    let timers = || layout.events.timers.keys().zip(&layout.timers);
    let timeout = |(operation, event): (usize, &String)| {
        let own = timers().filter(|(timer, _)| timer.event == *event);
        let index = |(_, symbol)| layout.variables.iter().position(|it| it == symbol);
        let pending = own.filter_map(index).collect_vec();
        (!pending.is_empty()).then_some(Timeout { operation, pending, starts: Vec::new() })
    };
    layout.events.inputs.keys().enumerate().filter_map(timeout).collect()
}

/// Notes that `operation` makes the delayed `send` under `condition`.
fn add_start(
    points: &mut Points,
    layout: &Layout,
    send: usize,
    operation: Option<usize>,
    condition: &Expr,
) {
    let send = &layout.chart.sends[send];
    let expiry = layout.events.inputs.get_index_of(&send.event);
    if let Some(timeout) = points.timeouts.iter_mut().find(|it| Some(it.operation) == expiry) {
        let condition = Expr::new(condition.kind().clone(), send.span);
        timeout.starts.push(Start { operation, condition, delay_us: send.delay_us });
    }
}

/// `parked -> sweeping on tick`
fn title(chart: &Chart, transition: &Transition) -> String {
    let mut title = chart.states[transition.source].id.clone();
    if !transition.targets.is_empty() {
        title +=
            &format!(" -> {}", transition.targets.iter().map(|&it| &chart.states[it].id).join(" "));
    }
    if !transition.descriptors.is_empty() {
        let events = transition.descriptors.iter().map(|it| if it.is_empty() { "*" } else { it });
        title += &format!(" on {}", events.format(" "));
    }
    title
}

fn point(state_points: &[usize], passed: Passed) -> usize {
    match passed {
        Passed::State(state) => state_points[state],
        Passed::Transition(transition) => transition,
    }
}

fn checked(emitter: &mut Emitter, what: &str, span: Span) -> Result<(), Diagnostic> {
    let too_much = emitter.budget.is_spent().then(|| {
        Diagnostic::error(format!("the chart is too intricate: the work allowed ran out at {what}"))
            .at(span)
            .help("split the chart, or let fewer eventless transitions and raised events follow one another")
    });
    emitter.error.take().or(too_much).map_or(Ok(()), Err)
}

impl Lowering<'_> {
    fn start(&mut self) -> Result<Action, Diagnostic> {
        let (layout, span) = (self.layout, self.layout.chart.states[ROOT].span);
        let mut emitter = Emitter::new(layout, "", &mut self.symbols, &mut self.budget);
        let mut run = Run::new(&mut emitter, None);
        run.start();
        let Effects { values, passed, started, overrun, .. } = run.effects;
        for (send, condition) in &started {
            add_start(&mut self.points, layout, *send, None, condition);
        }
        checked(&mut emitter, "the start", span)?;
        if let Some(&(transition, _)) = overrun.first() {
            return Err(Overrun::new(layout.chart, 0, transition).error("from its start"));
        }
        // Nothing is unknown at the start, so all that has a value has been worked out.
        let literal = |symbol: &SymbolId| match values[symbol].kind() {
            ExprKind::Literal(value) => Ok((*symbol, value.clone())),
            _ => Err(Diagnostic::error(format!(
                "`{}` has no value at the start",
                layout.symbols[symbol.index()].name
            ))
            .at(values[symbol].span())
            .help("look for a division by zero, or a number beyond 64 bits")),
        };
        self.constants = layout.constants.iter().map(literal).try_collect()?;
        self.points.at_start = passed.iter().map(|it| point(&self.state_points, it.0)).collect();
        let assign = |symbol| {
            let (symbol, value) = literal(symbol)?;
            let span = layout.symbols[symbol.index()].span;
            Ok(Action { kind: ActionKind::Assign(symbol, Expr::literal(value, span)), span })
        };
        let parts = layout.variables.iter().map(assign).collect::<Result<_, Diagnostic>>()?;
        Ok(Action { kind: ActionKind::Parallel(parts), span })
    }

    /// Between events, no eventless transition is enabled.
    fn add_stability(&mut self) {
        let (layout, chart) = (self.layout, self.layout.chart);
        let mut emitter = Emitter::new(layout, "", &mut self.symbols, &mut self.budget);
        let mut run = Run::new(&mut emitter, None);
        let reads_event = |it| !matches!(chart.readings.get(&it), None | Some(Reading::In(_)));
        for Transition { source, condition, span, .. } in
            chart.transitions.iter().filter(|it| it.descriptors.is_empty())
        {
            if !condition.free_symbols().into_iter().any(reads_event) {
                let is_active = layout.is_active(*source, *span, |it| Expr::symbol(it, *span));
                let condition = run.read(condition, &Expr::truth(true, *span));
                self.facts.extend(all([is_active, condition], *span).negated().conjuncts());
            }
        }
        self.facts = self.facts.drain(..).unique().collect();
    }

    fn operation(&mut self, index: usize) -> Result<Arc<Operation>, Diagnostic> {
        let layout = self.layout;
        let (event, &span) = layout.events.inputs.get_index(index).expect("it is an input's index");
        self.budget = Budget(self.work.min(self.budget.0 + WORK_PER_EVENT));
        let mut emitter = Emitter::new(layout, event, &mut self.symbols, &mut self.budget);
        for (symbol, value) in &self.constants {
            emitter.feasibility.define(*symbol, Expr::literal(value.clone(), span));
        }
        self.facts.iter().for_each(|fact| emitter.feasibility.assume(fact));
        let mut run = Run::new(&mut emitter, None);
        run.input(event, span);
        let merged = run.effects;
        let sent = layout.outputs.map(|set| {
            let item = Type::Pair(Type::Int.into(), Type::Given(set).into());
            emitter.add("sent", "out", Role::Result, Type::Set(item.into()), span)
        });
        let mut action = body::of(&mut emitter, event, span, &merged, sent);
        let mut passages = Vec::new();
        for (guard, same) in &merged.passed.iter().chunk_by(|(_, guard)| guard) {
            let condition = emitter.closed(guard);
            let passage = |it: &(Passed, Expr)| Passage {
                point: point(&self.state_points, it.0),
                condition: condition.clone(),
            };
            passages.extend(same.map(passage));
        }
        for (send, guard) in &merged.started {
            add_start(&mut self.points, layout, *send, Some(index), &emitter.closed(guard));
        }
        checked(&mut emitter, &format!("the event `{event}`"), span)?;
        self.points.passages.push(passages);
        if let Some(&(transition, _)) = merged.overrun.first() {
            self.overruns.push(Overrun::new(layout.chart, index, transition));
        }
        let (parameters, types): (Vec<SymbolId>, Vec<Expr>) =
            emitter.parameters.into_values().unzip();
        if !types.is_empty() {
            action =
                Action { kind: ActionKind::Require(Expr::and(types, span), action.into()), span };
        }
        let results = sent.into_iter().chain(emitter.payloads.into_values()).collect();
        Ok(Operation::new(event.as_str().into(), span, parameters, results, action).into())
    }
}
