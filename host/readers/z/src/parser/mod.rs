//! Builds paragraphs from tokens. After an error it goes on with the next environment.

mod atom;
mod operators;
mod paragraph;
mod term;

use hil_model::{Diagnostic, Span};

use self::operators::{Fixity, Operators};
use crate::document::{Block, MAX_ERRORS};
use crate::lexer::{self, Kind, Token};
use crate::syntax::{Ident, Paragraph, Term};

const MAX_NESTING: usize = 500;

type Parsed<T> = Result<T, Diagnostic>;

pub fn paragraphs(blocks: &[Block], diagnostics: &mut Vec<Diagnostic>) -> Vec<Paragraph> {
    let (mut operators, mut paragraphs) = (Operators::toolkit(), Vec::new());
    for block in blocks {
        let parsed = match &*block.name {
            "zed" | "syntax" | "schema" | "axdef" | "gendef" | "zsection" => {
                let tokens = operators.without_layout(&block.tokens);
                Parser::new(&tokens, &mut operators).environment(&block.name, &mut paragraphs)
            }
            _ => directive(block, &mut operators),
        };
        diagnostics.extend(parsed.err());
        if diagnostics.len() >= MAX_ERRORS {
            break;
        }
    }
    paragraphs
}

/// A formula that defines part of the toolkit, as if it all stood at `span`.
pub fn toolkit_formula(text: &str, span: Span) -> Term {
    let mut tokens = lexer::tokenize(text, 0, span.file, false);
    tokens.iter_mut().for_each(|token| token.span = span);
    Parser::new(&tokens, &mut Operators::toolkit()).term().expect("the toolkit is well formed")
}

fn directive(block: &Block, operators: &mut Operators) -> Parsed<()> {
    let fixity = match &*block.name {
        "inop" => {
            let priority = block.tokens.iter().rfind(|token| token.kind == Kind::Number);
            match priority.and_then(|token| token.text.parse().ok()) {
                Some(priority @ 1..=6) => Fixity::priority(priority),
                _ => {
                    let error = Diagnostic::error("this directive has no priority from 1 to 6");
                    return Err(error.at(block.span).help(r"write it as `%%inop \symbol 3`"));
                }
            }
        }
        "postop" => Fixity::Postfix,
        "inrel" => Fixity::InfixRelation,
        "prerel" => Fixity::PrefixRelation,
        "ingen" => Fixity::GENERIC,
        "pregen" => Fixity::Prefix,
        _ => Fixity::Ignored,
    };
    let words = block.tokens.iter().filter(|token| token.kind == Kind::Word);
    words.for_each(|word| operators.declare(&word.text, fixity));
    Ok(())
}

struct Parser<'a> {
    /// The last is a [`Kind::End`].
    tokens: &'a [Token],
    position: usize,
    depth: usize,
    operators: &'a mut Operators,
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a [Token], operators: &'a mut Operators) -> Self {
        Parser { tokens, position: 0, depth: 0, operators }
    }

    fn ahead(&self, distance: usize) -> &'a Token {
        &self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &'a Token {
        self.ahead(0)
    }

    fn next(&mut self) -> &'a Token {
        let token = self.peek();
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    fn eat(&mut self, fixed: &str) -> bool {
        self.peek().is_any(fixed) && {
            self.next();
            true
        }
    }

    fn expect(&mut self, fixed: &str) -> Parsed<()> {
        if self.eat(fixed) { Ok(()) } else { Err(self.unexpected(&format!("`{fixed}`"))) }
    }

    fn close(&mut self, opener: &Token, closer: &str) -> Parsed<()> {
        self.expect(closer).map_err(|error| error.label(opener.span, "opened here"))
    }

    /// From `start` to the last token that was taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    fn unexpected(&self, wanted: &str) -> Diagnostic {
        let token = self.peek();
        let help = match (token.kind, &*token.text) {
            (Kind::End, _) => "the paragraph ends too early",
            (_, lexer::BREAK) => "a line may break only beside an infix symbol",
            (_, "\u{fffd}") => "save the file as UTF-8",
            (_, "}") => r"the brackets of a set are `\{` and `\}`",
            (_, ":" | "==" | "::=" | r"\defs") => r"end the line before this one with `\\`",
            (_, text) if !text.is_ascii() => "write the symbol as its LaTeX command",
            _ => r"check the brackets, and that `\\` ends each line",
        };
        Diagnostic::error(format!("expected {wanted}, found `{}`", token.text))
            .at(token.span)
            .help(help)
    }

    /// Any word, operator or not.
    fn word(&mut self) -> Parsed<Ident> {
        if self.peek().kind != Kind::Word {
            return Err(self.unexpected("a name"));
        }
        let token = self.next();
        Ok(Ident { name: token.text.clone(), span: token.span })
    }

    fn is_name(&self, token: &Token) -> bool {
        token.kind == Kind::Word && self.operators.of(token).is_none()
    }

    /// A name as it is declared: an operator has `\_` for each operand.
    fn declared_name(&mut self) -> Parsed<Ident> {
        let opener = self.peek();
        let is_bracketed = self.eat("(");
        self.eat("_");
        let name = self.word()?;
        self.eat("_");
        if is_bracketed {
            self.close(opener, ")")?;
        }
        Ok(name)
    }

    fn separated<T>(
        &mut self,
        separators: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separators) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Items between commas, perhaps none, up to the bracket that closes `opener`.
    fn list<T>(
        &mut self,
        opener: &Token,
        closer: &str,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let items = if self.peek().is(closer) { Vec::new() } else { self.separated(",", item)? };
        self.close(opener, closer)?;
        Ok(items)
    }

    /// Counts one more level of the tree, until the enclosing [`nested`](Self::nested) ends.
    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let error = Diagnostic::error(format!("this is nested more than {MAX_NESTING} deep"));
            return Err(error.at(self.peek().span).help("give its parts names"));
        }
        Ok(())
    }

    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = self.depth;
        self.descend()?;
        let result = inside(self);
        self.depth = outer;
        result
    }
}
