//! Calls that an oracle judges.

use hil_suite::oracle::{Behaviour, Policy};
use hil_target::End;

use super::Bench;
use crate::runner::Verdict::{self, Fail, NeedsOracle, Pass, Waived};

const JAR: &str = "MACHINE M CONSTANTS top PROPERTIES top = 2
    VARIABLES n, lid INVARIANT n : 0..top & lid : BOOL INITIALISATION n, lid := 0, FALSE OPERATIONS
    r <-- put = PRE n < top THEN n, r := n + 1, n END END";
const WRAPS: &[(&str, &str)] = &[("n < top", "1 = 1"), ("n + 1, n", "(n + 1) mod 3, n")];
const SLAMS: &[(&str, &str)] =
    &[("n < top", "1 = 1"), ("n + 1, n", "(n + 1) mod 3, n || lid := bool(n = 2)")];

/// With one entry for the clause of `put`, signed when `top` had the value `given`.
fn signed(given: u32, decision: &str) -> Bench {
    let entry = format!(
        "[[oracle]]\noperation = 'put'\nclause = 'n<top'\ngiven = {{ top = {given} }}\n{decision}
         author = 'model-labelled'\ndate = 2026-01-31\nrationale = 'it is full'"
    );
    Bench { oracles: entry.leak(), policy: Some(Policy::Survive), ..Bench::default() }
}

#[track_caller]
fn check(bench: Bench, edits: &[(&str, &str)], verdict: Verdict) {
    bench.check(JAR, edits, &[Pass, verdict]);
}

#[test]
fn an_entry_overrules_the_policy_and_the_result_names_it() {
    let refuse = signed(2, "decision = 'refuse'");
    check(refuse, WRAPS, Fail);
    let result = refuse.run(JAR, &[]).into_iter().find(|it| it.invalid.is_some()).unwrap();
    let (call, ruling) = (result.invalid.unwrap(), &result.oracles[0]);
    assert_eq!(
        (result.verdict, result.policy, &call.broken[..]),
        (Pass, None, &["n < top".to_owned()][..])
    );
    assert_eq!(call.observed.unwrap().to_string(), "refused and changed nothing");
    assert_eq!(
        [&ruling.decision, &ruling.signature.rationale, &ruling.place],
        ["refuse", "it is full", "M.oracles.toml:1"]
    );
}

#[test]
fn exact_values_fix_what_they_name_and_keep_the_other_variables() {
    let exact = |values: &str| signed(2, &format!("decision = 'values'\nvalues = {{ {values} }}"));
    check(exact("n = 0"), WRAPS, Pass);
    check(exact("n = 'n - top', r = 'n$0'"), WRAPS, Pass);
    check(exact("n = 1"), WRAPS, Fail);
    check(exact("n = 0, r = 1"), WRAPS, Fail);
    check(exact("n = 0"), SLAMS, Fail);
    check(exact("n = 0, lid = true"), SLAMS, Pass);
    check(exact(""), &[], Pass);
    check(exact("r = 2"), &[], Fail);
    check(signed(2, "decision = 'values'\nvalues = {}\nreply = 'accepted'"), &[], Fail);
}

#[test]
fn a_predicate_sees_the_states_before_and_after() {
    let holds =
        |predicate: &str| signed(2, &format!("decision = 'predicate'\nholds = '{predicate}'"));
    check(holds("n < n$0 & r = n$0"), WRAPS, Pass);
    check(holds("n < n$0"), SLAMS, Pass);
    check(holds("n < n$0"), &[], Fail);
    check(holds("n < n$0 & lid = lid$0"), SLAMS, Fail);
    check(holds("1 / n = 1"), WRAPS, Fail);
}

#[test]
fn only_an_orderly_restart_is_an_expected_reset_and_no_decision_passes_a_crash_or_a_hang() {
    let restart = || End::Restarted("the target restarted".to_owned());
    let reset = signed(2, "decision = 'reset'");
    check(Bench { mishap: Some(restart), ..reset }, &[], Pass);
    check(reset, &[], Fail);
    check(Bench { mishap: Some(restart), ..signed(2, "decision = 'survive'") }, &[], Fail);
    check(Bench { mishap: Some(restart), ..signed(3, "decision = 'reset'") }, &[], NeedsOracle);
    let mishaps: [fn() -> End; 2] = [|| End::Hung, || End::Crashed("panicked".to_owned())];
    for mishap in mishaps.map(Some) {
        for decision in ["'reset'", "'survive'", "'refuse'", "'predicate'\nholds = '1 = 1'"] {
            check(Bench { mishap, ..signed(2, &format!("decision = {decision}")) }, &[], Fail);
        }
    }
    assert_eq!(Behaviour::Hung.as_decision(), None);
}

#[test]
fn a_waived_call_is_never_made_even_once_the_waiver_is_stale() {
    let mishap = Some((|| panic!("the call was made")) as fn() -> End);
    check(Bench { mishap, ..signed(2, "decision = 'waive'") }, &[], Waived);
    check(Bench { mishap, is_unchained: true, ..signed(2, "decision = 'waive'") }, &[], Waived);
    check(Bench { mishap, ..signed(3, "decision = 'waive'") }, &[], NeedsOracle);
}

#[test]
fn a_stale_entry_passes_nothing_and_lets_no_policy_do_so() {
    let results = signed(3, "decision = 'refuse'").run(JAR, &[]);
    let stale = results.iter().find(|result| result.verdict == NeedsOracle).unwrap();
    assert!(
        stale.message.as_ref().unwrap().contains("is stale (`top` was 3, and is 2)"),
        "{stale:?}"
    );
    assert!(results.iter().all(|result| result.invalid.is_none() || result.verdict == NeedsOracle));
}
