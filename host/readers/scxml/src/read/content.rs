//! Executable content.

use hil_model::{Diagnostic, Expr};
use itertools::Itertools;

use super::{MAX_DEPTH, Reader};
use crate::chart::{Block, Destination, Send, Statement};
use crate::events::is_name;
use crate::xml::{Element, Text};

const STATEMENTS: &[&str] = &["assign", "cancel", "if", "log", "raise", "send"];
/// What editors keep their drawing in. Any other foreign element here would be an action.
const DRAWINGS: &[&str] = &["editorinfo", "metadata"];
const OWN_PROCESSOR: &[&str] = &["scxml", "http://www.w3.org/TR/scxml/#SCXMLEventProcessor"];
const HTTP_PROCESSOR: &str = "http://www.w3.org/TR/scxml/#BasicHTTPEventProcessor";

impl Reader<'_> {
    pub(super) fn block(&mut self, parent: Element, depth: usize) -> Block {
        parent.children().flat_map(|child| self.statement(child, parent, depth)).collect()
    }

    fn statement(&mut self, element: Element, parent: Element, depth: usize) -> Block {
        let statements = match element.name() {
            _ if self.has_given_up() => return Block::new(),
            name if element.is_foreign() && DRAWINGS.contains(&name) => return Block::new(),
            name if element.is_foreign() => Err(element.error(
                format!("<{name}> is an action of another platform"),
                "say what it does with <send> or <assign>",
            )),
            "log" => self.unused(element.attribute("expr")),
            "assign" => self.assign(element).map(|it| vec![it]),
            "if" => self.conditional(element, depth).map(|it| vec![it]),
            "raise" | "send" => self.send(element),
            "cancel" => element
                .allow_attributes(&["sendid", "sendidexpr"])
                .and_then(|()| required(element, "sendid"))
                .map(|id| vec![Statement::Cancel(id)]),
            _ => Err(element.misplaced(parent, STATEMENTS)),
        };
        self.report(statements).unwrap_or_default()
    }

    /// What is left of expressions whose values nothing reads: that they must not fail.
    fn unused<'t>(&self, texts: impl IntoIterator<Item = Text<'t>>) -> Result<Block, Diagnostic> {
        texts.into_iter().map(|text| self.scope.unused(text)).flatten_ok().collect()
    }

    /// No event that the chart causes carries data, so all that counts is whether this can fail.
    pub(super) fn done_data(&mut self, element: Element) -> Block {
        self.report_all(element.allow_children(&["param", "content"]));
        let contents = element.all("content").filter_map(|it| it.attribute("expr")).map(Ok);
        let texts: Result<Vec<_>, _> =
            element.all("param").map(|param| self.param(param)).chain(contents).collect();
        let statements = texts.and_then(|texts| self.unused(texts));
        self.report(statements).unwrap_or_default()
    }

    /// The text of its value.
    fn param<'t>(&self, param: Element<'t>) -> Result<Text<'t>, Diagnostic> {
        param.allow_attributes(&["name", "expr", "location"])?;
        let Some(location) = param.attribute("location") else { return param.required("expr") };
        if !location.trimmed().starts_with("_event.data") {
            self.scope.datum(location.trimmed(), location.span)?;
        }
        Ok(location)
    }

    fn assign(&mut self, element: Element) -> Result<Statement, Diagnostic> {
        element.allow_attributes(&["location", "expr"])?;
        let location = element.required("location")?;
        let symbol = self.scope.datum(location.trimmed(), location.span)?;
        let ty = self.scope.symbols[symbol.index()].ty.clone();
        let text = element.expression().map_or_else(|| element.required("expr"), Ok)?;
        Ok(Statement::Assign(symbol, self.scope.value(text, Some(&ty))?.0))
    }

    fn conditional(&mut self, element: Element, depth: usize) -> Result<Statement, Diagnostic> {
        if depth == MAX_DEPTH {
            let message = format!("<if> is nested more than {MAX_DEPTH} deep");
            return Err(element.error(message, "join conditions with `&amp;&amp;`"));
        }
        element.allow_attributes(&["cond"])?;
        let mut arms = Vec::new();
        let mut arm = (self.scope.condition(element.required("cond")?)?, Block::new());
        let mut has_else = false;
        for child in element.children() {
            if child.is_foreign() || !["elseif", "else"].contains(&child.name()) {
                arm.1.extend(self.statement(child, element, depth + 1));
                continue;
            }
            if has_else {
                return Err(child.error("this follows <else/>", "put <else/> last"));
            }
            if let Some(inside) = child.children().find(|it| !it.is_foreign()) {
                let help = format!("write an empty <{}/>, and the actions after it", child.name());
                return Err(inside.error(format!("<{}> holds nothing", child.name()), help));
            }
            has_else = child.name() == "else";
            child.allow_attributes(if has_else { &[] } else { &["cond"] })?;
            let condition = match has_else {
                true => Expr::truth(true, child.span()),
                false => self.scope.condition(child.required("cond")?)?,
            };
            arms.push(std::mem::replace(&mut arm, (condition, Block::new())));
        }
        arms.push(arm);
        Ok(Statement::If(arms))
    }

    fn send(&mut self, element: Element) -> Result<Block, Diagnostic> {
        #[rustfmt::skip]
        const OF_SEND: &[&str] = &[
            "event", "eventexpr", "target", "targetexpr", "type", "typeexpr", "id", "idlocation",
            "delay", "delayexpr", "namelist",
        ];
        let is_raise = element.name() == "raise";
        element.allow_attributes(if is_raise { &["event"] } else { OF_SEND })?;
        self.report_all(element.allow_children(if is_raise { &[] } else { &["param"] }));
        if let Some(location) = element.attribute("idlocation") {
            return Err(location.error("data cannot hold the id of a send", "give it an `id`"));
        }
        let event = required(element, "event")?;
        if !is_name(&event) {
            let help = "name one event, without spaces or `*`";
            return Err(element.error("this is no name of an event", help));
        }
        let delay_us = match (element.attribute("delayexpr"), element.attribute("delay")) {
            (Some(text), _) => quoted(text).map(|delay| micros(delay, text)).transpose()?,
            (None, Some(text)) => Some(micros(text.trimmed(), text)?),
            (None, None) => Some(0),
        };
        let is_delayed = delay_us != Some(0);
        let destination = match is_raise {
            true => Destination::InternalQueue,
            false => destination(element, is_delayed)?,
        };
        let mut statements = self.unused(element.attribute("delayexpr"))?;
        let mut payload = Vec::new();
        if let Some(list) = element.attribute("namelist") {
            for name in list.value.split_whitespace() {
                let symbol = self.scope.datum(name, list.span)?;
                let ty = self.scope.symbols[symbol.index()].ty.clone();
                payload.push((name.to_owned(), ty, Expr::symbol(symbol, list.span)));
            }
        }
        for param in element.all("param") {
            let text = self.param(param)?;
            if destination == Destination::InternalQueue {
                statements.extend(self.scope.unused(text)?);
            }
            let (value, ty) = self.scope.value(text, None)?;
            payload.push((param.required("name")?.trimmed().to_owned(), ty, value));
        }
        if is_delayed && !payload.is_empty() {
            let help = "keep the value in <data> until the timeout";
            return Err(element.error("a delayed event cannot carry data", help));
        }
        let id = element.attribute("id").map(|id| id.trimmed().to_owned());
        let span = element.span();
        self.chart.sends.push(Send { event, span, destination, is_delayed, delay_us, id, payload });
        statements.push(Statement::Send(self.chart.sends.len() - 1));
        Ok(statements)
    }
}

/// Refuses what the standard answers with an error event, in place of sending anything.
fn destination(send: Element, is_delayed: bool) -> Result<Destination, Diagnostic> {
    let refused = |what: &str, error: &str| {
        let help = "for an output of the chart, write `target=\"#_parent\"` and no `type`";
        Err(send.error(format!("{what}, so it raises `{error}`"), help))
    };
    let (processor, target) = (fixed(send, "type")?, fixed(send, "target")?);
    match (processor.as_deref(), target.as_deref()) {
        (Some(HTTP_PROCESSOR), Some(url)) if url.starts_with("http") => Ok(Destination::Remote),
        (Some(HTTP_PROCESSOR), _) => refused("this send has no URL", "error.communication"),
        (Some(other), _) if !OWN_PROCESSOR.contains(&other) => {
            refused("the standard has no such `type` of send", "error.execution")
        }
        (_, Some("#_internal")) if !is_delayed => Ok(Destination::InternalQueue),
        (_, None | Some("#_internal")) => Ok(Destination::ExternalQueue),
        (_, Some("#_parent")) => Ok(Destination::Parent),
        (_, Some(session)) if session.starts_with("#_scxml_") => Ok(Destination::Remote),
        (_, Some(invoked)) if invoked.starts_with("#_") => {
            refused("the chart has not invoked this send's target", "error.communication")
        }
        _ => refused("the standard has no such `target` of a send", "error.execution"),
    }
}

/// The string, where an expression is nothing else.
fn quoted(text: Text<'_>) -> Option<&str> {
    let inside = |quote| text.trimmed().strip_prefix(quote)?.strip_suffix(quote);
    inside('\'').or(inside('"')).filter(|it| !it.contains(['\'', '"', '\\']))
}

/// The attribute `name`, or the string in the attribute `nameexpr`.
fn fixed(element: Element, name: &str) -> Result<Option<String>, Diagnostic> {
    let Some(text) = element.attribute(&format!("{name}expr")) else {
        return Ok(element.attribute(name).map(|text| text.trimmed().to_owned()));
    };
    match quoted(text) {
        Some(string) => Ok(Some(string.to_owned())),
        None => Err(text.error(
            format!("the `{name}` cannot be computed"),
            format!("write `{name}=\"…\"`, in an <if> for each case"),
        )),
    }
}

fn required(element: Element, name: &str) -> Result<String, Diagnostic> {
    match fixed(element, name)?.filter(|text| !text.is_empty()) {
        Some(text) => Ok(text),
        None => element.required(name).map(|text| text.trimmed().to_owned()),
    }
}

/// `delay` is what `text` says. A bare number counts milliseconds, as interpreters take it.
fn micros(delay: &str, text: Text) -> Result<u64, Diagnostic> {
    let number = delay.trim_end_matches(char::is_alphabetic);
    let units = [("", 1e3), ("ms", 1e3), ("s", 1e6), ("m", 6e7), ("h", 3.6e9), ("d", 8.64e10)];
    let unit = units.iter().find(|(name, _)| *name == &delay[number.len()..]);
    match (number.trim_end().parse::<f64>(), unit) {
        (Ok(0.0), Some(_)) => Ok(0),
        (Ok(amount @ 0.0..), Some((_, us))) => Ok(((amount * us).round() as u64).max(1)),
        _ => Err(text.error("this is no delay", "write a time such as `500ms` or `1.5s`")),
    }
}
