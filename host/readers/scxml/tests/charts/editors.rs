//! Charts in the forms that Qt Creator and itemis CREATE write.

use hil_model::Value;
use hil_scxml::ChartOptions;

use crate::{Running, document, lower};

#[test]
fn qt_creators_drawing_and_blank_attributes_change_nothing() {
    let drawn = r#"<?xml version="1.0" encoding="UTF-8"?>
        <scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0" binding="early" name="Gate"
            xmlns:qt="http://www.qt.io/2015/02/scxml-ext" qt:editorversion="13.0.1" initial="shut">
            <qt:editorinfo initialGeometry="0;0;-20;-20;40;40"/>
            <state id="shut">
                <qt:editorinfo geometry="90;0;-60;-50;120;100"/>
                <qt:metadata><qt:item key="owner"/></qt:metadata>
                <onentry><qt:editorinfo/></onentry>
                <transition type="external" event="card" cond="" target="open">
                    <qt:editorinfo endTargetFactors="8;52"/>
                </transition>
            </state>
            <state id="open"><transition type="internal" event="push" target="shut"/></state>
        </scxml>"#;
    let plain = document(
        r#"<state id="shut"><transition event="card" target="open"/></state>
        <state id="open"><transition event="push" target="shut"/></state>"#,
    );
    let fingerprint =
        |text: &str| lower(text.as_bytes(), &ChartOptions::default()).unwrap().model.fingerprint();
    assert_eq!(fingerprint(drawn), fingerprint(&plain));
}

#[test]
fn itemis_cancels_a_timeout_by_the_name_of_its_event() {
    let mut fan = Running::of(
        r#"<datamodel><data expr="0" id="fan_speed" /></datamodel>
        <state id="main_region">
            <initial><transition target="Idle" type="internal" ></transition></initial>
            <state id="Idle">
                <transition event ="panel.start" cond="" target="Running">
                    <assign location="fan_speed" expr="_event.data"/>
                </transition>
            </state>
            <state id="Running">
                <onentry><send event="Running_t_0_timeEvent_0" delay="30s"/></onentry>
                <onexit><cancel sendid="Running_t_0_timeEvent_0" /></onexit>
                <transition event="Running_t_0_timeEvent_0" target="Idle"></transition>
                <transition event="panel.stop" target="Idle"></transition>
            </state>
        </state>"#,
    );
    fan.fire("panel.start", &[Value::int(3_i64)]).unwrap();
    assert_eq!([fan.get("fan_speed"), fan.get("Running_t_0_timeEvent_0_pending")], ["3", "TRUE"]);
    fan.fire("panel.stop", &[]).unwrap();
    assert_eq!(fan.get("Running_t_0_timeEvent_0_pending"), "FALSE");
}

#[test]
fn what_stands_in_the_way_is_named() {
    let entry = |action: &str| {
        let data = r#"<datamodel><data id="n" expr="0"/></datamodel>"#;
        document(&format!("{data}<state><onentry>{action}</onentry></state>"))
    };
    let own = r#"<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:sgraph="urn:sgraph">
        <sgraph:Statechart name="Fan"/></xmi:XMI>"#;
    for (chart, words) in [
        (own.to_owned(), "itemis CREATE's own file"),
        ("<scxml datamodel='cplusplus:Fan:fan.h'><state/></scxml>".to_owned(), "C++"),
        (entry("<send event='e'><content>1</content></send>"), "<content> is not supported"),
        (entry("<if cond='true'><else><raise event='e'/></else></if>"), "the actions after it"),
        (entry("<assign location='n' expr='n &lt;&lt; 1'/>"), "`<<` is not supported"),
        (entry("<assign location='n' expr='read(2)'/>"), "`read` is not supported"),
        (entry("<assign location='n' expr='read()'/>"), "`read` is not supported"),
        (entry("<assign location='n' expr='1.5'/>"), "scale fractions up"),
    ] {
        let errors = lower(chart.as_bytes(), &ChartOptions::default()).err().unwrap().diagnostics;
        let said = format!("{} {:?}", errors[0].message, errors[0].help);
        assert!(said.contains(words), "{said}");
    }
}
