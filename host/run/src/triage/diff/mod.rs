//! What a change of a model does to its classes, expectations and oracles, and to the firmware.

mod classes;
mod oracles;
mod side;
mod steps;

use std::collections::{BTreeMap, BTreeSet};

use hil_bind::{Interface, Timing};
use hil_model::{Constant, Diagnostic, Expr, Instance, SymbolId};
use hil_suite::{Suite, Test};
use itertools::Itertools;
use serde::Serialize;

pub use self::classes::ClassChange;
pub use self::oracles::OracleChange;
use self::steps::Steps;
use crate::runner::RunOptions;

/// A model, with its suite and how that is judged.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub instance: &'a Instance,
    /// `None` if no firmware can be bound to it.
    pub interface: Option<&'a Interface>,
    pub suite: &'a Suite,
    pub options: &'a RunOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Edit {
    Added,
    Altered,
    Removed,
}

#[derive(Clone, Debug, Default)]
pub struct Diff {
    pub classes: Vec<ClassChange>,
    /// How many classes only one suite has, although both models say the same of them.
    pub regrouped: usize,
    pub oracles: Vec<OracleChange>,
    /// The changes that bear on every test.
    pub general: Vec<String>,
    /// Whether the invariant, or a constant in it, is another.
    pub invariant: bool,
    /// How the firmware's interface has changed. If it has not, no reflash is needed.
    pub interface: Vec<String>,
    /// The ids of the new version's tests and classes that the change bears on.
    pub affected: BTreeSet<String>,
}

impl Diff {
    pub fn new(old: Version, new: Version) -> Result<Diff, Diagnostic> {
        let (classes, regrouped) = classes::changes(old, new)?;
        let mut diff = Diff {
            classes,
            regrouped,
            oracles: oracles::changes(old, new),
            general: general(old, new),
            invariant: old.invariant() != new.invariant(),
            interface: interface(old, new),
            affected: BTreeSet::new(),
        };
        let current = diff.classes.iter().filter(|change| change.edit != Edit::Removed);
        let mut affected: BTreeSet<String> = current.map(|change| change.id.clone()).collect();
        if !diff.general.is_empty() {
            affected.extend(new.suite.classes.iter().map(|class| class.id.clone()));
        }
        let changed: BTreeSet<&str> = diff.classes.iter().map(|it| &*it.operation).collect();
        let is_changed =
            |index: usize| changed.contains(&*new.instance.model.operations[index].name);
        let mut steps = Steps::new(old, new);
        let is_affected = |test: &&Test| {
            let essential = test.route.preamble.iter().rev().take(test.essential);
            test.classes().any(|class| affected.contains(&new.suite.classes[class].id))
                || essential.chain(&test.identification).any(|step| is_changed(step.operation))
                || new.suite.calls(test).any(|call| steps.differs(call))
        };
        let tests =
            new.suite.tests.iter().filter(is_affected).map(|it| it.id.clone()).collect_vec();
        affected.extend(tests);
        diff.affected = affected;
        Ok(diff)
    }

    pub fn is_empty(&self) -> bool {
        self.classes.is_empty()
            && self.oracles.is_empty()
            && self.general.is_empty()
            && !self.invariant
            && self.interface.is_empty()
            && self.affected.is_empty()
    }
}

impl Version<'_> {
    fn names(&self, symbols: &[SymbolId]) -> BTreeSet<String> {
        symbols.iter().map(|&symbol| self.instance.model[symbol].name.to_string()).collect()
    }

    /// The constants among `read`, and those that they are defined by, as equations in B.
    fn given(&self, read: impl IntoIterator<Item = SymbolId>) -> BTreeSet<String> {
        let (model, printer) = (&self.instance.model, self.instance.model.printer());
        let (mut waiting, mut values) = (Vec::from_iter(read), BTreeMap::new());
        while let Some(symbol) = waiting.pop() {
            let value = match self.instance.constant(symbol) {
                _ if values.contains_key(&symbol) => continue,
                None => continue,
                Some(Constant::Value(value)) => printer.value(value),
                Some(Constant::Formula(formula)) => {
                    waiting.extend(formula.free_symbols());
                    printer.expr(formula)
                }
            };
            values.insert(symbol, value);
        }
        values.iter().map(|(&symbol, value)| format!("{} = {value}", model[symbol].name)).collect()
    }

    /// Its clauses, and the constants that they read.
    fn invariant(&self) -> BTreeSet<String> {
        let (clauses, printer) = (&self.instance.model.invariant, self.instance.model.printer());
        let given = self.given(clauses.iter().flat_map(Expr::free_symbols));
        clauses.iter().map(|clause| printer.conjunct(clause)).chain(given).collect()
    }

    fn timing(&self, operation: Option<usize>) -> Option<Timing> {
        self.interface?.timing(operation, false)
    }
}

fn general(old: Version, new: Version) -> Vec<String> {
    let [before, after] = [old, new].map(|version| {
        let model = &version.instance.model;
        let sets = model.sets.iter().map(|set| format!("{} {:?}", set.name, set.elements));
        let given = version.given(model.initialisation.reads()).iter().join(";");
        let margins = version.interface.map(|it| (&it.demands.margins, it.timing(None, false)));
        // A control loop is held to the invariant at every reading.
        let invariant = old.timing(None).and(new.timing(None)).map(|_| version.invariant());
        [
            ("the invariant", invariant.iter().flatten().join(";")),
            ("the variables", version.names(&model.variables).iter().join(",")),
            (
                "the variables that are observed",
                version.interface.iter().flat_map(|it| it.variables()).map(|it| &it.name).join(","),
            ),
            ("the initialisation", model.outline(&model.initialisation) + &given),
            ("the sets", sets.sorted().join(";")),
            ("the range of integers", format!("{} {}", model.bounds.min_int, model.bounds.max_int)),
            ("the tolerances, or the timing of a reset", format!("{margins:?}")),
        ]
    });
    let changed = before.into_iter().zip(after).filter(|(before, after)| before != after);
    changed.map(|((what, _), _)| what.to_owned()).collect()
}

fn interface(old: Version, new: Version) -> Vec<String> {
    let [before, after] = [old, new].map(|version| {
        let interface = version.interface.iter();
        let variables = interface.clone().flat_map(|it| it.variables());
        let variables = variables.map(|it| (format!("the variable {}", it.name), it.to_string()));
        let operations = interface.flat_map(|it| it.operations()).map(|it| {
            let types = [&it.parameters, &it.results].map(|fields| fields.iter().join(","));
            (format!("the operation {}", it.name), types.join(";"))
        });
        variables.chain(operations).collect::<BTreeMap<_, _>>()
    });
    let change = |name: &String| match (before.get(name), after.get(name)) {
        (None, _) => Some(format!("{name} is new")),
        (_, None) => Some(format!("{name} is gone")),
        (before, after) => (before != after).then(|| format!("{name} has other names or types")),
    };
    before.keys().merge(after.keys()).dedup().filter_map(change).collect()
}
