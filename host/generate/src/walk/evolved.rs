//! Walks that are bred for coverage.
//!
//! The population has a niche for each feature, held by the shortest walk that covers it. A child
//! is a mutation or a cross of those, less the calls that have become invalid. It survives if it
//! opens a niche or takes one over.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::rc::Rc;

use hil_model::State;
use hil_suite::Class;
use itertools::Itertools;

use crate::tuning::{BREEDING_OVERHEAD, MAX_FAILED_CHILDREN, MUTATION_GROWTH, TOURNAMENT};
use crate::walk::WalkOptions;
use crate::walk::as_tests::Walk;
use crate::walk::fitness::Fitness;
use crate::walk::flowgraph::{Edge, Flowgraph};
use crate::walk::random_walk::any_edge;

struct Gene {
    edge: Edge,
    /// Its branch comes first.
    features: Vec<usize>,
}

type Genome = Vec<Rc<Gene>>;

struct Niche {
    /// Its first `length` steps end in the feature.
    genome: Rc<Genome>,
    length: usize,
    children: usize,
}

impl Niche {
    fn walk(&self) -> &[Rc<Gene>] {
        &self.genome[..self.length]
    }
}

struct Breeder<'g, 'a> {
    graph: &'g mut Flowgraph<'a>,
    fitness: Fitness<'g>,
    start: &'g State,
    most_steps: usize,
    /// By the number of the feature.
    niches: Vec<Niche>,
}

pub fn walks(
    graph: &mut Flowgraph,
    start: &State,
    classes: &[Class],
    options: &WalkOptions,
) -> Vec<Walk> {
    let (fitness, most_steps) = (Fitness::new(classes), options.length.min(options.steps));
    let mut breeder = Breeder { graph, fitness, start, most_steps, niches: Vec::new() };
    let mut barren = 0;
    while breeder.graph.work_left > 0 && barren < MAX_FAILED_CHILDREN {
        let child = breeder.child();
        barren = if breeder.admit(child) { 0 } else { barren + 1 };
    }
    breeder.harvest(options.steps)
}

impl Breeder<'_, '_> {
    fn parent(&mut self) -> Genome {
        let (random, niches) = (&mut self.graph.random, &mut self.niches);
        if niches.is_empty() || random.one_in(niches.len() + 1) {
            return Genome::new();
        }
        let rivals = [(); TOURNAMENT].map(|()| random.below(niches.len()));
        let fittest = rivals.into_iter().min_by_key(|&it| niches[it].children).unwrap_or(0);
        niches[fittest].children += 1;
        niches[fittest].walk().to_vec()
    }

    fn child(&mut self) -> Genome {
        let mut child = self.parent();
        self.graph.charge(BREEDING_OVERHEAD + child.len() as u64);
        let cut = self.graph.random.below(child.len() + 1);
        match self.graph.random.below(8) {
            0 => {
                let mate = self.parent();
                let from = self.graph.random.below(mate.len() + 1);
                self.replay(&mut child, &mate[from..]);
            }
            1 => {
                let rest = child.split_off(cut);
                let dropped = self.graph.random.magnitude(rest.len() as u64) as usize;
                self.replay(&mut child, rest.get(dropped..).unwrap_or_default());
            }
            2 => {
                let rest = child.split_off(cut);
                self.grow(&mut child, 1);
                self.replay(&mut child, &rest);
            }
            3 => self.repeat_the_end(&mut child),
            _ => {}
        }
        let growth = self.graph.random.magnitude(MUTATION_GROWTH);
        self.grow(&mut child, growth);
        child
    }

    /// The state from which `genome` can go on.
    fn end(&self, genome: &Genome) -> Option<State> {
        let is_open = genome.len() < self.most_steps && self.graph.work_left > 0;
        match genome.last() {
            Some(last) => last.edge.is_certain.then(|| last.edge.step.outcome.state.clone()),
            None => Some(self.start.clone()),
        }
        .filter(|_| is_open)
    }

    fn push(&mut self, genome: &mut Genome, before: &State, edge: Edge) {
        let previous = genome.last().map(|gene| gene.features[0]);
        let features = self.fitness.of(self.graph, before, &edge.step, previous);
        self.graph.charge(BREEDING_OVERHEAD);
        genome.push(Rc::new(Gene { edge, features }));
    }

    fn grow(&mut self, genome: &mut Genome, steps: u64) {
        for _ in 0..steps {
            let Some(state) = self.end(genome) else { return };
            let evenly = vec![1; self.graph.operations()];
            let Some(edge) = any_edge(self.graph, &state, evenly) else { return };
            self.push(genome, &state, edge);
        }
    }

    /// Adds those of the calls of `genes` that are valid.
    fn replay(&mut self, genome: &mut Genome, genes: &[Rc<Gene>]) {
        for step in genes.iter().map(|gene| &gene.edge.step) {
            let Some(state) = self.end(genome) else { return };
            if let Some(edge) = self.graph.edge(&state, step.operation, &step.arguments) {
                self.push(genome, &state, edge);
            }
        }
    }

    /// Makes the last one to three calls over and over, while that changes the state.
    fn repeat_the_end(&mut self, genome: &mut Genome) {
        let period = [1, 1, 2, 3][self.graph.random.below(4)].min(genome.len());
        let cycle = genome[genome.len() - period..].to_vec();
        for _ in 0..self.graph.random.magnitude(4 * genome.len() as u64) {
            let before = self.end(genome);
            self.replay(genome, &cycle);
            if self.end(genome) == before {
                return;
            }
        }
    }

    /// Whether the child has won a niche.
    fn admit(&mut self, child: Genome) -> bool {
        let (genome, mut has_won) = (Rc::new(child), false);
        for (gene, length) in genome.iter().zip(1..) {
            for &feature in &gene.features {
                let niche = || Niche { genome: Rc::clone(&genome), length, children: 0 };
                match self.niches.get_mut(feature) {
                    Some(held) if held.length <= length => continue,
                    Some(held) => *held = niche(),
                    // Features are numbered in the order in which steps have them.
                    None => self.niches.push(niche()),
                }
                has_won = true;
            }
        }
        has_won
    }

    /// Takes walks that fit `steps`, first those that cover the most new goals for their length.
    fn harvest(&self, mut steps: usize) -> Vec<Walk> {
        let goals = (0..self.niches.len()).filter(|&feature| self.fitness.is_goal(feature));
        let mut open: BTreeSet<usize> = goals.collect();
        let mut candidates: BinaryHeap<_> =
            open.iter().map(|&it| (u64::MAX, Reverse(it))).collect();
        let mut walks = Vec::new();
        while let Some((promised, Reverse(niche))) = candidates.pop() {
            let walk = self.niches[niche].walk();
            if walk.len() > steps || !open.contains(&niche) {
                continue;
            }
            let features = walk.iter().flat_map(|gene| &gene.features).unique();
            let gained = features.filter(|it| open.contains(it)).copied().collect_vec();
            // A walk's merit only falls as others are taken, so one that has kept its own is the best.
            let merit = ((gained.len() as u64) << 32) / walk.len() as u64;
            if merit < promised {
                candidates.push((merit, Reverse(niche)));
                continue;
            }
            gained.iter().for_each(|goal| _ = open.remove(goal));
            steps -= walk.len();
            walks.push(walk.iter().map(|gene| gene.edge.step.clone()).collect());
        }
        without_prefixes(walks)
    }
}

/// A walk that another begins with adds nothing.
fn without_prefixes(mut walks: Vec<Walk>) -> Vec<Walk> {
    let calls =
        |walk: &Walk| walk.iter().map(|it| (it.operation, it.arguments.clone())).collect_vec();
    walks.sort_by_cached_key(calls);
    let longer = |first: Walk, second: Walk| match second.starts_with(&first) {
        true => Ok(second),
        false => Err((first, second)),
    };
    walks.into_iter().coalesce(longer).collect()
}
