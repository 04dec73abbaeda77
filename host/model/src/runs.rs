//! A list that costs as little for a million of the same call as for one.

use std::iter::repeat_n;
use std::ops::Range;

/// [`Runs::listed`] writes out a run of up to this many calls.
const MAX_WRITTEN_OUT: usize = 1_000;

/// A list, in run-length encoding. No run is empty, and neighbours differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Runs<T>(Vec<(T, usize)>);

impl<T> Default for Runs<T> {
    fn default() -> Self {
        Runs(Vec::new())
    }
}

impl<T: PartialEq> Runs<T> {
    pub fn push(&mut self, item: T, times: usize) {
        match self.0.last_mut() {
            Some((last, count)) if *last == item => *count += times,
            _ => self.0.extend((times > 0).then_some((item, times))),
        }
    }

    pub fn append(&mut self, more: Runs<T>) {
        more.0.into_iter().for_each(|(item, times)| self.push(item, times));
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.0.iter().map(|run| run.1).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn last(&self) -> Option<&T> {
        self.0.last().map(|run| &run.0)
    }

    /// Each item, with how often it stands in a row.
    pub fn runs(&self) -> &[(T, usize)] {
        &self.0
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.0.iter().flat_map(|(item, times)| repeat_n(item, *times))
    }

    pub fn map<U: PartialEq>(&self, mut convert: impl FnMut(&T) -> U) -> Runs<U> {
        self.0.iter().map(|(item, times)| (convert(item), *times)).collect()
    }
}

impl<T: PartialEq + Clone> Runs<T> {
    /// The items at these places, as far as there are any.
    pub fn slice(&self, places: Range<usize>) -> Runs<T> {
        let mut end = 0;
        let part = |(item, times): &(T, usize)| {
            let start = end;
            end += times;
            let count = end.min(places.end).saturating_sub(start.max(places.start));
            (count > 0).then(|| (item.clone(), count))
        };
        self.0.iter().filter_map(part).collect()
    }
}

impl<T: PartialEq> FromIterator<(T, usize)> for Runs<T> {
    fn from_iter<I: IntoIterator<Item = (T, usize)>>(runs: I) -> Self {
        let mut all = Runs::default();
        runs.into_iter().for_each(|(item, times)| all.push(item, times));
        all
    }
}

impl<T: PartialEq> From<Vec<T>> for Runs<T> {
    fn from(items: Vec<T>) -> Self {
        items.into_iter().map(|item| (item, 1)).collect()
    }
}

/// Of calls as text.
impl Runs<String> {
    /// One line for each run: `tick, 100 times`.
    pub fn counted(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(call, times)| with_count(call, *times))
    }

    /// One line for each call, except that a long run is [`counted`](Self::counted). The last line
    /// is always one call.
    pub fn listed(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for ((call, times), place) in self.0.iter().zip(1..) {
            let alone =
                if *times <= MAX_WRITTEN_OUT { *times } else { usize::from(place == self.0.len()) };
            lines.extend((alone < *times).then(|| with_count(call, times - alone)));
            lines.extend(repeat_n(call.clone(), alone));
        }
        lines
    }

    /// Reads lines that may have a count.
    pub fn of_lines(lines: &[String]) -> Runs<String> {
        let runs: Runs<&str> = lines.iter().map(|line| split_count(line)).collect();
        runs.map(|call| (*call).to_owned())
    }
}

fn with_count(call: &str, times: usize) -> String {
    if times == 1 { call.to_owned() } else { format!("{call}, {times} times") }
}

/// Takes `tick, 100 times` apart. A text that has no count is one call. A count that is too large
/// to hold is `usize::MAX`.
pub fn split_count(text: &str) -> (&str, usize) {
    let split = |text| {
        let rest = ["times", "time"].iter().find_map(|unit| str::strip_suffix(text, unit))?;
        let (call, count) = rest.rsplit_once(',')?;
        let count = Some(count.trim()).filter(|it| !it.is_empty())?;
        let is_number = count.bytes().all(|byte| byte.is_ascii_digit());
        is_number.then(|| (call.trim_end(), count.parse().unwrap_or(usize::MAX)))
    };
    split(text.trim_end()).unwrap_or((text, 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slice_cuts_through_runs() {
        let runs: Runs<char> = [('a', 3), ('b', 0), ('a', 1), ('c', 5)].into_iter().collect();
        assert_eq!(runs.runs(), [('a', 4), ('c', 5)]);
        assert_eq!(runs.slice(3..6).runs(), [('a', 1), ('c', 2)]);
        assert!(runs.slice(9..20).is_empty());
    }

    #[test]
    fn a_count_is_read_as_it_is_written() {
        assert_eq!(split_count(&with_count("set(1, 2)", 100)), ("set(1, 2)", 100));
        assert_eq!(split_count("tick ,1 time "), ("tick", 1));
        assert_eq!(split_count("set(1, times)"), ("set(1, times)", 1));
        assert_eq!(split_count("tick, -3 times"), ("tick, -3 times", 1));
    }
}
