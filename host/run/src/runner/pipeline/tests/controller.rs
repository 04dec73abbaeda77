//! A B machine as a target.

use std::sync::{Arc, Mutex};

use hil_bind::{Answer, Interface, Observation};
use hil_model::{Effect, Instance, State};
use hil_target::{Action, End, Ran, RigError, Step, Target, TargetInfo};

/// It takes the first outcome that it has. Variables after those of the model are its secret.
pub struct Controller {
    info: TargetInfo,
    instance: Instance,
    observable: Vec<usize>,
    /// What becomes of a call outside its precondition, if that is not refused.
    mishap: Option<fn() -> End>,
    /// `None` in its safe state.
    state: Option<State>,
    /// What it was asked to do: `reset`, or a call.
    pub log: Arc<Mutex<Vec<String>>>,
}

impl Controller {
    pub fn new(
        instance: Instance,
        interface: &Interface,
        can_refuse: bool,
        mishap: Option<fn() -> End>,
    ) -> Self {
        let info = TargetInfo { can_refuse, ..TargetInfo::default() };
        let observable = interface.observable().to_vec();
        Controller { info, instance, observable, mishap, state: None, log: Arc::default() }
    }

    /// The state after `action`, and the answer.
    fn act(&self, action: &Action) -> Result<(State, Answer), End> {
        let (model, mut evaluator) = (&self.instance.model, self.instance.evaluator());
        let (operation, arguments) = match action {
            Action::Reset => {
                self.log.lock().unwrap().push("reset".to_owned());
                return Ok((evaluator.initial_states().unwrap().values.remove(0), Answer::None));
            }
            Action::Inject(_) => return Err(End::Rejected("it has no injection".to_owned())),
            Action::Call(operation, arguments) => (*operation, arguments),
        };
        self.log.lock().unwrap().push(model.printer().call(operation, arguments));
        let state = self.state.clone().expect("a target goes on only after a step that went well");
        evaluator.load_state(&state);
        match (evaluator.call(&model.operations[operation], arguments).unwrap(), self.mishap) {
            (Effect::Allowed(mut all), _) => {
                let first = all.values.swap_remove(0);
                Ok((first.state, Answer::Results(first.results.into_iter().flatten().collect())))
            }
            (Effect::Unspecified(_), Some(mishap)) => Err(mishap()),
            _ if self.info.can_refuse => Ok((state, Answer::Refused)),
            _ => Ok((state, Answer::Results(Vec::new()))),
        }
    }

    /// Fails if the run ends with this step.
    fn step(&mut self, step: &Step) -> Result<(), End> {
        let acted = self.act(&step.action);
        self.state = None;
        let (state, answer) = acted?;
        let shown = self.observable.iter().map(|&index| state[index].clone()).collect();
        let observed = Observation { state: shown, answer };
        if step.expect.as_ref().is_some_and(|expected| *expected != observed) {
            return Err(End::Mismatch(Ok(observed)));
        }
        self.state = Some(state);
        if step.expect.is_some() { Ok(()) } else { Err(End::Reported(Ok(observed))) }
    }
}

impl Target for Controller {
    fn info(&self) -> &TargetInfo {
        &self.info
    }

    fn run(&mut self, steps: &[Step], _: &mut dyn FnMut(usize)) -> Result<Ran, RigError> {
        let ended = steps.iter().enumerate().find_map(|(at, it)| Some((at, self.step(it).err()?)));
        let (passed, end) = ended.unwrap_or((steps.len(), End::Done));
        Ok(Ran { passed, end, logs: Vec::new() })
    }

    fn make_safe(&mut self) -> Result<(), RigError> {
        self.state = None;
        Ok(())
    }

    fn close(self: Box<Self>) -> Result<Option<String>, RigError> {
        Ok(None)
    }
}
