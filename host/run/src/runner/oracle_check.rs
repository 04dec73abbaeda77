//! Judges a call outside its precondition: by the oracles that speak about it, or by a policy.

use hil_bind::{Answer, Observation};
use hil_model::{Expr, Model, Span, State, SymbolId, Value};
use hil_suite::oracle::{
    Applicable, Behaviour, Breach, Decision, InvalidCall, Oracle, Oracles, Policy, Reply,
    Transition,
};
use hil_target::End;
use itertools::Itertools;

use crate::runner::belief::{Belief, Prediction, Stimulus, Tracker};
use crate::runner::judge::Finding;
use crate::runner::readings::is_noise;
use crate::runner::{Difference, RunOptions, TestResult, Verdict};

pub struct OracleCheck<'a> {
    oracles: &'a Oracles,
    pub applicable: Applicable<'a>,
    /// Only where no entry applies, not even a stale one.
    pub policy: Option<Policy>,
    pub call: InvalidCall,
    operation: usize,
    arguments: Vec<Value>,
    /// The clause that is false.
    span: Span,
}

/// What the observable variables say about the invariant.
enum Safety<'a> {
    Kept,
    Broken(&'a Expr),
    Unclear(&'a Expr),
}

impl Prediction {
    /// The call is refused because of the condition at `span`, and changes nothing.
    fn refusal(belief: &Belief, span: Span) -> Prediction {
        Prediction {
            refusals: belief.values.clone(),
            refused_at: Some(span),
            is_complete: belief.complete,
            ..Prediction::default()
        }
    }
}

impl<'a> OracleCheck<'a> {
    /// The controller is in one of `states`, of which there is at least one.
    pub fn new(
        model: &Model,
        options: &'a RunOptions,
        operation: usize,
        arguments: &[Value],
        states: &[State],
    ) -> Self {
        let oracles = &options.oracles;
        let applicable = oracles.applicable(operation, arguments, states);
        OracleCheck {
            oracles,
            policy: options
                .policies
                .get(&operation)
                .copied()
                .filter(|_| applicable.oracles.is_empty()),
            call: InvalidCall::new(model, operation, arguments, &states[0], &applicable.broken),
            operation,
            arguments: arguments.to_vec(),
            span: applicable.broken.first().map_or(model.operations[operation].span, |it| it.span),
            applicable,
        }
    }

    /// Whether refusal is all that is asked. The call is then judged like one with a false guard.
    pub fn asks_only_refusal(&self) -> bool {
        let refuses = |oracle: &&Oracle| {
            oracle.stale.is_none() && oracle.entry.decision == Decision::Policy(Policy::Refuse)
        };
        match &self.applicable.oracles[..] {
            [] => self.policy == Some(Policy::Refuse),
            oracles => oracles.iter().all(refuses),
        }
    }

    /// Whether the controller must keep the invariant, whatever else it does.
    fn asks_for_safety(&self) -> bool {
        let is_safe = |policy| matches!(policy, Policy::Safe | Policy::Refuse);
        let asks = |it: &Oracle| matches!(it.entry.decision, Decision::Policy(it) if is_safe(it));
        self.policy.is_some_and(is_safe) || self.applicable.current().any(asks)
    }

    /// Takes down what the controller did. Unless refusal is all that `prediction` asks, it also
    /// ends the test, with a pass or otherwise.
    pub fn hear(
        &mut self,
        tracker: &mut Tracker,
        belief: &Belief,
        prediction: &Prediction,
        end: &End,
    ) -> Result<(), Finding> {
        let response = tracker.response(end)?;
        let behaviour = match &response {
            Ok(observed) => tracker.behaviour(self.operation, belief, observed),
            Err(behaviour) => behaviour.clone(),
        };
        self.call.observed = Some(behaviour.clone());
        // Where the model promises no outcome, it promises no time either.
        match prediction.unspecified_at.filter(|_| !matches!(end, End::Forbidden(_))) {
            Some(_) => Err(self.judge(tracker, belief, &behaviour, response.as_ref().ok())),
            None => Ok(()),
        }
    }

    /// Adds the call, and what it was judged by, to a result.
    pub fn enter_in(&self, result: &mut TestResult) {
        result.oracles = self.applicable.oracles.iter().map(|oracle| oracle.ruling()).collect();
        (result.policy, result.invalid) = (self.policy, Some(self.call.clone().into()));
    }

    /// `observed` is there if the controller answered with values of the right types.
    fn judge(
        &self,
        tracker: &mut Tracker,
        belief: &Belief,
        behaviour: &Behaviour,
        observed: Option<&Observation>,
    ) -> Finding {
        let did = |verdict, preface: &str| {
            Finding::new(verdict, format!("{preface}the controller {behaviour}")).at(self.span)
        };
        let has_answered =
            matches!(behaviour, Behaviour::Answered { .. } | Behaviour::Malformed { .. });
        let restarts_as = |oracle: &Oracle| {
            matches!(behaviour, Behaviour::Restarted { .. })
                && oracle.entry.decision == Decision::Reset
        };
        if !has_answered && !self.applicable.oracles.iter().any(|oracle| restarts_as(oracle)) {
            return did(Verdict::Fail, "");
        }
        let policy = self.policy.map(Decision::Policy);
        let entries =
            self.applicable.current().map(|oracle| (&oracle.entry.decision, Some(oracle)));
        let judge = |(decision, oracle): (&Decision, Option<&Oracle>)| match (
            decision, observed, oracle,
        ) {
            (Decision::Reset, ..) if !has_answered => Finding::PASS,
            (Decision::Reset, ..) => did(Verdict::Fail, "the target must restart, but "),
            (Decision::Policy(Policy::Survive), ..) if has_answered => Finding::PASS,
            (Decision::Policy(Policy::Refuse), Some(observed), _) => {
                self.judge_refusal(tracker, belief, observed)
            }
            (Decision::Policy(Policy::Safe), Some(observed), _) => match tracker.safety(observed) {
                Safety::Kept => Finding::PASS,
                Safety::Broken(clause) => did(Verdict::Fail, "").at(clause.span()),
                Safety::Unclear(clause) => {
                    let message = "the policy is `safe`, and this clause cannot be checked from what is observable";
                    Finding::new(Verdict::Inconclusive, message).at(clause.span())
                }
            },
            (_, Some(observed), Some(oracle)) => {
                self.judge_formulas(tracker, belief, oracle, observed)
            }
            _ => did(Verdict::Fail, ""),
        };
        let findings = entries.chain(policy.iter().map(|it| (it, None))).map(judge);
        let worst =
            findings.min_by_key(|it| (it.verdict != Verdict::Fail, it.verdict == Verdict::Pass));
        match (worst, self.applicable.stale().next()) {
            (Some(failure), _) if failure.verdict == Verdict::Fail => failure,
            (_, Some(stale)) => did(Verdict::NeedsOracle, &format!("{}; ", staleness(stale))),
            (Some(finding), None) => finding,
            (None, None) => did(Verdict::NeedsOracle, "the model promises nothing here; "),
        }
    }

    fn judge_refusal(
        &self,
        tracker: &mut Tracker,
        belief: &Belief,
        observed: &Observation,
    ) -> Finding {
        let stimulus: Stimulus = Some((self.operation, self.arguments.clone()));
        let refusal = Prediction::refusal(belief, self.span);
        tracker.judge(belief, &stimulus, &refusal, observed).err().unwrap_or(Finding::PASS)
    }

    /// Where hidden variables leave several states possible, the verdict must be the same in all.
    fn judge_formulas(
        &self,
        tracker: &Tracker,
        belief: &Belief,
        oracle: &Oracle,
        observed: &Observation,
    ) -> Finding {
        let breaches = |before: &State| {
            let after =
                before.with(tracker.interface.observable().iter().copied().zip(&observed.state));
            let call = Transition {
                operation: self.operation,
                arguments: &self.arguments,
                before,
                after: &after,
                reply: tracker.reply(observed),
                results: results(observed),
                is_near: &|name, expected, observed| {
                    tracker.interface.is_near(name, expected, observed)
                },
            };
            self.oracles.breaches(oracle, &call)
        };
        let unclear = |why: String| {
            Finding::new(Verdict::Inconclusive, format!("the oracle at {} {why}", oracle.place))
        };
        let difference = |Breach { name, expected, observed }| Difference {
            name,
            expected,
            observed,
            first: None,
            assigned_at: None,
        };
        let finding = match belief.values.iter().map(breaches).collect::<Result<Vec<_>, _>>() {
            Err(error) if error.is_limit() => unclear(format!("cannot be checked: {error}")),
            Err(error) => Finding::new(
                Verdict::Fail,
                format!("the oracle at {} does not hold: {error}", oracle.place),
            ),
            Ok(all) if !belief.complete || !all.iter().map(Vec::is_empty).all_equal() => {
                unclear("depends on a choice that cannot be observed".to_owned())
            }
            Ok(all) if all[0].is_empty() => return Finding::PASS,
            Ok(mut all) => Finding {
                differences: all.swap_remove(0).into_iter().map(difference).collect(),
                ..Finding::new(Verdict::Fail, "the outcome is not the one that the oracle asks for")
            },
        };
        finding.at(self.span)
    }
}

/// The verdict of a call that an entry forbids.
pub fn waived(applicable: &Applicable) -> Option<Finding> {
    let waiver = applicable.waiver()?;
    let signature = &waiver.entry.signature;
    let finding = match &waiver.stale {
        None => {
            Finding::new(Verdict::Waived, format!("{} ({})", signature.rationale, signature.author))
        }
        Some(_) => Finding::new(Verdict::NeedsOracle, format!("not run, as {}", staleness(waiver))),
    };
    Some(finding.at(applicable.broken.first().map(|clause| clause.span)))
}

fn staleness(oracle: &Oracle) -> String {
    format!(
        "the oracle at {} is stale ({})",
        oracle.place,
        oracle.stale.as_deref().unwrap_or_default()
    )
}

fn results(observed: &Observation) -> &[Value] {
    match &observed.answer {
        Answer::Results(results) => results,
        _ => &[],
    }
}

impl<'a> Tracker<'a> {
    /// `None` if the call keeps its precondition. Otherwise `prediction` becomes what the oracles
    /// or the policy ask, and they judge the rest.
    pub fn consult_oracles(
        &self,
        belief: &Belief,
        stimulus: &Stimulus,
        prediction: &mut Prediction,
    ) -> Option<OracleCheck<'a>> {
        let (span, (operation, arguments)) = prediction.unspecified_at.zip(stimulus.as_ref())?;
        let model = &self.instance.model;
        let check = OracleCheck::new(model, self.options, *operation, arguments, &belief.values);
        prediction.must_keep_invariant = check.asks_for_safety();
        if check.asks_only_refusal() {
            *prediction = Prediction::refusal(belief, span);
        }
        Some(check)
    }

    fn reply(&self, observed: &Observation) -> Option<Reply> {
        match observed.answer {
            Answer::Refused => Some(Reply::Refused),
            _ => self.can_refuse.then_some(Reply::Accepted),
        }
    }

    fn safety(&mut self, observed: &Observation) -> Safety<'a> {
        let model = &*self.instance.model;
        let shown =
            self.interface.observable().iter().map(|&index| model.variables[index]).collect_vec();
        self.evaluator.load(&shown, &observed.state);
        let mut safety = Safety::Kept;
        for clause in &model.invariant {
            let is_hidden = |it: &SymbolId| model.variables.contains(it) && !shown.contains(it);
            let is_shown = !clause.free_symbols().iter().any(is_hidden);
            match is_shown.then(|| self.evaluator.holds(clause)) {
                Some(Ok(true)) => {}
                Some(_) if is_noise(self.instance, self.interface, &observed.state, clause) => {}
                Some(truth) if !truth.as_ref().is_err_and(|error| error.is_limit()) => {
                    return Safety::Broken(clause);
                }
                _ => safety = Safety::Unclear(clause),
            }
        }
        safety
    }

    /// What a call of `operation` has done, in words.
    pub fn behaviour(
        &mut self,
        operation: usize,
        belief: &Belief,
        observed: &Observation,
    ) -> Behaviour {
        let (model, printer) = (&*self.instance.model, self.instance.model.printer());
        let named = |(&symbol, value): (&SymbolId, &Value)| {
            (model[symbol].name.to_string(), printer.value_of(symbol, value))
        };
        let variables = self.interface.observable().iter().zip(&observed.state);
        let changed = variables.filter(|&(&index, value)| {
            let name = &model[model.variables[index]].name;
            !belief.values.iter().any(|before| self.interface.is_near(name, &before[index], value))
        });
        Behaviour::Answered {
            reply: self.reply(observed),
            results: model.operations[operation]
                .results
                .iter()
                .zip(results(observed))
                .map(named)
                .collect(),
            changes: changed
                .map(|(&index, value)| named((&model.variables[index], value)))
                .collect(),
            breaks: match self.safety(observed) {
                Safety::Broken(clause) => Some(printer.expr(clause)),
                _ => None,
            },
        }
    }
}
