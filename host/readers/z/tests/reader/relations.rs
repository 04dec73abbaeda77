//! Random operations against their meaning as relations, found by trying every after-state.
//!
//! Each formula is made together with a closure that computes it, so the reference shares no code
//! with the reader or the evaluator.

use std::collections::BTreeSet;
use std::rc::Rc;

use hil_model::{Effect, SetId, Value};
use itertools::{Itertools, iproduct};

const DECLARATIONS: &str = r"MODE ::= off | on | auto \\
    State \defs [x : 0 \upto 2; m : MODE; s : \power (0 \upto 1); f : 0 \upto 1 \pfun 0 \upto 1 |
        m = off \implies x \leq 1 \\ \dom f \subseteq s] \\
    Frame \defs [\Delta State; i? : 0 \upto 3; o! : 0 \upto 1] \\";

/// Sets are bits: a number `n` is bit `n`, and a pair `(a, b)` is bit `8 * a + b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct State {
    x: i64,
    m: i64,
    s: i64,
    f: i64,
}

#[derive(Clone, Copy)]
struct Call {
    states: [State; 2],
    input: i64,
    output: i64,
}

struct Formula<T> {
    text: String,
    value: Rc<dyn Fn(&Call) -> T>,
}

fn formula<T>(text: impl Into<String>, value: impl Fn(&Call) -> T + 'static) -> Formula<T> {
    Formula { text: text.into(), value: Rc::new(value) }
}

fn infix<A: 'static, T: 'static>(
    a: Formula<A>,
    (symbol, combine): (&str, fn(A, A) -> T),
    b: Formula<A>,
) -> Formula<T> {
    formula(format!("({} {symbol} {})", a.text, b.text), move |it| {
        combine((a.value)(it), (b.value)(it))
    })
}

fn domain(pairs: i64) -> i64 {
    (0..7).map(|key| i64::from(pairs >> (8 * key) & 0xff != 0) << key).sum()
}

fn without_keys(keys: i64, pairs: i64) -> i64 {
    pairs & !(0..7).map(|key| (keys >> key & 1) * (0xff << (8 * key))).sum::<i64>()
}

fn floor_division(a: i64, b: i64) -> i64 {
    (a as f64 / b as f64).floor() as i64
}

fn all_states() -> Vec<State> {
    let functions = iproduct!([0, 1, 2], [0, 1 << 8, 2 << 8]).map(|(zero, one)| zero | one);
    let all = iproduct!(0..3, 0..3, 0..4, functions).map(|(x, m, s, f)| State { x, m, s, f });
    all.filter(|it| (it.m != 0 || it.x <= 1) && domain(it.f) & !it.s == 0).collect()
}

type Table<A, T> = &'static [(&'static str, fn(A, A) -> T)];

struct Random(u64);

impl Random {
    fn below(&mut self, count: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % count
    }

    fn joined<A: 'static, T: 'static>(
        &mut self,
        table: Table<A, T>,
        mut operand: impl FnMut(&mut Self) -> Formula<A>,
    ) -> Formula<T> {
        infix(operand(self), table[self.below(table.len())], operand(self))
    }

    fn variable(&mut self, name: &str, read: fn(State) -> i64) -> Formula<i64> {
        let primes = usize::from(self.below(4) == 0);
        formula(name.to_owned() + &"'".repeat(primes), move |it| read(it.states[primes]))
    }

    /// From 0 to 3.
    fn small(&mut self) -> Formula<i64> {
        match self.below(7) as i64 {
            number @ 0..3 => formula(number.to_string(), move |_| number),
            3 | 4 => self.variable("x", |it| it.x),
            _ => formula("i?", |it| it.input),
        }
    }

    fn number(&mut self) -> Formula<i64> {
        match self.below(9) {
            0 | 1 => self.joined(
                &[("+", |a, b| a + b), ("-", |a, b| a - b), ("*", |a, b| a * b)],
                Self::small,
            ),
            2 => {
                let set = self.set();
                formula(format!(r"(\# {})", set.text), move |it| {
                    (set.value)(it).count_ones().into()
                })
            }
            3 => {
                let table: Table<i64, i64> =
                    &[(r"\div", floor_division), (r"\mod", |a, b| a - b * floor_division(a, b))];
                let (dividend, divisor) =
                    (self.joined(&[("-", |a, b| a - b)], Self::small), [2, -2][self.below(2)]);
                infix(
                    dividend,
                    table[self.below(2)],
                    formula(format!("({divisor})"), move |_| divisor),
                )
            }
            4 => {
                let (test, a, b) =
                    (self.joined(&[("<", |a, b| a < b)], Self::small), self.small(), self.small());
                let text = format!(r"(\IF {} \THEN {} \ELSE {})", test.text, a.text, b.text);
                formula(
                    text,
                    move |it| if (test.value)(it) { (a.value)(it) } else { (b.value)(it) },
                )
            }
            _ => self.small(),
        }
    }

    fn mode(&mut self) -> Formula<i64> {
        match self.below(5) {
            index @ 0..3 => formula(["off", "on", "auto"][index], move |_| index as i64),
            _ => self.variable("m", |it| it.m),
        }
    }

    fn singleton(&mut self) -> Formula<i64> {
        let only = self.small();
        formula(format!(r"\{{ {} \}}", only.text), move |it| 1 << (only.value)(it))
    }

    fn set(&mut self) -> Formula<i64> {
        match self.below(8) {
            0 => formula(r"\emptyset", |_| 0),
            1 => self.singleton(),
            2 => {
                let pairs = self.pairs();
                formula(format!(r"(\dom {})", pairs.text), move |it| domain((pairs.value)(it)))
            }
            3 | 4 => {
                let table: Table<i64, i64> = &[
                    (r"\cup", |a, b| a | b),
                    (r"\cap", |a, b| a & b),
                    (r"\setminus", |a, b| a & !b),
                ];
                infix(self.variable("s", |it| it.s), table[self.below(3)], self.singleton())
            }
            _ => self.variable("s", |it| it.s),
        }
    }

    fn pairs(&mut self) -> Formula<i64> {
        let pair = self.joined(&[(r"\mapsto", |a, b| 1_i64 << (8 * a + b))], Self::small);
        let (pair, f) = (
            Formula { text: format!(r"\{{ {} \}}", pair.text), ..pair },
            self.variable("f", |it| it.f),
        );
        match self.below(5) {
            0 => infix(f, (r"\oplus", |old, new| without_keys(domain(new), old) | new), pair),
            1 => infix(f, (r"\cup", |old, new| old | new), pair),
            2 => infix(self.singleton(), (r"\ndres", without_keys), f),
            _ => f,
        }
    }

    fn equation(&mut self, unknown: usize) -> Formula<bool> {
        let (left, right) = match unknown {
            0 => (formula("x'", |it| it.states[1].x), self.number()),
            1 => (formula("m'", |it| it.states[1].m), self.mode()),
            2 => (formula("s'", |it| it.states[1].s), self.set()),
            3 => (formula("f'", |it| it.states[1].f), self.pairs()),
            _ => (formula("o!", |it| it.output), self.number()),
        };
        infix(left, ("=", |a, b| a == b), right)
    }

    fn predicate(&mut self, depth: usize) -> Formula<bool> {
        const EQUALITY: Table<i64, bool> = &[("=", |a, b| a == b), (r"\neq", |a, b| a != b)];
        const ORDER: Table<i64, bool> = &[
            ("<", |a, b| a < b),
            (r"\leq", |a, b| a <= b),
            (">", |a, b| a > b),
            (r"\geq", |a, b| a >= b),
        ];
        const CONNECTIVES: Table<bool, bool> = &[
            (r"\land", |a, b| a && b),
            (r"\lor", |a, b| a || b),
            (r"\implies", |a, b| !a || b),
            (r"\iff", |a, b| a == b),
        ];
        match self.below(if depth == 0 { 9 } else { 17 }) {
            0 => self.joined(EQUALITY, Self::number),
            1 | 2 => self.joined(ORDER, Self::number),
            3 => self.joined(EQUALITY, Self::mode),
            4 => self.joined::<i64, _>(
                &[("=", |a, b| a == b), (r"\subseteq", |a, b| a & !b == 0)],
                Self::set,
            ),
            5 => infix(self.small(), (r"\in", |a, b| b >> a & 1 == 1), self.set()),
            6 => infix(self.small(), (r"\notin", |a, b| b >> a & 1 == 0), self.set()),
            7 | 8 => {
                let unknown = self.below(5);
                self.equation(unknown)
            }
            9 => {
                let inner = self.predicate(depth - 1);
                formula(format!(r"(\lnot {})", inner.text), move |it| !(inner.value)(it))
            }
            10 => self.quantified(depth - 1),
            _ => self.joined(CONNECTIVES, |random| random.predicate(depth - 1)),
        }
    }

    /// It binds `i?` again, so that the same formulas serve inside it.
    fn quantified(&mut self, depth: usize) -> Formula<bool> {
        let (range, body, kind) = (self.set(), self.predicate(depth), self.below(3));
        let word = [r"\forall", r"\exists", r"\exists_1"][kind];
        formula(format!("({word} i? : {} @ {})", range.text, body.text), move |it| {
            let members = (0..4).filter(|bit| (range.value)(it) >> bit & 1 == 1);
            let holding =
                members.clone().filter(|&input| (body.value)(&Call { input, ..*it })).count();
            [holding == members.count(), holding > 0, holding == 1][kind]
        })
    }

    fn schema(&mut self, depth: usize) -> Formula<bool> {
        let choice = if depth == 0 { 0 } else { self.below(9) };
        if choice < 2 {
            let mut lines = (0..self.below(3)).map(|_| self.predicate(2)).collect_vec();
            for unknown in 0..5 {
                lines.extend((self.below(3) == 0).then(|| self.equation(unknown)));
            }
            let text = lines.iter().map(|line| &*line.text).chain(["true"]).join(r" \\ ");
            return formula(format!("[Frame | {text}]"), move |it| {
                lines.iter().all(|line| (line.value)(it))
            });
        }
        let (a, b, states) = (self.schema(depth - 1), self.schema(0), all_states());
        let between = |it: &Call, before, after| Call { states: [before, after], ..*it };
        match choice {
            2 => infix(a, (r"\land", |a, b| a && b), b),
            3 => formula(format!(r"({} \land \lnot {})", a.text, b.text), move |it| {
                (a.value)(it) && !(b.value)(it)
            }),
            4 => formula(format!(r"({} \land (\lnot \pre {}))", a.text, b.text), move |it| {
                let is_possible = |(&after, output)| {
                    (b.value)(&Call { output, ..between(it, it.states[0], after) })
                };
                (a.value)(it) && !iproduct!(&states, 0..2).any(is_possible)
            }),
            5 => formula(format!(r"({} \semi {})", b.text, a.text), move |it| {
                let [before, after] = it.states;
                states.iter().any(|&via| {
                    (b.value)(&between(it, before, via)) && (a.value)(&between(it, via, after))
                })
            }),
            _ => infix(a, (r"\lor", |a, b| a || b), b),
        }
    }
}

fn values(state: State) -> Vec<Value> {
    let bits = |set: i64| (0..16_i64).filter(move |bit| set >> bit & 1 == 1);
    let pair = |bit: i64| Value::pair(Value::int(bit / 8), Value::int(bit % 8));
    let (s, f) = (Value::set(bits(state.s).map(Value::int)), Value::set(bits(state.f).map(pair)));
    vec![Value::int(state.x), Value::Element(SetId(0), state.m as u32), s, f]
}

fn agree(seeds: std::ops::Range<u64>) {
    let (states, mut counts) = (all_states(), [0, 0]);
    for seed in seeds {
        let mut random = Random(seed);
        let schema = random.schema(1 + seed as usize % 2);
        let instance =
            crate::instance(&crate::zed(&format!(r"{DECLARATIONS} Op \defs {}", schema.text)));
        let (mut evaluator, operation) = (instance.evaluator(), &instance.model.operations[0]);
        for (before, input) in
            (0..12).map(|_| (states[random.below(states.len())], random.below(6) as i64 - 1))
        {
            let is_allowed = |&(&after, output): &(&State, i64)| {
                (0..4).contains(&input)
                    && (schema.value)(&Call { states: [before, after], input, output })
            };
            let allowed = iproduct!(&states, 0..2).filter(is_allowed);
            let expected: BTreeSet<_> =
                allowed.map(|(&after, output)| (values(after), Some(Value::int(output)))).collect();
            evaluator.load_state(&values(before).into());
            let context = format!(
                "seed {seed}, {before:?}, i? = {input}\n{}\n{}",
                schema.text,
                crate::bodies(&instance.model)[0]
            );
            let found = match evaluator.call(operation, &[Value::int(input)]) {
                Ok(Effect::Unspecified(_)) => BTreeSet::new(),
                Ok(Effect::Allowed(found)) if found.complete => found
                    .values
                    .iter()
                    .map(|it| (it.state.to_vec(), it.results[0].clone()))
                    .collect(),
                other => panic!("{other:?} at {context}"),
            };
            assert!(
                found == expected,
                "{} outcomes, not {}, at {context}",
                found.len(),
                expected.len()
            );
            counts[usize::from(expected.is_empty())] += 1;
        }
    }
    assert!(
        counts[0] * 5 > counts[1] && counts[1] * 5 > counts[0],
        "valid and invalid calls: {counts:?}"
    );
}

#[test]
fn a_call_has_exactly_the_outcomes_of_its_schema_or_no_promise() {
    crate::with_stack(|| agree(0..500));
}

#[test]
#[ignore = "twenty times as many specifications"]
fn so_it_is_for_many_more() {
    crate::with_stack(|| agree(500..10_500));
}
