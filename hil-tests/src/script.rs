//! Steps for the example controllers, with expectations from their model.
//!
//! Tests of boards and links use these in place of a generated suite, to choose what happens when.

use std::sync::Arc;

use hil_bind::{Answer, Interface, Observation};
use hil_link::{Action, LinkOptions, Step};
use hil_model::{Domain, Effect, Instance, State, Value};

use crate::boards::repository;

/// Steps in a test of a random walk: enough to open the doors and close them again.
const WALK_LENGTH: usize = 60;

pub struct Script {
    pub steps: Vec<Step>,
    instance: Instance,
    interface: Interface,
    state: State,
}

impl Script {
    /// Starts with a reset. The machine is one of `models/`: deterministic, with no constants.
    pub fn new(machine: &str) -> Self {
        let path = repository().join(format!("models/{machine}.mch"));
        let project = hil_b::parse(&path, &hil_b::from_disk).expect("it parses");
        let model = project.lower(&hil_b::ReadOptions::default()).expect("it is well typed").model;
        let instance = Instance::new(Arc::new(model), Vec::new());
        let interface = Interface::new(&instance, &[]).expect("it can be bound");
        Self { steps: Vec::new(), instance, interface, state: State::default() }.reset()
    }

    pub fn options(&self) -> LinkOptions {
        LinkOptions {
            machine: self.interface.machine().to_owned(),
            interface_hash: self.interface.hash(),
            ..LinkOptions::default()
        }
    }

    pub fn reset(mut self) -> Self {
        let initial = self.instance.evaluator().initial_states().expect("it is well defined");
        self.state = initial.values[0].clone();
        self.expect(Action::Reset, None, Answer::None)
    }

    /// Adds a call such as `set_obstacle right TRUE`. An invalid one must be refused.
    pub fn call(self, call: &str) -> Self {
        let mut words = call.split(' ');
        let model = &self.instance.model;
        let operation = words.next().and_then(|name| model.operation_named(name)).expect(call);
        let argument = |(&parameter, word): (_, &str)| {
            let named = || {
                let values = self.instance.domain(parameter).values(u8::MAX.into())?;
                values.into_iter().find(|value| model.printer().value(value) == word)
            };
            word.parse::<i64>().ok().map(Value::int).or_else(named).expect(call)
        };
        let parameters = model.operations[operation].parameters.iter();
        let arguments: Vec<_> = parameters.zip(words).map(argument).collect();
        self.apply(operation, &arguments)
    }

    /// Adds random calls, invalid ones among them, up to `total` steps.
    pub fn walk(mut self, seed: u64, total: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        while self.steps.len() < total {
            if self.steps.len().is_multiple_of(WALK_LENGTH) {
                self = self.reset();
                continue;
            }
            let operations = &self.instance.model.operations;
            let operation = random.usize(..operations.len());
            let argument = |&parameter| pick(self.instance.domain(parameter), &mut random);
            let arguments: Vec<_> = operations[operation].parameters.iter().map(argument).collect();
            self = self.apply(operation, &arguments);
        }
        self
    }

    fn apply(mut self, operation: usize, arguments: &[Value]) -> Self {
        let mut evaluator = self.instance.evaluator();
        evaluator.load_state(&self.state);
        let effect = evaluator.call(&self.instance.model.operations[operation], arguments);
        let answer = match effect.expect("it is well defined") {
            Effect::Allowed(mut outcomes) => {
                let outcome = outcomes.values.remove(0);
                self.state = outcome.state;
                Answer::Results(outcome.results.into_iter().flatten().collect())
            }
            Effect::Refused(_) | Effect::Unspecified(_) => Answer::Refused,
        };
        let (number, arguments) = self.interface.encode_call(operation, arguments).expect("fits");
        self.expect(Action::Call { operation: number, arguments }, Some(operation), answer)
    }

    fn expect(mut self, action: Action, operation: Option<usize>, answer: Answer) -> Self {
        let state = self.interface.observable().iter().map(|&at| self.state[at].clone()).collect();
        let expected = self.interface.encode_observation(operation, &Observation { state, answer });
        self.steps.push(Step {
            action,
            expect: Some(expected.expect("it fits")),
            terms: Default::default(),
        });
        self
    }
}

/// Integers favour the least, since little happens to a door unless the train stands.
fn pick(domain: &Domain, random: &mut fastrand::Rng) -> Value {
    let Some((min, max)) = domain.range().ends() else {
        let values = domain.values(u8::MAX.into()).expect("the domain is small");
        return random.choice(values).expect("it has a value");
    };
    // 256 more than a valid value is that value again, to glue that casts to a byte.
    let others = [min - 1, max + 1, min + 256, random.i128(min..=max), min + random.i128(0..9)];
    Value::int(if random.bool() { min } else { others[random.usize(..others.len())] })
}

/// The door's steps up to the one at which the seeded panic, hang and faults strike.
pub fn closing_on_an_obstacle() -> Script {
    let calls = [
        "set_mode depot",
        "set_cab_open_right TRUE",
        "simultaneous_opening_all_doors_right",
        "set_obstacle right TRUE",
        "set_cab_close_right TRUE",
        "simultaneous_closing_all_doors_right",
    ];
    calls.into_iter().fold(Script::new("door"), Script::call)
}
