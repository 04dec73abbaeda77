//! Distinct states, each with the step that leads to it.

use std::hash::Hash;

use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxBuildHasher;

/// A node is the number of a state, in the order in which they were added.
pub struct Tree<State, Step> {
    /// With the parent node and the step from there, unless it is a root.
    nodes: IndexMap<State, Option<(usize, Step)>, FxBuildHasher>,
}

impl<State, Step> Default for Tree<State, Step> {
    fn default() -> Self {
        Tree { nodes: IndexMap::default() }
    }
}

impl<State: Hash + Eq, Step> Tree<State, Step> {
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn state(&self, node: usize) -> &State {
        self.nodes.get_index(node).expect("nodes are never removed").0
    }

    pub fn find(&self, state: &State) -> Option<usize> {
        self.nodes.get_index_of(state)
    }

    /// The node of `state`, and whether it is new. A known one keeps its parent.
    pub fn add(&mut self, state: State, parent: Option<(usize, Step)>) -> (usize, bool) {
        let entry = self.nodes.entry(state);
        let added = (entry.index(), matches!(entry, Entry::Vacant(_)));
        entry.or_insert(parent);
        added
    }

    pub fn set_parent(&mut self, node: usize, parent: Option<(usize, Step)>) {
        self.nodes[node] = parent;
    }

    /// Each step on the path to `node`, the last first, with the node in which it is taken.
    pub fn path_back(&self, node: usize) -> impl Iterator<Item = &(usize, Step)> {
        std::iter::successors(self.nodes[node].as_ref(), |(from, _)| self.nodes[*from].as_ref())
    }

    /// Each step on the path to `node`, with the state after it.
    pub fn path_to(&self, node: usize) -> Vec<(&Step, &State)> {
        let mut to = node;
        let steps = self.path_back(node);
        let mut path: Vec<_> = steps
            .map(|(from, step)| (step, self.state(std::mem::replace(&mut to, *from))))
            .collect();
        path.reverse();
        path
    }
}
