//! Steps that repeat a call, from the scenario to the replay.

use hil_tests::command::Folder;
use hil_tests::timer;
use serde_json::{Value, json};

use crate::tests;

const FEW: &str = "--strategy boundaries";

#[test]
fn a_long_timer_passes_with_a_suite_of_a_few_lines() {
    let folder = timer::folder(30_000, "");
    let totals = folder.hil(&format!("gen m.mch --out suite {FEW} --json")).exits(0).json();
    assert_eq!(totals["classes"]["unknown"], 0);
    assert!(folder.read("suite/suite.json").len() < 30_000);
    let run = folder.hil("run m.mch --suite suite/suite.json --json").exits(0).json();
    let steps = run["steps"].as_u64().unwrap();
    assert!(steps > 30_000 && steps <= totals["steps"].as_u64().unwrap(), "{steps}");
}

#[test]
fn a_flicker_at_one_call_among_many_is_named_saved_and_replayed() {
    let folder = timer::folder(30_000, "if (passed == 21000) ringing = true;");
    let run = format!("run m.mch {FEW} --shrink-time 1ms --json");
    let run = folder.hil(&run).exits(1).json();
    let calls = json!(["start", "tick, 20999 times", "tick"]);
    assert!(tests(&run, "fail").iter().any(|test| test["calls"] == calls), "{run:#}");
    folder.hil("report").exits(1).says("tick, 21000 times");

    let id = tests(&run, "fail").iter().find(|it| it["calls"] == calls).unwrap()["id"].clone();
    folder.hil(&format!("replay m.mch --test {id} --save it.prob2trace")).exits(1);
    assert!(folder.read("it.prob2trace").len() < 5_000);
    let again = folder.hil("replay m.mch it.prob2trace --json").exits(1).json();
    assert_eq!(again["tests"][0]["calls"], calls);
}

#[test]
fn a_long_failure_shrinks_to_the_calls_that_it_needs() {
    let folder = timer::folder(2_000, "if (passed >= 1234) ringing = true;");
    let trace = |name: &str, description: &str| json!({"name": name, "description": description});
    let ticks =
        |count: u32| trace("tick", &format!("This stands for the same call, {count} times"));
    let calls = [ticks(5_000), trace("start", ""), ticks(1_000), trace("start", ""), ticks(1_500)];
    folder.write("long.prob2trace", &json!({"transitionList": calls}).to_string());
    let replay = "replay m.mch long.prob2trace --shrink --shrink-time 10m --json";
    let shrunk = &folder.hil(replay).exits(1).json()["findings"][0]["shrunk"];
    assert_eq!(shrunk["from"], 7_236);
    assert_eq!(shrunk["result"]["calls"], json!(["start", "tick, 1233 times", "tick"]));
}

#[test]
fn a_scenario_takes_a_count() {
    let folder = Folder::with_machine(&timer::model(1_000_000), "");
    let scenario = "--scenario 'start; tick, 999999 times; start; tick,3 times'";
    folder.hil(&format!("gen m.mch --out suite --strategy cause-effect {scenario}")).exits(0);
    let suite: Value = serde_json::from_str(&folder.read("suite/suite.json")).unwrap();
    let is_scenario =
        |test: &&Value| test["aim"].as_str().is_some_and(|it| it.contains("scenario"));
    let steps = &suite["tests"].as_array().unwrap().iter().find(is_scenario).unwrap()["steps"];
    let count = |step: &Value| step["repeat"].as_u64().unwrap_or(1);
    assert_eq!(
        steps.as_array().unwrap().iter().map(count).collect::<Vec<_>>(),
        [1, 999_998, 1, 1, 2, 1]
    );
    assert_eq!(steps[2]["state"], json!({"left": "1"}));
}

#[test]
fn a_count_that_cannot_be_made_is_refused_with_its_place() {
    let folder = Folder::with_models();
    for (scenario, words) in [
        ("fill(1), 101 times", "is not a valid call, at call 101 of them"),
        ("fill(level + 1), 9 times", "is not a valid call, at call 6 of them"),
        ("is_low, 0 times", "from 1 to 100000000"),
        ("is_low, 99999999999999999999999 times", "from 1 to 100000000"),
    ] {
        folder
            .hil(&format!("gen tank.mch --out suite --level quick --scenario '{scenario}'"))
            .exits(2)
            .says(words);
    }
}

#[test]
fn a_soak_is_led_to_a_branch_that_chance_would_not_find() {
    let model = "MACHINE m VARIABLES stage INVARIANT stage : 0..3 INITIALISATION stage := 0
        OPERATIONS key(code) = PRE code : 0..1000000 THEN
            IF stage = 3 THEN stage := 0
            ELSIF code * 7 = 700777 + stage * 7007 THEN stage := stage + 1 ELSE stage := 0 END
        END END";
    let glue = |after_three: u8| {
        format!(
            "const hil_binding_t glue_binding = {{.model = &glue_model, .can_refuse = true}};
            static int stage;
            void glue_reset(void) {{ stage = 0; }}
            void glue_safe_state(void) {{}}
            void glue_observe(glue_state_t *state) {{ state->stage = stage; }}
            bool glue_key(int32_t code) {{
                stage = stage == 3 ? {after_three} : code == 100111 + stage * 1001 ? stage + 1 : 0;
                return true;
            }}"
        )
    };
    let folder = Folder::with_controller(model, "", &glue(0));
    let short = folder.hil("soak m.mch --steps 500 --seed 1").exits(0);
    short.says("1/3 branches").says("not reached: m.mch:3: stage = 3");
    let long = folder.hil("soak m.mch --steps 5000 --seed 1 --json").exits(0).json();
    assert_eq!(long["coverage"]["branches"], json!({"covered": 3, "total": 3}));
    folder.compile("m.mch", &glue(3), &[]);
    folder.hil("soak m.mch --steps 5000 --seed 1").exits(1).says("stage: expected 0, observed 3");
}
