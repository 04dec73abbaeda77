//! An SVG picture that follows the state, as a VisB file describes it.

mod definitions;
mod formula;
mod tokens;
mod visb;

use std::path::{Path, PathBuf};

use hil_b::FormulaReader;
use hil_model::{Diagnostic, Instance, Model, State};
use itertools::Itertools;
use serde_json::{Value, json};

use self::definitions::Definitions;
use self::formula::Formula;
use self::visb::{Entry, VisB, plain, text};
use crate::interactive::scope::{Scope, folder_of};

/// The keys of an item or an object that name no attribute.
const OTHER_KEYS: [&str; 8] =
    ["id", "attr", "value", "comment", "ignore", "optional", "override", "svg_class"];
/// The attributes of an object that are formulas. Its others are plain text.
const GEOMETRY: [&str; 13] =
    ["x", "y", "cx", "cy", "r", "rx", "ry", "x1", "y1", "x2", "y2", "width", "height"];
/// What ProB tells a predicate about a click. Here each is a plain one.
const MODIFIERS: [&str; 4] = ["%shiftKey", "%metaKey", "%altKey", "%ctrlKey"];

pub struct Picture {
    visb: VisB,
    /// With the symbols that the formulas bind.
    instance: Instance,
    /// The element, the attribute, and its value. A later one overrides an earlier.
    items: Vec<(String, String, Formula)>,
    events: Vec<Event>,
    /// About the items that are left out.
    problems: Vec<String>,
}

pub struct Event {
    element: String,
    pub operation: String,
    pub predicates: Vec<String>,
}

/// The one that is `given`, or that the model's `VISB_JSON_FILE` names, or else `MODEL.visb.json`.
fn path(model: &Path, source: &str, given: Option<&Path>) -> (PathBuf, bool) {
    let named = source.split("VISB_JSON_FILE").skip(1).find_map(|rest| {
        let name = rest.trim_start().strip_prefix("==")?.trim_start().strip_prefix('"')?;
        name.split('"').next().filter(|it| !it.is_empty()).map(|it| folder_of(model).join(it))
    });
    match given.map(Path::to_owned).or(named) {
        Some(path) => (path, true),
        None => (model.with_extension("visb.json"), false),
    }
}

/// Those that the picture is made of, or would be if they were there.
pub fn files(model: &Path, source: &str, given: Option<&Path>, scope: &Scope) -> Vec<PathBuf> {
    let mut visb = VisB::default();
    // `Picture::of` reports what is wrong with them.
    let _ = visb.read(&path(model, source, given).0, scope);
    visb.files.into_iter().filter(|it| it.is_file() || !it.exists()).collect()
}

impl Picture {
    /// `None` if the model has none.
    pub fn of(
        model: &Path,
        instance: &Instance,
        given: Option<&Path>,
        scope: &Scope,
    ) -> Option<Result<Picture, Diagnostic>> {
        let source = instance.model.sources.files().iter().map(|it| &it.text).join("\0");
        let ((path, is_named), mut visb) = (path(model, &source, given), VisB::default());
        (is_named || path.exists())
            .then(|| visb.read(&path, scope).map(|()| Picture::new(visb, instance)))
    }

    fn new(visb: VisB, instance: &Instance) -> Picture {
        let own = |it: &Entry| Some((text(it, "name")?, (Vec::new(), text(it, "value")?)));
        let mut definitions =
            Definitions(hil_b::definitions_as_text(&instance.model.sources).into_iter().collect());
        definitions.0.extend(visb.definitions.iter().filter_map(own));

        let mut model = Model::clone(&instance.model);
        let mut reader = FormulaReader::new(&mut model);
        let mut read = |text: &str| Formula::read(&mut reader, &definitions, text);
        let (mut items, mut problems) = (Vec::new(), Vec::new());
        for (element, name, value) in visb.objects.iter().flat_map(attributes) {
            let formula = GEOMETRY.contains(&&*name).then(|| read(&value).ok()).flatten();
            items.push((element, name, formula.unwrap_or(Formula::Literal(value))));
        }
        for (element, name, value) in visb.items.iter().flat_map(attributes) {
            match read(&value) {
                Ok(formula) => items.push((element, name, formula)),
                Err(error) => problems.push(format!("`{name}` of `{element}`: {}", error.message)),
            }
        }
        let predicate = |text: &Value| {
            definitions
                .expand(&MODIFIERS.iter().fold(plain(text), |text, it| text.replace(it, "FALSE")))
        };
        let event = |entry: &Entry| {
            let predicates =
                entry.get("predicates").and_then(Value::as_array).into_iter().flatten();
            Some(Event {
                element: text(entry, "id")?,
                operation: text(entry, "event").filter(|it| !it.is_empty())?,
                predicates: predicates.chain(entry.get("predicate")).map(predicate).collect(),
            })
        };
        let events = visb.events.iter().filter_map(event).collect();
        Picture { visb, instance: instance.with_model(model.into()), items, events, problems }
    }

    pub fn events_of(&self, element: &str) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(move |it| it.element == element)
    }

    /// The SVG is as the user has it. Whoever shows it must keep it from running anything.
    pub fn json(&self) -> Value {
        let VisB { svg, svg_box, objects, events, .. } = &self.visb;
        let object = |it: &Entry| json!({ "id": text(it, "id"), "tag": text(it, "svg_class") });
        let event = |it: &Entry| {
            let operation = text(it, "event").filter(|it| !it.is_empty());
            json!({ "id": text(it, "id"), "operation": operation, "hovers": it.get("hovers").filter(|it| it.is_array()) })
        };
        json!({
            "svg": svg,
            "box": svg_box,
            "objects": objects.iter().map(object).collect_vec(),
            "events": events.iter().map(event).collect_vec(),
            "problems": self.problems,
        })
    }

    /// The element, attribute and value of each item, and the problems of those that have no value.
    pub fn attributes(&self, state: &State) -> Value {
        let mut evaluator = self.instance.evaluator();
        evaluator.load_state(state);
        let item = |(element, name, formula): &(String, String, Formula)| {
            let value = formula.text(&self.instance.model, &mut evaluator);
            let value = value.map_err(|error| format!("`{name}` of `{element}`: {error}"))?;
            Ok(json!([element, name, value]))
        };
        let (values, problems): (Vec<_>, Vec<String>) =
            self.items.iter().map(item).partition_result();
        json!({ "values": values, "problems": problems })
    }
}

/// An entry gives one attribute as `attr` and `value`, or any number under their own names.
fn attributes(entry: &Entry) -> impl Iterator<Item = (String, String, String)> {
    let named = entry.iter().filter(|(key, _)| !OTHER_KEYS.contains(&key.as_str()));
    let named = named.map(|(key, value)| (key.clone(), plain(value)));
    let all = text(entry, "attr").zip(text(entry, "value")).into_iter().chain(named);
    all.map(|(name, value)| (text(entry, "id").unwrap_or_default(), name, value))
}
