//! Reads Z specifications, in LaTeX markup, into a [`Model`](hil_model::Model).
//!
//! [`parse`] finds the formal text (`document`, `lexer`) and builds its paragraphs (`parser`).
//! [`Specification::lower`] checks them and expands every schema to one predicate (`check`), then
//! turns the predicates of the operations into preconditions and actions (`machine`). Both build
//! and simplify formulas with `logic`.

mod check;
mod document;
mod lexer;
mod logic;
mod machine;
mod parser;
mod syntax;
mod types;
mod unicode;

use std::path::Path;

use hil_b::{Lowered, ReadFile, ReadOptions};
use hil_model::{Diagnostic, Name, Rejected, Sources, Span};

/// A document that is free of syntax errors.
#[derive(Debug)]
pub struct Specification {
    name: Name,
    /// The start of its first formal paragraph.
    span: Span,
    paragraphs: Vec<syntax::Paragraph>,
    roles: Vec<syntax::StatedRole>,
    sources: Sources,
    warnings: Vec<Diagnostic>,
}

pub fn parse(path: &Path, read_file: &ReadFile) -> Result<Specification, Rejected> {
    let document::Document { blocks, roles, sources, mut diagnostics } =
        document::read(path, read_file);
    let paragraphs = parser::paragraphs(&blocks, &mut diagnostics);
    let has_errors = diagnostics.iter().any(Diagnostic::is_error);
    match blocks.first() {
        Some(first) if !has_errors => Ok(Specification {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
            span: first.span,
            paragraphs,
            roles,
            sources,
            warnings: diagnostics,
        }),
        _ => Err(Rejected { diagnostics, sources }),
    }
}

impl Specification {
    /// That of its file, without the extension.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn lower(&self, options: &ReadOptions) -> Result<Lowered, Rejected> {
        let reject = |diagnostics| Rejected { diagnostics, sources: self.sources.clone() };
        let checked = check::paragraphs(&self.paragraphs).map_err(reject)?;
        let mut diagnostics = self.warnings.clone();
        let mut model =
            machine::lower(self, checked, &mut diagnostics).map_err(|error| reject(vec![error]))?;
        diagnostics.extend(options.apply(&mut model));
        match diagnostics.iter().any(Diagnostic::is_error) {
            true => Err(reject(diagnostics)),
            false => Ok(Lowered { model, inputs: Vec::new(), warnings: diagnostics }),
        }
    }
}
