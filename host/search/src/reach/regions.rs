//! Chooses the parts of the model in which a goal is looked for, smallest first.
//!
//! In a large model of coupled units, everything can influence everything, but a goal is nearly
//! always decided in and next to its own unit. A path that calls only the operations of that region
//! is a path of the whole model. A proof that assumes nothing beyond the region holds for all of it.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use hil_model::{Access, Dependencies};
use hil_solver::{Goal, Slice};
use itertools::Itertools;

use super::context::Context;
use super::slice::slice;
use crate::tuning::{REGION_MARGINS, REGION_TOLERANCE};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Region {
    pub slice: Slice,
    /// Those of the slice's variables that other operations write too. A whole slice has none.
    pub boundary: Vec<usize>,
}

impl Region {
    fn has(&self, variable: &usize) -> bool {
        self.slice.variables.binary_search(variable).is_ok() && !self.boundary.contains(variable)
    }

    /// Without the boundary.
    pub fn interior(&self) -> Slice {
        let variables = self.slice.variables.iter().copied().filter(|it| self.has(it)).collect();
        Slice { variables, ..self.slice.clone() }
    }
}

pub struct Regions {
    /// The whole slice of each operation, then those that goals have needed.
    wholes: Vec<Rc<Region>>,
    parts: Vec<Rc<Region>>,
    /// By the groups of variables that a goal involves.
    by_groups: BTreeMap<Vec<usize>, Vec<Rc<Region>>>,
}

impl Regions {
    pub fn new(uses: &Dependencies) -> Regions {
        let whole = |Access { reads, writes }: &Access| {
            let slice = slice(uses, reads.iter().chain(writes).copied());
            Rc::new(Region { slice, boundary: Vec::new() })
        };
        let wholes = uses.operations.iter().map(whole).collect();
        Regions { wholes, parts: Vec::new(), by_groups: BTreeMap::new() }
    }

    /// The last is a whole slice.
    pub fn around(&mut self, context: &Context, goal: &Goal) -> Vec<Rc<Region>> {
        let uses = context.uses;
        let involved =
            [&context.deciding(goal)[..], &uses.operations[goal.operation].writes].concat();
        let groups = involved.iter().map(|&it| uses.groups[it]).sorted().dedup().collect_vec();
        if !self.by_groups.contains_key(&groups) {
            let whole = self.whole(uses, goal.operation, &involved);
            let parts = REGION_MARGINS.into_iter().map(|margin| grow(uses, &groups, margin));
            let worthwhile = parts.filter(|part| part.len() * 2 <= whole.slice.variables.len());
            let parts =
                worthwhile.map(|part| self.part(uses, &involved, part)).dedup().collect_vec();
            self.by_groups.insert(groups.clone(), [parts, vec![whole]].concat());
        }
        self.by_groups[&groups].clone()
    }

    /// That of the operation, unless the goal involves more. Then another if one will do, as each
    /// slice has to be learnt anew.
    fn whole(&mut self, uses: &Dependencies, operation: usize, involved: &[usize]) -> Rc<Region> {
        let known = [&self.wholes[operation]].into_iter().chain(&self.wholes);
        let wide_enough = known.filter(|region| involved.iter().all(|it| region.has(it)));
        wide_enough.min_by_key(|region| region.slice.variables.len()).cloned().unwrap_or_else(
            || {
                let slice = slice(uses, involved.iter().copied());
                self.wholes.push(Rc::new(Region { slice, boundary: Vec::new() }));
                self.wholes[self.wholes.len() - 1].clone()
            },
        )
    }

    fn part(&mut self, uses: &Dependencies, involved: &[usize], inside: Vec<usize>) -> Rc<Region> {
        let serves = |region: &&Rc<Region>| {
            involved.iter().all(|it| region.has(it))
                && inside.iter().filter(|it| !region.has(it)).count() * REGION_TOLERANCE
                    <= inside.len()
                && region.slice.variables.len() <= inside.len() * 3 / 2
        };
        if let Some(known) = self.parts.iter().find(serves) {
            return known.clone();
        }
        let operations = uses.writers_of(inside.iter().copied());
        let read = operations.iter().flat_map(|&it| &uses.operations[it].reads).copied();
        let boundary = read.filter(|it| !inside.contains(it)).sorted().dedup().collect_vec();
        let slice = Slice {
            invariant: uses.clauses_of(inside.iter().copied()),
            variables: inside.iter().chain(&boundary).copied().sorted().collect(),
            operations,
        };
        self.parts.push(Rc::new(Region { slice, boundary }));
        self.parts[self.parts.len() - 1].clone()
    }
}

/// The variables of `groups`, and of the groups that their writers read, nearest first, as fit.
fn grow(uses: &Dependencies, groups: &[usize], (margin, least): (usize, usize)) -> Vec<usize> {
    let members = |group: usize| uses.tied_to(group);
    let mut inside = groups.iter().flat_map(|&group| members(group)).copied().collect_vec();
    let room = least.max(inside.len() + margin);
    let (mut seen, mut pending) = (groups.to_vec(), VecDeque::from(groups.to_vec()));
    while let Some(group) = pending.pop_front() {
        let writers = uses.writers_of(members(group).iter().copied());
        let read = writers.into_iter().flat_map(|it| &uses.operations[it].reads);
        for next in read.map(|&it| uses.groups[it]).sorted_by_cached_key(|&it| members(it).len()) {
            if !seen.contains(&next) && inside.len() + members(next).len() <= room {
                inside.extend(members(next));
                seen.push(next);
                pending.push_back(next);
            }
        }
    }
    inside
}
