//! A chart as its file describes it, with names resolved and expressions typed.

use std::collections::BTreeMap;
use std::iter::successors;
use std::ops::Index;

use hil_model::{Expr, Span, Symbol, SymbolId, Type};

/// States are numbered in document order.
pub type StateId = usize;
/// `<scxml>` itself.
pub const ROOT: StateId = 0;

#[derive(Default)]
pub struct Chart {
    pub name: String,
    pub states: Vec<State>,
    /// In document order.
    pub transitions: Vec<Transition>,
    pub data: Vec<Data>,
    pub sends: Vec<Send>,
    /// The data, and a stand-in for each of `readings`.
    pub symbols: Vec<Symbol>,
    pub readings: BTreeMap<SymbolId, Reading>,
}

/// What an expression can read besides data.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    /// `In('state')`
    In(StateId),
    /// `_event.name == 'name'`
    EventIs(String),
    /// `_event.data.name`. `_event.data` itself is the field `data`.
    Field(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Atomic, or compound if it has children.
    State,
    Parallel,
    Final,
    ShallowHistory,
    DeepHistory,
}

pub struct State {
    pub id: String,
    pub span: Span,
    pub kind: Kind,
    pub parent: Option<StateId>,
    /// Without the history states.
    pub children: Vec<StateId>,
    pub histories: Vec<StateId>,
    /// The number after that of its last descendant.
    pub end: StateId,
    /// Where a compound state, or a history state with nothing recorded, leads.
    pub default_targets: Vec<StateId>,
    pub default_content: Block,
    pub on_entry: Block,
    pub on_exit: Block,
    pub transitions: Vec<usize>,
}

pub struct Transition {
    pub span: Span,
    pub source: StateId,
    /// Without a trailing `.*`, so `*` is the empty one. An eventless transition has none.
    pub descriptors: Vec<String>,
    pub condition: Expr,
    pub targets: Vec<StateId>,
    /// The state whose active descendants it exits. `None` without targets.
    pub domain: Option<StateId>,
    pub content: Block,
}

pub struct Data {
    pub symbol: SymbolId,
    pub initial: Expr,
}

pub type Block = Vec<Statement>;

pub enum Statement {
    Assign(SymbolId, Expr),
    /// The first arm whose condition holds.
    If(Vec<(Expr, Block)>),
    /// The index in [`Chart::sends`]. A `<raise>` is a send to the internal queue.
    Send(usize),
    Cancel(String),
    /// An expression whose value is not needed reads `_event`, and fails where there is none.
    NeedsEvent {
        span: Span,
        /// It reads a field of `_event.data`.
        needs_data: bool,
    },
}

pub struct Send {
    pub event: String,
    pub span: Span,
    pub destination: Destination,
    pub is_delayed: bool,
    /// `None` if it is computed.
    pub delay_us: Option<u64>,
    pub id: Option<String>,
    pub payload: Vec<(String, Type, Expr)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    InternalQueue,
    ExternalQueue,
    /// The session that has invoked the chart, which stands for its environment.
    Parent,
    /// Another session, or a server.
    Remote,
}

impl Destination {
    pub fn is_elsewhere(self) -> bool {
        matches!(self, Destination::Parent | Destination::Remote)
    }
}

impl State {
    pub fn is_compound(&self) -> bool {
        self.kind == Kind::State && !self.children.is_empty()
    }

    pub fn is_history(&self) -> bool {
        matches!(self.kind, Kind::ShallowHistory | Kind::DeepHistory)
    }
}

/// Whether the descriptor's words are the first words of the event's name.
pub fn describes(descriptor: &str, event: &str) -> bool {
    let rest = event.strip_prefix(descriptor);
    descriptor.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Transition {
    pub fn listens_to(&self, event: &str) -> bool {
        self.descriptors.iter().any(|descriptor| describes(descriptor, event))
    }
}

impl Chart {
    /// The proper ancestors, innermost first.
    pub fn ancestors(&self, state: StateId) -> impl Iterator<Item = StateId> {
        successors(self.states[state].parent, |&state| self.states[state].parent)
    }

    /// Whether `inner` is a proper descendant of `outer`.
    pub fn contains(&self, outer: StateId, inner: StateId) -> bool {
        outer < inner && inner < self.states[outer].end
    }

    pub fn is_or_contains(&self, outer: StateId, inner: StateId) -> bool {
        outer == inner || self.contains(outer, inner)
    }

    /// The innermost state that is or contains each of the two.
    pub fn meeting_point(&self, one: StateId, other: StateId) -> StateId {
        let mut outward = std::iter::once(one).chain(self.ancestors(one));
        outward.find(|&outer| self.is_or_contains(outer, other)).unwrap_or(ROOT)
    }

    /// Calls `visit` on every statement.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Statement)) {
        let of_state = |it: &'a State| [&it.on_entry, &it.on_exit, &it.default_content];
        let contents = self.transitions.iter().map(|transition| &transition.content);
        let mut blocks: Vec<&Block> =
            self.states.iter().flat_map(of_state).chain(contents).collect();
        while let Some(block) = blocks.pop() {
            for statement in block {
                visit(statement);
                if let Statement::If(arms) = statement {
                    blocks.extend(arms.iter().map(|(_, arm)| arm));
                }
            }
        }
    }
}

impl Index<SymbolId> for Chart {
    type Output = Symbol;

    fn index(&self, symbol: SymbolId) -> &Symbol {
        &self.symbols[symbol.index()]
    }
}
