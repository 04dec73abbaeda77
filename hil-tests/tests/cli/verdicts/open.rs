//! What is left open, and what is left out.

use super::*;

#[test]
fn what_is_open_holds_a_run_up_unless_it_is_accepted() {
    let folder = pump("");
    let run = folder.hil("run m.mch").exits(1).says("help: decide with `hil oracle`");
    assert!(last_line(&run.stdout).starts_with("INCOMPLETE: "));
    folder.hil("run m.mch --no-strict").exits(0).says("accepted as the run is not strict");
    folder.hil("report --strict").exits(1).says("INCOMPLETE");

    folder.edit("hil.toml", "[models.m]", "strict = false\n[models.m]");
    for words in ["run m.mch", "rig"] {
        folder.hil(words).exits(0);
        folder.hil(&format!("{words} --strict")).exits(1);
    }
    folder.hil("report --no-strict").exits(0);
    folder.edit("hil.toml", "[rig.jobs.m]", "[rig]\nstrict = true\n[rig.jobs.m]");
    folder.hil("rig").exits(1);
}

#[test]
fn an_operation_that_nothing_can_call_is_open_and_so_is_its_requirement() {
    let dead = r#"/*@label "HALT" */ halt = PRE flow > 50 THEN flow := 0 END"#;
    let glue = GLUE.replace("{ flow = 0; return true; }", "{ return false; }");
    let folder = Folder::with_controller(&PUMP.replace("halt = flow := 0", dead), REFUSE, &glue);
    let run = folder.hil("run m.mch --matrix m.csv --junit j.xml --json").exits(1).json();
    assert!(run["failed"] == 0 && run["reasons"][0]["kind"] == "untested-operation", "{run:#}");
    assert!(folder.read("m.csv").contains(",HALT,open,") && is_red(&folder.read("j.xml")));
    folder.hil("run m.mch --operation pump").exits(0);
    folder.hil("run m.mch --operation halt").exits(1).says("`halt` is untested");
}

#[test]
fn a_soak_that_is_only_too_short_for_an_operation_passes() {
    pump("").hil("soak m.mch --steps 1").exits(0);
}

#[test]
fn a_selection_says_so_in_every_headline_and_passes_no_requirement_for_the_rest() {
    let folder = pump(REFUSE);
    folder.write("wrong", "");
    let whole = folder.hil("run m.mch --json").exits(1).json();
    let id = crate::tests(&whole, "pass")[0]["id"].as_str().unwrap();
    let headline =
        format!("PASSED (a selection of 1 of {} tests)", whole["tests"].as_array().unwrap().len());
    for words in [&format!("run m.mch --test {id}"), "report --strict"] {
        let run =
            folder.hil(&format!("{words} --html r.html --junit j.xml --matrix m.csv")).exits(0);
        assert!(last_line(&run.stdout).starts_with(&headline), "{}", run.stdout);
        assert_eq!(html_headline(&folder.read("r.html")), headline);
        assert!(
            folder.read("j.xml").contains("<testsuite name=\"m on native (a selection of 1 of")
        );
        assert!(
            folder.read("m.csv").contains(&headline)
                && folder.read("m.csv").contains(",FLOW,open,")
        );
    }
    assert!(folder.hil("report --json").json()["scope"].as_str().unwrap().contains("selection"));
    folder.hil("run m.mch --shard 1/2").says("(shard 1/2, a selection of ");
    folder.write(
        "hil.toml",
        &(folder.read("hil.toml") + "[rig.jobs.n]\nmodel = 'm.mch'\ntargets = ['native']"),
    );
    folder.hil("rig m").says("FAILED (without n): 1 job");
}

#[test]
fn a_trace_without_a_call_passes_only_where_it_is_the_reset_that_failed() {
    let folder = pump(REFUSE);
    for calls in [&[][..], &["$initialise_machine"]] {
        folder.write("empty.prob2trace", &trace(calls));
        folder.hil("replay m.mch empty.prob2trace").exits(3).says("the trace has no call");
    }
    folder.compile(
        "m.mch",
        &GLUE.replace("glue_reset(void) { flow = 0", "glue_reset(void) { flow = 1"),
        &[],
    );
    folder.hil("replay m.mch empty.prob2trace --save reset.prob2trace").exits(1);
    folder.compile("m.mch", GLUE, &[]);
    folder.hil("replay m.mch reset.prob2trace").exits(0);
}
