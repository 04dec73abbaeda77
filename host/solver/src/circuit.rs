//! Boolean gates that simplify as they are built, and reach the SAT solver only when needed.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::Answer;
use crate::ledger::Ledger;
use crate::lit::Lit;
use crate::sat::{Budget, SatSolver, new_solver};

const MAX_GATES: usize = 1_500_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Gate {
    Input(u32),
    And(Box<[Lit]>),
    /// If, then, else.
    Select([Lit; 3]),
}

impl Gate {
    pub fn inputs(&self) -> &[Lit] {
        match self {
            Gate::Input(_) => &[],
            Gate::And(inputs) => inputs,
            Gate::Select(inputs) => inputs,
        }
    }
}

pub struct Circuit {
    gates: IndexSet<Gate, FxBuildHasher>,
    solver: Box<dyn SatSolver>,
    /// Each gate's variable in the solver, or 0 while the solver has not needed it.
    variables: Vec<i32>,
    last_variable: i32,
    /// The inputs that the solver knows, and their values in the last solution, by gate.
    loaded_inputs: Vec<usize>,
    solution: Vec<bool>,
    /// The assumptions that the last proof used.
    core: Vec<Lit>,
    /// By input, what confines it to its range.
    confinements: FxHashMap<usize, Vec<Lit>>,
    pub(crate) ledger: Option<Ledger>,
}

impl Default for Circuit {
    fn default() -> Circuit {
        Circuit::new()
    }
}

impl Circuit {
    pub fn new() -> Circuit {
        Circuit {
            gates: IndexSet::from_iter([Gate::And(Box::new([]))]),
            solver: new_solver(),
            variables: vec![0],
            last_variable: 0,
            loaded_inputs: Vec::new(),
            solution: Vec::new(),
            core: Vec::new(),
            confinements: FxHashMap::default(),
            ledger: None,
        }
    }

    pub fn size(&self) -> usize {
        self.gates.len()
    }

    /// Once there is none, everything further is left without an encoding.
    pub fn has_room(&self) -> bool {
        self.size() < MAX_GATES
    }

    fn gate(&mut self, gate: Gate) -> Lit {
        let (index, _) = self.gates.insert_full(gate);
        self.variables.resize(self.gates.len(), 0);
        Lit::of_gate(index)
    }

    pub fn input(&mut self) -> Lit {
        self.gate(Gate::Input(self.gates.len() as u32))
    }

    pub fn all(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        let mut lits: Vec<Lit> = lits.into_iter().filter(|&lit| lit != Lit::TRUE).collect();
        lits.sort_unstable();
        lits.dedup();
        match lits[..] {
            [only] => only,
            [Lit::FALSE, ..] => Lit::FALSE,
            _ if lits.windows(2).any(|two| two[0] == !two[1]) => Lit::FALSE,
            _ => self.gate(Gate::And(lits.into())),
        }
    }

    pub fn any(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        !self.all(lits.into_iter().map(|lit| !lit))
    }

    pub fn and(&mut self, left: Lit, right: Lit) -> Lit {
        match (left, right) {
            (Lit::FALSE, _) | (_, Lit::FALSE) => Lit::FALSE,
            (Lit::TRUE, other) | (other, Lit::TRUE) => other,
            _ => self.all([left, right]),
        }
    }

    pub fn or(&mut self, left: Lit, right: Lit) -> Lit {
        !self.and(!left, !right)
    }

    pub fn implies(&mut self, left: Lit, right: Lit) -> Lit {
        self.or(!left, right)
    }

    pub fn same(&mut self, left: Lit, right: Lit) -> Lit {
        let (left, right) = (left.min(right), left.max(right));
        self.select(left, right, !right)
    }

    pub fn select(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        let known = |lit: Lit, holds: Lit| {
            if lit.gate() == holds.gate() { (lit == holds).into() } else { lit }
        };
        if let Some(value) = condition.constant() {
            return if value { then } else { otherwise };
        }
        match (known(then, condition), known(otherwise, !condition)) {
            (then, otherwise) if then == otherwise => then,
            (Lit::TRUE, otherwise) => self.or(condition, otherwise),
            (Lit::FALSE, otherwise) => self.and(!condition, otherwise),
            (then, Lit::TRUE) => self.or(!condition, then),
            (then, Lit::FALSE) => self.and(condition, then),
            (then, otherwise) if !condition.is_positive() => {
                self.select(!condition, otherwise, then)
            }
            (then, otherwise) if !then.is_positive() => !self.select(condition, !then, !otherwise),
            (then, otherwise) => self.gate(Gate::Select([condition, then, otherwise])),
        }
    }

    /// Makes at least one of `lits` true, for good.
    pub fn require_any(&mut self, lits: impl IntoIterator<Item = Lit>) {
        let clause: Vec<i32> = lits.into_iter().map(|lit| self.load(lit)).collect();
        self.solver.add_clause(&clause);
    }

    pub fn require(&mut self, lit: Lit) {
        self.require_any([lit]);
    }

    /// Requires something of fresh inputs alone, such as their range.
    pub fn confine(&mut self, lit: Lit) {
        self.require(lit);
        for input in self.inputs_of(&[lit]) {
            self.confinements.entry(input).or_default().push(lit);
        }
    }

    /// What confines the inputs that `lits` depend on.
    pub fn requirements_on(&self, lits: &[Lit]) -> Vec<Lit> {
        let inputs = self.inputs_of(lits);
        inputs
            .iter()
            .filter_map(|input| self.confinements.get(input))
            .flatten()
            .copied()
            .sorted()
            .dedup()
            .collect()
    }

    /// The inputs that `lits` depend on.
    pub fn support(&self, lits: &[Lit]) -> Vec<Lit> {
        self.inputs_of(lits).into_iter().map(Lit::of_gate).collect()
    }

    fn inputs_of(&self, lits: &[Lit]) -> Vec<usize> {
        let (mut pending, mut seen, mut inputs) = (lits.to_vec(), FxHashSet::default(), Vec::new());
        while let Some(index) = pending.pop().map(Lit::gate) {
            if seen.insert(index) {
                pending.extend(self.gates[index].inputs());
                inputs.extend(matches!(self.gates[index], Gate::Input(_)).then_some(index));
            }
        }
        inputs
    }

    /// `None` for the negation of a gate.
    pub fn gate_of(&self, lit: Lit) -> Option<&Gate> {
        lit.is_positive().then(|| &self.gates[lit.gate()])
    }

    /// Takes the place of the last solution: these inputs are true, and all others false.
    pub fn set_solution(&mut self, inputs: impl Iterator<Item = Lit>) {
        self.solution = vec![false; self.gates.len()];
        inputs.for_each(|input| self.solution[input.gate()] = true);
    }

    pub fn solve(&mut self, assumptions: &[Lit], budget: &mut Budget) -> Answer<()> {
        let loaded: Vec<i32> = assumptions.iter().map(|&lit| self.load(lit)).collect();
        let answer = self.solver.solve(&loaded, budget);
        match answer {
            Answer::Found(()) => {
                self.solution.resize(self.gates.len(), false);
                for &input in &self.loaded_inputs {
                    self.solution[input] = self.solver.value(self.variables[input]);
                }
            }
            Answer::Impossible => {
                let needed = assumptions
                    .iter()
                    .zip(loaded)
                    .filter(|&(_, loaded)| self.solver.needed(loaded));
                self.core = needed.map(|(&lit, _)| lit).collect();
            }
            Answer::OutOfBudget => {}
        }
        answer
    }

    /// The assumptions that the last proof used.
    pub fn core(&self) -> &[Lit] {
        &self.core
    }

    /// The value in the last solution.
    pub fn value(&self, lit: Lit) -> bool {
        self.evaluate(lit, &mut FxHashMap::default())
    }

    pub fn values(&self, lits: impl Iterator<Item = Lit>) -> Vec<bool> {
        let mut known = FxHashMap::default();
        lits.map(|lit| self.evaluate(lit, &mut known)).collect()
    }

    /// Gives the value in the last solution of any gate that there is now.
    pub fn valuation(&self) -> impl Fn(Lit) -> bool + use<> {
        let read = |values: &[bool], lit: Lit| values[lit.gate()] == lit.is_positive();
        let mut values = Vec::with_capacity(self.gates.len());
        for (index, gate) in self.gates.iter().enumerate() {
            values.push(match *gate {
                Gate::Input(_) => self.solution.get(index) == Some(&true),
                Gate::And(ref inputs) => inputs.iter().all(|&it| read(&values, it)),
                Gate::Select([condition, then, otherwise]) => {
                    read(&values, if read(&values, condition) { then } else { otherwise })
                }
            });
        }
        move |lit| read(&values, lit)
    }

    fn evaluate(&self, lit: Lit, known: &mut FxHashMap<usize, bool>) -> bool {
        let value = match (&self.gates[lit.gate()], known.get(&lit.gate())) {
            (Gate::Input(_), _) => {
                return (self.solution.get(lit.gate()) == Some(&true)) == lit.is_positive();
            }
            (_, Some(&value)) => value,
            (Gate::And(inputs), _) => inputs.iter().all(|&input| self.evaluate(input, known)),
            (&Gate::Select([condition, then, otherwise]), _) => {
                let chosen = if self.evaluate(condition, known) { then } else { otherwise };
                self.evaluate(chosen, known)
            }
        };
        known.insert(lit.gate(), value);
        value == lit.is_positive()
    }

    fn new_variable(&mut self) -> i32 {
        self.last_variable += 1;
        self.last_variable
    }

    fn loaded(&self, lit: Lit) -> i32 {
        if lit.is_positive() { self.variables[lit.gate()] } else { -self.variables[lit.gate()] }
    }

    /// Gives the solver the clauses that define `lit`.
    fn load(&mut self, lit: Lit) -> i32 {
        let mut pending = vec![lit.gate()];
        while let Some(&index) = pending.last() {
            let waiting = pending.len();
            if self.variables[index] == 0 {
                let inputs = self.gates[index].inputs().iter().map(|input| input.gate());
                pending.extend(inputs.filter(|&input| self.variables[input] == 0));
            }
            if pending.len() == waiting {
                pending.pop();
                if self.variables[index] == 0 {
                    self.define(index);
                }
            }
        }
        self.loaded(lit)
    }

    fn define(&mut self, index: usize) {
        let output = self.new_variable();
        self.variables[index] = output;
        let inputs: Vec<i32> =
            self.gates[index].inputs().iter().map(|&input| self.loaded(input)).collect();
        match self.gates[index] {
            Gate::Input(_) => self.loaded_inputs.push(index),
            Gate::And(_) => {
                inputs.iter().for_each(|&input| self.solver.add_clause(&[-output, input]));
                let all_true: Vec<i32> =
                    inputs.iter().map(|input| -input).chain([output]).collect();
                self.solver.add_clause(&all_true);
            }
            Gate::Select(_) => {
                for (unless, input) in [(-inputs[0], inputs[1]), (inputs[0], inputs[2])] {
                    self.solver.add_clause(&[unless, -input, output]);
                    self.solver.add_clause(&[unless, input, -output]);
                }
            }
        }
    }
}
