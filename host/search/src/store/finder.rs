//! Best-first search from one state.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::Hash;

use super::tree::Tree;

/// Hands out each state once, for the caller to add its successors. The least estimate comes
/// first, and among equals the earliest. So without estimates the search is breadth-first.
pub struct PathFinder<State, Step> {
    tree: Tree<State, Step>,
    depths: Vec<usize>,
    open: BinaryHeap<Reverse<(u64, usize)>>,
}

impl<State: Hash + Eq, Step> PathFinder<State, Step> {
    pub fn new(start: State) -> Self {
        let mut tree = Tree::default();
        let (root, _) = tree.add(start, None);
        PathFinder { tree, depths: vec![0], open: BinaryHeap::from([Reverse((0, root))]) }
    }

    /// The next node to expand.
    pub fn pop(&mut self) -> Option<usize> {
        self.open.pop().map(|Reverse((_, node))| node)
    }

    /// Adds a successor of `from`, unless it is known.
    pub fn push(&mut self, from: usize, step: Step, state: State) {
        self.push_estimated(from, step, state, |_| 0);
    }

    /// As [`push`](Self::push), with an estimate of how far a new state is from the goal.
    pub fn push_estimated(
        &mut self,
        from: usize,
        step: Step,
        state: State,
        estimate: impl FnOnce(&State) -> u64,
    ) {
        if let (node, true) = self.tree.add(state, Some((from, step))) {
            self.depths.push(self.depths[from] + 1);
            self.open.push(Reverse((estimate(self.tree.state(node)), node)));
        }
    }

    pub fn state(&self, node: usize) -> &State {
        self.tree.state(node)
    }

    /// The number of steps on the path to `node`.
    pub fn depth(&self, node: usize) -> usize {
        self.depths[node]
    }

    /// Each step on the path to `node`, with the state after it.
    pub fn path_to(&self, node: usize) -> Vec<(&Step, &State)> {
        self.tree.path_to(node)
    }

    /// The steps to `node`, and then `last`.
    pub fn steps_through(&self, node: usize, last: &Step) -> Vec<Step>
    where
        Step: Clone,
    {
        self.path_to(node).into_iter().map(|(step, _)| step).chain([last]).cloned().collect()
    }
}
