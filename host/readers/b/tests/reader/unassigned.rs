//! A warning that something is left unassigned is given only for a path that can be taken.

/// `body` has the result `r`, and the parameters `p` in `1..3` and `q`.
#[track_caller]
fn check(body: &str, warns: bool) {
    let inner = format!(
        "MACHINE N SETS GEAR = {{low, high, back}} CONSTANTS FIRST PROPERTIES FIRST = 1
         VARIABLES gear, n, gears INVARIANT gear : GEAR & n : 0..1 & gears : 1..3 --> GEAR
         INITIALISATION gear, n, gears := low, 0, (1..3) * {{low}}
         OPERATIONS r <-- get(p, q) = PRE p : 1..3 & q : INT THEN {body} END END"
    );
    let caller = "MACHINE M INCLUDES N OPERATIONS s <-- ask = s <-- get(1, 1) END";
    for machines in [&[&*inner][..], &[caller, &inner]] {
        let warnings = crate::read(machines).unwrap().warnings;
        assert_eq!(!warnings.is_empty(), warns, "{warnings:?}");
    }
}

#[test]
fn branches_that_cover_every_value_leave_nothing_open() {
    check("CASE gear OF EITHER low, back THEN r := 1 OR high THEN r := 2 END END", false);
    check("CASE gears(p) OF EITHER low, back THEN r := 1 OR high THEN r := 2 END END", false);
    check("CASE p OF EITHER FIRST THEN r := 1 OR 2, 3 THEN r := 2 END END", false);
    check("IF n = 0 THEN r := 1 ELSIF n = 1 THEN r := 2 END", false);
    check("IF q < p THEN r := 1 ELSIF q = p THEN r := 2 ELSIF q > p THEN r := 3 END", false);
    check("IF p = 1 THEN r := 1 ELSE CASE p OF EITHER 2, 3 THEN r := 2 END END END", false);
}

#[test]
fn a_value_that_no_branch_covers_is_warned_of() {
    check("CASE gear OF EITHER low THEN r := 1 OR high THEN r := 2 END END", true);
    check("IF q < p THEN r := 1 ELSIF q > p THEN r := 3 END", true);
    check("IF n = 0 THEN r := 1 ELSIF n = 1 THEN n := 0 ELSE r := 2 END", true);
    check("n := 2; IF n = 0 THEN r := 1 ELSIF n = 1 THEN r := 2 END; n := 0", true);
}
