//! The functions with which glue in C reports the controller's own operations.

use indoc::formatdoc;
use itertools::Itertools;

use super::types::Types;
use super::{Function, Passing};
use crate::{Origin, WireType};

/// Room for a burst of some thirty CAN frames.
const QUEUE_BYTES: usize = 512;

/// Declares them. It is empty for a model with no events.
pub fn prototypes(functions: &[Function<'_>], types: &Types<'_>) -> String {
    let heads = events(functions).map(|(_, function)| function.head(types) + ";\n\n").join("");
    if heads.is_empty() {
        return heads;
    }
    formatdoc! {"
        /* This header defines the functions that follow. Call one as the controller does that by itself:
         * in a call or a cycle, or else from one interrupt or task, but not from both. */

        {heads}"}
}

/// Defines them, and the queue in which events wait for the harness.
pub fn definitions(functions: &[Function<'_>], types: &Types<'_>) -> String {
    let define = |(number, function): (usize, &Function<'_>)| {
        let copy = |(name, ty, passing): (&String, &WireType, Passing)| match (ty, passing) {
            (WireType::Text { .. }, _) => format!(
                "    for (size_t hil_at = 0; hil_at < sizeof hil_data.{name}; hil_at++)\n        \
                 hil_data.{name}[hil_at] = *{name} ? *{name}++ : 0;\n"
            ),
            (_, Passing::In) => format!("    hil_data.{name} = *{name};\n"),
            _ => format!("    hil_data.{name} = {name};\n"),
        };
        let members =
            function.slots().map(|it| format!("{} {}; ", types.spell(it.1), it.0)).join("");
        let (data, passed) = match members.is_empty() {
            true => (members, "NULL, 0"),
            false => {
                let copies = function.slots().map(copy).join("");
                (
                    format!("    struct {{ {members}}} hil_data;\n{copies}"),
                    "&hil_data, sizeof hil_data",
                )
            }
        };
        format!(
            "\n{}\n{{\n{data}    hil_report(&hil_events, {number}, {passed});\n}}\n",
            function.head(types)
        )
    };
    let definitions = events(functions).map(define).join("");
    if definitions.is_empty() {
        return definitions;
    }
    let with_data = events(functions).filter(|(_, function)| !function.names.is_empty());
    let sizes =
        with_data.map(|(number, _)| format!(" + sizeof hil_values.call.of_{number}")).join("");
    formatdoc! {"

        /* Room for the events of one call or cycle. Each takes four bytes, and its data. */
        #ifndef HIL_EVENT_BYTES
        #define HIL_EVENT_BYTES ({QUEUE_BYTES}{sizes})
        #endif
        static uint8_t hil_event_bytes[HIL_EVENT_BYTES];
        static const hil_events_t hil_events = {{
            hil_event_bytes, sizeof hil_event_bytes, offsetof(hil_values_t, call),
        }};
        {definitions}"}
}

fn events<'f, 'a>(
    functions: &'f [Function<'a>],
) -> impl Iterator<Item = (usize, &'f Function<'a>)> {
    functions.iter().enumerate().filter(|(_, function)| function.operation.origin == Origin::Event)
}
