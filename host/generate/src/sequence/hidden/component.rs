//! A part of the state that is looked at on its own: a variable, or one entry of a short table.

use std::hash::BuildHasher;

use hil_model::{
    BinaryOp, Domain, Expr, ExprKind, Instance, Range, Role, Shape, State, SymbolId, Value,
};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::partition::Usage;
use crate::sequence::calls::Parameters;
use crate::sequence::thresholds::{evaluate, number};
use crate::strategy::{Subject, counts};
use crate::tuning::{FEW_PHASES, MAX_MODES, MAX_RUN};

/// The first values that 8 and 16 bits cannot hold. Counting any further takes too long.
const WIDTH_LIMITS: [i128; 2] = [1 << 8, 1 << 16];

pub struct Component {
    /// The index in a state.
    pub variable: usize,
    /// The position of the entry in its table.
    entry: Option<usize>,
    pub initial: Value,
    /// All that it can be, where each is a phase of its own.
    values: Option<Vec<Value>>,
    /// Of its measure.
    ends: Option<(i128, i128)>,
    /// The measures that it starts at, is set to, or cannot pass.
    landmarks: Vec<i128>,
    /// The measures at which a new phase begins, in order.
    cuts: Vec<i128>,
    /// The operations that add to its variable, or take from it.
    pub counters: Vec<usize>,
    /// The largest number within reach of a count that it is set to or compared with.
    pub longest: usize,
}

/// A number itself, or the size of a collection.
pub fn measure(value: &Value) -> Option<i128> {
    if let Value::Set(set) = value { Some(set.len() as i128) } else { number(value) }
}

impl Component {
    pub fn of_variable(
        instance: &Instance,
        subjects: &[Subject],
        parameters: &[Parameters],
        start: &State,
        variable: usize,
    ) -> Vec<Component> {
        let symbol = instance.model.variables[variable];
        let sites = subjects.iter().flat_map(|subject| &subject.body.sites);
        let assigned =
            sites.filter(|site| matches!(site.usage, Usage::Assigned(it) if it == symbol));
        let assigned = assigned.flat_map(|site| stored_constants(instance, &site.expr));
        let thresholds = parameters.iter().flat_map(|it| &it.thresholds);
        let limits = thresholds.filter(|it| is_limit_of(instance, it, symbol));
        let limits = limits.flat_map(|it| constants(instance, it));
        let (assigned, limits) = (assigned.unique().collect_vec(), limits.unique().collect_vec());
        let counters = subjects.iter().filter(|it| counts(it.operation, symbol)).map(|it| it.index);
        let new = |entry, initial: &Value, domain: &Domain| Component {
            counters: counters.clone().collect(),
            ..Component::new((variable, entry), initial, domain, &assigned, &limits)
        };
        match (instance.domain(symbol), &start[variable]) {
            (Domain::Set(set), Value::Set(entries))
                if set.shape == Shape::Function
                    && set.capacity() == Some(entries.len() as u64)
                    && entries.len() as u64 <= FEW_PHASES =>
            {
                let domain = set.element.sides().1;
                entries.pairs().enumerate().map(|(at, it)| new(Some(at), it.1, &domain)).collect()
            }
            (domain, initial) => vec![new(None, initial, domain)],
        }
    }

    fn new(
        (variable, entry): (usize, Option<usize>),
        initial: &Value,
        domain: &Domain,
        assigned: &[i128],
        limits: &[i128],
    ) -> Component {
        let (range, few) = match domain {
            Domain::Set(set) => {
                (Range { min: Some(0), max: set.capacity().map(i128::from) }, FEW_PHASES)
            }
            Domain::Given(..) => (domain.range(), MAX_MODES),
            _ => (domain.range(), FEW_PHASES),
        };
        // A timer that runs up to a limit passes the narrower widths anyway.
        let widths = WIDTH_LIMITS.into_iter().filter(|width| limits.iter().all(|it| it < width));
        let widths = widths.filter(|_| matches!(domain, Domain::Int(_))).map(|width| width - 1);
        let known = [measure(initial), range.min, range.max].into_iter().flatten();
        let inside = |it: &i128| range.meet(Range::I64).contains(*it);
        let landmarks = known.chain(assigned.iter().copied()).filter(inside).collect_vec();
        let points = landmarks.iter().chain(limits).copied().chain(widths).filter(inside);
        let points = points.sorted().dedup().collect_vec();
        let halves =
            points.iter().tuple_windows().filter(|(low, high)| *high - *low > FEW_PHASES.into());
        let halves = halves.map(|(low, high)| low.midpoint(*high));
        let cuts = points.iter().flat_map(|&point| [point, point + 1]).chain(halves);
        let sizes = assigned.iter().chain(limits).copied().chain(measure(initial));
        let sizes = sizes.filter_map(|it| usize::try_from(it.unsigned_abs()).ok());
        Component {
            counters: Vec::new(),
            longest: sizes.filter(|&it| it <= MAX_RUN).max().unwrap_or(0),
            variable,
            entry,
            initial: initial.clone(),
            values: domain.values(few),
            ends: range.ends().filter(|_| range.count().is_some()),
            cuts: cuts.sorted().dedup().collect(),
            landmarks,
        }
    }

    /// A table that has lost an entry stands for it as a whole.
    pub fn value<'s>(&self, state: &'s State) -> &'s Value {
        let whole = &state[self.variable];
        self.entry.and_then(|at| whole.as_set().get(at)).map_or(whole, |it| it.as_pair().1)
    }

    fn with(&self, state: &State, value: Value) -> State {
        let whole = match self.entry {
            Some(at) => with_entry(&state[self.variable], at, value),
            None => value,
        };
        state.with([(self.variable, &whole)])
    }

    pub fn is_narrow(&self) -> bool {
        self.values.is_some()
    }

    /// Is the same for values that the model can be expected to treat alike.
    pub fn phase(&self, state: &State) -> u64 {
        let value = self.value(state);
        if self.is_narrow() {
            return FxBuildHasher.hash_one(value);
        }
        let passed = measure(value).map_or(0, |it| self.cuts.partition_point(|&cut| cut <= it));
        2 * passed as u64 + u64::from(*value == self.initial)
    }

    /// Whether it would show if it were cleared, and also if it were started again.
    pub fn is_midway(&self, state: &State) -> bool {
        let value = self.value(state);
        *value != self.initial && number(value).is_none_or(|it| !self.landmarks.contains(&it))
    }

    /// The states that a controller may be in, in place of `after`, if a call from `before` has
    /// got this component wrong. Those that are far off come first: what shows them shows that the
    /// right value is there, and not just that its neighbour is not.
    pub fn wrong_states(&self, before: &State, after: &State) -> Vec<State> {
        let is_whole =
            |state: &State| self.entry.is_none_or(|at| at < state[self.variable].as_set().len());
        if !is_whole(before) || !is_whole(after) {
            return Vec::new();
        }
        let (old, right) = (self.value(before), self.value(after));
        let mut wrong = vec![old.clone(), self.initial.clone()];
        match (&self.values, right) {
            (Some(all), _) => {
                let next = all.iter().cycle().skip(all.partition_point(|it| it <= right));
                wrong.extend(next.take(all.len().min(FEW_PHASES as usize)).cloned());
            }
            (None, Value::Set(_)) => wrong.extend(wrong_collections(old, right)),
            _ => {}
        }
        if let Some(own) = number(right).filter(|it| Range::I64.contains(*it)) {
            let is_near = |it: &Value| number(it).is_some_and(|it| it.abs_diff(own) <= 1);
            let far = self.ends.filter(|_| wrong.iter().all(is_near));
            let far = far.map(|(low, high)| {
                if own - low < high - own { own.midpoint(high) } else { own.midpoint(low) }
            });
            wrong.splice(..0, far.map(Value::int));
            wrong.sort_by_key(is_near);
            // One past an end is where a counter gets that does not stop there.
            wrong.extend([own - 1, own + 1].map(Value::int));
        }
        wrong.into_iter().unique().filter(|it| it != right).map(|it| self.with(after, it)).collect()
    }
}

fn with_entry(table: &Value, at: usize, value: Value) -> Value {
    let mut entries = table.as_set().to_vec();
    entries[at] = Value::pair(entries[at].as_pair().0.clone(), value);
    Value::set(entries)
}

/// With the last element gone, with an entry off by one, and with a new entry at another place too.
fn wrong_collections(old: &Value, right: &Value) -> Vec<Value> {
    let elements = right.as_set();
    let mut wrong = vec![Value::set(elements.iter().dropping_back(1).cloned())];
    let Some(Value::Pair(_)) = elements.first() else { return wrong };
    let newest = elements.iter().rposition(|it| !old.as_set().contains(it));
    let at = newest.unwrap_or(elements.len() - 1);
    let value = elements[at].as_pair().1;
    wrong.extend(number(value).map(|it| with_entry(right, at, Value::int(it ^ 1))));
    // Where an index is off by one, or has lost its high bits.
    let others = newest.into_iter().flat_map(|at| [at ^ 1, at % (1 << 8), at % (1 << 16)]);
    let others = others.filter(|&other| other < elements.len());
    wrong.extend(others.map(|other| with_entry(right, other, value.clone())));
    wrong
}

/// Whether the constants in `threshold` are values of the variable, rather than distances.
fn is_limit_of(instance: &Instance, threshold: &Expr, variable: SymbolId) -> bool {
    let symbols = threshold.free_symbols().into_iter();
    let mut wraps = false;
    threshold.walk(&mut |it| wraps |= matches!(it.kind(), ExprKind::Binary(BinaryOp::Modulo, ..)));
    symbols.filter(|&it| instance.model[it].role == Role::Variable).eq([variable]) && !wraps
}

/// The values of the largest parts of `expr` that are constant numbers.
fn constants(instance: &Instance, expr: &Expr) -> Vec<i128> {
    let own = instance.model.is_constant(expr).then(|| evaluate(&mut instance.evaluator(), expr));
    let inner = || expr.children().into_iter().flat_map(|it| constants(instance, it)).collect();
    own.map_or_else(inner, Vec::from_iter)
}

/// The same, less those that are only worked with.
fn stored_constants(instance: &Instance, expr: &Expr) -> Vec<i128> {
    use BinaryOp::{Add, Divide, Modulo, Multiply, Subtract};
    match expr.kind() {
        _ if instance.model.is_constant(expr) => constants(instance, expr),
        ExprKind::Binary(Add | Subtract | Multiply | Divide | Modulo, ..)
        | ExprKind::Compare(..) => Vec::new(),
        _ => expr.children().into_iter().flat_map(|it| stored_constants(instance, it)).collect(),
    }
}
