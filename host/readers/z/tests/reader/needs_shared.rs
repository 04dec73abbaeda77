//! Real specifications. They lie in `../shared`, beside the checkout, and are not ours to copy.

use std::path::Path;

use hil_b::ReadOptions;

#[test]
#[ignore = "needs ../shared"]
fn each_has_the_variables_and_operations_that_its_text_describes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../../shared/corpus-z");
    for (name, variables, operations, has_init) in [
        ("fastest/sensors-simp", 1, 1, false),
        ("z-spec/03-operations", 3, 2, false),
        ("z-spec/05-partial-functions", 4, 2, false),
        ("z-spec/07-total-operations", 3, 2, false),
        ("z-spec/08-schema-inclusion", 3, 3, false),
        ("z-spec/09-sets-and-filtering", 3, 3, false),
        ("z-spec/10-complete-spec", 3, 5, true),
        ("z-spec/animation-hints-good", 3, 4, true),
        ("z-spec/deadlock-bad", 1, 1, true),
        ("z-spec/search-panel", 5, 11, true),
    ] {
        let specification = hil_z::parse(&folder.join(format!("{name}.tex")), &hil_b::from_disk);
        let lowered = specification.unwrap().lower(&ReadOptions::default()).unwrap();
        let (model, warnings) = (lowered.model, lowered.warnings.len());
        let found = (model.variables.len(), model.operations.len(), warnings);
        assert_eq!(found, (variables, operations, usize::from(!has_init)), "{name}");
        let bodies = crate::bodies(&model).concat();
        assert!(!bodies.contains("ANY") && !bodies.contains("#("), "{name}: {bodies}");
    }
}
