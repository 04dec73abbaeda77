//! The words that B keeps for itself, and how a name from another notation is told from them.

use std::borrow::Cow;

use crate::{BinaryOp, Builtin, UnaryOp};

#[rustfmt::skip]
pub const CLAUSES: &[&str] = &[
    "CONSTRAINTS", "SEES", "USES", "INCLUDES", "EXTENDS", "PROMOTES", "SETS", "CONSTANTS",
    "CONCRETE_CONSTANTS", "ABSTRACT_CONSTANTS", "PROPERTIES", "VARIABLES", "CONCRETE_VARIABLES",
    "ABSTRACT_VARIABLES", "INVARIANT", "ASSERTIONS", "INITIALISATION", "INITIALIZATION",
    "OPERATIONS", "EVENTS", "DEFINITIONS", "REFINES", "IMPORTS", "VALUES", "LOCAL_OPERATIONS",
    "FREETYPES", "EXPRESSIONS", "PREDICATES",
];

#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "MACHINE", "MODEL", "SYSTEM", "REFINEMENT", "IMPLEMENTATION", "END", "BEGIN", "PRE", "ASSERT",
    "IF", "THEN", "ELSIF", "ELSE", "SELECT", "WHEN", "CASE", "OF", "EITHER", "OR", "CHOICE", "ANY",
    "WHERE", "LET", "BE", "IN", "VAR", "WHILE", "DO", "VARIANT", "WITNESS", "skip", "or", "not",
    "mod", "bool", "rec", "struct", "SIGMA", "PI", "UNION", "INTER",
];

pub fn is_reserved(word: &str) -> bool {
    KEYWORDS.contains(&word) || CLAUSES.contains(&word)
}

/// A name as B text has it: in backquotes, unless it is a word that means nothing else.
/// A word may end in `?` or `!`, as the inputs and outputs of Z do.
pub fn spelled(name: &str) -> Cow<'_, str> {
    let stem = name.strip_suffix(['?', '!']).unwrap_or(name);
    let is_word = stem.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && stem.chars().all(|it| it.is_alphanumeric() || "_.$′’".contains(it));
    let is_predefined = matches!(name, "TRUE" | "FALSE")
        || Builtin::from_text(name).is_some()
        || UnaryOp::from_text(name).is_some()
        || BinaryOp::from_text(name).is_some();
    match name.starts_with('`') || (is_word && !is_reserved(stem) && !is_predefined) {
        true => name.into(),
        false => format!("`{name}`").into(),
    }
}

/// What ProB keeps for itself besides. `hil` lets a model use these as names.
#[rustfmt::skip]
const OF_PROB: &[&str] = &[
    "floor", "ceiling", "real", "closure", "btrue", "bfalse", "REAL", "FLOAT", "succ", "pred",
];

/// As [`spelled`], for text that ProB must read too. It knows fewer letters and more keywords.
pub fn spelled_for_prob(name: &str) -> Cow<'_, str> {
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    match name.starts_with('`') || (is_word && !OF_PROB.contains(&name)) {
        true => spelled(name),
        false => format!("`{name}`").into(),
    }
}
