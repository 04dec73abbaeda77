//! Holds what a control loop shows during a step to the invariant.

use std::collections::BTreeSet;
use std::sync::Arc;

use hil_bind::{Clause, Defect, Interface};
use hil_model::{
    BinaryOp, Comparison, EvalResult, Evaluator, Expr, Instance, Integer, SymbolId, Value,
};
use hil_target::{Reading, TargetInfo, Watch};
use itertools::Itertools;

use crate::runner::Verdict;
use crate::runner::belief::{Belief, Prediction, Stimulus, Tracker};
use crate::runner::judge::{Evidence, Finding};

/// The clauses of the invariant that `target` may break unnoticed on its way to an outcome, in B
/// and with their labels. There are none unless it runs a control loop.
pub fn checked_only_at_rest(interface: &Interface, target: &TargetInfo) -> Vec<String> {
    let is_at_rest = |it: &&Clause| target.is_timed && !(target.sends_readings && it.is_watched());
    interface.demands.clauses.iter().filter(is_at_rest).map(Clause::to_string).unique().collect()
}

/// `None` if no clause must hold at every reading.
pub fn watch(instance: &Instance, interface: &Interface) -> Option<Watch> {
    watched(interface).next()?;
    let (instance, interface) = (instance.clone(), interface.clone());
    Some(Arc::new(move |state| Check::new(&instance, &interface, state).objection().is_none()))
}

/// Whether the tolerances can explain why the clause `predicate` is false in the observed `state`.
pub fn is_noise(
    instance: &Instance,
    interface: &Interface,
    state: &[Value],
    predicate: &Expr,
) -> bool {
    let clause = interface.demands.clauses.iter().find(|clause| clause.predicate == *predicate);
    clause.is_some_and(|it| Check::new(instance, interface, state).may_hold(it, false) == Ok(true))
}

fn watched(interface: &Interface) -> impl Iterator<Item = &Clause> {
    interface.demands.clauses.iter().filter(|clause| clause.is_watched())
}

/// Why a reading does not pass.
enum Objection<'a> {
    Broken(Vec<&'a Clause>),
    Undecided(&'a Clause),
}

/// One reading, under evaluation.
struct Check<'a> {
    interface: &'a Interface,
    evaluator: Evaluator<'a>,
    /// Each variable that has a tolerance, with the least and greatest value that it may have.
    ranges: Vec<(SymbolId, [Integer; 2])>,
}

impl<'a> Check<'a> {
    fn new(instance: &'a Instance, interface: &'a Interface, state: &[Value]) -> Self {
        let (model, mut evaluator) = (&instance.model, instance.evaluator());
        let shown = interface.observable().iter().map(|&at| model.variables[at]).collect_vec();
        evaluator.load(&shown, state);
        let range = |(symbol, value): (SymbolId, &Value)| {
            let margin = i128::from(*interface.demands.margins.get(&model[symbol].name)?);
            let Value::Int(number) = value else { return None };
            let number = number.to_i128()?;
            Some((symbol, [number - margin, number + margin].map(Integer::from)))
        };
        let ranges = shown.into_iter().zip(state).filter_map(range).collect();
        Check { interface, evaluator, ranges }
    }

    fn objection(mut self) -> Option<Objection<'a>> {
        let is_doubtful = |it: &&Clause| self.evaluator.holds(&it.predicate) != Ok(true);
        let doubtful = watched(self.interface).filter(is_doubtful).collect_vec();
        let (mut broken, mut undecided) = (Vec::new(), None);
        // A tolerance may excuse each clause alone, and yet no one value satisfy them all.
        for is_joint in [false, true] {
            for &clause in &doubtful {
                match self.may_hold(clause, is_joint) {
                    Ok(true) => {}
                    Err(error) if error.is_limit() => undecided = Some(clause),
                    Ok(false) | Err(_) => broken.push(clause),
                }
            }
            if !broken.is_empty() {
                return Some(Objection::Broken(broken));
            }
        }
        undecided.map(Objection::Undecided)
    }

    /// Whether some values within the tolerances satisfy `clause` and, if `is_joint`, all the
    /// clauses that those values bear on.
    fn may_hold(&mut self, clause: &'a Clause, is_joint: bool) -> EvalResult<bool> {
        let mut clauses = vec![clause];
        let mut inexact = self.inexact(&clauses);
        while is_joint && !inexact.is_empty() {
            let bears = |it: &&Clause| !it.predicate.free_symbols().is_disjoint(&inexact);
            clauses = watched(self.interface).filter(bears).collect();
            if std::mem::replace(&mut inexact, self.inexact(&clauses)) == inexact {
                break;
            }
        }
        if inexact.is_empty() {
            return self.evaluator.holds(&clause.predicate);
        }
        let span = clause.predicate.span();
        let bounds =
            self.ranges.iter().filter(|it| inexact.contains(&it.0)).map(|(symbol, ends)| {
                let [least, greatest] = ends.clone().map(|end| Expr::int(end, span));
                let range = least.binary(BinaryOp::Interval, &greatest);
                Expr::symbol(*symbol, span).compare(Comparison::Member, &range)
            });
        let all = Expr::and(bounds.chain(clauses.iter().map(|it| it.predicate.clone())), span);
        self.evaluator.holds(&Expr::exists(inexact.into_iter().collect(), all))
    }

    /// The variables of `clauses` that have a tolerance.
    fn inexact(&self, clauses: &[&Clause]) -> BTreeSet<SymbolId> {
        let symbols = clauses.iter().flat_map(|clause| clause.predicate.free_symbols());
        symbols.filter(|symbol| self.ranges.iter().any(|it| it.0 == *symbol)).collect()
    }
}

impl Tracker<'_> {
    /// How a test ends with a reading that the [`watch`] has not accepted.
    pub fn forbidden(
        &mut self,
        belief: &Belief,
        stimulus: &Stimulus,
        prediction: &Prediction,
        reading: &Reading,
    ) -> Finding {
        let (model, interface) = (&*self.instance.model, self.interface);
        let cause = if stimulus.is_some() { "call" } else { "reset" };
        let when = format!("{} ms after the {cause}", f64::from(reading.at_us) / 1000.0);
        let observed = match &reading.observed {
            Ok(observed) => observed,
            Err(malformed) if malformed.blames_controller() => {
                let is_about = |clause: &&Clause| {
                    let typed = model.typed_by(&clause.predicate).map(|it| &model[it].name);
                    matches!(malformed.defect, Defect::OutsideType { .. })
                        && typed.is_some_and(|name| Some(name) == malformed.name.as_ref())
                };
                let clauses = interface.demands.clauses.iter().filter(is_about).collect_vec();
                return breach(&clauses, &when, &malformed.to_string());
            }
            Err(malformed) => return Finding::new(Verdict::Error, malformed.to_string()),
        };
        let clauses = match Check::new(self.instance, interface, &observed.state).objection() {
            Some(Objection::Broken(clauses)) => clauses,
            Some(Objection::Undecided(clause)) => {
                let message = format!(
                    "it takes too much work to tell whether {clause} holds {when}\n{}",
                    self.advice("to check it only at rest", &[clause])
                );
                return Finding::new(Verdict::Inconclusive, message).at(clause.predicate.span());
            }
            None => unreachable!("the watch has made the same check"),
        };

        let symbols = clauses.iter().flat_map(|it| it.predicate.free_symbols()).collect_vec();
        let shown = interface.observable().iter().map(|&at| model.variables[at]);
        let values = (shown.zip(&observed.state)).filter(|(it, _)| symbols.contains(it)).map(
            |(it, value)| format!("{} = {}", model[it].name, model.printer().value_of(it, value)),
        );
        let mut finding = breach(&clauses, &when, &values.format(", ").to_string());
        finding.differences = self.differences(belief, stimulus, prediction, observed);
        let remark = match reading.glitch {
            Some(glitch) => glitch.to_string(),
            None => self.advice("if the controller may lag in this until the deadline", &clauses),
        };
        finding.message = finding.message.map(|message| format!("{message}\n{remark}"));
        finding
    }

    /// Gives the setting under which `clauses` may lag, and no others but those that already may.
    fn advice<'c>(&self, purpose: &str, clauses: &[&'c Clause]) -> String {
        let demands = &self.interface.demands;
        let name = |clause: &&'c Clause| {
            let is_its_own = |label: &&String| {
                watched(self.interface).filter(|it| it.labels.contains(label)).count() == 1
            };
            clause.labels.iter().find(is_its_own).unwrap_or(&clause.text)
        };
        let names = clauses.iter().map(name).cloned();
        let names = demands.lagging.iter().cloned().chain(names).unique().collect_vec();
        let machine = self.interface.machine();
        format!(
            "{purpose}, put this under `[models.{machine}.binding.timing]` in hil.toml:\n\
             lagging = {names:?}"
        )
    }
}

/// `evidence` says what was read.
fn breach(clauses: &[&Clause], when: &str, evidence: &str) -> Finding {
    let broken = match clauses {
        [] => "the invariant".to_owned(),
        _ => clauses.iter().join(" and "),
    };
    let message = format!("the controller breaks {broken} {when}: {evidence}");
    let labels = clauses.iter().flat_map(|clause| &clause.labels).unique();
    Finding {
        evidence: Some(Box::new(Evidence {
            broken_labels: labels.cloned().collect(),
            ..Evidence::default()
        })),
        ..Finding::new(Verdict::Fail, message).at(clauses.first().map(|it| it.predicate.span()))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use hil_search::choose_constants;

    use super::*;

    const MACHINE: &str = r#"MACHINE M VARIABLES a, b, secret
        INVARIANT secret : 0..9 & a : 0..9 & b : 0..9 & /*@label "SAME" */ a = b & a <= secret
        INITIALISATION a, b, secret := 0, 0, 0 END"#;

    #[test]
    fn the_clauses_at_rest_are_those_that_lag_or_are_partly_hidden_or_all_with_no_readings() {
        let project = hil_b::parse(Path::new("M.mch"), &|_| Ok(MACHINE.into())).unwrap();
        let model = project.lower(&Default::default()).unwrap().model;
        let instance = choose_constants(model, &[]).unwrap().instance;
        let mut interface = Interface::new(&instance, &["secret".to_owned()]).unwrap();
        interface.demands.clauses[2].may_lag = true;
        let at_rest = |is_timed, sends_readings| {
            let target = TargetInfo { is_timed, sends_readings, ..TargetInfo::default() };
            checked_only_at_rest(&interface, &target).join(", ")
        };
        assert_eq!(at_rest(true, true), "`a = b` (SAME), `a <= secret`");
        assert_eq!(at_rest(true, false), "`a : 0..9`, `b : 0..9`, `a = b` (SAME), `a <= secret`");
        assert_eq!(at_rest(false, false), "");
    }
}
