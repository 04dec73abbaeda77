//! Diagnostics with the source lines that they point at.

use std::fmt;

use hil_model::{Diagnostic, Severity, Sources, Span};
use itertools::Itertools;
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, NamedSource};
use serde_json::{Value, json};

use crate::text::inert;

/// Beyond this many, they are mostly repeats of one mistake.
const MAX_SHOWN: usize = 20;
/// A label on more text than this marks only its first line, and longer lines are not shown.
const MAX_EXCERPT_BYTES: usize = 400;

#[derive(Debug)]
struct Excerpt {
    message: String,
    severity: Severity,
    help: Option<String>,
    source: Option<NamedSource<String>>,
    labels: Vec<LabeledSpan>,
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Excerpt {}

impl miette::Diagnostic for Excerpt {
    fn severity(&self) -> Option<miette::Severity> {
        Some(if self.severity == Severity::Error {
            miette::Severity::Error
        } else {
            miette::Severity::Warning
        })
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn miette::SourceCode> {
        Some(self.source.as_ref()?)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}

fn excerpt(diagnostic: &Diagnostic, sources: &Sources) -> Excerpt {
    let file = diagnostic.labels.first().map(|label| label.span.file);
    let fits =
        |span: Span| Some(span.file) == file && sources.place(span).text.len() <= MAX_EXCERPT_BYTES;
    let (shown, elsewhere): (Vec<_>, Vec<_>) =
        diagnostic.labels.iter().partition(|label| fits(label.span));
    let label = |(position, label): (usize, &&hil_model::Label)| {
        let text = sources.text(label.span);
        let len = if text.len() > MAX_EXCERPT_BYTES {
            text.lines().next().map_or(0, str::len)
        } else {
            text.len()
        };
        let (text, span) = (
            (!label.text.is_empty()).then(|| label.text.clone()),
            (label.span.start as usize, len),
        );
        if position == 0 {
            LabeledSpan::new_primary_with_span(text, span)
        } else {
            LabeledSpan::new_with_span(text, span)
        }
    };
    let places =
        elsewhere.iter().map(|label| format!("\n{} {}", sources.place(label.span), label.text));
    let source = file
        .map(|file| sources.file(file))
        .map(|file| NamedSource::new(inert(&file.path.display().to_string()), file.text.clone()));
    Excerpt {
        message: inert(&(diagnostic.message.clone() + &places.collect::<String>())),
        severity: diagnostic.severity,
        help: diagnostic.help.as_deref().map(inert),
        source,
        labels: shown.iter().enumerate().map(label).collect(),
    }
}

/// Errors, or else warnings: warnings can wait until the errors are fixed.
pub fn text(diagnostics: &[Diagnostic], sources: &Sources, is_coloured: bool) -> String {
    let mut theme =
        if is_coloured { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    (theme.characters.error, theme.characters.warning) =
        ("error:".to_owned(), "warning:".to_owned());
    let handler =
        GraphicalReportHandler::new_themed(theme).with_context_lines(1).with_wrap_lines(false);
    let gravest = diagnostics.iter().max_set_by_key(|diagnostic| diagnostic.severity);
    let mut text = String::new();
    for diagnostic in gravest.iter().take(MAX_SHOWN) {
        if handler.render_report(&mut text, &excerpt(diagnostic, sources)).is_err() {
            text += &inert(&diagnostic.message);
        }
        text.push('\n');
    }
    if gravest.len() > MAX_SHOWN {
        text += &format!(
            "  … and {} more, which `hil check --json` lists\n",
            gravest.len() - MAX_SHOWN
        );
    }
    text
}

pub fn json(diagnostics: &[Diagnostic], sources: &Sources) -> Value {
    let object = |diagnostic: &Diagnostic| {
        let place = diagnostic.labels.first().map(|label| sources.place(label.span));
        json!({
            "severity": if diagnostic.is_error() { "error" } else { "warning" },
            "message": diagnostic.message,
            "file": place.map(|place| place.path.display().to_string()),
            "line": place.map(|place| place.line),
            "help": diagnostic.help,
        })
    };
    diagnostics.iter().map(object).collect()
}
