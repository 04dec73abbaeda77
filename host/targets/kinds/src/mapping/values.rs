//! `[values]`: what a device calls the elements of enumerations, and the truth values.

use std::collections::BTreeMap;

use hil_model::{Diagnostic, Model, SetId, Sizing, Value};
use itertools::Itertools;
use serde::Deserialize;

use crate::mapping::raw::{Raw, is_same_name};
use crate::mapping::table::Table;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "a text or a whole number is needed here")]
enum Listed {
    Number(i64),
    Text(String),
}

#[derive(Clone, Debug)]
struct Element {
    value: Value,
    /// In the model.
    name: String,
    /// Its place in its set.
    number: i128,
    listed: Option<Listed>,
}

/// The elements of each set. `None` is BOOL.
#[derive(Clone, Debug)]
pub struct Values(BTreeMap<Option<SetId>, Vec<Element>>);

impl Element {
    fn raw(&self) -> Raw {
        match &self.listed {
            Some(Listed::Number(number)) => Raw::Int((*number).into()),
            _ => Raw::Named { name: self.text(), number: self.number() },
        }
    }

    fn text(&self) -> String {
        match &self.listed {
            Some(Listed::Number(number)) => number.to_string(),
            Some(Listed::Text(text)) => text.clone(),
            None => self.name.clone(),
        }
    }

    fn listed_number(&self) -> Option<i128> {
        match self.listed.as_ref()? {
            Listed::Number(number) => Some((*number).into()),
            Listed::Text(text) => whole_number(text),
        }
    }

    fn number(&self) -> i128 {
        self.listed_number().unwrap_or(self.number)
    }
}

fn whole_number(text: &str) -> Option<i128> {
    Raw::number(text, false).filter(|it| matches!(it, Raw::Int(_)))?.integer()
}

impl Values {
    /// Each element has its name, and its place: from 0, or from 1 in a deferred set.
    pub(crate) fn of(model: &Model) -> Values {
        let element =
            |value, name: &str, number| Element { value, name: name.into(), number, listed: None };
        let truths =
            vec![element(Value::Bool(false), "FALSE", 0), element(Value::Bool(true), "TRUE", 1)];
        let sets = (0..).map(SetId).zip(&model.sets).map(|(id, set)| {
            let first = i128::from(set.sizing != Sizing::Enumerated);
            let of_place = |(place, name): (u32, &hil_model::Name)| {
                element(Value::Element(id, place), name, first + i128::from(place))
            };
            (Some(id), (0..).zip(&set.elements).map(of_place).collect())
        });
        Values(sets.chain([(None, truths)]).collect())
    }

    /// These, with what `table` lists in their place.
    pub(crate) fn with(&self, mut table: Table) -> Result<Values, Diagnostic> {
        let names = self.0.values().flatten().map(|element| element.name.clone()).collect_vec();
        table.check_names("element", &names)?;
        let mut values = self.clone();
        for element in values.0.values_mut().flatten() {
            element.listed = table.get(&element.name)?.or(element.listed.take());
            if table.has(&element.name) && element.text().contains(char::is_control) {
                let error = table.error(&element.name, "this value could end a line");
                return Err(error.help("leave out the control characters"));
            }
        }
        for set in values.0.values() {
            for one in set.iter().filter(|element| table.has(&element.name)) {
                let is_alike = |other: &&Element| {
                    other.name != one.name
                        && (other.text() == one.text()
                            || Some(other.number()) == one.listed_number())
                };
                if let Some(other) = set.iter().find(is_alike) {
                    let error =
                        table.error(&one.name, format!("`{}` has this value too", other.name));
                    return Err(error.help(match other.listed {
                        Some(_) => "the two could not be told apart; hide the variable instead",
                        None => "an element that is not listed has its name and its place: list that one too",
                    }));
                }
            }
        }
        Ok(values)
    }

    pub(crate) fn encode(&self, set: Option<SetId>, place: usize) -> Raw {
        self.0[&set][place].raw()
    }

    pub(crate) fn decode(&self, set: Option<SetId>, raw: &Raw) -> Option<Value> {
        let all = self.0[&set].iter();
        let by_text = |text: &str| {
            let alike = all.clone().filter(|it| is_same_name(&it.text(), text));
            all.clone().find(|it| it.text() == text).or(alike.exactly_one().ok())
        };
        let by_listed = |number| all.clone().find(|it| it.listed_number() == Some(number));
        let by_number = |number| all.clone().find(|it| it.number() == number);
        let found = match raw {
            Raw::Int(number) => by_number(*number),
            Raw::Float(number) if number.fract() == 0.0 => by_number(*number as i128),
            // The device has names of its own, so an element's place in the model says nothing.
            Raw::Named { name, number } if set.is_some() => by_listed(*number).or(by_text(name)),
            Raw::Named { name, number } => by_text(name).or(by_number(*number)),
            Raw::Text(text) => by_text(text.trim()).or_else(|| {
                let number = whole_number(text)?;
                by_listed(number).or(by_number(number).filter(|it| it.listed.is_none()))
            }),
            Raw::Float(_) | Raw::List(_) | Raw::Set(_) => None,
        };
        found.map(|element| element.value.clone())
    }

    /// What the elements of `set` are called on the device.
    pub(crate) fn listing(&self, set: Option<SetId>, like: &Raw) -> String {
        let show = |element: &Element| match like {
            Raw::Int(_) | Raw::Float(_) => element.number().to_string(),
            _ => element.text(),
        };
        self.0[&set].iter().map(show).join(", ")
    }
}
