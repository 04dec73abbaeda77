//! What is to be said of a row that nothing explains.

use hil_model::{Expr, Outcome, Span, State, SymbolId, Value};
use itertools::Itertools;
use serde::Serialize;

use crate::log::explain::Explainer;
use crate::log::row::{Call, Cause, Row, Shown};
use crate::log::rules::Rules;
use crate::log::transition::{Obstacle, Question, Transition, Validity};
use crate::runner::{BREADTH, Belief, Difference, Line};

/// The nearest outcome is looked for from this many states.
const STATES_COMPARED: usize = 64;

/// Why the check has stopped at a row.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Objection(Box<Details>);

#[derive(Clone, Debug, Serialize)]
pub struct Details {
    pub row: u64,
    /// In the file.
    pub line: u64,
    /// Otherwise the row may yet be right.
    #[serde(skip)]
    pub is_proved: bool,
    /// As it is logged.
    pub call: Option<String>,
    pub message: String,
    pub help: Option<&'static str>,
    /// From the nearest thing that the model allows.
    pub differences: Vec<Difference>,
    pub model_line: Option<Line>,
}

impl std::ops::Deref for Objection {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

/// Something that the model allows, and the call that does it.
struct Candidate<'c> {
    before: &'c State,
    call: Option<&'c Call>,
    transition: Transition,
}

impl Objection {
    pub(super) fn new(rules: Rules, row: &Row, message: String, span: Option<Span>) -> Objection {
        Objection(Box::new(Details {
            row: row.number,
            line: row.line,
            is_proved: true,
            call: row.cause.text(rules.model()),
            message,
            help: None,
            differences: Vec::new(),
            model_line: span.map(|span| rules.model().sources.place(span).into()),
        }))
    }

    pub(super) fn help(mut self, help: &'static str) -> Objection {
        self.0.help = Some(help);
        self
    }

    /// Gives another cause for what has been proved.
    pub(super) fn because(mut self, message: String) -> Objection {
        if self.is_proved {
            (self.0.message, self.0.help) = (message, None);
        }
        self
    }

    pub(super) fn undecided(rules: Rules, row: &Row) -> Objection {
        let message = "nothing that was tried explains it, but there is too much to try it all";
        let mut objection = Objection::new(rules, row, message.to_owned(), None);
        objection.0.is_proved = false;
        objection.help("log more of the calls, arguments and variables, or bound them in the model")
    }

    pub(super) fn cut_short(rules: Rules, row: &Row) -> Objection {
        let message = "what has shown since is neither the old state nor the outcome, and a reset or the end comes before the deadline";
        let mut objection = Objection::new(rules, row, message.to_owned(), None);
        objection.0.is_proved = false;
        objection.help("record for longer, or give a shorter `deadline_ms` in hil.toml")
    }

    pub(super) fn broken_model(rules: Rules, row: &Row, clause: &Expr) -> Objection {
        let text = rules.model().printer().expr(clause);
        let message = format!("the model does this too, but it breaks the invariant's `{text}`");
        Objection::new(rules, row, message, Some(clause.span()))
            .help("the model is at fault; `hil check --prove` says where")
    }

    /// `cause` leads from none of the states `before` to one that agrees with `shown`.
    pub(super) fn mismatch(
        rules: Rules,
        explainer: &mut Explainer,
        row: &Row,
        before: &Belief,
        cause: &Cause,
        shown: &Shown,
    ) -> Objection {
        let (model, nothing, any_call) =
            (rules.model(), rules.nothing_shown(), explainer.any_call.clone());
        let before = match cause {
            Cause::Reset => {
                rules.instance.evaluator().initial_states().map(|it| it.values).unwrap_or_default()
            }
            _ => before.values.iter().take(STATES_COMPARED).cloned().collect(),
        };
        let (calls, is_logged) = match cause {
            Cause::Nothing | Cause::Reset => (&[][..], false),
            Cause::Calls(calls) => (&**calls, true),
            Cause::Unknown => (&*any_call, false),
        };
        let mut candidates =
            before.iter().filter(|_| !is_logged).map(Candidate::staying).collect_vec();
        let mut obstacle = None;
        for (state, call) in before.iter().cartesian_product(calls) {
            let question = Question { state, call, shown, is_logged };
            let hints = explainer.hints(question);
            for question in [question, Question { shown: &nothing, ..question }] {
                let transitions = explainer.calls.transitions(question, BREADTH, &hints);
                obstacle = obstacle.or(transitions.obstacle);
                let candidate =
                    |transition| Candidate { before: state, call: Some(call), transition };
                let allowed = transitions
                    .all
                    .into_iter()
                    .filter(|transition| transition.validity != Validity::Excused);
                let is_blind = call.arguments.iter().any(Option::is_none);
                let likely = allowed
                    .filter(|transition| !is_blind || transition.validity == Validity::Valid);
                candidates.extend(likely.map(candidate));
            }
        }
        let Some(nearest) = candidates.iter().min_by_key(|it| it.distance(rules, shown)) else {
            return Objection::obstructed(rules, row, obstacle);
        };
        let is_open = !candidates.iter().map(|it| &it.transition.outcome).all_equal();
        let nearest_call = nearest
            .call
            .map(|it| model.printer().call(it.operation, &nearest.transition.arguments));
        let remark = match &nearest_call {
            Some(call) if Some(call) != cause.text(model).as_ref() => {
                format!("; {call} comes nearest")
            }
            _ if is_open && *cause != Cause::Unknown => {
                "; the nearest that it allows is shown".to_owned()
            }
            _ => String::new(),
        };
        let operation = nearest.call.map(|call| model.operations[call.operation].span);
        let (message, span, help) = match (cause, nearest.transition.validity) {
            (Cause::Reset, _) => {
                ("the state after a reset is not one that the model allows", Some(model.span), None)
            }
            (Cause::Nothing, _) => (
                "this is not the model's state, and the log has no call that could change it",
                None,
                Some("if a call may have gone unlogged here, write `?` as the operation"),
            ),
            (Cause::Unknown, _) => (
                "no call of the model leads here",
                operation,
                Some("if several calls may lie between two rows, give `--calls-per-row`"),
            ),
            (_, Validity::Refused(span)) => (
                "the call must be refused and change nothing, as a condition is false",
                Some(span),
                None,
            ),
            _ => ("the outcome is not one that the model allows", operation, None),
        };
        let mut objection = Objection::new(rules, row, format!("{message}{remark}"), span);
        objection.0.differences = nearest.differences(rules, shown);
        objection.0.help = help;
        objection
    }

    fn obstructed(rules: Rules, row: &Row, obstacle: Option<Obstacle>) -> Objection {
        match obstacle {
            Some(Obstacle::Precondition(span, why)) => {
                let message = format!("the call is outside its precondition, and {why}");
                Objection::new(rules, row, message, Some(span))
            }
            Some(Obstacle::IllDefined(error)) => {
                let message = format!("the model gives the call no meaning: {error}");
                Objection::new(rules, row, message, Some(error.span()))
            }
            None => {
                let message = "the model allows no such call here, or none with this outcome";
                Objection::new(rules, row, message.to_owned(), None)
            }
        }
    }
}

impl<'c> Candidate<'c> {
    fn staying(state: &'c State) -> Self {
        let outcome = Outcome { state: state.clone(), results: Vec::new() };
        let transition = Transition { arguments: Vec::new(), outcome, validity: Validity::Valid };
        Candidate { before: state, call: None, transition }
    }

    /// Each result and variable that differs, with its expected and its logged value.
    fn mismatches<'s>(
        &'s self,
        rules: Rules,
        shown: &'s Shown,
    ) -> Vec<(SymbolId, &'s Value, &'s Value)> {
        let (model, Outcome { state, results }) = (rules.model(), &self.transition.outcome);
        let mut all = Vec::new();
        if let Some(call) = self.call {
            let symbols = &model.operations[call.operation].results;
            all.extend(itertools::izip!(
                symbols,
                results.iter().map(Option::as_ref),
                &call.results
            ));
        }
        all.extend(itertools::izip!(&model.variables, state.iter().map(Some), shown));
        let both = all.into_iter().filter_map(|it| Some((*it.0, it.1?, it.2.as_ref()?)));
        both.filter(|(symbol, expected, logged)| !rules.is_near(*symbol, expected, logged))
            .collect()
    }

    fn distance(&self, rules: Rules, shown: &Shown) -> (usize, u64) {
        let mismatches = self.mismatches(rules, shown);
        let gap = |(_, expected, logged): &(SymbolId, &Value, &Value)| match (expected, logged) {
            (Value::Int(one), Value::Int(other)) => {
                (one - other).to_i64().map_or(u64::MAX, i64::unsigned_abs)
            }
            _ => 1,
        };
        (mismatches.len(), mismatches.iter().map(gap).fold(0, u64::saturating_add))
    }

    fn differences(&self, rules: Rules, shown: &Shown) -> Vec<Difference> {
        let (model, is_valid) = (rules.model(), self.transition.validity == Validity::Valid);
        let assignments = self.call.filter(|_| is_valid).map(|call| {
            let (operation, mut evaluator) =
                (&model.operations[call.operation], rules.instance.evaluator());
            evaluator.load_state(self.before);
            evaluator.load(&operation.parameters, &self.transition.arguments);
            evaluator.assignments(&operation.body)
        });
        let difference = |(symbol, expected, logged): (SymbolId, &Value, &Value)| Difference {
            name: model[symbol].name.to_string(),
            expected: model.printer().value_of(symbol, expected),
            observed: model.printer().value_of(symbol, logged),
            first: model.printer().excerpts(symbol, expected, logged),
            assigned_at: (assignments.iter().flatten().rfind(|it| it.0 == symbol))
                .map(|it| model.sources.place(it.1).into()),
        };
        let word =
            |is_valid| if is_valid { Difference::ACCEPTED } else { Difference::REFUSED }.to_owned();
        let has_other_answer =
            |it: &&Call| if is_valid { it.is_refused == Some(true) } else { !it.may_be_refused() };
        let answer = self.call.filter(has_other_answer).map(|_| Difference {
            name: Difference::ANSWER.to_owned(),
            expected: word(is_valid),
            observed: word(!is_valid),
            first: None,
            assigned_at: None,
        });
        answer
            .into_iter()
            .chain(self.mismatches(rules, shown).into_iter().map(difference))
            .collect()
    }
}
