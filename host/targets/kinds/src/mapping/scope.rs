//! The values that an action sends, which are B over the arguments of its operation.

use hil_b::FormulaReader;
use hil_model::{Diagnostic, Domain, Evaluator, Expr, Instance, Model, Role, SymbolId, Value};
use serde::Deserialize;

use crate::mapping::conversion::Conversion;
use crate::mapping::raw::Raw;
use crate::mapping::table::Table;
use crate::mapping::template::Template;

#[derive(Clone, Debug)]
pub struct Formula {
    pub expr: Expr,
    /// The part of its value that is meant, as in `${p.1}`.
    pub path: Vec<String>,
    /// It is `Anything`, unless the formula is just a parameter.
    pub domain: Domain,
}

/// What a protocol knows as it reads an action or an event, and what it says of it.
pub struct Scope<'a> {
    /// The operation, or else `reset`, `safe_state` or `inject`.
    pub name: &'a str,
    instance: &'a Instance,
    /// The instance's model, which gains the symbols that formulas bind.
    model: &'a mut Model,
    parameters: &'a [SymbolId],
    pub(crate) formulas: Vec<Formula>,
    /// The names of the values in its reply. `None` stands for any.
    pub(crate) provided: Option<Vec<String>>,
    /// Set this if the device can be seen to refuse the action.
    pub can_refuse: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "B in quotes is needed here, as in \"litres * 10\"")]
enum Written {
    Text(String),
    Number(i64),
    Truth(bool),
}

impl<'a> Scope<'a> {
    pub(crate) fn new(
        name: &'a str,
        instance: &'a Instance,
        model: &'a mut Model,
        parameters: &'a [SymbolId],
    ) -> Self {
        let (formulas, provided) = (Vec::new(), Some(Vec::new()));
        Scope { name, instance, model, parameters, formulas, provided, can_refuse: false }
    }

    /// Reads the B under `key`. Returns its place among the values that the action will be given.
    pub fn formula(&mut self, entry: &mut Table, key: &str) -> Result<usize, Diagnostic> {
        let text = match entry.require(key)? {
            Written::Text(text) => text,
            Written::Number(number) => number.to_string(),
            Written::Truth(truth) => truth.to_string().to_uppercase(),
        };
        self.add(&text).map_err(|error| placed(error, entry, key))
    }

    /// The same for each `${…}` in the text under `key`.
    pub fn template(
        &mut self,
        entry: &mut Table,
        key: &str,
    ) -> Result<Template<usize>, Diagnostic> {
        let template = Template::parse(&entry.require::<String>(key)?);
        let template = template.ok_or_else(|| entry.error(key, "a `${` is not closed"))?;
        template.try_map(|text| self.add(&text).map_err(|error| placed(error, entry, key)))
    }

    /// The same for each parameter, with its name.
    pub fn arguments(&mut self) -> Vec<(String, usize)> {
        let parameters = self.parameters.iter();
        parameters
            .map(|&it| (self.model[it].name.to_string(), self.add_part(it, Vec::new())))
            .collect()
    }

    /// Says that the reply, or the event, has a value of this name.
    pub fn provide(&mut self, name: &str) {
        self.provided.iter_mut().for_each(|names| names.push(name.to_owned()));
    }

    /// Says that only the reply itself will show which values it has.
    pub fn provide_any(&mut self) {
        self.provided = None;
    }

    fn add(&mut self, text: &str) -> Result<usize, Diagnostic> {
        if let Some((parameter, path)) = self.parameters.iter().find_map(|&it| self.part(it, text))
        {
            return Ok(self.add_part(parameter, path));
        }
        let parameters = self.parameters;
        let expr =
            FormulaReader::new(self.model).with(parameters, |it| it.formula("mapping", text))?;
        let is_state =
            |it: &SymbolId| self.model[*it].role == Role::Variable && !parameters.contains(it);
        if let Some(variable) = expr.free_symbols().into_iter().find(is_state) {
            let message = format!("`{}` is a variable, and no argument", self.model[variable].name);
            return Err(
                Diagnostic::error(message).help("the device must work out its state itself")
            );
        }
        self.formulas.push(Formula { expr, path: Vec::new(), domain: Domain::Anything });
        Ok(self.formulas.len() - 1)
    }

    /// If `text` is `parameter`, or names a part of it.
    fn part(&self, parameter: SymbolId, text: &str) -> Option<(SymbolId, Vec<String>)> {
        let rest = text.trim().strip_prefix(&*self.model[parameter].name)?;
        let path: Vec<_> = rest.split('.').map(str::to_owned).collect();
        let mut domain = Domain::of_type(&self.model[parameter].ty, self.model);
        for suffix in &path[1..] {
            domain = match (domain, &**suffix) {
                (Domain::Pair(part, _), "1") | (Domain::Pair(_, part), "2") => *part,
                (Domain::Record(fields), _) => fields.into_iter().find(|it| *it.0 == **suffix)?.1,
                (Domain::Set(_), "size") => Domain::Anything,
                _ => return None,
            };
        }
        path[0].is_empty().then(|| (parameter, path[1..].to_vec()))
    }

    fn add_part(&mut self, parameter: SymbolId, path: Vec<String>) -> usize {
        let domain =
            if path.is_empty() { self.instance.domain(parameter) } else { &Domain::Anything };
        let expr = Expr::symbol(parameter, self.model[parameter].span);
        self.formulas.push(Formula { expr, path, domain: domain.clone() });
        self.formulas.len() - 1
    }
}

/// The B reader's error points into a text of its own.
fn placed(error: Diagnostic, entry: &Table, key: &str) -> Diagnostic {
    let help = error.help.unwrap_or_else(|| "write B over the operation's arguments".to_owned());
    entry.error(key, error.message).help(help)
}

impl Formula {
    /// The `evaluator` holds the arguments.
    pub(crate) fn value(&self, evaluator: &mut Evaluator) -> Result<Value, String> {
        let whole = evaluator.evaluate(&self.expr).map_err(|error| error.to_string())?;
        Ok(self.path.iter().fold(whole, |value, suffix| match (&value, &**suffix) {
            (Value::Pair(pair), "1") => pair.0.clone(),
            (Value::Pair(pair), _) => pair.1.clone(),
            (Value::Set(set), _) => Value::int(set.len() as i64),
            _ => value.field(suffix).clone(),
        }))
    }

    pub(crate) fn raw(
        &self,
        evaluator: &mut Evaluator,
        conversion: &Conversion,
    ) -> Result<Raw, String> {
        let raw = conversion.encode(&self.value(evaluator)?, &self.domain);
        raw.ok_or_else(|| "an argument has no form on the device".to_owned())
    }
}
