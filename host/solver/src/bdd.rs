//! Binary decision diagrams, with just what reachability needs, and with work that is counted.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::Budget;

/// About 60 MB.
const MAX_NODES: usize = 3_000_000;
const CACHE_LEN: usize = 1 << 18;
/// About this many recursive steps take a unit of [`Budget`].
const STEPS_PER_WORK: u64 = 5;

/// A function of the variables, as a node in [`Diagrams`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bdd(u32);

impl Bdd {
    pub const FALSE: Bdd = Bdd(0);
    pub const TRUE: Bdd = Bdd(1);
}

/// Lower variables are nearer the root.
pub type Variable = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    variable: Variable,
    /// Where the variable is false, and where it is true.
    branches: [Bdd; 2],
}

/// What [`Diagrams::product`] does with a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Kept,
    Quantified,
    /// It becomes the variable just below it in number, which is quantified.
    Renamed,
}

/// Operations give `None` once the work or the room for nodes has run out.
pub struct Diagrams {
    nodes: Vec<Node>,
    unique: HashTable<u32>,
    /// A new result overwrites an old one with the same hash.
    cache: Vec<([u32; 4], Bdd)>,
    steps_left: u64,
    /// How many nodes the last tidying left.
    kept: usize,
}

impl Diagrams {
    pub fn new() -> Diagrams {
        let leaf = |leaf| Node { variable: Variable::MAX, branches: [leaf; 2] };
        Diagrams {
            nodes: vec![leaf(Bdd::FALSE), leaf(Bdd::TRUE)],
            unique: HashTable::new(),
            cache: vec![([u32::MAX; 4], Bdd::FALSE); CACHE_LEN],
            steps_left: 0,
            kept: 0,
        }
    }

    pub fn allow(&mut self, budget: Budget) {
        self.steps_left = budget.0.saturating_mul(STEPS_PER_WORK);
    }

    pub fn is_crowded(&self) -> bool {
        self.nodes.len() > (MAX_NODES / 3).max(self.kept * 3 / 2)
    }

    fn node(&mut self, variable: Variable, branches: [Bdd; 2]) -> Option<Bdd> {
        if branches[0] == branches[1] {
            return Some(branches[0]);
        }
        let (node, nodes) = (Node { variable, branches }, &mut self.nodes);
        let hash = FxBuildHasher.hash_one(node);
        if let Some(&known) = self.unique.find(hash, |&index| nodes[index as usize] == node) {
            return Some(Bdd(known));
        }
        let index = (nodes.len() < MAX_NODES).then_some(nodes.len() as u32)?;
        nodes.push(node);
        self.unique
            .insert_unique(hash, index, |&index| FxBuildHasher.hash_one(nodes[index as usize]));
        Some(Bdd(index))
    }

    pub fn variable(&mut self, variable: Variable) -> Option<Bdd> {
        self.node(variable, [Bdd::FALSE, Bdd::TRUE])
    }

    /// The first variable that any of them tests, and what they are where it is false and true.
    fn split<const N: usize>(&self, bdds: [Bdd; N]) -> (Variable, [[Bdd; N]; 2]) {
        let top = bdds
            .iter()
            .fold(Variable::MAX, |top, bdd| top.min(self.nodes[bdd.0 as usize].variable));
        let branch = |side: usize| {
            bdds.map(|bdd| {
                Some(self.nodes[bdd.0 as usize])
                    .filter(|node| node.variable == top)
                    .map_or(bdd, |node| node.branches[side])
            })
        };
        (top, [branch(0), branch(1)])
    }

    fn cached(
        &mut self,
        key: [u32; 4],
        compute: impl FnOnce(&mut Self) -> Option<Bdd>,
    ) -> Option<Bdd> {
        let slot = FxBuildHasher.hash_one(key) as usize % CACHE_LEN;
        if self.cache[slot].0 != key {
            self.steps_left = self.steps_left.checked_sub(1)?;
            self.cache[slot] = (key, compute(self)?);
        }
        Some(self.cache[slot].1)
    }

    pub fn select(&mut self, condition: Bdd, then: Bdd, otherwise: Bdd) -> Option<Bdd> {
        match (condition, then, otherwise) {
            (Bdd::TRUE, ..) => Some(then),
            (Bdd::FALSE, ..) => Some(otherwise),
            (_, Bdd::TRUE, Bdd::FALSE) => Some(condition),
            _ if then == otherwise => Some(then),
            _ => self.cached([0, condition.0, then.0, otherwise.0], |this| {
                let (top, [[a, b, c], [d, e, f]]) = this.split([condition, then, otherwise]);
                let branches = [this.select(a, b, c)?, this.select(d, e, f)?];
                this.node(top, branches)
            }),
        }
    }

    pub fn and(&mut self, left: Bdd, right: Bdd) -> Option<Bdd> {
        if left == right { Some(left) } else { self.select(left, right, Bdd::FALSE) }
    }

    pub fn or(&mut self, left: Bdd, right: Bdd) -> Option<Bdd> {
        if left == right { Some(left) } else { self.select(left, Bdd::TRUE, right) }
    }

    pub fn not(&mut self, bdd: Bdd) -> Option<Bdd> {
        self.select(bdd, Bdd::FALSE, Bdd::TRUE)
    }

    /// The conjunction, with each variable meeting its fate. `tag` names `fate`, and is not 0.
    pub fn product(
        &mut self,
        left: Bdd,
        right: Bdd,
        tag: u32,
        fate: &impl Fn(Variable) -> Fate,
    ) -> Option<Bdd> {
        match (left, right) {
            (Bdd::FALSE, _) | (_, Bdd::FALSE) => Some(Bdd::FALSE),
            (Bdd::TRUE, Bdd::TRUE) => Some(Bdd::TRUE),
            _ => self.cached([tag, left.0, right.0, 0], |this| {
                let (top, [[a, b], [c, d]]) = this.split([left, right]);
                let branches = [this.product(a, b, tag, fate)?, this.product(c, d, tag, fate)?];
                match fate(top) {
                    Fate::Kept => this.node(top, branches),
                    Fate::Quantified => this.or(branches[0], branches[1]),
                    Fate::Renamed => this.node(top - 1, branches),
                }
            }),
        }
    }

    /// The variables that are true in the least assignment that satisfies both and agrees with
    /// `fixed`. One that neither tests is left out, whatever `fixed` says.
    pub fn pick(
        &self,
        both: [Bdd; 2],
        fixed: &impl Fn(Variable) -> Option<bool>,
    ) -> Option<Vec<Variable>> {
        self.descend(both, fixed, &mut FxHashSet::default())
    }

    fn descend(
        &self,
        both: [Bdd; 2],
        fixed: &impl Fn(Variable) -> Option<bool>,
        tried: &mut FxHashSet<[Bdd; 2]>,
    ) -> Option<Vec<Variable>> {
        if both == [Bdd::TRUE; 2] {
            return Some(Vec::new());
        }
        if both.contains(&Bdd::FALSE) || !tried.insert(both) {
            return None;
        }
        let (top, sides) = self.split(both);
        [false, true].into_iter().filter(|&value| fixed(top) != Some(!value)).find_map(|value| {
            let mut ones = self.descend(sides[usize::from(value)], fixed, tried)?;
            ones.extend(value.then_some(top));
            Some(ones)
        })
    }

    /// Frees every node that `roots` do not need, and renumbers them.
    pub fn keep_only<'r>(&mut self, roots: impl Iterator<Item = &'r mut Bdd>) {
        let old =
            std::mem::replace(self, Diagrams { steps_left: self.steps_left, ..Diagrams::new() });
        let mut moved = FxHashMap::from_iter([Bdd::FALSE, Bdd::TRUE].map(|leaf| (leaf, leaf)));
        roots.for_each(|root| *root = self.copy(&old, *root, &mut moved));
        self.kept = self.nodes.len();
    }

    fn copy(&mut self, from: &Diagrams, bdd: Bdd, moved: &mut FxHashMap<Bdd, Bdd>) -> Bdd {
        if let Some(&known) = moved.get(&bdd) {
            return known;
        }
        let Node { variable, branches } = from.nodes[bdd.0 as usize];
        let branches = branches.map(|branch| self.copy(from, branch, moved));
        let copy =
            self.node(variable, branches).expect("a copy needs no more room than the original");
        moved.insert(bdd, copy);
        copy
    }
}
