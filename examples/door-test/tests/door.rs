//! Tests the door's controller against its model: `cargo test --release --package door-test`.

use std::path::Path;

use hil::{Project, RunOptions, Target};

#[test]
fn the_controller_conforms_to_its_model() -> Result<(), hil::Error> {
    let project = Project::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../models/door.mch"));

    // `native` is in the repository's hil.toml, which also says how to build its firmware.
    let mut options = RunOptions { target: Target::named("native"), ..RunOptions::default() };
    // Without this, the run would go into the project's own store, for `hil report` to show.
    options.store.path = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("door/runs.sqlite"));

    let outcome = project.run(&options)?;
    assert!(outcome.passed(), "{outcome}");
    Ok(())
}
