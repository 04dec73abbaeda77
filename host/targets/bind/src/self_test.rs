//! A suite's bytes as source that is compiled into the firmware.

use std::num::NonZeroU32;

use indoc::formatdoc;
use itertools::Itertools;

use crate::Language;
use crate::c::comment;
use crate::names::quoted;

const BYTES_PER_LINE: usize = 16;

/// `tests` has each test's id and bytes, in the order in which they follow the `header`.
pub fn self_test_source(
    language: Language,
    header: &[u8],
    tests: &[(&str, Vec<u8>)],
    deadline_ms: Option<NonZeroU32>,
) -> String {
    let rows = |bytes: &[u8]| -> String {
        let row = |row: &[u8]| row.iter().map(|byte| format!("{byte:#04x},")).join(" ");
        bytes.chunks(BYTES_PER_LINE).map(|it| format!("    {}\n", row(it))).collect()
    };
    let mut body = rows(header);
    for (number, (id, bytes)) in (1..).zip(tests) {
        body += &match language {
            Language::Rust => format!("    // Test {number}: {}\n", quoted(id)),
            Language::C => format!("    {}\n", comment(&format!("Test {number}: "), id)),
        };
        body += &rows(bytes);
    }
    let about = "How long a watchdog must let one call or cycle block.";
    let deadline = deadline_ms.map_or_else(String::new, |ms| match language {
        Language::Rust => {
            format!("\n/// {about}\n#[allow(dead_code)]\npub const DEADLINE_MS: u32 = {ms};\n")
        }
        Language::C => format!("\n/* {about} */\n#define HIL_SUITE_DEADLINE_MS {ms}u\n"),
    });
    let source = match language {
        Language::Rust => formatdoc! {"
            //! A built-in self-test. `hil` wrote this file: do not edit it.

            /// For `hil_harness::self_test::run`.
            #[rustfmt::skip]
            pub static SUITE: &[u8] = &[
            {body}];
        "},
        Language::C => formatdoc! {"
            /* A built-in self-test, for hil_self_test. `hil` wrote this file: do not edit it. */
            #include <stdint.h>

            static const uint8_t hil_suite[] = {{
            {body}}};
        "},
    };
    source + &deadline
}
