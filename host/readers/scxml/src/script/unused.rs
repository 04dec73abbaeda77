//! Expressions whose values the model does not need, such as that of a `<log>`.
//!
//! They may hold text and fractions. One that fails would raise `error.execution` and end its block,
//! so only what cannot fail is accepted.

use std::ops::Range;

use hil_model::Diagnostic;
use logos::Logos;

use super::{SYSTEM_VARIABLES, Scope};
use crate::chart::Statement;
use crate::xml::Text;

const LITERALS: &[&str] = &["true", "false", "null", "undefined"];
#[rustfmt::skip]
const FUNCTIONS: &[&str] = &[
    "In", "Boolean", "Number", "String", "parseInt", "JSON.stringify", "Date.now", "Math.abs",
    "Math.ceil", "Math.floor", "Math.max", "Math.min", "Math.round", "Math.trunc",
];

#[derive(Clone, Copy, PartialEq, Logos)]
#[logos(skip r"\s+")]
enum Token {
    #[regex(r"[\p{XID_Start}_$][\p{XID_Continue}$]*(\.[\p{XID_Start}_$][\p{XID_Continue}$]*)*")]
    Name,
    #[regex(r"[0-9]+(\.[0-9]+)?|0[xX][0-9a-fA-F]+")]
    #[regex(r#"'([^'\\]|\\[^ux])*'|"([^"\\]|\\[^ux])*""#)]
    Literal,
    #[regex(r"[-+]")]
    Sign,
    #[regex(r"[!~]")]
    Prefix,
    #[regex(r"[*/%<>|&^,]|[=!]==?|[<>]=|&&|\|\|")]
    Infix,
    #[regex(r"[(?]")]
    Open,
    #[regex(r"[):]")]
    Close,
    #[regex(r"\+\+|--")]
    Update,
}

impl Scope {
    /// What must hold as the chart runs, for `text` not to fail.
    pub fn unused(&self, text: Text) -> Result<Vec<Statement>, Diagnostic> {
        let may_fail = || {
            let help = "use only text, numbers, data, `_event` and operators here";
            text.error("this may fail, which would raise `error.execution`", help)
        };
        let source = text.trimmed().trim_end_matches(';');
        let mut tokens = Token::lexer(source).spanned().peekable();
        let (mut open, mut wants_operand, mut needs) = (Vec::new(), true, Vec::new());
        let is = |(_, range): &(_, Range<usize>), word| &source[range.clone()] == word;
        while let Some((token, range)) = tokens.next() {
            let word = &source[range];
            let is_called = tokens.peek().is_some_and(|next| is(next, "("));
            match (token.map_err(|()| may_fail())?, wants_operand) {
                (Token::Name, true) if is_called && FUNCTIONS.contains(&word) => {
                    tokens.next();
                    wants_operand = tokens.next_if(|next| is(next, ")")).is_none();
                    open.extend(wants_operand.then_some(")"));
                }
                (Token::Name, true) if !is_called => {
                    let path: Vec<&str> = word.split('.').collect();
                    match path[..] {
                        [name] if LITERALS.contains(&name) || SYSTEM_VARIABLES.contains(&name) => {}
                        ["_event", _] | ["_event", "data", _] => {
                            let needs_data = path.len() == 3;
                            needs.push(Statement::NeedsEvent { span: text.span, needs_data });
                        }
                        _ => drop(self.datum(word, text.span)?),
                    }
                    wants_operand = false;
                }
                (Token::Literal, true) => wants_operand = false,
                (Token::Sign | Token::Prefix, true) => {}
                (Token::Sign | Token::Infix, false) => wants_operand = true,
                (Token::Open, _) if wants_operand == (word == "(") => {
                    open.push(if wants_operand { ")" } else { ":" });
                    wants_operand = true;
                }
                (Token::Close, false) if open.pop() == Some(word) => wants_operand = word == ":",
                _ => return Err(may_fail()),
            }
        }
        if wants_operand || !open.is_empty() { Err(may_fail()) } else { Ok(needs) }
    }
}
