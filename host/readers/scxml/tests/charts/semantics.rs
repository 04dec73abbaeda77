//! Small charts for each rule of the standard, and for what a model makes of sends and data.

use hil_model::{Tour, Value};
use hil_scxml::ChartOptions;
use itertools::Itertools;

use crate::{Running, document, lower};

/// `$name` in the chart sends that event. Each line of `script` is `event: active states | sent`.
#[track_caller]
fn check(chart: &str, script: &[&str]) -> Running {
    let send = |part: &str| {
        let (name, rest) = part.split_at(part.find(|it: char| !it.is_alphanumeric()).unwrap());
        format!(r##"<send event="{name}" target="#_parent"/>{rest}"##)
    };
    let mut parts = chart.split('$');
    let mut running = Running::of(&(parts.next().unwrap().to_owned() + &parts.map(send).join("")));
    for line in script {
        let event = line.split(':').next().unwrap();
        let sent = running.fire(event, &[]).unwrap().sent.join(" ");
        let seen = format!("{event}: {} | {sent}", running.active().join(" "));
        assert_eq!(seen.trim_end_matches([' ', '|']), *line);
    }
    running
}

#[test]
fn states_are_exited_inside_out_and_entered_outside_in() {
    let chart = r#"
        <state id="a"><onexit>$xa</onexit>
            <state id="a1"><onexit>$xa1</onexit><transition event="go" target="b">$t</transition></state>
        </state>
        <state id="b"><onentry>$nb</onentry>
            <initial><transition target="b2">$init</transition></initial>
            <state id="b1"/><state id="b2"><onentry>$nb2</onentry></state>
        </state>"#;
    check(chart, &["go: b b2 | xa1 xa t nb init nb2", "go: b b2"]);
}

#[test]
fn internal_and_targetless_transitions_keep_their_source() {
    let chart = r#"
        <state id="p"><onentry>$in</onentry><onexit>$out</onexit>
            <transition event="inner" type="internal" target="b"/>
            <transition event="outer" target="b"/>
            <transition event="stay">$t</transition>
            <state id="a"/><state id="b"><onentry>$nb</onentry></state>
        </state>"#;
    check(chart, &["stay: a | t", "inner: b | nb", "outer: b | out in nb"]);
}

#[test]
fn a_descriptor_matches_whole_words_at_the_start_of_a_name() {
    let chart = r#"
        <state id="s">
            <transition event="key.up">$up</transition>
            <transition event="key.* mouse.">$any</transition>
            <transition event="key.down keys" cond="false"/>
            <transition event="*">$rest</transition>
        </state>"#;
    let script = [
        "key.up:  | up",
        "key.down:  | any",
        "key:  | any",
        "keys:  | rest",
        "other_event:  | rest",
    ];
    assert_eq!(check(chart, &script).events(), "key.up key mouse key.down keys other_event");
}

#[test]
fn of_transitions_in_conflict_the_inner_and_then_the_earlier_wins() {
    let chart = r#"
        <parallel id="p">
            <transition event="e f" target="far"/>
            <state id="left">
                <state id="l1"><transition event="f" target="l2"/></state>
                <state id="l2"><transition event="g" target="near"/></state>
            </state>
            <state id="right">
                <state id="r1"><transition event="e" target="r2"/><transition event="f" target="far"/></state>
                <state id="r2"><transition event="g" target="r1">$lost</transition></state>
            </state>
        </parallel>
        <state id="far"/>
        <state id="near"><transition event="both" target="r2 l2"/></state>"#;
    check(chart, &["f: p l2 r1", "e: p l2 r2", "g: near", "both: p l2 r2", "e: far"]);
}

#[test]
fn history_restores_children_or_all_descendants() {
    let chart = r#"
        <state id="off">
            <transition event="shallow" target="h"/><transition event="deep" target="d"/>
        </state>
        <state id="on">
            <transition event="stop" target="off"/>
            <history id="h"><transition target="b">$fresh</transition></history>
            <history id="d" type="deep"/>
            <state id="a"/>
            <state id="b"><state id="b1"><transition event="next" target="b2"/></state><state id="b2"/></state>
        </state>"#;
    let script = [
        "shallow: on b b1 | fresh",
        "next: on b b2",
        "stop: off",
        "deep: on b b2",
        "stop: off",
        "shallow: on b b1",
    ];
    check(chart, &script);
    check(chart, &["deep: on a"]);
}

#[test]
fn final_states_raise_done_events_and_the_last_ends_the_chart() {
    let chart = r#"
        <parallel id="p">
            <transition event="done.state.p" target="end"/>
            <transition event="done.state.left">$half</transition>
            <state id="left"><state id="l"><transition event="a" target="lf"/></state><final id="lf"/></state>
            <state id="right"><state id="r"><transition event="b" target="rf"/></state><final id="rf"/></state>
        </parallel>
        <final id="end"><onexit>$bye</onexit></final>"#;
    assert_eq!(check(chart, &["a: p lf r | half", "b: end | bye", "a: end"]).events(), "a b");
}

#[test]
fn eventless_transitions_precede_raised_events_which_precede_sent_ones() {
    let chart = r#"
        <state id="s">
            <transition event="late">$three</transition>
            <transition event="soon">$two</transition>
            <state id="a"><transition event="go" target="b"><send event="late"/><raise event="soon"/></transition></state>
            <state id="b"><transition target="c">$one</transition></state>
            <state id="c"/>
        </state>"#;
    assert_eq!(check(chart, &["go: c | late one two three"]).events(), "go");
}

#[test]
fn in_sees_the_states_as_they_are_in_the_middle_of_a_microstep() {
    let chart = r#"
        <state id="a">
            <onexit><if cond="In('a')">$still</if></onexit>
            <transition event="go" target="b"><if cond="In(a) || In('b')">$wrong<else/>$neither</if></transition>
        </state>
        <state id="b"><onentry><if cond="In('a')">$wrong<elseif cond="In('b')"/>$already</if></onentry></state>"#;
    check(chart, &["go: b | still neither already"]);
}

#[test]
fn a_timeout_happens_once_and_only_while_its_timer_runs() {
    let chart = r#"
        <state id="idle"><transition event="start" target="busy"/><transition event="late">$never</transition></state>
        <state id="busy">
            <onentry><send id="watch" event="late" delay="1.5s"/><send event="beep" delayexpr="'2s'"/></onentry>
            <onexit><cancel sendid="watch"/></onexit>
            <transition event="stop" target="idle"/>
            <transition event="late">$alarm</transition>
        </state>"#;
    let running = check(
        chart,
        &[
            "late: idle",
            "start: busy",
            "late: busy | alarm",
            "late: busy",
            "beep: busy | beep",
            "beep: busy",
        ],
    );
    assert_eq!(running.get("late_pending"), "FALSE");
    let running = check(chart, &["start: busy", "stop: idle", "late: idle"]);
    assert_eq!([running.get("late_pending"), running.get("beep_pending")], ["FALSE", "TRUE"]);
}

#[test]
fn a_loop_that_ends_is_unfolded() {
    let mut running = Running::of(
        r#"<datamodel><data id="i" expr="0"/><data id="sum">0</data><data id="last" expr="100"/></datamodel>
        <state id="idle"><transition event="go" target="loop"><assign location="i" expr="0"/></transition></state>
        <state id="loop">
            <transition cond="i &lt; last"><assign location="i" expr="i + 1"/><assign location="sum" expr="sum + 2"/></transition>
            <transition target="idle"/>
        </state>"#,
    );
    running.fire("go", &[]).unwrap();
    assert_eq!(
        [running.get("i"), running.get("sum"), running.get("state")],
        ["100", "200", "idle"]
    );
}

#[test]
fn the_data_of_events_are_parameters_and_results() {
    let chart = document(
        r#"<datamodel><data id="speed" expr="0"/></datamodel>
        <state id="s"><transition event="set" cond="_event.data.valid">
            <assign location="speed" expr="_event.data.speed"/>
            <send event="show" namelist="speed"><param name="fast" expr="speed > 5"/></send>
        </transition></state>"#,
    );
    let options = ChartOptions {
        ranges: [("set.speed".to_owned(), 0..=9)].into(),
        ..ChartOptions::default()
    };
    let mut running = Running::new(lower(chart.as_bytes(), &options).unwrap().model);
    let mut set = |speed: i64, valid| running.fire("set", &[Value::int(speed), Value::Bool(valid)]);
    assert_eq!(set(7, true).unwrap().results, ["show_fast=TRUE", "show_speed=7"]);
    assert_eq!(set(8, false).unwrap().results, ["show_fast=FALSE", "show_speed=0"]);
    assert!(set(10, true).is_none());
    assert_eq!(running.get("speed"), "7");
}

#[test]
fn a_transition_pairs_with_the_one_that_entered_its_source() {
    let mut running = Running::of(
        r#"<state id="a"><transition event="go" target="b"/></state>
        <state id="b"><transition event="stay"/><transition event="back" target="a"/></state>"#,
    );
    let (points, mut tour) = (running.instance.model.points.clone(), Tour::default());
    let passed = ["go", "stay", "back"].iter().flat_map(|it| running.fire(it, &[]).unwrap().passed);
    let pair = |second| Some((tour.pass(&points, second)?, second));
    let pairs = points.at_start.iter().copied().chain(passed).filter_map(pair).collect_vec();
    let names = pairs
        .iter()
        .map(|&(one, other)| format!("{}, {}", points.all[one].name, points.all[other].name));
    assert_eq!(names.collect_vec(), ["a -> b on go, b on stay", "a -> b on go, b -> a on back"]);
    assert_eq!(points.pairs().into_iter().collect_vec(), [(0, 1), (0, 2), (2, 0)]);
}

#[test]
fn a_file_as_an_editor_saves_it_means_the_same() {
    let plain =
        document(r#"<state id="a"><transition event="go" target="b"/></state><state id="b"/>"#);
    let saved = r#"<?xml version="1.0" encoding="UTF-8"?>
        <scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0" binding="early" name="chart"
               xmlns:qt="http://www.qt.io/2015/02/scxml-ext" qt:editorversion="9.0.2" initial="a">
            <qt:editorinfo initialGeometry="0;0;-20;-20;40;40"/>
            <state id="a">
                <qt:editorinfo geometry="1;2;-60;-50;120;100"/>
                <onentry><qt:editorinfo/><log label="größe" expr="'a ' + Date.now()"/></onentry>
                <transition type="external" event="go" cond="" target="b"><qt:editorinfo endTargetFactors="1;2"/></transition>
            </state>
            <state id="b"><qt:metadata><qt:item name="x"/></qt:metadata></state>
        </scxml>"#.replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{saved}").encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    let latin1 = saved.chars().map(|it| it as u8).collect_vec();
    let meaning =
        |bytes: &[u8]| lower(bytes, &ChartOptions::default()).unwrap().model.fingerprint();
    for bytes in [format!("\u{feff}{saved}").into_bytes(), utf16, latin1] {
        assert_eq!(meaning(&bytes), meaning(plain.as_bytes()));
    }
}
