//! Finds the formal text in a LaTeX document, and in the files that it inputs.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use hil_b::ReadFile;
use hil_model::{Diagnostic, FileId, Sources, Span};
use logos::Logos;

use crate::lexer::{self, Kind, Token, lists};
use crate::syntax::{Ident, Role, StatedRole};

const MAX_FILES: usize = 200;
/// After this many errors the rest of the document is not looked at.
pub const MAX_ERRORS: usize = 50;

const FORMAL: &str = "zed syntax schema axdef gendef zsection";
const VERBATIM: &str = "verbatim verbatim* Verbatim comment lstlisting minted";
const DIRECTIVES: &str = "inop postop inrel prerel ingen pregen ignore";

/// An environment, or one of fuzz's directives.
pub struct Block {
    pub name: String,
    pub span: Span,
    pub tokens: Vec<Token>,
}

#[derive(Default)]
pub struct Document {
    pub blocks: Vec<Block>,
    pub roles: Vec<StatedRole>,
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Logos)]
#[logos(skip r"[^\\%]+|\\[^a-zA-Z]|\\[a-zA-Z]+")]
enum Prose {
    #[regex(r"%[^\n]*", allow_greedy = true)]
    Comment,
    #[regex(r"\\begin ?\{[a-zA-Z*]+\}")]
    Begin,
    #[regex(r"\\(input|include) ?\{[^}\n]+\}")]
    Input,
    #[regex(r"\\verb\*?[^a-zA-Z*]")]
    Verbatim,
    #[token(r"\end{document}")]
    End,
}

struct Scanner<'a> {
    read_file: &'a ReadFile<'a>,
    /// LaTeX looks for every input file here, whichever file names it.
    folder: &'a Path,
    seen: Vec<PathBuf>,
    /// fuzz reads the lines that start with `%% `. For other tools they are comments.
    is_for_fuzz: bool,
    skips_next: bool,
    document: Document,
}

pub fn read(path: &Path, read_file: &ReadFile) -> Document {
    let mut scanner = Scanner {
        read_file,
        folder: path.parent().unwrap_or(path),
        seen: vec![path.to_owned()],
        is_for_fuzz: false,
        skips_next: false,
        document: Document::default(),
    };
    let error = match read_file(path) {
        Ok(bytes) => {
            scanner.file(path, &bytes);
            let Document { blocks, diagnostics, .. } = &scanner.document;
            let help = match String::from_utf8_lossy(&bytes).contains('└') {
                true => {
                    "boxes drawn with `┌` and `└` are not read: keep the symbols, and put each \
                    paragraph in a `zed`, `schema`, `axdef` or `gendef` environment"
                }
                false => "Z stands in `zed`, `schema`, `axdef` and `gendef` environments",
            };
            (blocks.is_empty() && !diagnostics.iter().any(Diagnostic::is_error))
                .then(|| Diagnostic::error(format!("{} has no Z in it", path.display())).help(help))
        }
        Err(cause) => Some(
            Diagnostic::error(format!("cannot read {}: {cause}", path.display()))
                .help("give the path of a Z specification, such as `tank.tex`"),
        ),
    };
    scanner.document.diagnostics.extend(error);
    scanner.document
}

impl Scanner<'_> {
    fn file(&mut self, path: &Path, bytes: &[u8]) {
        let file = self.document.sources.add(path, bytes);
        let text = self.document.sources.file(file).text.clone();
        self.is_for_fuzz |= ["{fuzz}", "fuzz]"].iter().any(|style| text.contains(style));
        let mut from = 0;
        while self.document.diagnostics.len() < MAX_ERRORS {
            let mut prose = Prose::lexer(&text);
            prose.bump(from);
            let Some(found) = prose.find_map(Result::ok) else { return };
            let (range, slice) = (prose.span(), prose.slice());
            let span = Span { file, start: range.start as u32, end: range.end as u32 };
            let argument = slice.split(['{', '}']).nth(1).unwrap_or_default();
            from = match found {
                Prose::Comment if self.is_for_fuzz && lexer::is_hidden_line(&text, range.start) => {
                    range.start + 2
                }
                Prose::Comment => {
                    self.comment(&text, span);
                    range.end
                }
                Prose::Begin => self.environment(argument, &text, span),
                Prose::Input => {
                    self.input(argument.trim(), span);
                    range.end
                }
                Prose::Verbatim => {
                    let ends = [slice.chars().last().unwrap_or('\n'), '\n'];
                    let rest = text[range.end..].split_inclusive(ends).next();
                    range.end + rest.map_or(0, str::len)
                }
                Prose::End => return,
            };
        }
    }

    /// Returns where the prose goes on.
    fn environment(&mut self, name: &str, text: &str, span: Span) -> usize {
        let (start, end) = (span.end as usize, format!(r"\end{{{name}}}"));
        let is_formal = lists(FORMAL, name);
        if lists(VERBATIM, name) || (is_formal && std::mem::take(&mut self.skips_next)) {
            return text[start..].find(&end).map_or(text.len(), |at| start + at + end.len());
        }
        let report = match name {
            "class" => Diagnostic::error("Object-Z classes are not supported")
                .help("write the state and each operation as a schema"),
            "circus" | "circusaction" => Diagnostic::error("Circus is not supported")
                .help("keep the schemas, and leave out the processes"),
            "theorem" => Diagnostic::warning("this theorem is not read")
                .help("to have it checked in every state, put it in a schema named `Invariant`"),
            _ if !is_formal => return start,
            _ => {
                let tokens = lexer::tokenize(text, start, span.file, self.is_for_fuzz);
                let last = tokens[tokens.len() - 1].clone();
                match *last.text == end {
                    true => self.document.blocks.push(Block { name: name.into(), span, tokens }),
                    false => self.document.diagnostics.push(
                        Diagnostic::error(format!("this `{name}` never ends"))
                            .at(span)
                            .help(format!("close it with `{end}`")),
                    ),
                }
                return last.span.end as usize;
            }
        };
        self.document.diagnostics.push(report.at(span));
        start
    }

    fn comment(&mut self, text: &str, span: Span) {
        let line = &text[span.range()];
        let tokens = |rest: &str| tokens_of_line(text, rest, span.end as usize, span.file);
        if let Some(rest) = line.trim_start_matches(['%', ' ']).strip_prefix("hil:") {
            return self.role(&tokens(rest), span);
        }
        let Some(directive) = line.strip_prefix("%%") else { return };
        let (name, rest) = directive.split_once([' ', '\t']).unwrap_or((directive, ""));
        if name == "unchecked" {
            self.skips_next = true;
        } else if lists(DIRECTIVES, name) {
            self.document.blocks.push(Block { name: name.into(), span, tokens: tokens(rest) });
        }
    }

    fn role(&mut self, tokens: &[Token], span: Span) {
        let words = tokens[1.min(tokens.len() - 1)..].iter().filter(|it| it.kind == Kind::Word);
        let schemas: Vec<Ident> =
            words.map(|word| Ident { name: word.text.clone(), span: word.span }).collect();
        let role = match (&*tokens[0].text, schemas.len()) {
            ("state", 1) => Role::State,
            ("init", 1) => Role::Init,
            ("operations", 1..) => Role::Operations,
            _ => {
                let help = "write `% hil: state S`, `% hil: init I` or `% hil: operations A, B`";
                let error = Diagnostic::error("this comment gives no schema a role");
                return self.document.diagnostics.push(error.at(span).help(help));
            }
        };
        self.document.roles.push(StatedRole { role, schemas });
    }

    fn input(&mut self, name: &str, span: Span) {
        let has_extension = Path::new(name).extension().is_some();
        let path =
            self.folder.join(if has_extension { name.into() } else { format!("{name}.tex") });
        if self.seen.contains(&path) {
            return;
        }
        self.seen.push(path.clone());
        let report = if self.seen.len() > MAX_FILES {
            Diagnostic::error(format!("the document has more than {MAX_FILES} files"))
                .help("put the specification in a document of its own")
        } else {
            let cause = match (self.read_file)(&path) {
                Ok(bytes) => return self.file(&path, &bytes),
                Err(cause) => cause,
            };
            let message = format!("cannot read {}: {cause}", path.display());
            // LaTeX may find it among its own files.
            let is_missing = cause.kind() == ErrorKind::NotFound;
            if is_missing { Diagnostic::warning(message) } else { Diagnostic::error(message) }
                .help("any Z in it is not part of the model")
        };
        self.document.diagnostics.push(report.at(span));
    }
}

/// The tokens of `rest`, which is the part of `text` that ends at `end`.
fn tokens_of_line(text: &str, rest: &str, end: usize, file: FileId) -> Vec<Token> {
    lexer::tokenize(&text[..end], end - rest.len(), file, false)
}
