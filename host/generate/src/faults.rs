//! Finds out, clause by clause, whether the model keeps its own invariant.

use hil_model::{Expr, TraceStep};
use hil_solver::{Budget, Goal, Validity};

use crate::reach::{Depth, QUERY_WORK, Reach, Search};
use crate::{Expected, ModelFault};

/// What is known of one clause, given that the whole invariant held before each step. Worst last.
pub enum Fate {
    /// No operation can break it in one step, from any state.
    Inductive,
    /// Some could, but only from states that are never reached.
    Kept,
    Unknown,
    Broken(Vec<TraceStep>),
}

pub struct Invariant(Vec<(Expr, Fate)>);

impl Invariant {
    pub fn fate(&self, clause: &Expr) -> &Fate {
        self.0.iter().find(|(known, _)| known == clause).map_or(&Fate::Unknown, |(_, fate)| fate)
    }

    pub fn is_kept(&self) -> bool {
        self.0.iter().all(|(_, fate)| matches!(fate, Fate::Inductive | Fate::Kept))
    }

    pub fn faults(&self) -> Vec<ModelFault> {
        let fault = |(clause, fate): &(Expr, Fate)| match fate {
            Fate::Broken(trace) => {
                Some(ModelFault { clause: clause.clone(), trace: trace.clone() })
            }
            _ => None,
        };
        let mut faults: Vec<ModelFault> = self.0.iter().filter_map(fault).collect();
        faults.sort_by_key(|fault| fault.trace.len());
        faults
    }
}

pub fn examine(reach: &mut Reach) -> Invariant {
    let model = &reach.instance().model;
    let at_start = |clause: &Expr| match reach.holds_at_start(clause) {
        Some(true) => Fate::Inductive,
        Some(false) => Fate::Broken(Vec::new()),
        None => Fate::Unknown,
    };
    let mut fates: Vec<Fate> = model.invariant.iter().map(at_start).collect();
    let mentions: Vec<_> = model.invariant.iter().map(Expr::free_symbols).collect();
    for operation in 0..model.operations.len() {
        let writes = model.operations[operation].body.writes();
        for ((clause, fate), _) in model
            .invariant
            .iter()
            .zip(&mut fates)
            .zip(&mentions)
            .filter(|(_, it)| !it.is_disjoint(&writes))
        {
            let goal = Goal {
                operation,
                conditions: Vec::new(),
                call: Validity::Breaking(clause.clone()),
            };
            if reach.is_contradictory(&goal, &mut Budget(QUERY_WORK)) {
                continue;
            }
            // A counter that could overflow is common, and no class waits for the answer.
            let is_settled =
                matches!(fate, Fate::Broken(_) | Fate::Unknown) || model.typed_by(clause).is_some();
            match (reach.find(&goal, if is_settled { Depth::Shallow } else { Depth::Full }), &*fate)
            {
                (Search::Found(route), Fate::Broken(known))
                    if known.len() <= route.preamble.len() + 1 => {}
                (Search::Found(route), _) => {
                    let Expected::Outcome(outcome) = route.expected else { continue };
                    let last = TraceStep { operation, arguments: route.arguments, outcome };
                    *fate = Fate::Broken([route.preamble, vec![last]].concat());
                    reach.expect_broken_states();
                }
                (Search::Unreachable(_), Fate::Inductive) => *fate = Fate::Kept,
                (Search::Unknown, Fate::Inductive | Fate::Kept) => *fate = Fate::Unknown,
                _ => {}
            }
        }
    }
    Invariant(model.invariant.iter().cloned().zip(fates).collect())
}
