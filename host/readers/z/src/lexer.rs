//! Splits the LaTeX markup of formal text into tokens, and drops what only lays it out.

use hil_model::{FileId, Name, Span};
use logos::Logos;

use crate::unicode;

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    /// In the Z Reference Manual's spelling, and with `_` for `\_`.
    pub text: Name,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name, or the symbol of an operator.
    Word,
    /// A keyword, punctuation, or a character that Z does not have.
    Fixed,
    Number,
    /// Strokes that follow no word, as in `(S \land T)'`.
    Strokes,
    /// `\end{…}`, or the end of the text.
    End,
}

/// `\\` or `\also`.
pub const BREAK: &str = r"\\";

impl Token {
    pub fn is(&self, fixed: &str) -> bool {
        self.kind == Kind::Fixed && &*self.text == fixed
    }

    /// `fixed` is a list with spaces between its items.
    pub fn is_any(&self, fixed: &str) -> bool {
        self.kind == Kind::Fixed && lists(fixed, &self.text)
    }
}

pub fn lists(items: &str, wanted: &str) -> bool {
    items.split(' ').any(|item| item == wanted)
}

const KEYWORDS: &str = r"\where \land \lor \lnot \implies \iff \forall \exists \exists_1 \lambda \mu \theta \LET \IF \THEN \ELSE \Delta \Xi \defs \cross \pre \hide \project \semi \pipe \langle \rangle \lbag \rbag \lblot \rblot \ldata \rdata \limg \rimg \bsup \esup \inrel \vdash \function \relation \generic \leftassoc \rightassoc \SECTION \parents";

const LAYOUT: &str = r"\quad \qquad \zbreak \znewpage \noindent \nonumber \allowbreak \relax \displaystyle \left \right \mathit \mathsf \mathrm \mathtt \mathbf \mathop \mathrel \mathbin \text \textit \textsf \textrm \texttt \textbf \mbox \it \sf \rm \tt \bf";

/// What other styles write, and the usual spelling.
#[rustfmt::skip]
const SYNONYMS: &[(&str, &str)] = &[
    (r"\also", BREAK), (r"\Also", BREAK), (r"\ALSO", BREAK), (r"\ST", r"\where"),
    (r"\spot", "@"), (r"\bullet", "@"), (r"\dot", "@"), (r"\mid", "|"), (r"\cbar", "|"),
    (r"\bbar", "|"), (r"\ddef", "::="), (r"\sdef", r"\defs"), (r"\varg", "_"), (r"\_", "_"),
    (r"\wedge", r"\land"), (r"\vee", r"\lor"), (r"\neg", r"\lnot"), (r"\imp", r"\implies"),
    (r"\Rightarrow", r"\implies"), (r"\Leftrightarrow", r"\iff"), (r"\all", r"\forall"),
    (r"\exi", r"\exists"), (r"\zhide", r"\hide"), (r"\zproject", r"\project"),
    (r"\zcmp", r"\semi"), (r"\zpipe", r"\pipe"), (r"\times", r"\cross"), (r"\le", r"\leq"),
    (r"\ge", r"\geq"), (r"\ne", r"\neq"), (r"\mem", r"\in"), (r"\nem", r"\notin"),
    (r"\empty", r"\emptyset"), (r"\varnothing", r"\emptyset"), (r"\integer", r"\num"),
    (r"\arithmos", r"\num"), (r"\natone", r"\nat_1"), (r"\boolean", r"\bool"),
    (r"\pset", r"\power"), (r"\fset", r"\finset"), (r"\tfun", r"\fun"), (r"\rightarrow", r"\fun"),
    (r"\tinj", r"\inj"), (r"\tsur", r"\surj"), (r"\psur", r"\psurj"), (r"\uni", r"\cup"),
    (r"\union", r"\cup"), (r"\dsub", r"\ndres"), (r"\rsub", r"\nrres"), (r"\fovr", r"\oplus"),
    (r"\fcmp", r"\comp"), (r"\lseq", r"\langle"), (r"\rseq", r"\rangle"), (r"\infix", r"\inseq"),
    ("..", r"\upto"), (r"\lbrace", r"\{"), (r"\rbrace", r"\}"),
];

#[derive(Logos)]
#[logos(skip r"[\s~&\u{feff}\u{200b}]+|\\[,;:! \n/]|\\t[0-9]|\\t\{[0-9]+\}")]
#[logos(skip r"\\(label|hspace|vspace|index)\*?\{[^}]*\}")]
enum Raw {
    #[regex(r"%[^\n]*", allow_greedy = true)]
    Comment,
    #[regex(
        r"\p{L}([\p{L}0-9]|\\?_[\p{L}0-9]|\\_|_\{[\p{L}0-9]+\})*(['?!′₀-₉]|_[0-9]|_\{[0-9]\})*"
    )]
    #[regex(r"\\[a-zA-Z]+(['?!′₀-₉]|_[0-9]|_\{[0-9]\})*")]
    #[regex(r"[-+*<>=]+|\\#|\\_|\.\.")]
    Word,
    #[regex("[0-9]+")]
    Number,
    #[regex(r"(['?!′₀-₉]|_[0-9]|_\{[0-9]\})+")]
    Strokes,
    #[regex(r"\\\\\*?(\[-?[0-9.]+ ?(pt|ex|em|mm|cm)\])?")]
    Break,
    #[regex(r"[()\[\],;:.|@/]|::=|\\\{|\\\}")]
    Punctuation,
    #[token("{")]
    Group,
    #[token("^{")]
    Superscript,
    #[token("}")]
    EndOfGroup,
    #[regex(r"\\end ?\{[^}\n]*\}")]
    End,
}

/// The tokens of `text` from `start` to the first `\end`, and so including one [`Kind::End`].
///
/// With `reads_hidden`, a line that starts with `%% ` is formal text that LaTeX does not show.
pub fn tokenize(text: &str, start: usize, file: FileId, reads_hidden: bool) -> Vec<Token> {
    let (mut tokens, mut are_superscripts) = (Vec::new(), Vec::new());
    let mut lexer = Raw::lexer(text);
    lexer.bump(start);
    while let Some(raw) = lexer.next() {
        let (mut range, slice) = (lexer.span(), lexer.slice());
        let symbol = unicode::symbol_at(&text[range.start..]);
        let (kind, spelt): (Kind, Name) = match raw {
            _ if let Some((length, markup)) = symbol => {
                range.end = range.start + length;
                lexer = Raw::lexer(text);
                lexer.bump(range.end);
                word(markup)
            }
            Ok(Raw::Comment) => {
                if reads_hidden && is_hidden_line(text, range.start) {
                    lexer = Raw::lexer(text);
                    lexer.bump(range.start + 2);
                }
                continue;
            }
            Ok(Raw::Word) if lists(LAYOUT, slice) => continue,
            Ok(Raw::Word) => word(slice),
            Ok(Raw::Number) => (Kind::Number, slice.into()),
            Ok(Raw::Strokes) => (Kind::Strokes, unicode::with_plain_strokes(slice).into()),
            Ok(Raw::Break) => (Kind::Fixed, BREAK.into()),
            Ok(Raw::Group) => {
                are_superscripts.push(false);
                continue;
            }
            Ok(Raw::Superscript) => {
                are_superscripts.push(true);
                (Kind::Fixed, r"\bsup".into())
            }
            Ok(Raw::EndOfGroup) => match are_superscripts.pop() {
                Some(true) => (Kind::Fixed, r"\esup".into()),
                Some(false) => continue,
                None => (Kind::Fixed, slice.into()),
            },
            Ok(Raw::End) => (Kind::End, slice.replace(' ', "").into()),
            Ok(Raw::Punctuation) | Err(()) => (Kind::Fixed, slice.into()),
        };
        let span = Span { file, start: range.start as u32, end: range.end as u32 };
        tokens.extend(split_symbols(Token { kind, text: spelt, span }));
        if kind == Kind::End {
            return tokens;
        }
    }
    let end = text.len() as u32;
    tokens.push(Token { kind: Kind::End, text: "".into(), span: Span { file, start: end, end } });
    tokens
}

pub fn is_hidden_line(text: &str, at: usize) -> bool {
    (at == 0 || text[..at].ends_with('\n')) && text[at..].starts_with("%% ")
}

fn word(written: &str) -> (Kind, Name) {
    let synonym = SYNONYMS.iter().find(|(other, _)| *other == written);
    let text = synonym.map_or(written, |(_, usual)| usual);
    let is_fixed = lists(KEYWORDS, text) || lists(r"\\ @ | ::= _ == \{ \}", text);
    match text {
        _ if is_fixed => (Kind::Fixed, text.into()),
        r"\exists_{1}" => (Kind::Fixed, r"\exists_1".into()),
        r"\vdash?" => (Kind::Fixed, r"\vdash".into()),
        _ => (Kind::Word, unicode::with_plain_strokes(&text.replace(r"\_", "_")).into()),
    }
}

/// In `x=-1` the minus is a symbol of its own.
fn split_symbols(token: Token) -> impl Iterator<Item = Token> {
    let Token { text, span, .. } = &token;
    let before = text.strip_suffix('-').filter(|rest| rest.ends_with(['=', '<', '>', '*', '+']));
    let (first, second) = match before {
        None => (token, None),
        Some(before) => {
            let ((kind, text), middle) = (word(before), span.end - 1);
            let minus =
                Token { kind: Kind::Word, text: "-".into(), span: Span { start: middle, ..*span } };
            (Token { kind, text, span: Span { end: middle, ..*span } }, Some(minus))
        }
    };
    std::iter::once(first).chain(second)
}
