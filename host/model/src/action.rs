//! What operations do: the core that B's substitutions lower to.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::{Binder, Expr, Operation, Span, SymbolId};

#[derive(Clone, Debug)]
pub struct Action {
    pub kind: ActionKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ActionKind {
    Assign(SymbolId, Expr),
    /// All parts read the same state, and write different symbols. Empty, it is `skip`.
    Parallel(Vec<Action>),
    Sequence(Vec<Action>),
    /// `PRE` or `ASSERT`: where the condition is false, the model promises nothing.
    Require(Expr, Box<Action>),
    /// `SELECT`: where the condition is false, there is no outcome.
    Guard(Expr, Box<Action>),
    /// The first arm whose condition holds, or else the last action.
    If(Vec<(Expr, Action)>, Box<Action>),
    Choice(Vec<Action>),
    Any(Binder, Box<Action>),
    /// Symbols that start unassigned and end with the action.
    Local(Vec<SymbolId>, Box<Action>),
    While {
        condition: Expr,
        body: Box<Action>,
        invariant: Expr,
        variant: Expr,
    },
    /// Each receiver stands in for its result, so it keeps its value if that is never assigned.
    Call {
        operation: Arc<Operation>,
        arguments: Vec<Expr>,
        receivers: Vec<SymbolId>,
    },
}

impl Action {
    pub fn skip(span: Span) -> Action {
        Action { kind: ActionKind::Parallel(Vec::new()), span }
    }

    /// The actions directly inside this one, the body of a called operation included.
    pub fn children(&self) -> Vec<&Action> {
        use ActionKind::*;
        match &self.kind {
            Assign(..) => Vec::new(),
            Parallel(parts) | Sequence(parts) | Choice(parts) => parts.iter().collect(),
            Require(_, body)
            | Guard(_, body)
            | Any(_, body)
            | Local(_, body)
            | While { body, .. } => {
                vec![body]
            }
            If(arms, otherwise) => arms.iter().map(|(_, arm)| arm).chain([&**otherwise]).collect(),
            Call { operation, .. } => vec![&operation.body],
        }
    }

    /// The expressions that this action itself evaluates.
    pub fn expressions(&self) -> Vec<&Expr> {
        use ActionKind::*;
        match &self.kind {
            Parallel(_) | Sequence(_) | Choice(_) | Local(..) => Vec::new(),
            Assign(_, expr) | Require(expr, _) | Guard(expr, _) => vec![expr],
            If(arms, _) => arms.iter().map(|(condition, _)| condition).collect(),
            Any(binder, _) => vec![binder.predicate()],
            While { condition, invariant, variant, .. } => vec![condition, invariant, variant],
            Call { arguments, .. } => arguments.iter().collect(),
        }
    }

    /// The symbols that this action itself assigns.
    pub fn targets(&self) -> &[SymbolId] {
        match &self.kind {
            ActionKind::Assign(target, _) => std::slice::from_ref(target),
            ActionKind::Call { receivers, .. } => receivers,
            _ => &[],
        }
    }

    /// Calls `visit` on this action and everything in it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Action)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }

    /// Every symbol that an expression inside mentions.
    pub fn reads(&self) -> BTreeSet<SymbolId> {
        let mut reads = BTreeSet::new();
        self.walk(&mut |action| {
            reads.extend(action.expressions().into_iter().flat_map(Expr::free_symbols))
        });
        reads
    }

    /// The symbols that some path assigns, and that outlive the action.
    pub fn writes(&self) -> BTreeSet<SymbolId> {
        let mut writes: BTreeSet<SymbolId> =
            self.children().into_iter().flat_map(Action::writes).collect();
        writes.retain(|symbol| !self.locals().contains(symbol));
        writes.extend(self.targets());
        writes
    }

    /// Whether every path assigns `symbol`.
    pub fn always_writes(&self, symbol: SymbolId) -> bool {
        let writes = |action: &Action| action.always_writes(symbol);
        match &self.kind {
            ActionKind::Assign(target, _) => *target == symbol,
            ActionKind::While { .. } => false,
            ActionKind::If(..) | ActionKind::Choice(_) => self.children().into_iter().all(writes),
            ActionKind::Call { operation, receivers, .. } => {
                let result = receivers.iter().position(|receiver| *receiver == symbol);
                operation
                    .body
                    .always_writes(result.map_or(symbol, |index| operation.results[index]))
            }
            _ => self.children().into_iter().any(writes),
        }
    }

    /// Whether it, or any action within it, is of a kind that `is_wanted`.
    pub fn has(&self, is_wanted: fn(&ActionKind) -> bool) -> bool {
        let mut has_one = false;
        self.walk(&mut |action| has_one |= is_wanted(&action.kind));
        has_one
    }

    /// Whether the text leaves any choice open. A `LET` does not.
    pub fn may_choose(&self) -> bool {
        let chooses = match &self.kind {
            ActionKind::Choice(_) => true,
            ActionKind::Any(binder, _) => {
                !binder.stages().iter().all(|stage| stage.equation().is_some())
            }
            _ => false,
        };
        chooses || self.children().into_iter().any(Action::may_choose)
    }

    fn locals(&self) -> &[SymbolId] {
        match &self.kind {
            ActionKind::Local(locals, _) => locals,
            ActionKind::Call { operation, .. } => &operation.results,
            _ => &[],
        }
    }
}
