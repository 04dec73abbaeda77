//! Splits B text into tokens.

use std::rc::Rc;

pub use hil_model::words::{CLAUSES, is_reserved};
use hil_model::{Diagnostic, FileId, Name, Span, words};
use logos::{Lexer, Logos};

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    /// Operators are spelt in ASCII, and strings are without their quotes and escapes.
    pub text: Name,
    pub span: Span,
    /// Those that stand right before it.
    pub pragmas: Option<Rc<Vec<Pragma>>>,
}

/// The comments that have a meaning.
#[derive(Clone, Debug)]
pub enum Pragma {
    /// `/* @requirement "X" */` names what follows it. So does `/*@label "X" */`, which ProB
    /// allows only before a predicate.
    Label(Name),
    /// `/*@file "path" */` says where the machine before it is.
    File(Name),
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
    /// No token at all. The parser reports it, and so can go on after it.
    Stray,
    End,
}

impl Token {
    pub fn is(&self, fixed: &str) -> bool {
        self.kind == Kind::Fixed && &*self.text == fixed
    }

    pub fn is_any(&self, fixed: &[&str]) -> bool {
        self.kind == Kind::Fixed && fixed.contains(&&*self.text)
    }

    pub fn pragmas(&self) -> &[Pragma] {
        self.pragmas.as_deref().map_or(&[], Vec::as_slice)
    }

    /// How this token changes the depth of brackets.
    pub fn nesting(&self) -> i32 {
        i32::from(self.kind == Kind::Open || self.is_any(&["(", "[", "{"]))
            - i32::from(self.kind == Kind::Close || self.is_any(&[")", "]", "}"]))
    }
}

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
    ("𝔹", "BOOL"), ("ℝ", "REAL"), ("⊤", "btrue"), ("⊥", "bfalse"), ("𝜆", "%"), ("⋅", "."),
    ("•", "."), ("⨯", "*"), ("˄", "**"), ("⊊", "<<:"), ("◀", "<<|"), ("▶", "|>>"), ("⋖", "<+"),
    ("⟹", "=>"), ("⟺", "<=>"), ("≜", "=="), ("‖", "||"),
    // Rodin's font has these in its private area.
    ("\u{e100}", "<<->"), ("\u{e101}", "<->>"), ("\u{e102}", "<<->>"), ("\u{e103}", "<+"),
    // These have no ASCII spelling. The parser turns them round.
    ("∋", "∋"), ("∌", "∌"), ("⊇", "⊇"), ("⊉", "⊉"), ("⊃", "⊃"), ("⊅", "⊅"), ("∘", "∘"),
];

#[derive(Logos)]
#[logos(skip r"[\s\u{feff}\u{200b}]+")]
#[logos(skip(r"(//|#!)[^\n]*", allow_greedy = true))]
enum Raw {
    /// Whether it is closed.
    #[token("/*", comment)]
    Comment(bool),
    #[regex("[A-Za-z_]", word)]
    Word,
    /// ProB's way to use a keyword as a name.
    #[regex(r"`[^`\s]+`")]
    QuotedWord,
    #[regex(r"[0-9]+(\.[0-9]+)?|0x[0-9a-fA-F]+")]
    Number,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    String,
    #[regex(r"'''([^']|'[^']|''[^'])*'''")]
    LongString,
    #[regex(
        r"[-+*/\\^~&=<>:;,.|!#%'()\[\]{}]|\*\*|\.\.|:=|::|==|=>|<=|>=|<=>|/=|/:|<:|<<:|/<:|/<<:"
    )]
    #[regex(r"\\/|/\\|/\|\\|\\\|/|\|\||\|->|<\||<<\||\|>|\|>>|<\+|><|->|<-|<--|< *>")]
    #[regex(r"<<?->>?|[-+>]->>?|>\+>>?")]
    Operator,
    #[regex(r"[^\x00-\x7f\s\u{feff}\u{200b}]|[ℕℙ][1₁]|⁻¹|:∈", symbol_or_word)]
    Unicode,
}

fn comment(lexer: &mut Lexer<Raw>) -> bool {
    let end = lexer.remainder().find("*/");
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 2));
    end.is_some()
}

fn ascii_for(symbol: &str) -> Option<&'static str> {
    UNICODE.iter().find(|(known, _)| *known == symbol).map(|&(_, ascii)| ascii)
}

fn starts_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// A dot joins a renamed machine's prefix, and `$0` marks a value before an assignment.
/// `?` and `!` end the names of Z's inputs and outputs.
fn word(lexer: &mut Lexer<Raw>) {
    let is_inside = |it: char| it.is_alphanumeric() || matches!(it, '_' | '′' | '’');
    let mut rest = lexer.remainder().trim_start_matches(is_inside);
    while let Some(more) = rest.strip_prefix('.').filter(|more| starts_word(more)) {
        rest = more.trim_start_matches(is_inside);
    }
    lexer.bump(lexer.remainder().len() - rest.strip_prefix("$0").unwrap_or(rest).len());
    let rest = lexer.remainder();
    let is_mistyped_inequality = rest.starts_with("!=");
    if rest.starts_with(['?', '!']) && !is_mistyped_inequality && !is_reserved(lexer.slice()) {
        lexer.bump(1);
    }
}

fn symbol_or_word(lexer: &mut Lexer<Raw>) {
    if ascii_for(lexer.slice()).is_none() && starts_word(lexer.slice()) {
        word(lexer);
    }
}

/// The tokens of `text`, ending in [`Kind::End`].
pub fn tokenize(text: &str, file: FileId) -> Result<Vec<Token>, Diagnostic> {
    let (mut tokens, mut pragmas) = (Vec::<Token>::new(), Vec::new());
    for (raw, range) in Raw::lexer(text).spanned() {
        let span = Span { file, start: range.start as u32, end: range.end as u32 };
        let slice = &text[range];
        let inside = |marks: usize| &slice[marks..slice.len() - marks];
        let (kind, text) = match raw {
            Ok(Raw::Comment(true)) => {
                pragmas.extend(pragma(inside(2)));
                continue;
            }
            Ok(Raw::Comment(false)) => {
                let error = Diagnostic::error("this comment never ends").help("close it with `*/`");
                return Err(error.at(Span { end: span.start + 2, ..span }));
            }
            Ok(Raw::Word) => classified(slice),
            // The quotes stay where they tell the name from a keyword or a predefined one.
            Ok(Raw::QuotedWord) => (Kind::Name, words::spelled(inside(1)).into()),
            Ok(Raw::Number) => (Kind::Number, slice.into()),
            Ok(Raw::String) => (Kind::String, unescape(inside(1)).into()),
            Ok(Raw::LongString) => (Kind::String, unescape(inside(3)).into()),
            Ok(Raw::Operator) => (Kind::Fixed, slice.replace(' ', "").into()),
            Ok(Raw::Unicode) => match ascii_for(slice) {
                Some(ascii) => classified(ascii),
                None if starts_word(slice) => classified(slice),
                None => (Kind::Stray, slice.into()),
            },
            Err(()) => (Kind::Stray, slice.into()),
        };
        let pragmas = (!pragmas.is_empty()).then(|| Rc::new(std::mem::take(&mut pragmas)));
        tokens.push(Token { kind, text, span, pragmas });
    }
    let span = tokens.last().map_or(Span { file, start: 0, end: 0 }, |last| last.span);
    tokens.push(Token { kind: Kind::End, text: "".into(), span, pragmas: None });
    Ok(tokens)
}

fn classified(text: &str) -> (Kind, Name) {
    (if starts_word(text) && !is_reserved(text) { Kind::Name } else { Kind::Fixed }, text.into())
}

fn pragma(comment: &str) -> Option<Pragma> {
    let text = comment.trim_start().strip_prefix('@')?.trim_start();
    let (keyword, argument) = text.split_at(text.find(|it: char| it.is_whitespace() || it == '"')?);
    let argument = argument.trim().trim_matches('"').replace(['\n', '\t'], " ").into();
    // After a space, ProB's own pragmas are plain comments.
    match (keyword, comment.starts_with('@')) {
        ("requirement", _) | ("label", true) => Some(Pragma::Label(argument)),
        ("file", true) => Some(Pragma::File(argument)),
        _ => None,
    }
}

/// What is wrong with a [`Kind::Stray`].
pub fn explain(stray: &Token) -> Diagnostic {
    let first = stray.text.chars().next().unwrap_or_default();
    let (message, help) = match first {
        '"' => ("this string never ends".to_owned(), "close it with `\"` on the same line"),
        '`' => ("this name never ends".to_owned(), "close it with a backquote, before any space"),
        char::REPLACEMENT_CHARACTER => {
            ("this is not text that `hil` can read".to_owned(), "save the file as UTF-8")
        }
        _ => (
            format!("`{first}` (U+{:04X}) has no meaning in B", u32::from(first)),
            match first {
                '“' | '”' | '–' | '—' => {
                    "a word processor put it there: type plain `\"` and `-`"
                }
                _ => "remove it, or put it in a comment",
            },
        ),
    };
    let span =
        Span { end: stray.span.end.min(stray.span.start + first.len_utf8() as u32), ..stray.span };
    Diagnostic::error(message).at(span).help(help)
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
