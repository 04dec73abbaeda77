//! Asks a device with a mapping who it is and what it shows. Nothing is written to it.

use hil_bind::Interface;
use hil_link::{LinkOptions, RigError, TargetSettings};
use hil_model::Instance;
use itertools::Itertools;

use crate::device::driver::Driver;
use crate::device::transcript::Transcript;
use crate::doctor::{Finding, target_topic};
use crate::kind::connect;

/// The exchanges that are shown of one finding.
const LAST_EXCHANGES: usize = 40;

/// Each finding is followed by the exchanges that led to it.
pub fn question(
    settings: &TargetSettings,
    options: LinkOptions,
    instance: &Instance,
    interface: &Interface,
) -> Vec<Finding> {
    let topic = target_topic(&options.name);
    let (mut connections, _claim) = match connect(settings, options, instance, interface) {
        Ok(connected) => connected,
        Err(error) => return vec![Finding::of_error(&topic, &error)],
    };
    let transcript = connections.transcript.clone();
    let greeted = connections.greet().map(|()| {
        let identity = connections.identity.iter().filter(|it| !it.is_empty());
        let identity = identity.map(|it| format!(", and is `{it}`")).join("");
        format!("{} answers{identity}", connections.description())
    });
    let is_there = greeted.is_ok();
    let mut findings = vec![finding(&topic, greeted, &transcript)];
    if is_there {
        let state = Driver::new(connections, interface).read_state();
        let state =
            state.map_err(|it| it.to_string()).and_then(|it| it.map_err(|it| it.to_string()));
        let shown = state.map(|values| {
            let printer = instance.model.printer();
            let all = interface.variables().iter().zip(&values);
            format!(
                "it shows: {}",
                all.map(|(it, value)| format!("{} = {}", it.name, printer.value(value))).join(", ")
            )
        });
        let help = Some("correct `[variables]` in the mapping".to_owned());
        findings.push(finding(
            &topic,
            shown.map_err(|message| RigError::Other { message, help }),
            &transcript,
        ));
    }
    findings
}

fn finding(topic: &str, outcome: Result<String, RigError>, transcript: &Transcript) -> Finding {
    let finding =
        outcome.map_or_else(|error| Finding::of_error(topic, &error), |it| Finding::ok(topic, &it));
    finding.with_exchanges(transcript.take().iter().tail(LAST_EXCHANGES).map(ToString::to_string))
}
