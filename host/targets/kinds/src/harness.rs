//! A controller that is built with our harness: values become the bytes of its binding.

use std::sync::Arc;

use hil_bind::{Interface, Unrepresentable};
use hil_link::{Client, RigError, TargetInfo, Terms};

use crate::step::{Action, Ran, Seen, Step};
use crate::target::Target;

pub struct Harness {
    client: Client,
    interface: Arc<Interface>,
}

impl Harness {
    pub fn new(client: Client, interface: &Interface) -> Self {
        Harness { client, interface: Arc::new(interface.clone()) }
    }

    fn encode(&self, step: &Step) -> Result<hil_link::Step, Unrepresentable> {
        let mut encoded = encode_unwatched(&self.interface, step)?;
        encoded.terms.watch = step.watch.clone().map(|accepts| {
            let interface = Arc::clone(&self.interface);
            hil_link::Watch::new(move |it| interface.decode_state(it).is_ok_and(|it| accepts(&it)))
        });
        Ok(encoded)
    }

    fn decode(&self, Step { action, expect, .. }: &Step, observed: &[u8]) -> Seen {
        expect
            .iter()
            .try_for_each(|it| self.interface.check_floats(action.operation(), it, observed))?;
        match action {
            Action::Inject(_) => self.interface.decode_injection(observed),
            _ => self.interface.decode_observation(action.operation(), observed),
        }
    }
}

impl Target for Harness {
    fn info(&self) -> &TargetInfo {
        self.client.info()
    }

    fn run(&mut self, steps: &[Step], progress: &mut dyn FnMut(usize)) -> Result<Ran, RigError> {
        let encoded: Result<Vec<_>, _> = steps.iter().map(|step| self.encode(step)).collect();
        let encoded =
            encoded.map_err(|it| RigError::Other { message: it.to_string(), help: None })?;
        let hil_link::Ran { passed, end, logs } = self.client.run(&encoded, progress)?;
        let end = end.map(|observed| self.decode(&steps[passed], &observed));
        Ok(Ran { passed, end, logs })
    }

    fn restart(&mut self) -> Result<bool, RigError> {
        self.client.restart()
    }

    fn make_safe(&mut self) -> Result<(), RigError> {
        self.client.make_safe()
    }

    fn close(self: Box<Self>) -> Result<Option<String>, RigError> {
        self.client.close()
    }
}

/// The header of a built-in self-test, and then the bytes of each of `tests`.
pub fn built_in_suite(
    interface: &Interface,
    needs_refusal: bool,
    tests: &[Vec<Step>],
) -> Result<(Vec<u8>, Vec<Vec<u8>>), Unrepresentable> {
    let encode = |test: &Vec<Step>| test.iter().map(|it| encode_unwatched(interface, it)).collect();
    let tests: Vec<Vec<_>> = tests.iter().map(encode).collect::<Result<_, _>>()?;
    Ok(hil_link::built_in_suite(interface.hash(), needs_refusal, &tests))
}

fn encode_unwatched(interface: &Interface, step: &Step) -> Result<hil_link::Step, Unrepresentable> {
    let (operation, expected) = (step.action.operation(), step.expect.as_ref());
    let call = |(operation, arguments)| hil_link::Action::Call { operation, arguments };
    let expect = || expected.map(|it| interface.encode_observation(operation, it)).transpose();
    let (action, expect) = match &step.action {
        Action::Reset => (hil_link::Action::Reset, expect()?),
        Action::Call(index, arguments) => {
            (call(interface.encode_call(*index, arguments)?), expect()?)
        }
        Action::Inject(state) => {
            let (number, arguments, expect) = interface.encode_injection(state)?;
            (call((number, arguments)), Some(expect))
        }
    };
    let tolerances = match expected {
        Some(expected) => interface.tolerances(operation, expected),
        None => interface.open_tolerances().unwrap_or_default(),
    };
    let terms =
        Terms { timing: interface.timing(operation, expected.is_none()), tolerances, watch: None };
    Ok(hil_link::Step { action, expect, terms })
}
