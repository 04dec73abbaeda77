//! Guesses how a controller's numbers compare in each of its modes, and drops guesses until the rest
//! are inductive together (Flanagan and Leino's Houdini).
//!
//! A protocol is full of facts such as "while sending, `done < total`". Lemmas over single bits take
//! hundreds of steps to say one of them.

use itertools::Itertools;

use crate::circuit::Circuit;
use crate::frame::Frame;
use crate::lit::Lit;
use crate::term::Term;
use crate::word::Word;

/// An enumeration or a number with at most this many values is a mode.
const MAX_MODE_VALUES: i128 = 12;
/// There is a guess for each mode and each pair of numbers.
const MAX_MODES: usize = 32;
const MAX_NUMBERS: usize = 10;

/// A fact in the frame before a step, and in the one after.
type Fact = [Lit; 2];

/// Each mode, with the comparisons that may still hold wherever it does.
pub struct Guesses(Vec<(Fact, Vec<Fact>)>);

impl Guesses {
    pub fn new(circuit: &mut Circuit, frames: [&Frame; 2]) -> Guesses {
        let [now, next] = frames.map(|frame| frame.terms());
        let (mut modes, mut numbers) = (vec![[Lit::TRUE; 2]], Vec::new());
        let mut flags = Vec::new();
        for terms in now.zip(next) {
            match terms {
                (&Term::Bool(now), &Term::Bool(next)) => flags.extend([[now, next], [!now, !next]]),
                (Term::Element(_, now), Term::Element(_, next)) => {
                    modes.extend(each_value(circuit, [now, next]));
                }
                (Term::Int(now), Term::Int(next)) => {
                    modes.extend(each_value(circuit, [now, next]));
                    numbers.push([now.clone(), next.clone()]);
                }
                (Term::Table(now), Term::Table(next)) => {
                    numbers.push([now.size.clone(), next.size.clone()]);
                }
                _ => {}
            }
        }
        let numbers = numbers.into_iter().filter(|[it, _]| it.min < it.max).take(MAX_NUMBERS);
        let numbers = numbers.chain([[Word::small(0), Word::small(0)]]).collect_vec();
        let pairs = numbers.iter().tuple_combinations().flat_map(|(a, b)| [(a, b), (b, a)]);
        let less = pairs.map(|(a, b)| [0, 1].map(|frame| circuit.less(&a[frame], &b[frame])));
        let comparisons = less.flat_map(|[now, next]| [[now, next], [!now, !next]]);
        let comparisons = comparisons.filter(|it| it[0] != Lit::TRUE).collect_vec();
        let modes = modes.into_iter().chain(flags).take(MAX_MODES);
        Guesses(modes.map(|mode| (mode, comparisons.clone())).collect())
    }

    /// That all hold in the frame with this index.
    pub fn hold(&self, circuit: &mut Circuit, frame: usize) -> Lit {
        let in_mode = |(mode, comparisons): &(Fact, Vec<Fact>)| {
            let all = circuit.all(comparisons.iter().map(|it| it[frame]));
            circuit.implies(mode[frame], all)
        };
        let each = self.0.iter().map(in_mode).collect_vec();
        circuit.all(each)
    }

    /// Drops those that are false in this frame of the last solution.
    pub fn drop_refuted(&mut self, circuit: &Circuit, frame: usize) {
        for (_, comparisons) in self.0.iter_mut().filter(|it| circuit.value(it.0[frame])) {
            let mut truths = circuit.values(comparisons.iter().map(|it| it[frame])).into_iter();
            comparisons.retain(|_| truths.next() == Some(true));
        }
    }
}

fn each_value(circuit: &mut Circuit, words: [&Word; 2]) -> Vec<Fact> {
    let Word { min, max, .. } = *words[0];
    let values = (max - min < MAX_MODE_VALUES).then_some(min..=max).into_iter().flatten();
    let fact = |value: Word| words.map(|word| circuit.words_equal(word, &value));
    values.filter_map(Word::constant).map(fact).collect()
}
