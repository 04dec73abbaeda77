//! Whole models: ours, and those in `../shared` beside the checkout.

use hil_generate::test_machine;
use hil_model::{Bounds, Effect};
use hil_solver::{Answer, Budget, CallSolver, Goal, Validity};
use hil_suite::Kind::{BrokenInvariant, Invalid, Valid};
use hil_suite::Status::{Infeasible, Tested, Unknown};
use hil_suite::SuiteOptions;

use crate::{Generated, from_text, instance, path};

fn generate(relative: &str) -> Generated {
    Generated::new(
        instance(&path(relative), &hil_b::from_disk, Bounds::default()),
        &SuiteOptions::default(),
    )
}

#[track_caller]
fn check_complete(generated: &Generated) {
    assert_eq!(generated.suite.count(Unknown), 0);
    for operation in &generated.instance.model.operations {
        assert!(!generated.tests(&operation.name, Valid).is_empty(), "{}", operation.name);
    }
    check_test_machines(generated);
}

/// They load by themselves, and each tested class's operation accepts the data of its test.
fn check_test_machines(Generated { instance, suite }: &Generated) {
    for is_valid in [true, false] {
        let machine = from_text(&test_machine(instance, suite, is_valid).1);
        assert_eq!(
            machine.model.operations.len(),
            suite.classes.iter().filter(|it| (it.kind == Valid) == is_valid).count()
        );
        let members = suite
            .tests
            .iter()
            .map(|test| suite.original_of(test).unwrap_or(test))
            .flat_map(|test| test.classes().map(move |it| (test, &suite.classes[it])));
        for (test, class) in members.filter(|(_, class)| (class.kind == Valid) == is_valid) {
            let operation = &machine.model.operations
                [machine.model.operation_named(&class.id.replace('-', "_")).unwrap()];
            let variables =
                operation.parameters[test.route.arguments.len()..].iter().map(|&parameter| {
                    test.route.last_state()
                        [instance.model.variable_named(&machine.model[parameter].name).unwrap()]
                    .clone()
                });
            let arguments: Vec<_> = test.route.arguments.iter().cloned().chain(variables).collect();
            assert!(
                matches!(machine.evaluator().call(operation, &arguments), Ok(Effect::Allowed(_))),
                "{}",
                test.id
            );
        }
    }
}

#[test]
fn the_door_has_the_size_of_the_industrial_one_and_keeps_its_invariant() {
    let door = instance(&path("models/door.mch"), &hil_b::from_disk, Bounds::default());
    let model = &door.model;
    assert_eq!(
        (model.operations.len(), model.variables.len(), model.invariant.len()),
        (19, 29, 46)
    );

    let mut evaluator = door.evaluator();
    for state in evaluator.initial_states().unwrap().values {
        evaluator.load_state(&state);
        assert_eq!(evaluator.broken_clause(), Ok(None));
    }
    let invariant = hil_model::Expr::and(model.invariant.clone(), model.span);
    for operation in 0..model.operations.len() {
        let mut solver = CallSolver::new(&door, &model.invariant);
        let mut solve = |call| {
            let conditions =
                solver.conditions(&Goal { operation, conditions: model.invariant.clone(), call });
            solver.solve(&conditions, &mut Budget(u64::MAX))
        };
        assert_eq!(
            (solve(Validity::Valid), solve(Validity::Breaking(invariant.clone()))),
            (Answer::Found(()), Answer::Impossible)
        );
    }
}

#[test]
fn the_door_gets_a_complete_suite() {
    let door = generate("models/door.mch");
    check_complete(&door);
    assert!(door.suite.faults.is_empty() && door.suite.omissions.is_empty());
    for motion in [
        "opening_all_doors_left",
        "opening_all_doors_right",
        "closing_all_doors_left",
        "closing_all_doors_right",
    ] {
        assert!(!door.tests(&format!("simultaneous_{motion}"), Invalid).is_empty());
    }
    // The paper's own finding: negating just the speed clause is inconsistent.
    let open = "simultaneous_opening_all_doors_right";
    assert_eq!(
        door.classes(open, Invalid, Infeasible),
        ["internal_speed_over_6km_h = TRUE & conditions_to_open_satisfied = TRUE"]
    );
    assert!(door.classes(open, BrokenInvariant, Tested).is_empty());
}

mod needs_shared {
    use super::*;

    #[test]
    #[ignore = "needs ../shared"]
    fn real_controllers_get_complete_suites() {
        for name in [
            "Benchmarks/Cruise_finite1",
            "Tickets/308/Basic_Controller",
            "Benchmarks/scheduler",
            "LTL/BeverageVendingMachine",
        ] {
            check_complete(&generate(&format!("../shared/corpus/B/{name}.mch")));
        }
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn untidy_models_get_complete_suites() {
        let complete = |name: &str| {
            let generated = generate(&format!("../shared/quirks/{name}.mch"));
            check_complete(&generated);
            generated
        };
        for name in
            ["repeated_sets/Cooler", "kept_result/Latch", "UnassignedResult", "BreaksInvariant"]
        {
            complete(name);
        }
        let wide = complete("WideInputs");
        assert_eq!(wide.tests("spend", Valid), [["add(1000000007)", "spend"]]);
        assert!(
            wide.classes("add", Invalid, Tested)
                .contains(&"amount : NAT1 & sum + amount > MAXINT".to_owned())
        );
        assert_eq!(complete("DeepTimer").tests("feed", Invalid)[0].len(), 1_002);
    }
}
