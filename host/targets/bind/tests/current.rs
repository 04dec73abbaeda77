//! The bindings that are checked in are what `hil bind` writes today.
//! `UPDATE_BINDINGS=1 cargo test -p hil-bind --test current -- --include-ignored` rewrites them.

mod common;

use std::{env, fs};

use common::{from_file, in_repository};
use hil_bind::Interface;

fn check(model: &str, binding: &str) {
    let interface = Interface::new(&from_file(&in_repository(model)), &[]).unwrap();
    let (path, generated) = (in_repository(binding), hil_bind::rust::binding(&interface));
    if env::var_os("UPDATE_BINDINGS").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    let is_current = fs::read_to_string(path).unwrap() == generated;
    assert!(is_current, "{binding} is stale: run this test with UPDATE_BINDINGS=1");
}

#[test]
fn door() {
    check("models/door.mch", "boards/glue/src/bindings/door.rs");
}

#[test]
fn tank() {
    check("models/tank.mch", "boards/glue/src/bindings/tank.rs");
}

#[test]
fn awkward() {
    check(
        "host/targets/bind/tests/awkward/awkward.mch",
        "host/targets/bind/tests/awkward/binding.rs",
    );
}

mod needs_shared {
    #[test]
    #[ignore = "needs ../shared"]
    fn vending() {
        let model = "../shared/corpus/B/Tickets/308/Basic_Controller.mch";
        super::check(model, "boards/fixtures/src/vending/binding.rs");
    }
}
