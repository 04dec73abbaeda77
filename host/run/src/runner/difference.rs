//! Sets what was observed beside the nearest thing that the model allows.

use hil_bind::{Answer, Observation};
use hil_model::{Outcome, State, SymbolId, Value};

use crate::runner::Difference;
use crate::runner::belief::{Belief, Prediction, Stimulus, Tracker};

impl Tracker<'_> {
    pub fn differences(
        &mut self,
        belief: &Belief,
        stimulus: &Stimulus,
        prediction: &Prediction,
        observed: &Observation,
    ) -> Vec<Difference> {
        let refusal = |state: &State| (Outcome { state: state.clone(), results: Vec::new() }, true);
        let allowed = prediction
            .outcomes
            .iter()
            .map(|outcome| (outcome.clone(), false))
            .chain(prediction.refusals.iter().map(refusal));
        let nearest =
            allowed.min_by_key(|(outcome, _)| self.mismatches(stimulus, outcome, observed).len());
        let Some((outcome, must_refuse)) = nearest else { return Vec::new() };
        let model = &*self.instance.model;
        let assignments = match stimulus {
            None => self.instance.evaluator().assignments(&model.initialisation),
            Some(_) if must_refuse => Vec::new(),
            Some((operation, arguments)) => {
                belief.values.iter().take(1).for_each(|state| self.evaluator.load_state(state));
                self.evaluator.load(&model.operations[*operation].parameters, arguments);
                self.evaluator.assignments(&model.operations[*operation].body)
            }
        };
        let difference = |(symbol, expected, observed): (SymbolId, &Value, &Value)| Difference {
            name: model[symbol].name.to_string(),
            expected: model.printer().value_of(symbol, expected),
            observed: model.printer().value_of(symbol, observed),
            first: model.printer().excerpts(symbol, expected, observed),
            assigned_at: assignments
                .iter()
                .rfind(|(target, _)| *target == symbol)
                .map(|&(_, span)| model.sources.place(span).into()),
        };
        let word = |is_refused| {
            if is_refused { Difference::REFUSED } else { Difference::ACCEPTED }.to_owned()
        };
        let is_refused = observed.answer == Answer::Refused;
        let answer =
            (is_refused != must_refuse && (is_refused || self.can_refuse)).then(|| Difference {
                name: Difference::ANSWER.to_owned(),
                expected: word(must_refuse),
                observed: word(is_refused),
                first: None,
                assigned_at: None,
            });
        answer
            .into_iter()
            .chain(self.mismatches(stimulus, &outcome, observed).into_iter().map(difference))
            .collect()
    }

    /// Each result and variable that differs, with its expected and its observed value.
    fn mismatches<'v>(
        &self,
        stimulus: &Stimulus,
        outcome: &'v Outcome,
        observed: &'v Observation,
    ) -> Vec<(SymbolId, &'v Value, &'v Value)> {
        let model = &self.instance.model;
        let mut all = Vec::new();
        if let (Some((operation, _)), Answer::Results(results)) = (stimulus, &observed.answer) {
            let pairs = model.operations[*operation]
                .results
                .iter()
                .zip(outcome.results.iter().zip(results));
            all.extend(pairs.filter_map(|(&symbol, (expected, observed))| {
                Some((symbol, expected.as_ref()?, observed))
            }));
        }
        let variables = self.interface.observable().iter().zip(&observed.state);
        all.extend(
            variables.map(|(&index, observed)| {
                (model.variables[index], &outcome.state[index], observed)
            }),
        );
        all.retain(|(symbol, expected, observed)| {
            !self.interface.is_near(&model[*symbol].name, expected, observed)
        });
        all
    }
}
