//! Harmonised state identifiers: for each state some words, such that any two states have a word
//! each with a common beginning on which their outputs differ.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::mealy::{Comparison, Mealy, Word};

type Pair = (usize, usize);

/// Where a word leaves two states.
enum Fate {
    /// After this many inputs.
    Separated(usize),
    At(Pair),
    Inseparable,
}

pub struct Identifiers<'m> {
    machine: &'m Mealy,
    /// By state, the one that stands for all that behave like it.
    representatives: Vec<usize>,
    /// For a pair of those, the first input of a shortest word that separates them.
    separators: FxHashMap<Pair, usize>,
    words: Vec<Vec<Word>>,
    /// By state, the transitions that lead to it. Each is followed by each of its words.
    uses: Vec<usize>,
    /// The steps that it takes to get to a transition again, for a further word.
    restart: usize,
}

impl<'m> Identifiers<'m> {
    /// `None` if two states that behave differently cannot be told apart.
    pub fn of(machine: &'m Mealy, cover: &[Word]) -> Option<Self> {
        let (count, representatives) = (machine.states.len(), machine.representatives());
        let mut uses = vec![1; count];
        for (state, input) in (0..count).cartesian_product(0..machine.inputs.len()) {
            machine.next(state, input).into_iter().for_each(|it| uses[representatives[it]] += 1);
        }
        let alike = (0..count).filter(|&it| representatives[it] == it).tuple_combinations();
        let alike = alike.filter(|&(a, b)| machine.looks[a] == machine.looks[b]).collect_vec();
        let mut identifiers = Identifiers {
            machine,
            representatives,
            separators: FxHashMap::default(),
            words: vec![Vec::new(); count],
            uses,
            restart: 2 + cover.iter().map(Vec::len).sum::<usize>() / count,
        };
        // The longest words come first, as they separate many other pairs on the way.
        let separable = identifiers.find_separators(&alike);
        (separable.len() == alike.len()).then(|| {
            separable.into_iter().rev().for_each(|pair| identifiers.separate(pair));
            identifiers
        })
    }

    /// How many states behave differently.
    pub fn distinct_states(&self) -> usize {
        self.representatives.iter().unique().count()
    }

    pub fn words(&self, state: usize) -> &[Word] {
        &self.words[self.representatives[state]]
    }

    fn ordered(&self, one: usize, other: usize) -> Pair {
        let [one, other] = [one, other].map(|it| self.representatives[it]);
        (one.min(other), one.max(other))
    }

    /// Searches backwards from the pairs that one input separates. Returns the pairs that it
    /// reaches, in that order.
    fn find_separators(&mut self, pairs: &[Pair]) -> Vec<Pair> {
        let (mut sources, mut open) = (FxHashMap::<Pair, Vec<_>>::default(), VecDeque::new());
        for (&pair, input) in pairs.iter().cartesian_product(0..self.machine.inputs.len()) {
            match self.machine.compare(pair, input) {
                Comparison::Separates => open.push_back((pair, input)),
                Comparison::Leads(one, other) => {
                    sources.entry(self.ordered(one, other)).or_default().push((pair, input));
                }
                Comparison::Ends => {}
            }
        }
        let mut found = Vec::new();
        while let Some((pair, input)) = open.pop_front() {
            if let std::collections::hash_map::Entry::Vacant(entry) = self.separators.entry(pair) {
                entry.insert(input);
                found.push(pair);
                open.extend(sources.remove(&pair).into_iter().flatten());
            }
        }
        found
    }

    fn fate(&self, mut pair: Pair, word: &[usize]) -> Fate {
        for (index, &input) in word.iter().enumerate() {
            pair = match self.machine.compare(pair, input) {
                Comparison::Separates => return Fate::Separated(index + 1),
                Comparison::Leads(one, other) => self.ordered(one, other),
                Comparison::Ends => return Fate::Inseparable,
            };
            if pair.0 == pair.1 {
                return Fate::Inseparable;
            }
        }
        Fate::At(pair)
    }

    /// A word that separates the pair, and is as much like `word` as can be.
    fn completed(&self, pair: Pair, word: &[usize]) -> Option<Word> {
        let (mut word, mut fate) = (word.to_vec(), self.fate(pair, word));
        if let Fate::Separated(length) = fate {
            word.truncate(length);
        }
        while let Fate::At(pair) = fate {
            let input = self.separators[&pair];
            word.push(input);
            fate = self.fate(pair, &[input]);
        }
        matches!(fate, Fate::Separated(_)).then_some(word)
    }

    /// The steps that the suite gains if `word` identifies `state` too.
    fn cost(&self, state: usize, word: &[usize]) -> usize {
        let added = |known: &Word| match known.starts_with(word) {
            true => Some(0),
            false => word.starts_with(known).then(|| word.len() - known.len()),
        };
        let alone = word.len() + if self.words[state].is_empty() { 0 } else { self.restart };
        self.uses[state] * self.words[state].iter().filter_map(added).min().unwrap_or(alone)
    }

    fn separate(&mut self, pair @ (one, other): Pair) {
        let known = self.words[one].iter().chain(&self.words[other]).map(Vec::as_slice);
        let candidates = known.chain([&[][..]]).filter_map(|word| self.completed(pair, word));
        let mut best: Option<(usize, Word)> = None;
        for word in candidates {
            match self.cost(one, &word) + self.cost(other, &word) {
                0 => return,
                cost if best.as_ref().is_none_or(|it| cost < it.0) => best = Some((cost, word)),
                _ => {}
            }
        }
        let (_, word) = best.expect("the pair has a separator");
        for state in [one, other] {
            if self.cost(state, &word) > 0 {
                self.words[state].retain(|known| !word.starts_with(known));
                self.words[state].push(word.clone());
            }
        }
    }
}
