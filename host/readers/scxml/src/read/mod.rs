//! Turns the elements of a file into a [`Chart`], and reports every mistake in them.

mod content;
mod data;
mod transitions;

use hil_model::Diagnostic;
use itertools::Itertools;

use crate::chart::{Chart, Kind, State, StateId};
use crate::names::identifier;
use crate::script::Scope;
use crate::xml::Element;

const MAX_STATES: usize = 2_000;
const MAX_TRANSITIONS: usize = 5_000;
/// Of states in states, and of `<if>` in `<if>`.
const MAX_DEPTH: usize = 64;
/// Reading stops after this many.
const MAX_ERRORS: usize = 100;

struct Reader<'a> {
    chart: Chart,
    /// By state.
    elements: Vec<Element<'a>>,
    scope: Scope,
    errors: Vec<Diagnostic>,
}

/// `stem` names a chart that does not name itself.
pub fn chart(root: Element, stem: &str) -> Result<Chart, Vec<Diagnostic>> {
    if root.is_foreign() || root.name() != "scxml" {
        let help = match root.children().chain([root]).any(|it| it.name() == "Statechart") {
            true => "it is itemis CREATE's own file: give the one that its SCXML generator writes",
            false => "a chart starts with <scxml xmlns=\"http://www.w3.org/2005/07/scxml\">",
        };
        return Err(vec![root.error("this is not an SCXML chart", help)]);
    }
    let name = identifier(root.attribute("name").map_or(stem, |name| name.trimmed()));
    let mut reader = Reader {
        chart: Chart { name, ..Chart::default() },
        elements: Vec::new(),
        scope: Scope::default(),
        errors: Vec::new(),
    };
    reader.state(root, None, 0).map_err(|error| vec![error])?;
    if reader.chart.states[0].children.is_empty() {
        reader.report(Err::<(), _>(root.error("the chart has no states", "add a <state>")));
    }
    reader.data(root);
    reader.transitions();
    let Reader { chart, scope, errors, .. } = reader;
    if !errors.is_empty() {
        let place = |error: &Diagnostic| error.labels.first().map(|label| label.span);
        return Err(errors.into_iter().sorted_by_key(place).collect());
    }
    let readings = scope.readings.into_iter().map(|((reading, _), symbol)| (symbol, reading));
    Ok(Chart { symbols: scope.symbols, readings: readings.collect(), ..chart })
}

/// The kind of state that an element declares, with the attributes and children that it may have.
fn grammar(name: &str) -> Option<(Kind, &'static [&'static str], &'static [&'static str])> {
    #[rustfmt::skip]
    const IN_STATE: &[&str] = &[
        "state", "parallel", "history", "datamodel", "onentry", "onexit", "transition",
        "initial", "final",
    ];
    Some(match name {
        "scxml" => (
            Kind::State,
            &["initial", "name", "version", "datamodel", "binding"],
            &["state", "parallel", "final", "datamodel", "initial"],
        ),
        "state" => (Kind::State, &["id", "initial"], IN_STATE),
        "parallel" => (Kind::Parallel, &["id"], &IN_STATE[..7]),
        "final" => (Kind::Final, &["id"], &["onentry", "onexit", "donedata"]),
        "history" => (Kind::ShallowHistory, &["id", "type"], &["transition"]),
        _ => return None,
    })
}

impl<'a> Reader<'a> {
    fn report<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.report_all([error])).ok()
    }

    fn report_all(&mut self, errors: impl IntoIterator<Item = Diagnostic>) {
        let room = MAX_ERRORS - self.errors.len();
        self.errors.extend(errors.into_iter().take(room));
    }

    fn has_given_up(&self) -> bool {
        self.errors.len() == MAX_ERRORS
    }

    /// Declares a state and those in it. Fails where a limit is passed.
    fn state(
        &mut self,
        element: Element<'a>,
        parent: Option<StateId>,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        let Some((mut kind, attributes, children)) = grammar(element.name()) else { return Ok(()) };
        let state = self.chart.states.len();
        if state > MAX_STATES {
            let message = format!("the chart has more than {MAX_STATES} states");
            return Err(element.error(message, "split it"));
        }
        if depth > MAX_DEPTH {
            let message = format!("states are nested more than {MAX_DEPTH} deep");
            return Err(element.error(message, "flatten the chart"));
        }
        self.report(element.allow_attributes(attributes));
        self.report_all(element.allow_children(children));
        if kind == Kind::ShallowHistory && self.choice(element, "type", ["shallow", "deep"]) {
            kind = Kind::DeepHistory;
        }
        let id = element.attribute("id");
        if let Some(id) = id
            && let Some(first) = self.scope.states.insert(id.trimmed().to_owned(), state)
        {
            let error = id.error(format!("two states are named `{}`", id.trimmed()), "rename one");
            self.report_all([error.label(self.chart.states[first].span, "the first")]);
        }
        self.elements.push(element);
        self.chart.states.push(State {
            id: id.map_or(format!("{}_{state}", element.name()), |id| id.trimmed().to_owned()),
            span: id.map_or(element.span(), |id| id.span),
            kind,
            parent,
            children: Vec::new(),
            histories: Vec::new(),
            end: state + 1,
            default_targets: Vec::new(),
            default_content: Vec::new(),
            on_entry: Vec::new(),
            on_exit: Vec::new(),
            transitions: Vec::new(),
        });
        match (parent, self.chart.states[state].is_history()) {
            (Some(parent), true) => self.chart.states[parent].histories.push(state),
            (Some(parent), false) => self.chart.states[parent].children.push(state),
            (None, _) => {}
        }
        for child in element.children() {
            if !child.is_foreign() && children.contains(&child.name()) {
                self.state(child, Some(state), depth + 1)?;
            }
        }
        self.chart.states[state].end = self.chart.states.len();
        Ok(())
    }

    /// Whether an attribute has the second of its two values. The first is its default.
    fn choice(&mut self, element: Element, name: &str, [usual, other]: [&str; 2]) -> bool {
        let Some(text) = element.attribute(name) else { return false };
        if ![usual, other].contains(&text.trimmed()) {
            let help = format!("write `{usual}` or `{other}`");
            self.report_all([
                text.error(format!("this is no `{name}` of <{}>", element.name()), help)
            ]);
        }
        text.trimmed() == other
    }
}
