//! Derives the interface from a model, and says what stands in the way.

use std::collections::BTreeMap;

use hil_harness::wire::{MAX_FRAME, frame_size};
use hil_model::{Diagnostic, Instance, Model, Name, Role, Symbol, SymbolId, Type, did_you_mean};
use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::wire_type::{Counted, Field, Unbindable, WireType, max_bytes};
use crate::{Clause, Demands, Float, Time};

/// The observable variables and the operations of a model, each sorted by name. Variables that
/// hold bytes come after the others.
#[derive(Clone, Debug)]
pub struct Interface {
    machine: Name,
    variables: Vec<Field>,
    observable: Vec<usize>,
    operations: Vec<Signature>,
    /// Each operation's place in `operations`, in the model's order.
    numbers: Vec<u16>,
    /// For each parameter of the injection, its index in a state.
    pub(crate) injected: Vec<usize>,
    pub demands: Demands,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub name: Name,
    pub parameters: Vec<Field>,
    pub results: Vec<Field>,
    /// It is no operation of the model: it puts the controller in a given state.
    pub is_injection: bool,
    pub origin: Origin,
}

/// Who performs an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The host calls it.
    Call,
    /// The controller performs it, and reports it.
    Event,
    /// It is time, or the controller performs it and says nothing. The firmware has no code for it.
    Unseen,
}

impl Signature {
    /// As B writes it.
    pub(crate) fn heading(&self) -> String {
        let list = |fields: &[Field]| fields.iter().map(|field| &field.name).join(", ");
        let mut heading = self.name.to_string();
        if !self.parameters.is_empty() {
            heading = format!("{heading}({})", list(&self.parameters));
        }
        if !self.results.is_empty() {
            heading = format!("{} <-- {heading}", list(&self.results));
        }
        heading
    }

    /// What a comment says before the heading.
    pub(crate) fn remark(&self) -> &'static str {
        match self.is_injection {
            true => "Puts the controller in this state, or refuses one that it cannot hold: ",
            false => "",
        }
    }
}

impl Interface {
    /// `hidden` names the variables that the firmware does not show.
    pub fn new(instance: &Instance, hidden: &[String]) -> Result<Self, Vec<Diagnostic>> {
        let model = &*instance.model;
        let mut problems = unknown_variables(model, hidden);
        let name_of = |variable: usize| &model[model.variables[variable]].name;
        let observable = (0..model.variables.len())
            .filter(|&variable| !hidden.iter().any(|name| **name == **name_of(variable)))
            .sorted_by_key(|&variable| name_of(variable))
            .collect_vec();
        let mut bind = |symbols: &[SymbolId]| -> Vec<Field> {
            let fields = symbols.iter().map(|&symbol| field(instance, symbol));
            fields.filter_map(|field| field.map_err(|why| problems.push(why)).ok()).collect()
        };

        let variables = bind(&observable.iter().map(|&at| model.variables[at]).collect_vec());
        let mut operations = Vec::new();
        let mut numbers = vec![0; model.operations.len()];
        let by_name = model.operations.iter().enumerate().sorted_by_key(|(_, op)| &op.name);
        for (number, (index, operation)) in (0..=u16::MAX).zip(by_name) {
            numbers[index] = number;
            operations.push(Signature {
                name: operation.name.clone(),
                parameters: bind(&operation.parameters),
                results: bind(&operation.results),
                is_injection: false,
                origin: Origin::Call,
            });
        }
        if operations.len() < numbers.len() {
            let message = format!("a binding has at most {} operations", operations.len());
            problems.push(Diagnostic::error(message).at(model.span));
        }

        let machine = model.name.clone();
        let demands = Demands { clauses: Clause::all(model, &observable), ..Demands::default() };
        let injected = Vec::new();
        let mut interface =
            Self { machine, variables, observable, operations, numbers, injected, demands };
        interface.sort_variables();
        problems.extend(interface.check_size(model));
        if problems.is_empty() { Ok(interface) } else { Err(problems) }
    }

    /// Adds a last operation, which sets every variable, the hidden ones too.
    pub fn with_injection(mut self, instance: &Instance) -> Result<Self, Diagnostic> {
        let model = &*instance.model;
        let by_name = |&variable: &usize| &model[model.variables[variable]].name;
        self.injected = (0..model.variables.len()).sorted_by_key(by_name).collect();
        let fields = self.injected.iter().map(|&at| field(instance, model.variables[at]));
        let parameters = fields.try_collect().map_err(|error| {
            error.help("an injection sets hidden variables too: bound it, or drop `binding.inject`")
        })?;
        let (name, results) = ("inject".into(), Vec::new());
        let origin = Origin::Call;
        self.operations.push(Signature { name, parameters, results, is_injection: true, origin });
        self.check_size(model).map_or(Ok(self), Err)
    }

    /// Takes the operations that stand for time, or are the controller's own, from the host.
    pub fn with_time(mut self, time: Time) -> Self {
        for (index, &number) in self.numbers.iter().enumerate() {
            self.operations[usize::from(number)].origin = time.origin(index);
        }
        self.demands.time = Some(time);
        self
    }

    /// Has the firmware hold as floats the integers that have these names, and the items of the
    /// sequences and arrays that have.
    pub fn with_floats(
        mut self,
        floats: &BTreeMap<&str, Float>,
        model: &Model,
    ) -> Result<Self, Diagnostic> {
        let of_operations = self
            .operations
            .iter_mut()
            .flat_map(|it| it.parameters.iter_mut().chain(&mut it.results));
        for Field { name, ty } in self.variables.iter_mut().chain(of_operations) {
            if let Some((&float, number)) = floats.get(&**name).zip(ty.number_mut()) {
                *number = WireType::Float(float);
                self.demands
                    .margins
                    .extend((float.parts > 1).then(|| (name.clone(), float.margin())));
            }
        }
        self.sort_variables();
        self.check_size(model).map_or(Ok(self), Err)
    }

    /// The names that [`with_floats`](Self::with_floats) can take.
    pub fn numbers(&self) -> impl Iterator<Item = &str> {
        self.fields().filter(|it| it.ty.clone().number_mut().is_some()).map(|it| &*it.name)
    }

    fn sort_variables(&mut self) {
        let both = self.variables.drain(..).zip(self.observable.drain(..));
        let sorted = both.sorted_by_key(|(field, _)| (field.ty.has_bytes(), field.name.clone()));
        (self.variables, self.observable) = sorted.unzip();
    }

    /// Covers names and wire types, and nothing else: firmware with this hash agrees with this
    /// interface on every byte. Flashed boards carry it, so the text that is hashed must not change.
    pub fn hash(&self) -> u64 {
        let mut text = format!("state({})", self.variables.iter().format(","));
        for Signature { name, parameters, results, origin, .. } in &self.operations {
            let (parameters, results) = (parameters.iter().format(","), results.iter().format(","));
            text += &format!(";{}({parameters})({results})", Counted(name));
            text += if *origin == Origin::Event { "!" } else { "" };
        }
        Sha256::digest(text).iter().take(8).fold(0, |hash, &byte| hash << 8 | u64::from(byte))
    }

    pub fn machine(&self) -> &str {
        &self.machine
    }

    /// The index in a model's state of each of [`variables`](Self::variables).
    pub fn observable(&self) -> &[usize] {
        &self.observable
    }

    pub fn variables(&self) -> &[Field] {
        &self.variables
    }

    /// An operation's place here is its number on the wire.
    pub fn operations(&self) -> &[Signature] {
        &self.operations
    }

    /// The wire number and the signature of the operation at `index` in the model.
    pub(crate) fn operation(&self, index: usize) -> (u16, &Signature) {
        let number = self.numbers[index];
        (number, &self.operations[usize::from(number)])
    }

    /// The index in the model of the operation with this wire number.
    pub(crate) fn index_of(&self, number: u16) -> Option<usize> {
        self.numbers.iter().position(|&it| it == number)
    }

    /// The longest observation: the state, a byte for "refused or not", and the results. The data
    /// of an event pass through the same buffer.
    pub fn observation_bytes(&self) -> u64 {
        let results = self.longest(|operation| &operation.results);
        let events = self.operations.iter().filter(|it| it.origin == Origin::Event);
        let data =
            events.map(|it| max_bytes(&it.parameters).saturating_add(max_bytes(&it.results)));
        data.fold(max_bytes(&self.variables).saturating_add(1).saturating_add(results), u64::max)
    }

    pub(crate) fn argument_bytes(&self) -> u64 {
        self.longest(|operation| &operation.parameters)
    }

    /// Every variable, parameter and result.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field> {
        let operations = self.operations.iter();
        let of_operations = operations.flat_map(|op| op.parameters.iter().chain(&op.results));
        self.variables.iter().chain(of_operations)
    }

    /// Whether it has a sequence, an array, text or a float.
    pub(crate) fn has_arrays_or_floats(&self) -> bool {
        use WireType::*;
        let is_one =
            |it: &WireType| matches!(it, Sequence { .. } | Array { .. } | Text { .. } | Float(_));
        self.fields().any(|field| field.ty.has(is_one))
    }

    fn longest(&self, part: fn(&Signature) -> &[Field]) -> u64 {
        self.operations.iter().map(|operation| max_bytes(part(operation))).max().unwrap_or(0)
    }

    fn check_size(&self, model: &Model) -> Option<Diagnostic> {
        let bytes = self.observation_bytes().max(self.argument_bytes());
        if bytes <= MAX_FRAME as u64 && frame_size(bytes as usize, 0) <= MAX_FRAME {
            return None;
        }
        let largest = self.fields().max_by_key(|field| field.ty.max_bytes())?;
        let symbol = model.symbols.iter().find(|symbol| {
            symbol.name == largest.name
                && matches!(symbol.role, Role::Variable | Role::Parameter | Role::Result)
        })?;
        let message = format!(
            "one step could take {bytes} bytes, and a frame holds fewer than {MAX_FRAME}; \
             the largest part is `{}`",
            largest.name
        );
        let help = remedy(symbol, "give it a tighter bound");
        Some(Diagnostic::error(message).at(symbol.span).help(help))
    }
}

fn field(instance: &Instance, id: SymbolId) -> Result<Field, Diagnostic> {
    let symbol = &instance.model[id];
    let name = symbol.name.clone();
    let (obstacle, fix) = match WireType::new(&symbol.ty, instance.wire_domain(id), &instance.model)
    {
        Ok(ty) => return Ok(Field { name, ty }),
        Err(Unbindable::UnboundedString) => (
            "nothing limits the length of a STRING in it",
            match symbol.ty {
                Type::String => format!("give its most bytes as `max_sizes.{name}` in hil.toml"),
                _ => "take it from a finite set of strings".to_owned(),
            },
        ),
        Err(Unbindable::UnboundedSet) => (
            "nothing limits the size of a set in it",
            match symbol.role {
                Role::Result => "compute it from bounded sets".to_owned(),
                _ => format!("state a bound, such as `card({name}) <= 8`"),
            },
        ),
    };
    let message = format!("firmware cannot hold `{name}`: {obstacle}");
    Err(Diagnostic::error(message).at(symbol.span).help(remedy(symbol, &fix)))
}

fn remedy(symbol: &Symbol, fix: &str) -> String {
    match symbol.role {
        Role::Variable => format!("{fix}, or list it under `hidden` in hil.toml"),
        _ => fix.to_owned(),
    }
}

fn unknown_variables(model: &Model, hidden: &[String]) -> Vec<Diagnostic> {
    let known = || model.variables.iter().map(|&variable| &*model[variable].name);
    let unknown = hidden.iter().filter(|name| model.variable_named(name).is_none());
    let report = |name: &String| Diagnostic {
        help: did_you_mean(name, known()),
        ..Diagnostic::error(format!(
            "cannot hide `{}`: {} has no such variable",
            name.escape_debug(),
            model.name
        ))
    };
    unknown.map(report).collect()
}
