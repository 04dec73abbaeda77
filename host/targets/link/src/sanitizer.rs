//! Sanitizers and Valgrind, several of which report an error and carry on unless told otherwise.

use std::env;
use std::ffi::OsString;

const DEFAULTS: [(&str, &str); 3] = [
    ("UBSAN_OPTIONS", "halt_on_error=1"),
    ("TSAN_OPTIONS", "halt_on_error=1"),
    ("VALGRIND_OPTS", "--error-exitcode=1"),
];

/// The variables that make a report end the process badly. The user's own options come last, and win.
pub(crate) fn environment() -> impl Iterator<Item = (&'static str, OsString)> {
    DEFAULTS.into_iter().map(|(name, default)| {
        let mut options = OsString::from(default);
        if let Some(own) = env::var_os(name) {
            options.push(" ");
            options.push(own);
        }
        (name, options)
    })
}

/// Whether `line` heads a sanitizer's report.
pub(crate) fn is_report(line: &str) -> bool {
    let names_a_sanitizer = |(_, rest): (&str, &str)| {
        rest.split_once(": ").is_some_and(|(tool, _)| tool.ends_with("Sanitizer"))
    };
    // UndefinedBehaviorSanitizer gives only the place, as `FILE:LINE:COLUMN`.
    let has_a_place = |(place, _): (&str, &str)| {
        place.rsplit(':').take(2).filter(|part| part.parse::<u32>().is_ok()).count() == 2
    };
    ["ERROR: ", "WARNING: "].iter().any(|word| line.split_once(word).is_some_and(names_a_sanitizer))
        || line.split_once(": runtime error: ").is_some_and(has_a_place)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_is_told_from_the_controllers_own_prints() {
        assert!(is_report("==71==ERROR: LeakSanitizer: detected memory leaks"));
        assert!(is_report("WARNING: ThreadSanitizer: data race (pid=71)"));
        assert!(is_report("src/pump.c:12:30: runtime error: shift exponent 40 is too large"));
        assert!(!is_report("ERROR: pump: no pressure"));
        assert!(!is_report("pump: runtime error: no pressure"));
        assert!(!is_report("==71==WARNING: ASan doesn't fully support makecontext"));
    }
}
