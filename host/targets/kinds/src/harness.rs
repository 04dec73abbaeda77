//! A controller that is built with our harness: values become the bytes of its binding.

use std::sync::Arc;

use hil_bind::{Interface, Unrepresentable};
use hil_link::{Client, RigError, TargetInfo, Terms};

use crate::harness_recorder::Recorder;
use crate::recording::{Cue, Recording};
use crate::step::{Action, End, Ran, Seen, Step};
use crate::target::Target;

pub struct Harness {
    client: Client,
    interface: Arc<Interface>,
    recorder: Recorder,
}

impl Harness {
    pub fn new(client: Client, interface: &Interface) -> Self {
        Harness { client, interface: Arc::new(interface.clone()), recorder: Recorder::default() }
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
        let encoded = encoded.map_err(unsendable)?;
        let hil_link::Ran { passed, end, logs } = self.client.run(&encoded, progress)?;
        let end = end.map(|observed| self.decode(&steps[passed], &observed));
        Ok(Ran { passed, end, logs })
    }

    fn record(&mut self, cue: &Cue) -> Result<Recording, RigError> {
        let encode = |action| encode_action(&self.interface, action).map_err(unsendable);
        let action = cue.action.as_ref().map_or(Ok(hil_link::Action::Wait), encode)?;
        let terms = self.recorder.terms(cue, &self.interface);
        let (ran, entries) = self.client.record(hil_link::Step { action, expect: None, terms })?;
        let end: End = ran.end.map(|observed| self.interface.decode_observation(None, &observed));
        let entries = if end == End::Done { &entries[..] } else { &[] };
        let recording = self.recorder.read(cue, entries, &self.interface, &self.client);
        Ok(Recording { end, logs: ran.logs, ..recording })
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

fn unsendable(why: Unrepresentable) -> RigError {
    RigError::Other { message: why.to_string(), help: None }
}

fn encode_action(
    interface: &Interface,
    action: &Action,
) -> Result<hil_link::Action, Unrepresentable> {
    let (operation, arguments) = match action {
        Action::Reset => return Ok(hil_link::Action::Reset),
        Action::Call(index, arguments) => interface.encode_call(*index, arguments)?,
        Action::Inject(state) => interface.encode_injection(state).map(|it| (it.0, it.1))?,
    };
    Ok(hil_link::Action::Call { operation, arguments })
}

fn encode_unwatched(interface: &Interface, step: &Step) -> Result<hil_link::Step, Unrepresentable> {
    let (operation, expected) = (step.action.operation(), step.expect.as_ref());
    let action = encode_action(interface, &step.action)?;
    let expect = match &step.action {
        Action::Inject(state) => Some(interface.encode_injection(state)?.2),
        _ => expected.map(|it| interface.encode_observation(operation, it)).transpose()?,
    };
    let tolerances = match expected {
        Some(expected) => interface.tolerances(operation, expected),
        None => interface.open_tolerances().unwrap_or_default(),
    };
    let terms = Terms {
        timing: interface.timing(operation, expected.is_none()),
        tolerances,
        ..Terms::default()
    };
    Ok(hil_link::Step { action, expect, terms })
}
