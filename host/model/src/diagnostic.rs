//! What is wrong with a model, where, and what to do about it.

use crate::{Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The first is the place at fault.
    pub labels: Vec<Label>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Diagnostic {
            severity: Severity::Error,
            message: message.into(),
            labels: Vec::new(),
            help: None,
        }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, ..Self::error(message) }
    }

    pub fn at(self, span: Span) -> Self {
        self.label(span, "")
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// At least one error, with the text that the diagnostics point into.
#[derive(Debug)]
pub struct Rejected {
    pub diagnostics: Vec<Diagnostic>,
    pub sources: Sources,
}

impl Sources {
    pub fn reject(&self, error: Diagnostic) -> Rejected {
        Rejected { diagnostics: vec![error], sources: self.clone() }
    }
}

/// For an error that points at no text.
impl From<Diagnostic> for Rejected {
    fn from(error: Diagnostic) -> Self {
        Sources::default().reject(error)
    }
}

/// Suggests the known name that `typed` is most likely a slip for.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let tolerated = typed.len().div_ceil(4).min(3);
    let typed = typed.to_lowercase();
    let (_, name) = known
        .into_iter()
        .filter(|name| name.len().abs_diff(typed.len()) <= tolerated)
        .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= tolerated && distance < typed.len())
        .min()?;
    Some(format!("did you mean `{name}`?"))
}
