//! The invalid classes of a suite, as a person is asked about them.

use hil_model::{Model, State, Value};
use hil_search::Expected;
use itertools::Itertools;

use crate::oracle::{Applicable, Behaviour, Clause, InvalidCall, Oracles, Subject};
use crate::{Class, Suite, Test};

/// A class outside a precondition, with its test.
pub struct Case<'a> {
    pub class: &'a Class,
    pub test: &'a Test,
    pub call: InvalidCall,
    pub applicable: Applicable<'a>,
    /// All that have been entered so far. Their waivers bind whoever runs the test.
    pub oracles: &'a Oracles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Undecided,
    Stale,
    Decided,
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Standing::Undecided => "undecided",
            Standing::Stale => "stale",
            Standing::Decided => "decided",
        }
    }
}

impl Case<'_> {
    /// A policy in the settings is not counted here.
    pub fn standing(&self) -> Standing {
        match (self.applicable.stale().next(), self.applicable.current().next()) {
            (Some(_), _) => Standing::Stale,
            (None, Some(_)) => Standing::Decided,
            (None, None) => Standing::Undecided,
        }
    }
}

impl Clause {
    /// All calls of its operation that break it.
    pub fn subject(&self, model: &Model) -> Subject {
        Subject {
            operation: model.operations[self.operation].name.to_string(),
            clause: self.text.clone(),
            given: self.given.clone(),
            class: None,
        }
    }
}

impl InvalidCall {
    /// What the controller did with `other`, if that is this very call.
    pub fn seen_in<'c>(&self, other: &'c InvalidCall) -> Option<&'c Behaviour> {
        other.observed.as_ref().filter(|_| self.call == other.call && self.state == other.state)
    }

    /// A call that is yet to be made.
    pub fn new(
        model: &Model,
        operation: usize,
        arguments: &[Value],
        state: &State,
        broken: &[&Clause],
    ) -> InvalidCall {
        let (body, printer) = (&model.operations[operation].body, model.printer());
        let (reads, writes) = (body.reads(), body.writes());
        let variables = model.variables.iter().zip(state);
        InvalidCall {
            broken: broken.iter().map(|clause| clause.text.clone()).collect(),
            state: variables
                .filter(|(variable, _)| reads.contains(variable) || writes.contains(variable))
                .map(|(&variable, value)| {
                    (model[variable].name.to_string(), printer.value_of(variable, value))
                })
                .collect(),
            call: printer.call(operation, arguments),
            observed: None,
        }
    }
}

impl Oracles {
    /// One for each tested class in which the model promises nothing.
    pub fn cases<'a>(&'a self, model: &Model, suite: &'a Suite) -> Vec<Case<'a>> {
        let tests = suite.tests.iter().filter(|test| test.route.expected == Expected::Unspecified);
        let classes = tests.flat_map(|test| test.classes().map(move |class| (class, test)));
        let case = |(class, test): (usize, &'a Test)| {
            let (class, route) = (&suite.classes[class], &test.route);
            let state = route.last_state();
            let applicable =
                self.applicable(class.operation, &route.arguments, std::slice::from_ref(state));
            let call = InvalidCall::new(
                model,
                class.operation,
                &route.arguments,
                state,
                &applicable.broken,
            );
            Case { class, test, call, applicable, oracles: self }
        };
        let cases = classes.unique_by(|(class, _)| *class).map(case);
        cases.filter(|case| !case.applicable.broken.is_empty()).collect()
    }

    /// The one class of `case`. It is tied to the clause that the class negates.
    pub fn subject(&self, model: &Model, case: &Case) -> Subject {
        let broken = &case.applicable.broken;
        let clause =
            broken.iter().find(|clause| clause.span == case.class.span).unwrap_or(&broken[0]);
        let predicate = model.printer().expr(&self.own_part(model, case.class));
        Subject { class: Some((case.class.id.clone(), predicate)), ..clause.subject(model) }
    }
}
