//! Combines choices into rows, so that few rows cover every choice or every pair of choices.

use std::collections::BTreeSet;

use itertools::Itertools;

/// A choice: the index of its factor, and its index there.
pub type Pick = (usize, usize);

/// At most one pick from each factor, in ascending order.
pub type Row = Vec<Pick>;

/// Says whether picks can all hold at once. It may err towards yes.
pub type Oracle<'a> = dyn FnMut(&[Pick]) -> bool + 'a;

/// The single choices and pairs that no row covers yet. A single choice is paired with itself.
#[derive(Clone, Default)]
pub struct Uncovered(BTreeSet<(Pick, Pick)>);

impl Uncovered {
    pub fn singles(picks: &[Pick]) -> Uncovered {
        Uncovered(picks.iter().map(|&pick| (pick, pick)).collect())
    }

    pub fn pairs(picks: &[Pick]) -> Uncovered {
        let pairs =
            picks.iter().copied().tuple_combinations().filter(|(a, b): &(Pick, Pick)| a.0 != b.0);
        Uncovered(pairs.chain(Uncovered::singles(picks).0).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn retain_possible(&mut self, is_possible: &mut Oracle) {
        self.0.retain(|&(a, b)| is_possible(&[a, b]));
    }

    pub fn cover(&mut self, row: &[Pick]) {
        for (index, &a) in row.iter().enumerate() {
            for &b in &row[index..] {
                self.0.remove(&(a, b));
            }
        }
    }

    /// Takes the first that is left. Pairs go first, since they cover their single choices too.
    pub fn pop(&mut self) -> Option<Row> {
        let (a, b) = *self.0.iter().find(|(a, b)| a != b).or(self.0.first())?;
        self.0.remove(&(a, b));
        Some([a, b].into_iter().dedup().collect())
    }

    /// Greedily adds to `row` the picks that cover the most. A factor with nothing to gain is left open.
    pub fn extend(&self, mut row: Row, is_possible: &mut Oracle) -> Row {
        let wanted = self.0.iter().flat_map(|&(a, b)| [a, b]).counts();
        for (factor, picks) in &wanted.keys().copied().sorted().chunk_by(|pick| pick.0) {
            let Err(place) = row.binary_search_by_key(&factor, |pick| pick.0) else { continue };
            let gain = |&pick: &Pick| {
                row.iter()
                    .filter(|&&other| self.0.contains(&(pick.min(other), pick.max(other))))
                    .count()
            };
            for pick in
                picks.sorted_by_cached_key(|pick| std::cmp::Reverse((gain(pick), wanted[pick])))
            {
                row.insert(place, pick);
                if is_possible(&row) {
                    break;
                }
                row.remove(place);
            }
        }
        row
    }
}

/// The first `limit` rows that take a pick from every factor that still has a possible one.
pub fn all_combinations(picks: &[Pick], limit: usize, is_possible: &mut Oracle) -> Vec<Row> {
    let factors = picks.chunk_by(|a, b| a.0 == b.0).collect_vec();
    let mut rows = Vec::new();
    let mut pending = vec![(Row::new(), 0)];
    while let Some((row, next)) = pending.pop().filter(|_| rows.len() < limit) {
        let Some(factor) = factors.get(next) else {
            rows.push(row);
            continue;
        };
        let longer = factor
            .iter()
            .map(|&pick| [&row[..], &[pick]].concat())
            .filter(|longer| is_possible(longer))
            .collect_vec();
        let longer = if longer.is_empty() { vec![row] } else { longer };
        pending.extend(longer.into_iter().rev().map(|row| (row, next + 1)));
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picks(factors: usize, choices: usize) -> Vec<Pick> {
        (0..factors).cartesian_product(0..choices).collect()
    }

    /// The first choices of the first two factors exclude each other.
    fn is_possible(row: &[Pick]) -> bool {
        !(row.contains(&(0, 0)) && row.contains(&(1, 0)))
    }

    #[test]
    fn few_rows_cover_every_possible_pair() {
        let picks = picks(20, 2);
        let mut uncovered = Uncovered::pairs(&picks);
        uncovered.retain_possible(&mut is_possible);
        let mut rows = Vec::new();
        while let Some(seed) = uncovered.pop() {
            rows.push(uncovered.extend(seed, &mut is_possible));
            uncovered.cover(&rows[rows.len() - 1]);
        }
        for (a, b) in
            picks.into_iter().tuple_combinations().filter(|(a, b): &(Pick, Pick)| a.0 != b.0)
        {
            let is_covered = rows.iter().any(|row| row.contains(&a) && row.contains(&b));
            assert_eq!(is_covered, is_possible(&[a, b]), "{a:?} and {b:?}");
        }
        assert!(rows.len() <= 14, "{} rows for a million combinations", rows.len());
    }

    #[test]
    fn all_combinations_leave_out_the_impossible_and_stop_at_the_limit() {
        assert_eq!(all_combinations(&picks(3, 3), 100, &mut is_possible).len(), 27 - 3);
        assert_eq!(all_combinations(&picks(3, 3), 5, &mut is_possible).len(), 5);
    }
}
