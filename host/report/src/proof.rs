//! Whether a model keeps its invariant, for people and as JSON.

use hil_model::{Diagnostic, Instance, Model, SetId, Sizing, State};
use hil_search::prove::{CounterExample, Fault, Obligation, Subject, Verdict};
use itertools::Itertools;
use serde_json::json;

use crate::exploration::{listed_constants, named, valuation};
use crate::text::{counted, inert, table};

/// The obligations, and what they were decided for.
pub struct Proof<'a> {
    pub instances: &'a [Instance],
    /// Whether `instances` has every value that the constants can take.
    pub covers_all_constants: bool,
    pub obligations: &'a [Obligation],
    /// Whether anything that is left open counts against it.
    pub is_strict: bool,
}

/// What the text, the JSON and the exit status all say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Proved,
    /// Nothing is refuted, and what is open has been accepted.
    Accepted,
    Incomplete,
    Refuted,
}

impl Outcome {
    pub fn exit_status(self) -> u8 {
        matches!(self, Outcome::Incomplete | Outcome::Refuted).into()
    }

    fn name(self) -> &'static str {
        match self {
            Outcome::Proved => "proved",
            Outcome::Accepted => "accepted",
            Outcome::Incomplete => "incomplete",
            Outcome::Refuted => "refuted",
        }
    }
}

impl Proof<'_> {
    fn model(&self) -> &Model {
        &self.instances[0].model
    }

    fn name(&self, subject: Subject) -> &str {
        match subject {
            Subject::Initialisation => "INITIALISATION",
            Subject::Operation(index) => &self.model().operations[index].name,
            Subject::Assertions => "ASSERTIONS",
        }
    }

    fn count(&self, verdict: Verdict) -> usize {
        self.obligations.iter().filter(|it| it.verdict() == verdict).count()
    }

    pub fn outcome(&self) -> Outcome {
        match (self.count(Verdict::Refuted), self.open().is_empty()) {
            (1.., _) => Outcome::Refuted,
            (0, true) => Outcome::Proved,
            (0, false) if self.is_strict => Outcome::Incomplete,
            (0, false) => Outcome::Accepted,
        }
    }

    /// Each kind of open item, with what closes it.
    fn open(&self) -> Vec<String> {
        let (model, mut open) = (self.model(), Vec::new());
        let unknown = self.obligations.iter().filter(|it| it.verdict() == Verdict::Unknown);
        let undecided = unknown.clone().flat_map(|it| &it.undecided).unique().count();
        if undecided > 0 {
            open.push(format!(
                "{} neither proved nor refuted: bound the sets and sequences, or raise `--effort`",
                counted(undecided, "clause")
            ));
        }
        open.extend(unknown.flat_map(|it| &it.unsized_sets).unique().map(|&set| {
            format!(
                "only for {}, which the model does not state: give the size under \
                 `[models.{}.set_sizes]` in hil.toml",
                self.size(set),
                model.name
            )
        }));
        if !self.covers_all_constants {
            open.push(format!(
                "only for {} of the constants, which may have more: set them under \
                 `[models.{}.constants]` in hil.toml",
                counted(self.instances.len(), "value"),
                model.name
            ));
        }
        open
    }

    fn size(&self, set: SetId) -> String {
        format!("card({}) = {}", self.model()[set].name, self.model()[set].elements.len())
    }

    /// The bounds that the verdicts take from the settings or from `--bounds prob`.
    fn given(&self) -> Vec<String> {
        let (model, stated) = (self.model(), self.model().bounds.stated());
        let is_given = |&set: &SetId| match model[set].sizing {
            Sizing::Enumerated | Sizing::Stated => false,
            Sizing::Configured => true,
            Sizing::Preferred | Sizing::Default => model.bounds.is_prob,
        };
        let sets = (0..).map(SetId).take(model.sets.len()).filter(is_given);
        (sets.map(|set| self.size(set)))
            .chain(stated.min.map(|min| format!("MININT = {min}")))
            .chain(stated.max.map(|max| format!("MAXINT = {max}")))
            .collect()
    }

    pub fn summary(&self) -> String {
        let row = |it: &Obligation| {
            vec![format!("  {}", self.name(it.subject)), it.verdict().name().to_owned()]
        };
        let totals = [Verdict::Proved, Verdict::Refuted, Verdict::Unknown]
            .map(|verdict| format!("{} {}", self.count(verdict), verdict.name()));
        let mut text = table(&self.obligations.iter().map(row).collect_vec());
        text.extend(self.open().iter().map(|item| format!("open: {item}\n")));
        text += match self.outcome() {
            Outcome::Refuted => {
                "a counter-state keeps the invariant, but may never be reached: `hil explore` tells\n"
            }
            Outcome::Incomplete => "`--no-strict` accepts what is open\nINCOMPLETE ",
            Outcome::Proved | Outcome::Accepted => "",
        };
        text += &format!("{}: {}", self.model().name, totals.join(", "));
        text += &match self.given().join(", ") {
            none if none.is_empty() => "\n".to_owned(),
            given => format!(", for {given}\n"),
        };
        inert(&text)
    }

    pub fn counter_examples(&self) -> Vec<Diagnostic> {
        let all = self
            .obligations
            .iter()
            .flat_map(|it| it.counter_examples.iter().map(|example| (it.subject, example)));
        all.map(|(subject, example)| self.counter_example(subject, example)).unique().collect()
    }

    fn counter_example(&self, subject: Subject, example: &CounterExample) -> Diagnostic {
        let model = self.model();
        let actor = match subject {
            Subject::Operation(index) => model.printer().call(index, &example.arguments),
            _ => self.name(subject).to_owned(),
        };
        let mut error = match (&example.fault, subject) {
            (Fault::Fails(error), _) => {
                Diagnostic { message: format!("{error}, in {actor}"), ..error.diagnostic() }
            }
            (Fault::Breaks(clause), Subject::Assertions) => {
                Diagnostic::error("the invariant does not imply this assertion").at(clause.span())
            }
            (Fault::Breaks(clause), _) => {
                Diagnostic::error(format!("{actor} can break the invariant"))
                    .label(clause.span(), "does not hold after that")
                    .help("strengthen the precondition, or rule this state out in the invariant")
            }
        };
        let before = example.before.iter().flat_map(|state| model.variables.iter().zip(state));
        let after =
            example.after.iter().flat_map(|state| model.variables.iter().zip(state)).enumerate();
        let changed = after
            .filter(|(at, it)| example.before.as_ref().is_none_or(|before| before[*at] != *it.1));
        let values = [
            ("from", valuation(model, before)),
            ("to", valuation(model, changed.map(|it| it.1))),
            (
                "constants",
                valuation(
                    model,
                    listed_constants(model, &self.instances[example.instance].constants),
                ),
            ),
        ];
        for (heading, values) in values.iter().filter(|(_, values)| !values.is_empty()) {
            error.message += &format!("\n{heading}: {values}");
        }
        error
    }

    /// A warning for each clause with an obligation that is neither proved nor refuted.
    pub fn gaps(&self) -> Vec<Diagnostic> {
        let clauses = self.obligations.iter().flat_map(|it| &it.undecided).unique();
        let gap = |clause| {
            let open = self.obligations.iter().filter(|it| it.undecided.contains(clause));
            let names = open.map(|it| self.name(it.subject)).join(", ");
            Diagnostic::warning(format!("this is neither proved nor refuted for {names}"))
                .at(clause.span())
                .help("bound the sets and sequences that it is about, or raise `--effort`")
        };
        clauses.map(gap).collect()
    }

    pub fn json(&self) -> serde_json::Value {
        let (model, printer) = (self.model(), self.model().printer());
        let state = |state: &Option<State>| {
            state.as_ref().map(|it| named(model, model.variables.iter().zip(it)))
        };
        let obligation = |obligation: &Obligation| {
            let parameters = match obligation.subject {
                Subject::Operation(index) => &model.operations[index].parameters[..],
                _ => &[],
            };
            let example = |example: &CounterExample| {
                let (fault, span) = match &example.fault {
                    Fault::Breaks(clause) => (printer.expr(clause), clause.span()),
                    Fault::Fails(error) => (error.to_string(), error.span()),
                };
                json!({
                    "fault": fault,
                    "place": model.sources.place(span).to_string(),
                    "constants": named(model, listed_constants(model, &self.instances[example.instance].constants)),
                    "before": state(&example.before),
                    "arguments": named(model, parameters.iter().zip(&example.arguments)),
                    "after": state(&example.after),
                })
            };
            json!({
                "name": self.name(obligation.subject),
                "verdict": obligation.verdict().name(),
                "counter_examples": obligation.counter_examples.iter().map(example).collect_vec(),
                "undecided": obligation.undecided.iter().map(|it| printer.expr(it)).collect_vec(),
            })
        };
        json!({
            "outcome": self.outcome().name(),
            "open": self.open(),
            "given": self.given(),
            "proved": self.count(Verdict::Proved),
            "refuted": self.count(Verdict::Refuted),
            "unknown": self.count(Verdict::Unknown),
            "all_constants": self.covers_all_constants,
            "obligations": self.obligations.iter().map(obligation).collect_vec(),
        })
    }
}
