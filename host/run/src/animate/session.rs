//! Carries out commands.

use hil_b::FormulaReader;
use hil_model::{
    Comparison, Diagnostic, Effect, EvalResult, Evaluator, Expr, ExprKind, Found, Instance, Model,
    Outcome, Sources, SymbolId, TraceStep, Value,
};
use hil_search::Expected;
use itertools::Itertools;

use crate::animate::board::Board;
use crate::animate::command::{self, Command};
use crate::animate::outcomes::Move;
use crate::animate::path::Path;
use crate::animate::{Blame, Call, Failure, Reply, Request};
use crate::runner::Lockstep;

/// Every step is kept, to be undone or saved.
const MAX_STEPS: usize = 1_000_000;

pub struct Session<'a> {
    pub(crate) instance: &'a Instance,
    /// The instance's model, with the text and the bound symbols of all that has been typed.
    pub(crate) model: Model,
    pub(crate) path: Path,
    pub(crate) board: Option<Board<'a>>,
    /// The calls that were last listed.
    pub(crate) listed: Vec<Call>,
    /// An invalid call that was made at the end of the path.
    pub(crate) invalid: Option<(Call, Expected)>,
    /// What diagnostics call the command that is being read.
    origin: String,
}

impl<'a> Session<'a> {
    /// Nothing is sent to the controller before the first `:reset`.
    pub fn new(instance: &'a Instance, lockstep: Option<Lockstep<'a>>) -> Result<Self, Diagnostic> {
        let model = Model::clone(&instance.model);
        let start = match Move::Start.effect(instance).map_err(|error| error.diagnostic())? {
            Effect::Allowed(Found { mut values, .. }) if !values.is_empty() => {
                values.swap_remove(0).state
            }
            _ => {
                let error =
                    Diagnostic::error("no initial state was found").at(model.initialisation.span);
                return Err(error.help("check the conditions in the INITIALISATION"));
            }
        };
        let (path, board) =
            (Path { start, steps: Vec::new(), undone: Vec::new() }, lockstep.map(Board::new));
        Ok(Session {
            instance,
            model,
            path,
            board,
            listed: Vec::new(),
            invalid: None,
            origin: String::new(),
        })
    }

    pub fn sources(&self) -> &Sources {
        &self.model.sources
    }

    /// How many steps have been taken, and the state after them.
    pub fn position(&self) -> (usize, hil_model::State) {
        (self.path.steps.len(), self.path.state().clone())
    }

    /// What the target has printed since this was last asked.
    pub fn take_logs(&mut self) -> Vec<String> {
        self.board.iter_mut().flat_map(|board| board.logs.drain(..)).collect()
    }

    /// Carries out one command. Diagnostics give `origin` as its file.
    pub fn execute(&mut self, origin: &str, text: &str) -> Result<Reply, Failure> {
        origin.clone_into(&mut self.origin);
        let text = match command::parse(&self.model, text)? {
            Command::Step(text, times) => return self.repeat(text, times),
            Command::Listed(number) => {
                let call = self.listed.get(number.wrapping_sub(1)).cloned().ok_or_else(|| {
                    let error = Diagnostic::error(format!("no call is listed as {number}"));
                    error.help("`ops` lists the calls of this state, and `eval` evaluates a number")
                })?;
                return self.step(call).map(|()| self.arrival());
            }
            Command::Back(count) => return self.back(count),
            Command::Reset => return self.back(self.path.steps.len()),
            Command::Forward(count) => return self.forward(count),
            Command::Choose(text) => return self.choose(text),
            Command::Invalid(text) => self.provoke(text)?,
            Command::Operations(name) => {
                let index = |name: &str| {
                    let unknown = || Diagnostic {
                        help: command::slip(&self.model, name),
                        ..Diagnostic::error(format!("there is no operation `{name}`"))
                    };
                    command::called(&self.model, name).ok_or_else(unknown)
                };
                self.operations(name.map(index).transpose()?)
            }
            Command::Evaluate(text) => {
                let slip = command::slip(&self.model, text);
                let formula = FormulaReader::new(&mut self.model)
                    .formula(&self.origin, text)
                    .map_err(|it| Diagnostic { help: slip.or(it.help), ..it })?;
                self.model.printer().value(&self.evaluator().evaluate(&formula)?) + "\n"
            }
            Command::Assert(text) => self.assert(text).map(|()| String::new())?,
            Command::Outcomes => self.outcomes(&self.alternatives()?),
            Command::State => self.state(),
            Command::Trace => self.trace(),
            Command::Help => command::help(),
            Command::Save(file) => {
                return Ok(Reply {
                    request: Some(Request::Save(file.to_owned())),
                    ..Reply::default()
                });
            }
            Command::Quit => return Ok(Reply { request: Some(Request::Quit), ..Reply::default() }),
        };
        Ok(Reply { text, ..Reply::default() })
    }

    fn evaluator(&self) -> Evaluator<'_> {
        let mut evaluator = Evaluator::new(&self.model);
        evaluator.load_constants(&self.instance.constants);
        evaluator.load_state(self.path.state());
        evaluator
    }

    fn call(&mut self, text: &str) -> Result<Call, Failure> {
        let (operation, arguments) =
            FormulaReader::new(&mut self.model).step(&self.origin, text)?;
        let mut evaluator = self.evaluator();
        Ok((
            operation,
            arguments.iter().map(|it| evaluator.evaluate(it)).collect::<EvalResult<_>>()?,
        ))
    }

    fn effect(&self, (operation, arguments): &Call) -> EvalResult<Effect> {
        Move::Call { before: self.path.state(), operation: *operation, arguments }
            .effect(self.instance)
    }

    fn repeat(&mut self, text: &str, times: usize) -> Result<Reply, Failure> {
        if self.path.steps.len().saturating_add(times) > MAX_STEPS {
            return Err(
                Diagnostic::error(format!("a session keeps at most {MAX_STEPS} steps")).into()
            );
        }
        let call = self.call(text)?;
        let mut fault = None;
        for _ in 0..times {
            self.step(call.clone())?;
            fault = fault.or_else(|| self.fault());
        }
        Ok(Reply { fault, ..self.arrival() })
    }

    fn step(&mut self, call: Call) -> Result<(), Failure> {
        let outcome = match self.effect(&call)? {
            Effect::Allowed(mut outcomes) => outcomes.values.swap_remove(0),
            Effect::Refused(span) | Effect::Unspecified(span) => {
                let call = self.model.printer().call(call.0, &call.1);
                let error =
                    Diagnostic::error(format!("{call} is not enabled")).label(span, "false here");
                return Err(Blame::Model.because(
                    error.help("`ops` lists what is; `invalid STEP` tries it all the same"),
                ));
            }
        };
        self.take(TraceStep::once(call.0, call.1, outcome))?;
        self.path.undone.clear();
        Ok(())
    }

    fn take(&mut self, step: TraceStep) -> Result<(), Failure> {
        match &mut self.board {
            Some(board) => board.follow(self.instance, &mut self.path, step)?,
            None => self.path.steps.push(step),
        }
        self.moved();
        Ok(())
    }

    fn moved(&mut self) {
        self.listed.clear();
        self.invalid = None;
    }

    fn arrival(&self) -> Reply {
        Reply { text: self.last_step(), fault: self.fault(), request: None }
    }

    pub(crate) fn fault(&self) -> Option<Diagnostic> {
        let broken = |clause: &Expr| {
            let message = format!("the invariant is broken after step {}", self.path.steps.len());
            Diagnostic::error(message).label(clause.span(), "false there")
        };
        match self.evaluator().broken_clause() {
            Ok(clause) => clause.map(broken),
            Err(error) => (!error.is_limit()).then(|| error.diagnostic()),
        }
    }

    fn back(&mut self, count: usize) -> Result<Reply, Failure> {
        if count > self.path.steps.len() {
            let error = Diagnostic::error(format!(
                "there are only {} steps to undo",
                self.path.steps.len()
            ));
            return Err(error.help("`reset` undoes them all").into());
        }
        self.path.undo(count);
        self.moved();
        self.board.iter_mut().try_for_each(|board| board.replay(self.instance, &mut self.path))?;
        Ok(self.arrival())
    }

    fn forward(&mut self, count: usize) -> Result<Reply, Failure> {
        if count > self.path.undone.len() {
            let error = Diagnostic::error(format!(
                "there are only {} steps to redo",
                self.path.undone.len()
            ));
            return Err(error
                .help("a new step or another outcome drops those that were undone")
                .into());
        }
        for _ in 0..count {
            let step = self.path.undone.last().cloned();
            step.into_iter().try_for_each(|step| self.take(step))?;
            self.path.undone.pop();
        }
        Ok(self.arrival())
    }

    fn assert(&mut self, text: &str) -> Result<(), Failure> {
        for conjunct in self.predicate(text)?.conjuncts() {
            let mut evaluator = self.evaluator();
            self.load_results(
                &mut evaluator,
                self.path.steps.last().map_or(&[], |it| &it.outcome.results),
            );
            if !evaluator.holds(&conjunct)? {
                let printer = self.model.printer();
                let known = |symbol| {
                    let value = evaluator.evaluate(&Expr::symbol(symbol, conjunct.span())).ok()?;
                    Some(format!("{} = {}", printer.name(symbol), printer.value_of(symbol, &value)))
                };
                let values = conjunct.free_symbols().into_iter().filter_map(known).join(", ");
                return Err(Blame::Model.because(
                    Diagnostic::error("the assertion is false").label(conjunct.span(), values),
                ));
            }
        }
        Ok(())
    }

    fn last_results(&self) -> &'a [SymbolId] {
        self.path
            .steps
            .last()
            .map_or(&[], |step| &self.instance.model.operations[step.operation].results)
    }

    /// One over the state and the results of the last step.
    fn predicate(&mut self, text: &str) -> Result<Expr, Diagnostic> {
        let results = self.last_results();
        FormulaReader::new(&mut self.model)
            .with(results, |reader| reader.state_predicate(&self.origin, text))
    }

    fn load_results(&self, evaluator: &mut Evaluator, results: &[Option<Value>]) {
        for (&symbol, value) in self.last_results().iter().zip(results) {
            evaluator.load(&[symbol], value.as_slice());
        }
    }

    pub(crate) fn alternatives(&self) -> EvalResult<Found<Outcome>> {
        Ok(match self.path.last_move().effect(self.instance)? {
            Effect::Allowed(outcomes) => outcomes,
            _ => Found { values: Vec::new(), complete: false },
        })
    }

    fn choose(&mut self, text: &str) -> Result<Reply, Failure> {
        if self.board.is_some() {
            let error = Diagnostic::error("with a target, the controller chooses the outcome");
            return Err(error.help("check its choice with `assert`").into());
        }
        let outcomes = self.alternatives()?;
        let chosen = match text.parse::<usize>() {
            Ok(number) => outcomes.values.get(number.wrapping_sub(1)).cloned(),
            Err(_) => {
                let predicate = self.predicate(text)?;
                let aimed = (!outcomes.complete).then(|| self.aimed_at(&predicate)).flatten();
                outcomes.values.into_iter().chain(aimed.into_iter().flat_map(|it| it.values)).find(
                    |outcome| {
                        let mut evaluator = self.evaluator();
                        evaluator.load_state(&outcome.state);
                        self.load_results(&mut evaluator, &outcome.results);
                        evaluator.holds(&predicate) == Ok(true)
                    },
                )
            }
        };
        let none = || {
            Diagnostic::error("no such outcome was found")
                .help("`outcomes` lists them; among very many, choose by `name = value`")
        };
        let chosen = chosen.ok_or_else(|| Blame::Model.because(none()))?;
        self.path.set_outcome(self.path.steps.len(), chosen);
        self.path.undone.clear();
        self.moved();
        Ok(self.arrival())
    }

    /// The solver's outcomes for the conjuncts of the form `name = value`.
    fn aimed_at(&self, predicate: &Expr) -> Option<Found<Outcome>> {
        let value = |&symbol: &SymbolId| {
            predicate.conjuncts().iter().find_map(|conjunct| match conjunct.kind() {
                ExprKind::Compare(Comparison::Equal, name, value)
                    if name.as_symbol() == Some(symbol) =>
                {
                    self.evaluator().evaluate(value).ok()
                }
                _ => None,
            })
        };
        let [after, results] = [&self.model.variables, self.last_results()]
            .map(|it| it.iter().map(value).collect_vec());
        self.path.last_move().aiming(self.instance, &after, &results)
    }

    fn provoke(&mut self, text: &str) -> Result<String, Failure> {
        let call = self.call(text)?;
        let name = self.model.printer().call(call.0, &call.1);
        let (expected, verdict, span) = match self.effect(&call)? {
            Effect::Refused(span) => (Expected::Refusal, "must be refused", span),
            Effect::Unspecified(span) => (Expected::Unspecified, "is outside a precondition", span),
            Effect::Allowed(_) => {
                return Err(Blame::Model.because(Diagnostic::error(format!("{name} is enabled"))));
            }
        };
        let clause = self.sources().text(span).split_whitespace().join(" ");
        let text =
            format!("{name} {verdict}: {clause} is false ({})\n", self.sources().place(span));
        self.invalid = Some((call.clone(), expected));
        Ok(text + &self.board.as_mut().map_or(Ok(String::new()), |board| board.provoke(call))?)
    }
}
