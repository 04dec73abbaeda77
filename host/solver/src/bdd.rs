//! Binary decision diagrams, with just what reachability needs, and with work that is counted.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hil_model::watch;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::Budget;

/// About 60 MB.
const MAX_NODES: usize = 3_000_000;
/// The cache grows with the nodes, between these powers of two.
const MIN_CACHE_LEN: usize = 1 << 12;
const MAX_CACHE_LEN: usize = 1 << 19;
const EMPTY_SLOT: ([u32; 4], Bdd) = ([u32::MAX; 4], Bdd::FALSE);
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
/// About this many recursive steps take a unit of [`Budget`].
const STEPS_PER_WORK: u64 = 4;
const CHECKPOINT_STEPS: u64 = 1 << 12;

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

/// The value that [`Diagrams::pick`] is to give a variable.
#[derive(Clone, Copy)]
pub enum Wish {
    Must(bool),
    Rather(bool),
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
            cache: vec![EMPTY_SLOT; MIN_CACHE_LEN],
            steps_left: 0,
            kept: 0,
        }
    }

    pub fn allow(&mut self, budget: Budget) {
        self.steps_left = budget.0.saturating_mul(STEPS_PER_WORK);
    }

    pub fn budget_left(&self) -> Budget {
        Budget(self.steps_left / STEPS_PER_WORK)
    }

    pub fn is_full(&self) -> bool {
        self.nodes.len() >= MAX_NODES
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
        if nodes.len() > self.cache.len() && self.cache.len() < MAX_CACHE_LEN {
            // Each entry is then in both of the slots in which it may be looked for.
            self.cache.extend_from_within(..);
        }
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
        // Not the library's hash, which differs with the machine's word size, as the work then would.
        let mix = |hash: u64, &part: &u32| (hash ^ u64::from(part)).wrapping_mul(GOLDEN_RATIO);
        let hash = (key.iter().fold(0, mix) >> u32::BITS) as usize;
        let (known, result) = self.cache[hash & (self.cache.len() - 1)];
        if known == key {
            return Some(result);
        }
        self.steps_left = self.steps_left.checked_sub(1)?;
        if self.steps_left.is_multiple_of(CHECKPOINT_STEPS) {
            watch::checkpoint();
        }
        let result = compute(self)?;
        let slot = hash & (self.cache.len() - 1);
        self.cache[slot] = (key, result);
        Some(result)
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

    /// Whether some assignment satisfies both.
    pub fn meets(&mut self, left: Bdd, right: Bdd) -> Option<bool> {
        if left == Bdd::FALSE || right == Bdd::FALSE || left == Bdd::TRUE || right == Bdd::TRUE {
            return Some(left != Bdd::FALSE && right != Bdd::FALSE);
        }
        let answer = self.cached([u32::MAX - 1, left.0, right.0, 0], |this| {
            let (_, [[a, b], [c, d]]) = this.split([left, right]);
            Some(if this.meets(a, b)? || this.meets(c, d)? { Bdd::TRUE } else { Bdd::FALSE })
        });
        Some(answer? == Bdd::TRUE)
    }

    pub fn holds(&self, mut bdd: Bdd, value: &impl Fn(Variable) -> bool) -> bool {
        while bdd != Bdd::FALSE && bdd != Bdd::TRUE {
            let Node { variable, branches } = self.nodes[bdd.0 as usize];
            bdd = branches[usize::from(value(variable))];
        }
        bdd == Bdd::TRUE
    }

    /// An assignment that satisfies both, as the variables in which it goes against `wish`.
    pub fn pick(&self, both: [Bdd; 2], wish: &impl Fn(Variable) -> Wish) -> Option<Vec<Variable>> {
        self.descend(both, wish, &mut FxHashSet::default())
    }

    fn descend(
        &self,
        both: [Bdd; 2],
        wish: &impl Fn(Variable) -> Wish,
        dead_ends: &mut FxHashSet<[Bdd; 2]>,
    ) -> Option<Vec<Variable>> {
        if both == [Bdd::TRUE; 2] {
            return Some(Vec::new());
        }
        if both.contains(&Bdd::FALSE) || dead_ends.contains(&both) {
            return None;
        }
        let (top, sides) = self.split(both);
        let found = match wish(top) {
            Wish::Must(value) => self.descend(sides[usize::from(value)], wish, dead_ends),
            Wish::Rather(value) => {
                self.descend(sides[usize::from(value)], wish, dead_ends).or_else(|| {
                    let mut against = self.descend(sides[usize::from(!value)], wish, dead_ends)?;
                    against.push(top);
                    Some(against)
                })
            }
        };
        if found.is_none() {
            dead_ends.insert(both);
        }
        found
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
