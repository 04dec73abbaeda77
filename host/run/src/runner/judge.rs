//! Decides what an observation means.

use hil_bind::Observation;
use hil_model::{Excerpts, Model, Span};
use hil_suite::Kind;
use hil_target::{Divergence, Nonconformance, RigError, Untimely, Wrong};

use crate::runner::belief::{Agreement, Belief, Prediction, Stimulus, Tracker};
use crate::runner::{Difference, TestResult, Timeline, Verdict};

/// How a test ended.
#[derive(Clone)]
pub struct Finding {
    pub verdict: Verdict,
    pub message: Option<String>,
    pub help: Option<&'static str>,
    pub differences: Vec<Difference>,
    pub is_crash: bool,
    pub is_interrupted: bool,
    pub span: Option<Span>,
    pub evidence: Option<Box<Evidence>>,
}

/// What only a failure has.
#[derive(Clone, Default)]
pub struct Evidence {
    /// The false condition for which the call must be refused.
    pub guard: Option<String>,
    /// Those of the invariant's clauses that a reading breaks.
    pub broken_labels: Vec<String>,
    pub timeline: Option<Timeline>,
}

impl Finding {
    pub const PASS: Finding = Finding {
        verdict: Verdict::Pass,
        message: None,
        help: None,
        differences: Vec::new(),
        is_crash: false,
        is_interrupted: false,
        span: None,
        evidence: None,
    };

    pub fn new(verdict: Verdict, message: impl Into<String>) -> Finding {
        Finding { verdict, message: Some(message.into()), ..Finding::PASS }
    }

    /// An error of the rig's, for which there is evidence.
    pub fn interrupted(account: impl Into<String>) -> Finding {
        Finding { is_interrupted: true, ..Finding::new(Verdict::Error, account) }
    }

    /// For what was under way when the rig failed, or was told to stop.
    pub fn cut_short(cause: &RigError) -> Finding {
        match cause {
            RigError::Stopped => Finding::new(Verdict::Skipped, "the run was interrupted"),
            _ => Finding::interrupted(format!("the rig failed: {cause}")),
        }
    }

    /// A breach of timing, with what was `wrong` with the observation at that moment, if anything.
    pub fn untimely(untimely: &Untimely, wrong: Option<Finding>, span: Span) -> Finding {
        match wrong {
            None => Finding::new(Verdict::Fail, untimely.to_string()).at(span),
            Some(wrong) if wrong.verdict == Verdict::Error => wrong,
            Some(wrong) => {
                let message = format!("{untimely}; {}", wrong.message.unwrap_or_default());
                Finding { verdict: Verdict::Fail, message: Some(message), ..wrong }
            }
        }
    }

    pub fn diverged(how: &Divergence) -> Finding {
        Finding::new(Verdict::Inconclusive, how.account()).help(match how {
            Divergence::Undecided(_) => "bound the model's times and choices more tightly",
            _ => "guard time and calls in the model, so that they wait for an event that is due",
        })
    }

    pub fn nonconforming(how: &Nonconformance, model: &Model) -> Finding {
        let difference = |Wrong { whole: [name, expected, observed], first }| Difference {
            name,
            expected,
            observed,
            first: first.map(|[index, expected, observed]| Excerpts { index, expected, observed }),
            assigned_at: None,
        };
        let differences = how.differences.iter().cloned().map(difference).collect();
        let span = how.operation.map(|operation| model.operations[operation].span);
        Finding { differences, ..Finding::new(Verdict::Fail, &how.account).at(span) }
    }

    pub fn at(self, span: impl Into<Option<Span>>) -> Finding {
        Finding { span: span.into(), ..self }
    }

    pub fn help(self, help: &'static str) -> Finding {
        Finding { help: Some(help), ..self }
    }

    /// The result of a valid test that has made no call.
    pub fn into_result(self, model: &Model, id: String, operation: &str) -> TestResult {
        let Evidence { guard, broken_labels, timeline } =
            self.evidence.map(|it| *it).unwrap_or_default();
        TestResult {
            id,
            operation: operation.to_owned(),
            kind: Kind::Valid,
            predicate: "".into(),
            verdict: self.verdict,
            message: self.message,
            help: self.help.map(str::to_owned),
            calls: Vec::new(),
            is_chained: false,
            injected: None,
            chain: None,
            differences: self.differences,
            broken_labels,
            is_blocked: false,
            is_crash: self.is_crash,
            is_interrupted: self.is_interrupted,
            timeline,
            model_line: self.span.map(|span| model.sources.place(span).into()),
            guard,
            logs: Vec::new(),
            steps: 0,
            resets: 0,
            micros: 0,
            invalid: None,
            oracles: Vec::new(),
            policy: None,
        }
    }
}

impl Tracker<'_> {
    /// The states that the controller may be in after a step that the model speaks about.
    pub fn judge(
        &mut self,
        belief: &Belief,
        stimulus: &Stimulus,
        prediction: &Prediction,
        observed: &Observation,
    ) -> Result<Belief, Finding> {
        let model = &self.instance.model;
        match self.agreement(belief, stimulus, prediction, observed) {
            Agreement::Some(belief) => return Ok(belief),
            Agreement::Undecided => {
                let message =
                    "the model allows too many outcomes to tell whether this is one of them";
                return Err(Finding::new(Verdict::Inconclusive, message));
            }
            Agreement::None => {}
        }
        let is_open =
            prediction.outcomes.len() + prediction.refusals.len() > 1 || !prediction.is_complete;
        let nearest = if is_open { "; of those that it allows, the nearest is shown" } else { "" };
        let (message, span) = match stimulus {
            None => (
                format!("the state after a reset is not one that the model allows{nearest}"),
                model.span,
            ),
            Some(_) if prediction.outcomes.is_empty() && prediction.refused_at.is_some() => (
                "the call must be refused and change nothing, as a condition is false".to_owned(),
                prediction.refused_at.unwrap_or(model.span),
            ),
            Some((operation, _)) => (
                format!("the outcome is not one that the model allows{nearest}"),
                model.operations[*operation].span,
            ),
        };
        let differences = self.differences(belief, stimulus, prediction, observed);
        let refused = stimulus.as_ref().filter(|_| prediction.outcomes.is_empty());
        let guard = refused.zip(prediction.refused_at).map(|(call, at)| clause(model, call.0, at));
        let evidence = Some(Box::new(Evidence { guard, ..Evidence::default() }));
        Err(Finding { differences, evidence, ..Finding::new(Verdict::Fail, message).at(span) })
    }
}

/// The condition of an operation that stands at `span`, in B.
fn clause(model: &Model, operation: usize, span: Span) -> String {
    let mut clauses = Vec::new();
    model.operations[operation].body.walk(&mut |action| {
        let whole = action.expressions().into_iter();
        clauses.extend(whole.flat_map(|it| it.conjuncts().into_iter().chain([it.clone()])));
    });
    let found = clauses.iter().find(|clause| clause.span() == span);
    found.map_or_else(|| model.sources.place(span).text.to_owned(), |it| model.printer().expr(it))
}
