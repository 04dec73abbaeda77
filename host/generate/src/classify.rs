//! The class of a call that no strategy has planned, such as the last of a walk.

use hil_model::{Model, State, Stepper, Value};
use hil_suite::{Class, Kind, Origin, Status, Suite};

/// The index of a tested class that a call lies in. If there is none, that of all calls of its kind.
pub fn class_of(
    suite: &mut Suite,
    stepper: &mut Stepper,
    kind: Kind,
    state: &State,
    (operation, arguments): (usize, &[Value]),
) -> usize {
    stepper.load_call(state, operation, arguments);
    let holds = |class: &Class| {
        (class.operation, class.kind, class.status) == (operation, kind, Status::Tested)
            && stepper.evaluator.holds(&class.predicate()) == Ok(true)
    };
    let known = suite.classes.iter().position(holds);
    known.unwrap_or_else(|| class_of_all(suite, &stepper.instance.model, kind, operation))
}

/// It is added if the suite lacks it.
fn class_of_all(suite: &mut Suite, model: &Model, kind: Kind, index: usize) -> usize {
    let (operation, mut templates) = (&model.operations[index], suite.templates.iter_mut());
    let root = templates.find(|it| (it.operation, it.origin) == (index, Origin::Root));
    let root = root.filter(|it| it.kind == kind && kind == Kind::Valid);
    let conditions = match (&root, kind) {
        (Some(root), _) => root.conditions.clone(),
        (None, Kind::Valid) => operation.inputs.conjuncts().to_vec(),
        (None, _) => Vec::new(),
    };
    let class = Class::new(model, index, kind, conditions, operation.span);
    let place = suite.classes.iter().position(|it| it.id == class.id).unwrap_or_else(|| {
        suite.classes.push(class);
        suite.classes.len() - 1
    });
    // The search may have given up on the operation, which this call then reaches.
    (suite.classes[place].status, suite.classes[place].reason) = (Status::Tested, None);
    root.into_iter().for_each(|root| root.class = Some(place));
    place
}
