//! XML within limits, and its elements with their places.

use hil_model::{Diagnostic, FileId, Span, did_you_mean};
use itertools::Itertools;
use roxmltree::{Document, Error, Node, ParsingOptions};

const NAMESPACE: &str = "http://www.w3.org/2005/07/scxml";
const MAX_NODES: u32 = 200_000;
/// The parser's work grows with the square of each of these.
const MAX_ATTRIBUTES: usize = 500;
const MAX_NAMESPACES: usize = 500;

/// A document type is refused, so no entity is ever declared, fetched or expanded.
pub fn parse(text: &str, file: FileId) -> Result<Document<'_>, Diagnostic> {
    let error = |message: String, at: usize, help: &str| {
        let width = text[at..].chars().next().map_or(0, char::len_utf8);
        let span = Span { file, start: at as u32, end: (at + width) as u32 };
        Diagnostic::error(message).at(span).help(help)
    };
    let tags = || text.match_indices('<').map(|(at, _)| at);
    let is_crowded = |&(start, end): &(usize, usize)| {
        text[start..end].matches('=').nth(MAX_ATTRIBUTES).is_some()
    };
    if let Some((at, _)) = tags().chain([text.len()]).tuple_windows().find(is_crowded) {
        let message =
            format!("this element has more than {MAX_ATTRIBUTES} attributes or `=` signs");
        return Err(error(message, at, "shorten it"));
    }
    if let Some((at, _)) = text.match_indices("xmlns").nth(MAX_NAMESPACES) {
        let message = format!("there are more than {MAX_NAMESPACES} declarations of namespaces");
        return Err(error(message, at, "declare each once, on <scxml>"));
    }
    let options = ParsingOptions { allow_dtd: false, nodes_limit: MAX_NODES, ..Default::default() };
    let last_tag = text.rfind('<').unwrap_or_default();
    Document::parse_with_options(text, options).map_err(|cause| match cause {
        Error::DtdDetected => error(
            "a chart may not have a document type or declare entities".to_owned(),
            text.find("<!DOCTYPE").unwrap_or_default(),
            "remove <!DOCTYPE>, and write out what its entities stand for",
        ),
        Error::NodesLimitReached => error(
            format!("the file has more than {MAX_NODES} elements, comments and texts"),
            last_tag,
            "split the chart",
        ),
        Error::NoRootNode => {
            error("the file has no XML element".to_owned(), 0, "a chart starts with <scxml>")
        }
        Error::UnclosedRootNode | Error::UnexpectedEndOfStream => error(
            "the file ends before its elements are closed".to_owned(),
            last_tag,
            "check that it was saved whole, and that each tag and quote is closed",
        ),
        _ => {
            let help = match cause {
                Error::InvalidAttributeValue(_)
                | Error::InvalidChar(_, b'<', _)
                | Error::MalformedEntityReference(_)
                | Error::UnknownEntityReference(..) => {
                    "inside quotes, write `<` as `&lt;` and `&` as `&amp;`"
                }
                _ => "correct the XML here, or save the chart again from its editor",
            };
            let (row, column) = (cause.pos().row as usize, cause.pos().col as usize);
            let line: usize = text.split_inclusive('\n').take(row - 1).map(str::len).sum();
            let within = text[line..].char_indices().nth(column - 1);
            let at = within.map_or(last_tag, |(at, _)| line + at);
            error(format!("this is not well-formed XML: {cause}"), at, help)
        }
    })
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    node: Node<'a, 'a>,
    file: FileId,
}

/// The value of an attribute, or the text in an element.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub value: &'a str,
    pub span: Span,
    /// As it stands in the file. `None` where it cannot be matched with `value`.
    written: Option<&'a str>,
}

impl<'a> Element<'a> {
    pub fn root(document: &'a Document<'a>, file: FileId) -> Self {
        Element { node: document.root_element(), file }
    }

    pub fn name(self) -> &'a str {
        self.node.tag_name().name()
    }

    /// Whether it belongs to an editor or an extension. Charts often name no namespace at all.
    pub fn is_foreign(self) -> bool {
        self.node.tag_name().namespace().is_some_and(|namespace| namespace != NAMESPACE)
    }

    /// From its start tag to its end tag.
    pub fn extent(self) -> Span {
        let range = self.node.range();
        Span { file: self.file, start: range.start as u32, end: range.end as u32 }
    }

    /// The start tag, as far as its last attribute.
    pub fn span(self) -> Span {
        let start = self.node.range().start;
        let tag = &self.node.document().input_text()[self.node.range()];
        let name_end = || start + tag.find([' ', '\t', '\n', '/', '>']).unwrap_or(tag.len());
        let end = self.node.attributes().next_back().map_or_else(name_end, |it| it.range().end);
        Span { end: end as u32, ..self.extent() }
    }

    pub fn children(self) -> impl Iterator<Item = Element<'a>> {
        self.node.children().filter(Node::is_element).map(move |node| Element { node, ..self })
    }

    /// The children that SCXML defines, if they have this name.
    pub fn all(self, name: &'a str) -> impl Iterator<Item = Element<'a>> {
        self.children().filter(move |child| !child.is_foreign() && child.name() == name)
    }

    /// Editors save an attribute that was left blank, which is as good as none.
    pub fn attribute(self, name: &str) -> Option<Text<'a>> {
        let mut own = self.node.attributes().filter(|it| it.namespace().is_none());
        let attribute = own.find(|it| it.name() == name && !it.value().trim().is_empty())?;
        let range = attribute.range_value();
        let span = Span { file: self.file, start: range.start as u32, end: range.end as u32 };
        let written = self.node.document().input_text().get(range);
        Some(Text { value: attribute.value(), span, written })
    }

    pub fn required(self, name: &str) -> Result<Text<'a>, Diagnostic> {
        self.attribute(name).ok_or_else(|| {
            self.error(format!("<{}> has no `{name}`", self.name()), format!("add `{name}=\"…\"`"))
        })
    }

    /// The attribute `expr`, or else the text inside.
    pub fn expression(self) -> Option<Text<'a>> {
        let texts = self.node.children().filter(Node::is_text).filter_map(|node| node.text());
        let value = texts.filter(|text| !text.trim().is_empty()).exactly_one().ok();
        let inside = value.map(|value| Text { value, span: self.extent(), written: None });
        self.attribute("expr").or(inside)
    }

    /// A misspelt attribute would silently change what the chart means.
    pub fn allow_attributes(self, known: &[&str]) -> Result<(), Diagnostic> {
        let mut own = self.node.attributes().filter(|it| it.namespace().is_none());
        let Some(unknown) = own.find(|it| !known.contains(&it.name())) else { return Ok(()) };
        let range = unknown.range_qname();
        let span = Span { file: self.file, start: range.start as u32, end: range.end as u32 };
        let message = format!("<{}> has no attribute `{}`", self.name(), unknown.name());
        let help = did_you_mean(unknown.name(), known.iter().copied());
        Err(Diagnostic::error(message).at(span).help(help.unwrap_or("remove it".to_owned())))
    }

    /// The error for a child that is none of `known`.
    pub fn misplaced(self, parent: Element, known: &[&str]) -> Diagnostic {
        let refused = |help| self.error(format!("<{}> is not supported", self.name()), help);
        match self.name() {
            "script" => refused("say what the script does with <assign> and <if>"),
            "invoke" => {
                refused("model the service's requests as <send>, and its replies as events")
            }
            "content" if parent.name() == "send" => refused("send each value as a <param>"),
            "foreach" => refused("data are booleans and integers, so write out each turn"),
            name => self.error(
                format!("<{name}> cannot stand in <{}>", parent.name()),
                did_you_mean(name, known.iter().copied()).unwrap_or_else(|| match known {
                    [] => "remove it".to_owned(),
                    _ => format!("it may hold: {}", known.join(", ")),
                }),
            ),
        }
    }

    pub fn allow_children(self, known: &[&str]) -> impl Iterator<Item = Diagnostic> {
        let unknown = self.children().filter(|it| !it.is_foreign() && !known.contains(&it.name()));
        unknown.map(move |child| child.misplaced(self, known))
    }

    pub fn error(self, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.span()).help(help)
    }
}

impl<'a> Text<'a> {
    pub fn trimmed(self) -> &'a str {
        self.value.trim()
    }

    pub fn error(self, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.span).help(help)
    }

    /// For each byte of the value and for its end, the offset in the file, where `&lt;` is longer.
    pub fn offsets(self) -> Option<Vec<u32>> {
        let (written, mut at) = (self.written?, 0);
        let mut offsets = Vec::with_capacity(self.value.len() + 1);
        for character in self.value.chars() {
            offsets.extend(std::iter::repeat_n(self.span.start + at as u32, character.len_utf8()));
            let rest = written.get(at..)?;
            at += if rest.starts_with('&') { rest.find(';')? + 1 } else { character.len_utf8() };
        }
        offsets.push(self.span.end);
        Some(offsets)
    }
}
