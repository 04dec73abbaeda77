//! Splits B text into tokens.

use hil_model::{Diagnostic, FileId, Name, Span};
use logos::{FilterResult, Lexer, Logos};

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    /// Operators are spelt in ASCII, and strings are without their quotes and escapes.
    pub text: Name,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    /// A reserved word or an operator.
    Fixed,
    Number,
    String,
    /// The invisible parentheses around a definition's body or argument.
    Open,
    Close,
    End,
}

impl Token {
    pub fn is(&self, fixed: &str) -> bool {
        self.kind == Kind::Fixed && &*self.text == fixed
    }

    pub fn is_any(&self, fixed: &[&str]) -> bool {
        self.kind == Kind::Fixed && fixed.contains(&&*self.text)
    }

    /// How this token changes the depth of brackets.
    pub fn nesting(&self) -> i32 {
        i32::from(self.kind == Kind::Open || self.is_any(&["(", "[", "{"]))
            - i32::from(self.kind == Kind::Close || self.is_any(&[")", "]", "}"]))
    }
}

#[rustfmt::skip]
pub const CLAUSES: &[&str] = &[
    "CONSTRAINTS", "SEES", "USES", "INCLUDES", "EXTENDS", "PROMOTES", "SETS", "CONSTANTS",
    "CONCRETE_CONSTANTS", "ABSTRACT_CONSTANTS", "PROPERTIES", "VARIABLES", "CONCRETE_VARIABLES",
    "ABSTRACT_VARIABLES", "INVARIANT", "ASSERTIONS", "INITIALISATION", "INITIALIZATION",
    "OPERATIONS", "EVENTS", "DEFINITIONS", "REFINES", "IMPORTS", "VALUES", "LOCAL_OPERATIONS",
    "FREETYPES",
];

#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "MACHINE", "MODEL", "SYSTEM", "REFINEMENT", "IMPLEMENTATION", "END", "BEGIN", "PRE", "ASSERT",
    "IF", "THEN", "ELSIF", "ELSE", "SELECT", "WHEN", "CASE", "OF", "EITHER", "OR", "CHOICE", "ANY",
    "WHERE", "LET", "BE", "IN", "VAR", "WHILE", "DO", "VARIANT", "skip", "or", "not", "mod", "bool",
    "rec", "struct", "SIGMA", "PI", "UNION", "INTER",
];

#[rustfmt::skip]
const UNICODE: &[(&str, &str)] = &[
    ("∈", ":"), ("∉", "/:"), ("⊆", "<:"), ("⊈", "/<:"), ("⊂", "<<:"), ("⊄", "/<<:"), ("≠", "/="),
    ("≤", "<="), ("≥", ">="), ("∧", "&"), ("∨", "or"), ("¬", "not"), ("⇒", "=>"), ("⇔", "<=>"),
    ("∀", "!"), ("∃", "#"), ("λ", "%"), ("·", "."), ("∣", "|"), ("∅", "{}"), ("∪", "\\/"),
    ("∩", "/\\"), ("∖", "\\"), ("⋃", "UNION"), ("⋂", "INTER"), ("∑", "SIGMA"), ("∏", "PI"),
    ("×", "*"), ("∗", "*"), ("÷", "/"), ("−", "-"), ("‥", ".."), ("↦", "|->"), ("↔", "<->"),
    ("⇸", "+->"), ("→", "-->"), ("⤔", ">+>"), ("↣", ">->"), ("⤀", "+->>"), ("↠", "-->>"),
    ("⤖", ">->>"), ("◁", "<|"), ("⩤", "<<|"), ("▷", "|>"), ("⩥", "|>>"), ("⊗", "><"), ("∥", "||"),
    ("∼", "~"), ("⁻¹", "~"), ("⌒", "^"), ("↑", "/|\\"), ("↓", "\\|/"), ("⇾", "->"), ("⇽", "<-"),
    ("←", "<--"), ("⟵", "<--"), ("≔", ":="), (":∈", "::"), ("ℕ", "NATURAL"), ("ℕ1", "NATURAL1"),
    ("ℕ₁", "NATURAL1"), ("ℤ", "INTEGER"), ("ℙ", "POW"), ("ℙ1", "POW1"), ("ℙ₁", "POW1"),
];

#[derive(Clone, Debug, Default, PartialEq)]
enum Mistake {
    #[default]
    Character,
    OpenComment,
}

#[derive(Logos)]
#[logos(error = Mistake)]
#[logos(skip r"[\s\u{feff}\u{200b}]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
enum Raw {
    #[token("/*", skip_comment)]
    Comment,
    /// A dot joins a renamed machine's prefix, and `$0` marks a value before an assignment.
    #[regex(r"[\p{Latin}_][\p{Latin}0-9_]*(\.[\p{Latin}_][\p{Latin}0-9_]*)*(\$0)?")]
    Word,
    #[regex("[0-9]+|0x[0-9a-fA-F]+")]
    Number,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    String,
    #[regex(r"'''([^']|'[^']|''[^'])*'''")]
    LongString,
    #[regex(
        r"[-+*/\\^~&=<>:;,.|!#%'()\[\]{}]|\*\*|\.\.|:=|::|==|=>|<=|>=|<=>|/=|/:|<:|<<:|/<:|/<<:|<>"
    )]
    #[regex(r"\\/|/\\|/\|\\|\\\|/|\|\||\|->|<\||<<\||\|>|\|>>|<\+|><|->|<-|<--")]
    #[regex(r"<<?->>?|[-+>]->>?|>\+>>?")]
    Operator,
    #[regex(r"[¬·×÷λ‥ℤ\u{2190}-\u{22ff}⌒▷◁⟵⤀⤔⤖⩤⩥]|[ℕℙ][1₁]?|⁻¹|:∈")]
    Unicode,
}

fn skip_comment(lexer: &mut Lexer<Raw>) -> FilterResult<(), Mistake> {
    let end = lexer.remainder().find("*/");
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 2));
    if end.is_some() { FilterResult::Skip } else { FilterResult::Error(Mistake::OpenComment) }
}

/// The tokens of `text`, ending in [`Kind::End`], or the first thing in it that is no token.
pub fn tokenize(text: &str, file: FileId) -> Result<Vec<Token>, Diagnostic> {
    let mut tokens: Vec<Token> = Vec::new();
    for (raw, range) in Raw::lexer(text).spanned() {
        let span = Span { file, start: range.start as u32, end: range.end as u32 };
        let slice = &text[range];
        let (kind, text) = match raw.map_err(|mistake| explain(&mistake, slice, span))? {
            Raw::Comment => continue,
            Raw::Word if is_reserved(slice) => (Kind::Fixed, slice.into()),
            Raw::Word => (Kind::Name, slice.into()),
            Raw::Number => (Kind::Number, slice.into()),
            Raw::String => (Kind::String, unescape(&slice[1..slice.len() - 1]).into()),
            Raw::LongString => (Kind::String, unescape(&slice[3..slice.len() - 3]).into()),
            Raw::Operator => (Kind::Fixed, slice.into()),
            Raw::Unicode => match UNICODE.iter().find(|(symbol, _)| *symbol == slice) {
                Some(&(_, ascii))
                    if ascii.starts_with(char::is_alphabetic) && !is_reserved(ascii) =>
                {
                    (Kind::Name, ascii.into())
                }
                Some(&(_, ascii)) => (Kind::Fixed, ascii.into()),
                None => return Err(explain(&Mistake::Character, slice, span)),
            },
        };
        tokens.push(Token { kind, text, span });
    }
    let span = tokens.last().map_or(Span { file, start: 0, end: 0 }, |last| last.span);
    tokens.push(Token { kind: Kind::End, text: "".into(), span });
    Ok(tokens)
}

pub fn is_reserved(word: &str) -> bool {
    KEYWORDS.contains(&word) || CLAUSES.contains(&word)
}

fn explain(mistake: &Mistake, slice: &str, span: Span) -> Diagnostic {
    let first = slice.chars().next().unwrap_or_default();
    let (message, help, len) = match (mistake, first) {
        (Mistake::OpenComment, _) => {
            ("this comment never ends".to_owned(), "close it with `*/`", 2)
        }
        (_, '"') => ("this string never ends".to_owned(), "close it with `\"` on the same line", 1),
        (_, char::REPLACEMENT_CHARACTER) => (
            "this is not text that `hil` can read".to_owned(),
            "save the file as UTF-8",
            first.len_utf8(),
        ),
        _ => (
            format!("`{first}` (U+{:04X}) has no meaning in B", u32::from(first)),
            "remove it, or put it in a comment",
            first.len_utf8(),
        ),
    };
    Diagnostic::error(message).at(Span { end: span.start + len as u32, ..span }).help(help)
}

fn unescape(quoted: &str) -> String {
    let mut text = String::new();
    let mut characters = quoted.chars();
    while let Some(character) = characters.next() {
        match if character == '\\' { characters.next() } else { None } {
            None => text.push(character),
            Some('n') => text.push('\n'),
            Some('r') => text.push('\r'),
            Some('t') => text.push('\t'),
            Some(itself @ ('"' | '\'' | '\\')) => text.push(itself),
            Some(other) => text.extend(['\\', other]),
        }
    }
    text
}
