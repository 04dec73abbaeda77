//! Calls from a reset, and making them on a target.

use std::path::Path;

use hil_b::FormulaReader;
use hil_bind::Interface;
use hil_link::RigError;
use hil_model::{
    Diagnostic, Effect, Evaluator, Found, Instance, Model, Runs, Span, State, TraceStep,
};
use hil_suite::Kind;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::runner::{Call, ModelFault, RunOptions, Session, TestResult, Verdict, Walk, Walker};

/// The most states that are followed where the model leaves a choice.
const BREADTH: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Script {
    pub calls: Runs<Call>,
    /// Whether the last call is made even where the model rules it out.
    pub may_end_invalid: bool,
    /// Whether it was the reset that failed. Any other script without a call tests nothing.
    pub is_about_reset: bool,
}

impl Script {
    /// The calls that a test made.
    pub fn of(instance: &Instance, result: &TestResult) -> Result<Script, Diagnostic> {
        if result.injected.is_some() || result.is_chained {
            let error = Diagnostic::error(format!("{} did not start from a reset", result.id));
            return Err(error.help("run it alone, with `hil run --test`"));
        }
        let (mut model, mut known) = (Model::clone(&instance.model), FxHashMap::default());
        let mut reader = FormulaReader::new(&mut model);
        let mut read = |text: &str| -> Result<Call, String> {
            let (operation, arguments) = reader.step("call", text).map_err(|it| it.message)?;
            let mut evaluator = Evaluator::new(reader.model());
            let values = arguments.iter().map(|argument| evaluator.evaluate(argument));
            Ok((operation, values.collect::<Result<_, _>>().map_err(|it| it.to_string())?))
        };
        let call = |line| {
            let (text, times) = hil_model::split_count(line);
            let call = known.entry(text).or_insert_with(|| read(text)).clone();
            call.map(|call| (call, times)).map_err(|why| {
                Diagnostic::error(format!(
                    "`{text}` of {} does not fit the model: {why}",
                    result.id
                ))
                .help("run the tests again with this model")
            })
        };
        let calls = result.calls.iter().map(String::as_str).map(call).try_collect()?;
        let is_about_reset = result.calls.is_empty() && result.verdict == Verdict::Fail;
        Ok(Script { calls, may_end_invalid: result.kind == Kind::Invalid, is_about_reset })
    }

    /// Checks that the model allows every call but perhaps the last, and notes whether it allows that.
    pub fn checked(instance: &Instance, calls: Runs<Call>) -> Result<Script, Diagnostic> {
        let mut script = Script { calls, ..Script::default() };
        let Some(mut reached) = Reached::initially(instance) else { return Ok(script) };
        let count = script.calls.len();
        for (position, call) in script.calls.iter().enumerate() {
            match reached.advance(call) {
                Some(_) if position + 1 == count => script.may_end_invalid = true,
                Some(clause) => {
                    let call = instance.model.printer().call(call.0, &call.1);
                    let message =
                        format!("call {} of the trace, {call}, is not valid", position + 1);
                    let help = "only the last call may be one that the model rules out";
                    return Err(Diagnostic::error(message).label(clause, "false there").help(help));
                }
                None => {}
            }
        }
        Ok(script)
    }

    /// The first way in which these calls make the model break its own invariant.
    pub fn model_fault(&self, instance: &Instance) -> Option<ModelFault> {
        let (model, mut reached) = (&*instance.model, Reached::initially(instance)?);
        [None].into_iter().chain(self.calls.iter().map(Some)).zip(0..).find_map(|(call, made)| {
            call.map(|call| reached.advance(call));
            let Reached { evaluator, states, .. } = &mut reached;
            let clause = states.values.iter().find_map(|state| {
                evaluator.load_state(state);
                model.invariant.iter().find(|clause| evaluator.refutes(clause))
            })?;
            Some(ModelFault::new(model, clause, None, &self.calls.slice(0..made)))
        })
    }
}

/// The states that the calls so far may have led to.
struct Reached<'a> {
    model: &'a Model,
    evaluator: Evaluator<'a>,
    states: Found<State>,
}

impl<'a> Reached<'a> {
    fn initially(instance: &'a Instance) -> Option<Self> {
        let mut evaluator = instance.evaluator();
        evaluator.breadth = BREADTH;
        let states = evaluator.clone().initial_states().ok()?;
        Some(Reached { model: &instance.model, evaluator, states })
    }

    /// Returns the condition that rules the call out, if one does so in every state.
    fn advance(&mut self, (operation, arguments): &Call) -> Option<Span> {
        let Reached { model, evaluator, states } = self;
        let (mut next, mut obstacle) = (Vec::<State>::new(), None);
        for state in &states.values {
            evaluator.load_state(state);
            match evaluator.call(&model.operations[*operation], arguments) {
                Ok(Effect::Allowed(outcomes)) => {
                    states.complete &= outcomes.complete;
                    next.extend(outcomes.values.into_iter().map(|outcome| outcome.state));
                }
                Ok(Effect::Refused(clause) | Effect::Unspecified(clause)) => {
                    obstacle = Some(clause)
                }
                Err(error) if error.is_limit() => states.complete = false,
                Err(error) => obstacle = Some(error.span()),
            }
        }
        states.values = next.into_iter().unique().collect();
        states.complete &= states.values.len() <= BREADTH;
        states.values.truncate(BREADTH);
        obstacle.filter(|_| states.values.is_empty() && states.complete)
    }
}

pub struct Player<'a, 't> {
    pub instance: &'a Instance,
    walker: Walker<'a>,
    session: &'t mut Session,
}

impl<'a, 't> Player<'a, 't> {
    pub fn new(
        instance: &'a Instance,
        interface: &'a Interface,
        options: &'a RunOptions,
        session: &'t mut Session,
    ) -> Self {
        Player { instance, walker: Walker::new(instance, interface, options, session), session }
    }

    /// Leaves out the calls that are not valid where they come. The walk does not pass then, though
    /// it may still fail.
    pub fn play(&mut self, script: &Script) -> Result<Walk<'a>, RigError> {
        let last = script.calls.last().filter(|_| script.may_end_invalid);
        let valid = script.calls.iter().take(script.calls.len() - usize::from(last.is_some()));
        let (mut walk, mut calls) = (Walk::empty(), valid.cloned());
        self.walker.follow(self.session, &mut |_| calls.next(), &mut walk)?;
        if let Some(last) = last.filter(|_| walk.verdict() == Verdict::Pass) {
            self.walker.finish(self.session, last.clone(), &mut walk)?;
        }
        let made = script.calls.iter().zip(walk.calls.iter()).take_while(|(a, b)| a == b).count();
        if let Some((operation, arguments)) = script.calls.iter().nth(made) {
            let call = self.instance.model.printer().call(*operation, arguments);
            walk.doubt(format!(
                "call {}, {call}, was left out: it is not known to be valid and safe where the controller was",
                made + 1
            ));
        }
        if script.calls.is_empty() && !script.is_about_reset {
            walk.doubt("the trace has no call".to_owned());
        }
        Ok(walk)
    }

    /// Writes the walk as a `.prob2trace` file, or says why it cannot.
    pub fn save(&mut self, walk: &Walk, description: &str, path: &Path) -> Result<(), String> {
        let (start, steps) = self.walker.trace(walk).unzip();
        let steps = steps.unwrap_or_default();
        let others = &walk.calls.iter().skip(TraceStep::count(&steps)).cloned().collect_vec();
        let text = crate::triage::prob2trace::write(
            self.instance,
            start.as_ref(),
            &steps,
            others,
            description,
        );
        let folder = Path::new(".").join(path.parent().unwrap_or(path));
        (std::fs::create_dir_all(folder).and_then(|()| std::fs::write(path, text)))
            .map_err(|cause| format!("cannot write {}: {cause}", path.display()))
    }
}
