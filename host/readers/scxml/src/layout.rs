//! The variables that hold a chart's state, and what is always true of them.

use std::collections::{BTreeMap, BTreeSet};

use hil_model::{
    BinaryOp, Builtin, Comparison, Expr, ExprKind, GivenSet, Name, Role, SetId, Sizing, Span,
    Symbol, SymbolId, Type, Value,
};
use itertools::Itertools;

use crate::ChartOptions;
use crate::chart::{Chart, Kind, ROOT, StateId, Statement};
use crate::events::Events;
use crate::names::Names;
use crate::terms::compare;

/// A compound state with several children. Its variable says which is active.
#[derive(Clone, Copy)]
pub struct Region {
    pub variable: SymbolId,
    set: SetId,
    /// The element after those of the children, unless the state is always active.
    none: Option<u32>,
}

impl Region {
    pub fn child(self, place: usize, span: Span) -> Expr {
        Expr::literal(Value::Element(self.set, place as u32), span)
    }

    pub fn none(self, span: Span) -> Option<Expr> {
        self.none.map(|index| self.child(index as usize, span))
    }

    /// Its value before the chart starts.
    pub fn unset(self, span: Span) -> Expr {
        self.none(span).unwrap_or(self.child(0, span))
    }
}

/// What a history state records.
pub struct Memory {
    /// By region, the variable that keeps its last value.
    pub copies: BTreeMap<StateId, SymbolId>,
    /// Says that something is recorded, where the copy of the parent's variable cannot.
    pub flag: Option<SymbolId>,
}

pub struct Layout<'a> {
    pub chart: &'a Chart,
    pub events: Events,
    pub options: &'a ChartOptions,
    pub names: Names,
    pub symbols: Vec<Symbol>,
    pub sets: Vec<GivenSet>,
    pub variables: Vec<SymbolId>,
    /// The data that nothing assigns.
    pub constants: Vec<SymbolId>,
    pub regions: BTreeMap<StateId, Region>,
    /// Only for the history states that something leads to.
    pub memories: BTreeMap<StateId, Memory>,
    /// Whether each of the timers is running.
    pub timers: Vec<SymbolId>,
    pub outputs: Option<SetId>,
}

impl<'a> Layout<'a> {
    pub fn of(chart: &'a Chart, options: &'a ChartOptions) -> Layout<'a> {
        let data = chart.data.iter().map(|data| &*chart[data.symbol].name);
        let mut layout = Layout {
            chart,
            events: Events::of(chart, &options.events),
            options,
            names: Names::new(data.chain(chart.states.iter().map(|state| &*state.id))),
            symbols: chart.symbols.clone(),
            sets: Vec::new(),
            variables: Vec::new(),
            constants: Vec::new(),
            regions: BTreeMap::new(),
            memories: BTreeMap::new(),
            timers: Vec::new(),
            outputs: None,
        };
        let data = layout.name_data();
        layout.add_regions();
        layout.variables.extend(data);
        layout.add_memories();
        layout.add_events();
        layout
    }

    fn variable(&mut self, name: &str, ty: Type, span: Span) -> SymbolId {
        let symbol = SymbolId(self.symbols.len() as u32);
        let name = self.names.derived(name, "var");
        self.symbols.push(Symbol { name, role: Role::Variable, ty, span });
        self.variables.push(symbol);
        symbol
    }

    fn set(&mut self, name: &str, elements: Vec<Name>, span: Span) -> SetId {
        let name = self.names.derived(name, "SET");
        self.sets.push(GivenSet { name, elements, sizing: Sizing::Enumerated, span });
        SetId(self.sets.len() as u16 - 1)
    }

    /// Returns those that are variables.
    fn name_data(&mut self) -> Vec<SymbolId> {
        let mut assigned = BTreeSet::new();
        self.chart.walk(&mut |statement| {
            if let Statement::Assign(symbol, _) = statement {
                assigned.insert(*symbol);
            }
        });
        let data = self.chart.data.iter().map(|data| data.symbol);
        for symbol in data.clone() {
            let own = &mut self.symbols[symbol.index()];
            own.name = self.names.own(&own.name, "data");
            if !assigned.contains(&symbol) {
                own.role = Role::Constant;
                self.constants.push(symbol);
            }
        }
        data.filter(|symbol| assigned.contains(symbol)).collect()
    }

    fn add_regions(&mut self) {
        let chart = self.chart;
        for (index, state) in chart.states.iter().enumerate() {
            if !state.is_compound() || state.children.len() == 1 {
                continue;
            }
            let prefix = if index == ROOT { String::new() } else { format!("{}_", state.id) };
            let children = state.children.iter().map(|&child| &chart.states[child].id);
            let mut elements = children.map(|id| self.names.own(id, "state")).collect_vec();
            let none = self.deciding_region(index).map(|_| elements.len() as u32);
            elements.extend(none.map(|_| self.names.derived(&format!("{prefix}none"), "state")));
            let set = self.set(&format!("{prefix}STATES").to_uppercase(), elements, state.span);
            let variable = self.variable(&format!("{prefix}state"), Type::Given(set), state.span);
            self.regions.insert(index, Region { variable, set, none });
        }
    }

    fn add_memories(&mut self) {
        let chart = self.chart;
        let defaults = chart.states.iter().flat_map(|state| &state.default_targets);
        let targets = chart.transitions.iter().flat_map(|transition| &transition.targets);
        for &history in defaults.chain(targets).sorted().dedup() {
            let state = &chart.states[history];
            let Some(parent) = state.parent.filter(|_| state.is_history()) else { continue };
            let end =
                if state.kind == Kind::DeepHistory { chart.states[parent].end } else { parent + 1 };
            let regions = self.regions.range(parent..end).map(|(&at, &it)| (at, it)).collect_vec();
            let mut copies = BTreeMap::new();
            for (at, region) in regions {
                let name = match at == parent {
                    true => format!("{}_last", state.id),
                    false => format!("{}_last_{}", state.id, chart.states[at].id),
                };
                copies.insert(at, self.variable(&name, Type::Given(region.set), state.span));
            }
            let has_none = self.regions.get(&parent).is_some_and(|region| region.none.is_some());
            let name = format!("{}_recorded", state.id);
            let flag = (!has_none).then(|| self.variable(&name, Type::Bool, state.span));
            self.memories.insert(history, Memory { copies, flag });
        }
    }

    fn add_events(&mut self) {
        let counts = self.events.timers.keys().map(|timer| timer.event.clone()).counts();
        for (timer, span) in self.events.timers.clone() {
            let name =
                timer.id.as_ref().filter(|_| counts[&timer.event] > 1).unwrap_or(&timer.event);
            let variable = self.variable(&format!("{name}_pending"), Type::Bool, span);
            self.timers.push(variable);
        }
        let outputs =
            self.events.outputs.iter().map(|it| self.names.derived(it, "event")).collect_vec();
        let span = self.chart.states[ROOT].span;
        self.outputs = (!outputs.is_empty()).then(|| self.set("OUTPUT", outputs, span));
    }

    /// The innermost region that holds the state, and the place among its children of the one that
    /// is or holds it. `None` for a state that is always active.
    pub fn deciding_region(&self, state: StateId) -> Option<(Region, usize)> {
        let outward = std::iter::once(state).chain(self.chart.ancestors(state));
        outward.tuple_windows().find_map(|(child, parent)| {
            let place = self.chart.states[parent].children.binary_search(&child).ok()?;
            Some((*self.regions.get(&parent)?, place))
        })
    }

    /// Whether a state is active, given the value of each variable.
    pub fn is_active(&self, state: StateId, span: Span, value: impl Fn(SymbolId) -> Expr) -> Expr {
        match self.deciding_region(state) {
            _ if self.chart.states[state].is_history() => Expr::truth(false, span),
            None => Expr::truth(true, span),
            Some((region, place)) => compare(
                Comparison::Equal,
                &value(region.variable),
                &region.child(place, span),
                span,
            ),
        }
    }

    /// The range that the settings give the first of `names`.
    pub fn stated_range(&self, names: &[&str]) -> Option<(i64, i64)> {
        let range = names.iter().find_map(|&name| self.options.ranges.get(name))?;
        Some((*range.start(), *range.end()))
    }

    pub fn range_of_datum(&self, symbol: SymbolId) -> Option<(i64, i64)> {
        self.stated_range(&[&self.chart.symbols.get(symbol.index())?.name])
    }

    /// The type of each variable, and that a region has an active child just when it is active.
    pub fn structure(&self) -> (Vec<Expr>, Vec<Expr>) {
        let of_variable =
            |&it: &SymbolId| typing(it, &self.symbols[it.index()], self.range_of_datum(it));
        let nesting = |(&state, region): (&StateId, &Region)| {
            let span = self.chart.states[state].span;
            let value = |symbol| Expr::symbol(symbol, span);
            let has_child =
                value(region.variable).compare(Comparison::NotEqual, &region.none(span)?);
            Some(Expr::new(
                ExprKind::Equivalent(self.is_active(state, span, value), has_child),
                span,
            ))
        };
        let types = self.variables.iter().map(of_variable).collect();
        (types, self.regions.iter().filter_map(nesting).collect())
    }
}

pub fn typing(id: SymbolId, symbol: &Symbol, range: Option<(i64, i64)>) -> Expr {
    let span = symbol.span;
    let set = match (&symbol.ty, range) {
        (Type::Int, Some((min, max))) => {
            Expr::int(min, span).binary(BinaryOp::Interval, &Expr::int(max, span))
        }
        (Type::Int, None) => Expr::new(ExprKind::Builtin(Builtin::Int), span),
        (other, _) => other.carrier(span),
    };
    Expr::symbol(id, span).compare(Comparison::Member, &set)
}
