//! The text of a cell as a value of the model.
//!
//! Plain values are read here, as there may be millions. Any other B goes to the reader of B.

use hil_b::FormulaReader;
use hil_model::{Evaluator, Instance, Model, SetId, Type, Value, did_you_mean, words};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::log::numbers::{Decimal, Marks, NoNumber};
use crate::log::text::quoted;

/// What loggers write where they have no value.
const GAPS: [&str; 7] = ["-", "?", "n/a", "na", "#n/a", "null", "\\n"];
const MAX_FORMULAS: usize = 1_024;

/// What is wrong with a cell, and what to do.
pub type Complaint = (String, String);

pub struct Values<'a> {
    instance: &'a Instance,
    marks: Marks,
    elements: FxHashMap<(SetId, &'a str), u32>,
    formulas: FxHashMap<(&'a Type, String), Value>,
    /// The model with the text of those formulas.
    scratch: Model,
}

impl<'a> Values<'a> {
    pub fn new(instance: &'a Instance, marks: Marks) -> Self {
        let sets = (0..).map(SetId).zip(&instance.model.sets);
        let elements =
            sets.flat_map(|(id, set)| set.elements.iter().map(move |it| (id, &**it)).zip(0..));
        let scratch = Model::clone(&instance.model);
        Values {
            instance,
            marks,
            elements: elements.collect(),
            formulas: FxHashMap::default(),
            scratch,
        }
    }

    /// `None` if the cell says that there is no value.
    pub fn cell(&mut self, text: &str, ty: &'a Type) -> Result<Option<Value>, Complaint> {
        if text.is_empty() {
            return Ok(None);
        }
        if let Some((value, "")) = self.literal(text, ty) {
            return Ok(Some(value));
        }
        // A spreadsheet keeps text from being taken for a formula in these two ways.
        let guarded = text.strip_prefix("=\"").and_then(|it| it.strip_suffix('"'));
        let text = guarded.or(text.strip_prefix('\'')).unwrap_or(text);
        let is = |word: &str| word.eq_ignore_ascii_case(text);
        match ty {
            Type::String if !text.starts_with('"') => {
                return Ok(Some(Value::String(text.to_owned().into())));
            }
            Type::Bool if ["true", "1", "1.0", "on", "yes"].into_iter().any(is) => {
                return Ok(Some(Value::Bool(true)));
            }
            Type::Bool if ["false", "0", "0.0", "off", "no"].into_iter().any(is) => {
                return Ok(Some(Value::Bool(false)));
            }
            Type::Given(set) => {
                let names = self.instance.model[*set].elements.iter();
                if let Ok(index) =
                    names.positions(|it| is(it) || words::spelled(it) == text).exactly_one()
                {
                    return Ok(Some(Value::Element(*set, index as u32)));
                }
            }
            Type::Int => match Decimal::parse(text, self.marks).map(|it| it.scaled(0)) {
                Ok(Some((number, true))) => return Ok(Some(Value::int(number))),
                Ok(Some(_)) => {
                    let help = "log it in the model's unit, as an integer";
                    return Err((
                        format!("{} is not a whole number", quoted(text)),
                        help.to_owned(),
                    ));
                }
                Err(NoNumber::Ambiguous) => {
                    let help =
                        "save the numbers without separators of thousands, and without decimals";
                    return Err((
                        format!("{} may have decimals or thousands", quoted(text)),
                        help.to_owned(),
                    ));
                }
                _ => {}
            },
            _ => {}
        }
        if GAPS.into_iter().any(is) { Ok(None) } else { self.formula(text, ty).map(Some) }
    }

    /// The arguments of a call, which are `text` without its parentheses.
    pub fn arguments(
        &mut self,
        text: &str,
        types: &[&'a Type],
    ) -> Result<Vec<Option<Value>>, Complaint> {
        let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
        let is_separator = |character: char| {
            match character {
                '"' if !is_escaped => is_quoted = !is_quoted,
                '(' | '[' | '{' if !is_quoted => depth += 1,
                ')' | ']' | '}' if !is_quoted => depth -= 1,
                _ => {}
            }
            is_escaped = character == '\\' && !is_escaped;
            character == ',' && depth == 0 && !is_quoted
        };
        let parts = text
            .split(is_separator)
            .map(str::trim)
            .filter(|_| !text.trim().is_empty())
            .collect_vec();
        if parts.len() != types.len() {
            let message =
                format!("the operation takes {} arguments, not {}", types.len(), parts.len());
            return Err((
                message,
                "give all of them, with `?` for one that is not known".to_owned(),
            ));
        }
        parts.into_iter().zip(types).map(|(part, ty)| self.cell(part, ty)).collect()
    }

    /// The value with which `text` starts, if it is written as `hil` prints it, and the rest.
    fn literal<'t>(&self, text: &'t str, ty: &Type) -> Option<(Value, &'t str)> {
        let is_in_word = |it: char| it.is_alphanumeric() || it == '_';
        let word_end = |from: usize| {
            text[from..].find(|it| !is_in_word(it)).map_or(text.len(), |it| from + it)
        };
        let (word, rest) = text.split_at(word_end(usize::from(text.starts_with('-'))));
        let value = match ty {
            Type::Bool => Value::Bool(["FALSE", "TRUE"].iter().position(|it| *it == word)? == 1),
            Type::Int => Value::int(match word.strip_prefix("0x") {
                Some(digits) => i64::from_str_radix(digits, 16).ok()?,
                None => word.parse().ok()?,
            }),
            Type::Given(set) => Value::Element(*set, *self.elements.get(&(*set, word))?),
            Type::Pair(left, right) => {
                let inside = after(text, "(");
                let (first, rest) = self.literal(inside.unwrap_or(text), left)?;
                let (second, rest) = self.literal(after(rest, "|->")?, right)?;
                return Some((
                    Value::pair(first, second),
                    inside.map_or(Some(rest), |_| after(rest, ")"))?,
                ));
            }
            Type::Set(element) => {
                return match &**element {
                    Type::Pair(index, item) if **index == Type::Int && text.starts_with('[') => {
                        self.list(&text[1..], item, "]")
                            .map(|(items, rest)| (Value::sequence(items), rest))
                    }
                    _ => self
                        .list(after(text, "{")?, element, "}")
                        .map(|(all, rest)| (Value::set(all), rest)),
                };
            }
            Type::String | Type::Record(_) => return None,
        };
        Some((value, rest.trim_start()))
    }

    fn list<'t>(&self, text: &'t str, ty: &Type, end: &str) -> Option<(Vec<Value>, &'t str)> {
        let (mut values, mut rest) = (Vec::new(), text.trim_start());
        while !rest.starts_with(end) {
            let next = if values.is_empty() { rest } else { after(rest, ",")? };
            let (value, further) = self.literal(next, ty)?;
            values.push(value);
            rest = further;
        }
        Some((values, after(rest, end)?))
    }

    fn formula(&mut self, text: &str, ty: &'a Type) -> Result<Value, Complaint> {
        let key = (ty, text.to_owned());
        if let Some(value) = self.formulas.get(&key) {
            return Ok(value.clone());
        }
        if self.formulas.len() == MAX_FORMULAS {
            self.formulas.clear();
            self.scratch.clone_from(&self.instance.model);
        }
        let read = FormulaReader::new(&mut self.scratch).expression("cell", text, ty);
        let mut evaluator = Evaluator::new(&self.scratch);
        evaluator.load_constants(&self.instance.constants);
        let value = read
            .map_err(|it| it.message)
            .and_then(|it| evaluator.evaluate(&it).map_err(|it| it.to_string()));
        let value = value.map_err(|cause| self.complaint(text, ty, &cause))?;
        self.formulas.insert(key, value.clone());
        Ok(value)
    }

    fn complaint(&self, text: &str, ty: &Type, cause: &str) -> Complaint {
        let (wanted, help) = match ty {
            Type::Bool => ("TRUE or FALSE".to_owned(), "write TRUE or FALSE, or 1 or 0".to_owned()),
            Type::Int => ("an integer".to_owned(), "write it in digits, with no unit".to_owned()),
            Type::Given(set) => {
                let set = &self.instance.model[*set];
                let help =
                    did_you_mean(text, set.elements.iter().map(|it| &**it)).unwrap_or_else(|| {
                        format!("its elements are: {}", set.elements.iter().join(", "))
                    });
                (format!("an element of {}", set.name), help)
            }
            _ => (
                format!("a value of its type: {cause}"),
                "write it as in B, and in quotes if it has commas".to_owned(),
            ),
        };
        (format!("{} is not {wanted}", quoted(text)), help)
    }
}

fn after<'t>(text: &'t str, token: &str) -> Option<&'t str> {
    text.strip_prefix(token).map(str::trim_start)
}
