//! The narrow door to the SAT solver. No other module names it.

use hil_model::watch;

use crate::Answer;

/// Work that may still be done. A unit is roughly a microsecond, but is counted and never timed,
/// so that every machine gives the same answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Budget(pub u64);

impl Budget {
    /// Returns whether any is left.
    pub fn spend(&mut self, work: u64) -> bool {
        self.0 = self.0.saturating_sub(work);
        !self.is_spent()
    }

    pub fn is_spent(self) -> bool {
        self.0 == 0
    }

    /// Runs `task` on at most `share` of this budget.
    pub fn lend<T>(&mut self, share: u64, task: impl FnOnce(&mut Budget) -> T) -> T {
        let lent = share.min(self.0);
        let mut left = Budget(lent);
        let result = task(&mut left);
        self.0 -= lent - left.0;
        result
    }
}

/// Literals are non-zero, and negative when negated.
pub trait SatSolver: Send {
    fn add_clause(&mut self, clause: &[i32]);
    fn solve(&mut self, assumptions: &[i32], budget: &mut Budget) -> Answer<()>;
    /// Only straight after a solution was found.
    fn value(&self, variable: i32) -> bool;
    /// Whether the proof used this assumption. Only straight after a proof.
    fn needed(&self, assumption: i32) -> bool;
}

pub fn new_solver() -> Box<dyn SatSolver> {
    let mut solver = cadical::Solver::new();
    solver.set_callbacks(Some(ConflictCounter(0)));
    Box::new(solver)
}

/// Removes the `CADICAL_*` variables, with which the environment could change a suite.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn ignore_environment() {
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"CADICAL_"))
    {
        // SAFETY: the caller has no other thread that could be reading the environment.
        unsafe { std::env::remove_var(name) };
    }
}

struct ConflictCounter(u64);

impl cadical::Callbacks for ConflictCounter {
    fn terminate(&mut self) -> bool {
        watch::is_cancelled()
    }

    fn max_length(&self) -> i32 {
        i32::MAX
    }

    fn learn(&mut self, _clause: &[i32]) {
        self.0 += 1;
    }
}

impl SatSolver for cadical::Solver<ConflictCounter> {
    fn add_clause(&mut self, clause: &[i32]) {
        self.add_clause(clause.iter().copied());
    }

    fn solve(&mut self, assumptions: &[i32], budget: &mut Budget) -> Answer<()> {
        let size = self.num_variables() as u64;
        let (per_call, per_conflict) = (4 + size / 8, 16 + size / 64);
        if !budget.spend(per_call) {
            return Answer::OutOfBudget;
        }
        let conflicts = i32::try_from(budget.0 / per_conflict + 1).unwrap_or(i32::MAX);
        self.set_limit("conflicts", conflicts).expect("CaDiCaL has a limit of this name");
        let answer = self.solve_with(assumptions.iter().copied());
        watch::checkpoint();
        let conflicts = self.get_callbacks().map_or(0, |counter| std::mem::take(&mut counter.0));
        budget.spend(if answer.is_some() { conflicts * per_conflict } else { u64::MAX });
        match answer {
            Some(true) => Answer::Found(()),
            Some(false) => Answer::Impossible,
            None => Answer::OutOfBudget,
        }
    }

    fn value(&self, variable: i32) -> bool {
        variable <= self.max_variable() && self.value(variable) == Some(true)
    }

    fn needed(&self, assumption: i32) -> bool {
        self.failed(assumption)
    }
}
