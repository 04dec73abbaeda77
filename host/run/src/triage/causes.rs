//! Which failures have one cause, as far as their symptoms tell.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::runner::{Difference, TestResult, Verdict};

/// Failures that share a symptom, directly or through others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// Indices of results. The first is the one that shows it in the fewest calls.
    pub tests: Vec<usize>,
    /// The operations whose calls went wrong, each with how often, the most frequent first.
    pub operations: Vec<(String, usize)>,
}

#[derive(PartialEq, Eq, Hash)]
pub enum Symptom<'r> {
    /// A valid call leaves this variable or result wrong.
    Wrong { operation: &'r str, name: &'r str },
    /// A call is mishandled where this condition is false.
    Mishandled { operation: &'r str, clause: &'r str },
    /// A crash, a hang or a late answer, in words without their numbers.
    Mishap { operation: &'r str, words: String },
    /// Whichever call comes before, these values are wrong in just this way.
    Values(Vec<[&'r str; 3]>),
    /// Whichever call comes before, the controller crashes at this place.
    Crash(String),
}

/// That of the step that failed, which need not be the test's own.
fn operation(result: &TestResult) -> &str {
    result.calls.last().and_then(|call| call.split('(').next()).unwrap_or("the reset")
}

/// A process that panics gives the number of its thread, in parentheses.
fn without_ids(message: &str) -> String {
    let is_id = |word: &&str| {
        word.strip_prefix('(').is_some_and(|it| it.trim_end_matches(')').parse::<u64>().is_ok())
    };
    message.split(' ').filter(|word| !is_id(word)).join(" ")
}

pub fn symptoms(result: &TestResult) -> Vec<Symptom<'_>> {
    let (operation, message) = (operation(result), result.message.as_deref().unwrap_or_default());
    let answer = result.differences.iter().find(|it| it.name == Difference::ANSWER);
    // A call that breaks several clauses counts for the first, or it would join their findings.
    let broken = match &result.invalid {
        Some(call) if call.observed.is_some() => call.broken.first().map(String::as_str),
        _ if answer.is_some_and(|it| it.expected == Difference::REFUSED) => {
            result.guard.as_deref().or(result.model_line.as_ref().map(|line| &*line.text))
        }
        _ => result.guard.as_deref(),
    };
    let mut symptoms =
        Vec::from_iter(result.is_crash.then(|| Symptom::Crash(without_ids(message))));
    if let Some(clause) = broken {
        symptoms.push(Symptom::Mishandled { operation, clause });
    } else if result.differences.is_empty() {
        let words = message.replace(|it: char| it.is_ascii_digit() || it == '-', "");
        symptoms.push(Symptom::Mishap { operation, words });
    } else {
        let differences = result.differences.iter();
        symptoms.extend(differences.clone().map(|it| Symptom::Wrong { operation, name: &it.name }));
        let values = differences.map(|it| [&*it.name, &*it.expected, &*it.observed]);
        symptoms.extend(answer.is_none().then(|| Symptom::Values(values.collect())));
    }
    symptoms
}

/// Those that spoil the most tests come first.
pub fn causes(results: &[TestResult]) -> Vec<Cause> {
    let failures = results.iter().positions(|it| it.verdict == Verdict::Fail).collect_vec();
    let (mut leaders, mut first_with) = ((0..results.len()).collect_vec(), FxHashMap::default());
    for &failure in &failures {
        for symptom in symptoms(&results[failure]) {
            let other = *first_with.entry(symptom).or_insert(failure);
            let [own, other] = [failure, other].map(|it| leader(&mut leaders, it));
            leaders[own.max(other)] = own.min(other);
        }
    }
    let cause = |mut tests: Vec<usize>| {
        // One that starts from an injected state cannot be replayed.
        let rank = |it: &TestResult| (it.injected.is_some(), it.calls_made().len(), it.is_blocked);
        tests.sort_by_cached_key(|&it| (rank(&results[it]), it));
        let operations = tests.iter().map(|&it| operation(&results[it])).counts().into_iter();
        let operations = operations.sorted_by_key(|&(name, count)| (usize::MAX - count, name));
        Cause { operations: operations.map(|it| (it.0.to_owned(), it.1)).collect(), tests }
    };
    let groups = failures.into_iter().into_group_map_by(|&it| leader(&mut leaders, it));
    let causes = groups.into_values().map(cause);
    causes.sorted_by_key(|it| (usize::MAX - it.tests.len(), it.tests[0])).collect()
}

fn leader(leaders: &mut [usize], mut member: usize) -> usize {
    while leaders[member] != member {
        leaders[member] = leaders[leaders[member]];
        member = leaders[member];
    }
    member
}

impl Cause {
    /// What goes wrong in `example`, which is one of its failures, in a line.
    pub fn title(&self, example: &TestResult) -> String {
        let names = example.differences.iter().filter(|it| it.name != Difference::ANSWER);
        let names = names.map(|it| &it.name).collect_vec();
        let is_refused = example.differences.iter().any(|it| it.observed == Difference::REFUSED);
        let operation = operation(example);
        let message = example.message.as_deref().and_then(|it| it.lines().next());
        match symptoms(example).last() {
            Some(Symptom::Mishandled { clause, .. }) if !example.is_crash => {
                format!("{operation} is mishandled where this is false: {clause}")
            }
            _ if is_refused => format!("{operation} is refused, though the call is valid"),
            _ if names.is_empty() => format!("in {operation}, {}", message.unwrap_or_default()),
            _ => {
                let verb = if names.len() == 1 { "is" } else { "are" };
                format!("{} {verb} wrong after {operation}", names.iter().join(", "))
            }
        }
    }
}
