//! Takes the `DEFINITIONS` clause out of a machine, and expands its uses.
//!
//! Expansion works on tokens, so a definition that is never used is never parsed. Each body and
//! argument is wrapped in invisible parentheses, so that it stands as one unit, as in ProB.

use std::collections::BTreeMap;

use hil_model::{Diagnostic, FileId, Name, SourceFile, Sources};
use itertools::Itertools;

use crate::lexer::{self, CLAUSES, Kind, Token};

/// Stops definitions that double in size at each level.
const MAX_EXPANDED_TOKENS: usize = 4_000_000;
const MAX_EXPANSION_DEPTH: usize = 200;

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: Token,
    parameters: Vec<Name>,
    body: Vec<Token>,
}

#[derive(Debug, Default)]
pub struct Definitions(BTreeMap<Name, Definition>);

/// What a `DEFINITIONS` clause holds.
#[derive(Default)]
pub struct Clause {
    pub definitions: Vec<Definition>,
    /// Strings that name files of further definitions.
    pub files: Vec<Token>,
}

/// Removes the clause from `tokens`.
pub fn extract(tokens: &mut Vec<Token>) -> Result<Clause, Diagnostic> {
    let mut clause = Clause::default();
    let all = std::mem::replace(tokens, Vec::with_capacity(tokens.len()));
    let mut unread = &all[..];
    while let [token, after @ ..] = unread {
        unread = after;
        if !token.is_any(&["DEFINITIONS", "EXPRESSIONS", "PREDICATES"]) {
            tokens.push(token.clone());
            continue;
        }
        let mut rest;
        (rest, unread) = after.split_at(clause_len(after));
        while let [first, after @ ..] = rest {
            let (parameters, after) = match header(rest) {
                Some(found) => found,
                None if first.is(";") => {
                    rest = after;
                    continue;
                }
                None if first.kind == Kind::String => {
                    clause.files.push(first.clone());
                    rest = after;
                    continue;
                }
                None if first.kind == Kind::Stray => return Err(lexer::explain(first)),
                None => {
                    let help = "write `name == text` or `name(a, b) == text`, with `;` between definitions";
                    return Err(Diagnostic::error("expected a definition")
                        .at(first.span)
                        .help(help));
                }
            };
            let ends_body = |at: usize| {
                let next = &after[at + 1..];
                after[at].is(";")
                    && (next
                        .first()
                        .is_none_or(|token| token.kind == Kind::String || token.is(";"))
                        || header(next).is_some())
            };
            let (body, after) =
                after.split_at((0..after.len()).find(|&at| ends_body(at)).unwrap_or(after.len()));
            if let Some(stray) = body.iter().find(|token| token.is("==")) {
                let error = Diagnostic::error("this definition starts inside the one before it")
                    .at(stray.span);
                return Err(error.help("put `;` between definitions"));
            }
            clause.definitions.push(Definition {
                name: first.clone(),
                parameters,
                body: body.to_vec(),
            });
            rest = after;
        }
    }
    Ok(clause)
}

/// The name, the parameters and the text of each definition in those files that are B. Comments
/// are left out.
pub fn definitions_as_text(sources: &Sources) -> Vec<(String, (Vec<String>, String))> {
    let of_file = |file: &SourceFile| {
        let mut tokens = lexer::tokenize(&file.text, FileId::default()).ok()?;
        let as_text = |Definition { name, parameters, body }| {
            let spaced = body.iter().scan(0, |end, Token { span, .. }| {
                let gap = if std::mem::replace(end, span.end) == span.start { "" } else { " " };
                Some(gap.to_owned() + &file.text[span.range()])
            });
            let parameters = parameters.iter().map(ToString::to_string).collect();
            (name.text.to_string(), (parameters, spaced.collect()))
        };
        Some(extract(&mut tokens).ok()?.definitions.into_iter().map(as_text).collect_vec())
    };
    // The top machine's come last, as they override the others.
    sources.files().iter().rev().filter_map(of_file).flatten().collect()
}

/// The clause ends at the next clause, or at the `END` of the machine.
fn clause_len(tokens: &[Token]) -> usize {
    let (mut blocks, mut loops) = (0, 0);
    let ends_clause = |token: &Token| {
        if token.is_any(&[
            "BEGIN", "PRE", "ASSERT", "IF", "SELECT", "CASE", "EITHER", "CHOICE", "ANY", "LET",
            "VAR", "WHILE", "WITNESS",
        ]) {
            blocks += 1;
        }
        blocks -= i32::from(token.is("END"));
        loops += i32::from(token.is("WHILE")) - i32::from(token.is("VARIANT"));
        let is_loop_invariant = loops > 0 && token.is("INVARIANT");
        token.kind == Kind::End || blocks < 0 || (token.is_any(CLAUSES) && !is_loop_invariant)
    };
    tokens.iter().position(ends_clause).unwrap_or(tokens.len())
}

/// The parameters of the definition that starts `tokens`, and what follows its `==`.
fn header(tokens: &[Token]) -> Option<(Vec<Name>, &[Token])> {
    let (name, rest) = tokens.split_first()?;
    let len = rest
        .iter()
        .position(|token| !(token.kind == Kind::Name || token.is_any(&["(", ",", ")"])))?;
    let is_header = name.kind == Kind::Name && rest[len].is("==") && (len == 0 || rest[0].is("("));
    let parameters = rest[..len].iter().filter(|token| token.kind == Kind::Name);
    is_header.then(|| (parameters.map(|token| token.text.clone()).collect(), &rest[len + 1..]))
}

impl Definitions {
    /// Adds the definitions of one file. They override those that were added before.
    pub fn add(&mut self, definitions: Vec<Definition>) -> Result<(), Diagnostic> {
        if let Some(again) =
            definitions.iter().duplicates_by(|definition| &definition.name.text).next()
        {
            let error = Diagnostic::error(format!("`{}` is defined twice", again.name.text))
                .at(again.name.span);
            return Err(error.help("remove or rename one of the definitions"));
        }
        self.0.extend(
            definitions.into_iter().map(|definition| (definition.name.text.clone(), definition)),
        );
        Ok(())
    }

    /// ProB gives each function that it computes itself a dummy body, beside a definition of its
    /// type. Drops those bodies, so that a use means what `check::library` says, or is an error.
    pub fn drop_external(&mut self) {
        let external = |name: &Name| {
            let kinds = ["EXTERNAL_FUNCTION_", "EXTERNAL_PREDICATE_", "EXTERNAL_SUBSTITUTION_"];
            kinds.iter().find_map(|kind| name.strip_prefix(kind)).map(Name::from)
        };
        for name in self.0.keys().filter_map(external).collect_vec() {
            self.0.remove(&name);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Definition> {
        self.0.values()
    }

    pub fn expand(&self, tokens: &[Token]) -> Result<Vec<Token>, Diagnostic> {
        let mut expansion = Expansion { definitions: self, inside: Vec::new(), produced: 0 };
        expansion.expand(tokens, &BTreeMap::new())
    }
}

struct Expansion<'a> {
    definitions: &'a Definitions,
    /// The definitions whose bodies are being expanded, outermost first.
    inside: Vec<Name>,
    produced: usize,
}

impl Expansion<'_> {
    fn expand(
        &mut self,
        mut tokens: &[Token],
        arguments: &BTreeMap<Name, Vec<Token>>,
    ) -> Result<Vec<Token>, Diagnostic> {
        let mut expanded = Vec::with_capacity(tokens.len());
        while let [token, rest @ ..] = tokens {
            tokens = rest;
            let is_field = expanded.last().is_some_and(|previous: &Token| previous.is("'"));
            let name = (token.kind == Kind::Name && !is_field).then_some(&token.text);
            let mut used = token.clone();
            let unit = if let Some(argument) = name.and_then(|name| arguments.get(name)) {
                argument.clone()
            } else if let Some(definition) = name.and_then(|name| self.definitions.0.get(name)) {
                let given = split_arguments(definition, &mut used, &mut tokens)?;
                self.body(definition, &used, &given, arguments)?
            } else {
                expanded.push(used);
                continue;
            };
            self.produced += unit.len();
            if self.produced > MAX_EXPANDED_TOKENS {
                let message =
                    format!("definitions expand to more than {MAX_EXPANDED_TOKENS} tokens");
                return Err(Diagnostic::error(message)
                    .at(used.span)
                    .help("make the repeated part a constant"));
            }
            match &unit[..] {
                [only] => expanded.push(Token { kind: only.kind, text: only.text.clone(), ..used }),
                _ => {
                    expanded.push(Token { kind: Kind::Open, ..used.clone() });
                    expanded.extend(unit);
                    expanded.push(Token { kind: Kind::Close, pragmas: None, ..used });
                }
            }
        }
        Ok(expanded)
    }

    fn body(
        &mut self,
        definition: &Definition,
        used: &Token,
        given: &[&[Token]],
        outer: &BTreeMap<Name, Vec<Token>>,
    ) -> Result<Vec<Token>, Diagnostic> {
        if let Some(start) = self.inside.iter().position(|name| *name == used.text) {
            let cycle = self.inside[start..].iter().chain([&used.text]).join(" -> ");
            let error =
                Diagnostic::error(format!("definitions use each other in a cycle: {cycle}"))
                    .at(used.span);
            return Err(error.help(
                "a definition is replaced by its text, so use a constant function for recursion",
            ));
        }
        if self.inside.len() > MAX_EXPANSION_DEPTH {
            let message = format!("definitions are nested more than {MAX_EXPANSION_DEPTH} deep");
            return Err(Diagnostic::error(message).at(used.span).help("flatten them"));
        }
        // Arguments count towards the depth, but may use this very definition.
        self.inside.push("an argument".into());
        let given: Vec<_> =
            given.iter().map(|argument| self.expand(argument, outer)).try_collect()?;
        self.inside.pop();
        self.inside.push(used.text.clone());
        let body = self
            .expand(&definition.body, &definition.parameters.iter().cloned().zip(given).collect());
        self.inside.pop();
        body
    }
}

/// Takes the arguments of a use off `tokens`, and widens the span of `used` over them.
fn split_arguments<'t>(
    definition: &Definition,
    used: &mut Token,
    tokens: &mut &'t [Token],
) -> Result<Vec<&'t [Token]>, Diagnostic> {
    let mut given = Vec::new();
    if !definition.parameters.is_empty() && tokens.first().is_some_and(|token| token.is("(")) {
        let (mut depth, mut start) = (0, 1);
        for (at, token) in tokens.iter().enumerate() {
            depth += token.nesting();
            if depth == 0 || (depth == 1 && token.is(",")) {
                given.push(&tokens[start..at]);
                start = at + 1;
            }
            if depth == 0 {
                used.span = used.span.to(token.span);
                break;
            }
        }
        *tokens = &tokens[start..];
    }
    if given.len() == definition.parameters.len() {
        return Ok(given);
    }
    Err(Diagnostic::error(format!("`{}` is given the wrong number of arguments", used.text))
        .at(used.span)
        .label(definition.name.span, "defined here")
        .help(format!("write `{}({})`", used.text, definition.parameters.join(", "))))
}
