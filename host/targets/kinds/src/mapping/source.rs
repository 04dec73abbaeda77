//! Where a variable or a result comes from: one reading, or one for each of its parts.

use hil_bind::{Defect, Malformed};
use hil_link::escaped;
use hil_model::{Diagnostic, Domain, Model, Range, Shape, Value};
use itertools::Itertools;

use crate::mapping::conversion::{Conversion, MAX_KEYS};
use crate::mapping::raw::Raw;

/// An action, a reading or an event, by the numbers that its connection and its protocol give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub connection: usize,
    pub index: usize,
}

/// A value that a device gives in one piece.
#[derive(Clone, Debug)]
pub struct Leaf {
    /// A variable's name, or that of a part, as in `doors.left`.
    pub name: String,
    /// `None` if it comes with a reply or an event, under its name.
    pub reading: Option<Address>,
    pub domain: Domain,
    pub conversion: Conversion,
}

#[derive(Clone, Debug)]
pub enum Source {
    Whole(Leaf),
    /// In the order of [`parts`].
    Parts(Domain, Vec<Source>),
    /// An array, and how many of its items count.
    Sequence {
        size: Leaf,
        items: Leaf,
    },
}

/// Gives the leaf of a name and a domain, if the mapping has that name.
type Find<'f> = dyn FnMut(&str, &Domain) -> Result<Option<Leaf>, Diagnostic> + 'f;

/// The parts that a value may be read in, each with what follows the dot in its name.
pub fn parts(domain: &Domain, model: &Model) -> Vec<(String, Domain)> {
    let each = |keys: &Domain, domain: &Domain| {
        let keys = keys.values(MAX_KEYS).unwrap_or_default();
        keys.iter().map(|key| (model.printer().value(key), domain.clone())).collect()
    };
    match domain {
        Domain::Pair(left, right) => {
            vec![("1".into(), *left.clone()), ("2".into(), *right.clone())]
        }
        Domain::Record(fields) => {
            fields.iter().map(|it| (it.0.to_string(), it.1.clone())).collect()
        }
        Domain::Set(set) => match set.shape {
            Shape::Plain => each(&set.element, &Domain::Bool),
            Shape::Function => each(&set.element.sides().0, &set.element.sides().1),
            Shape::Sequence => {
                vec![("size".into(), Domain::Int(Range::ALL)), ("items".into(), domain.clone())]
            }
        },
        _ => Vec::new(),
    }
}

impl Source {
    /// `names` are all that the mapping has here. The inner error is the first name that it lacks.
    pub(crate) fn new(
        name: &str,
        domain: &Domain,
        model: &Model,
        names: &[String],
        find: &mut Find,
    ) -> Result<Result<Source, String>, Diagnostic> {
        if let Some(leaf) = find(name, domain)? {
            return Ok(Ok(Source::Whole(leaf)));
        }
        let (prefix, parts) = (format!("{name}."), parts(domain, model));
        if parts.is_empty() || !names.iter().any(|other| other.starts_with(&prefix)) {
            return Ok(Err(name.to_owned()));
        }
        let mut sources = Vec::new();
        for (suffix, domain) in &parts {
            match Source::new(&format!("{prefix}{suffix}"), domain, model, names, find)? {
                Ok(source) => sources.push(source),
                lacking => return Ok(lacking),
            }
        }
        Ok(Ok(match (domain, &sources[..]) {
            (Domain::Set(set), [Source::Whole(size), Source::Whole(items)])
                if set.shape == Shape::Sequence =>
            {
                Source::Sequence { size: size.clone(), items: items.clone() }
            }
            _ => Source::Parts(domain.clone(), sources),
        }))
    }

    pub fn leaves(&self) -> Vec<&Leaf> {
        match self {
            Source::Whole(leaf) => vec![leaf],
            Source::Parts(_, parts) => parts.iter().flat_map(Source::leaves).collect(),
            Source::Sequence { size, items } => vec![size, items],
        }
    }

    /// The model's value, from what the device has given for each leaf.
    pub fn decode<'r>(&self, given: &dyn Fn(&Leaf) -> Option<&'r Raw>) -> Result<Value, Malformed> {
        let raw = |leaf: &Leaf| given(leaf).ok_or_else(|| leaf.malformed("is missing"));
        match self {
            Source::Whole(leaf) => leaf.decode(raw(leaf)?),
            Source::Parts(domain, parts) => {
                Ok(assemble(domain, parts.iter().map(|part| part.decode(given)).try_collect()?))
            }
            Source::Sequence { size, items } => {
                let all = items.conversion.items(raw(items)?).map_err(|it| items.malformed(&it))?;
                let count = size.decode(raw(size)?)?;
                let used =
                    count.as_int().to_i64().and_then(|it| all.get(..usize::try_from(it).ok()?));
                let beyond =
                    || format!("holds {}, and there are {} items", count.as_int(), all.len());
                items.decode(&Raw::List(used.ok_or_else(|| size.malformed(&beyond()))?.to_vec()))
            }
        }
    }
}

impl Leaf {
    pub fn decode(&self, raw: &Raw) -> Result<Value, Malformed> {
        self.conversion.decode(raw, &self.domain).map_err(|problem| self.malformed(&problem))
    }

    fn malformed(&self, problem: &str) -> Malformed {
        Malformed {
            name: Some(self.name.as_str().into()),
            defect: Defect::Unexpected(escaped(problem)),
        }
    }
}

fn assemble(domain: &Domain, parts: Vec<Value>) -> Value {
    let keyed = |keys: &Domain| keys.values(MAX_KEYS).into_iter().flatten().zip(parts.clone());
    match domain {
        Domain::Record(fields) => {
            Value::Record(fields.iter().map(|it| it.0.clone()).zip(parts).collect_vec().into())
        }
        Domain::Set(set) if set.shape == Shape::Plain => {
            Value::set(keyed(&set.element).filter(|it| it.1 == Value::Bool(true)).map(|it| it.0))
        }
        Domain::Set(set) => {
            Value::set(keyed(&set.element.sides().0).map(|it| Value::pair(it.0, it.1)))
        }
        _ => Value::pair(parts[0].clone(), parts[1].clone()),
    }
}
