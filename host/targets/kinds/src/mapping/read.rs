//! Reads a mapping against a model. A slip could leave something unchecked, so all of it must fit.

use std::num::NonZeroU32;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hil_bind::{Interface, Origin};
use hil_model::{Diagnostic, Domain, Instance, Model, Rejected, SymbolId, did_you_mean};
use itertools::Itertools;

use crate::device::protocol::{Files, Protocol};
use crate::mapping::bound::{Endpoint, Identity, Mapping};
use crate::mapping::conversion::Conversion;
use crate::mapping::file::MappingFile;
use crate::mapping::port::Port;
use crate::mapping::routine::{Act, Comparison, Event, Routine};
use crate::mapping::scope::Scope;
use crate::mapping::source::{Address, Leaf, Source};
use crate::mapping::table::{Table, unknown_name};
use crate::mapping::values::Values;
use crate::protocols;

const DEFAULT_PERIOD_US: u32 = 1_000;

/// A connection, as far as it has been read.
struct Draft {
    port: Port,
    protocol: Box<dyn Protocol>,
    values: Arc<Values>,
    actions: usize,
    readings: usize,
    events: usize,
}

/// The names in a reply or an event, where `None` stands for any, and how to convert their values.
type Provided = (Option<Vec<String>>, Conversion);

struct Reader<'a> {
    instance: &'a Instance,
    interface: &'a Interface,
    model: Model,
    drafts: Vec<Draft>,
}

impl Mapping {
    /// `image` is the target's firmware, once it is built.
    pub fn new(
        file: &MappingFile,
        instance: &Instance,
        interface: &Interface,
        image: Option<&Path>,
    ) -> Result<Mapping, Rejected> {
        let reader = Reader {
            instance,
            interface,
            model: Model::clone(&instance.model),
            drafts: Vec::new(),
        };
        let files = Files { folder: &file.folder(), image };
        reader.mapping(file, files).map_err(|error| file.sources.reject(error))
    }
}

impl Reader<'_> {
    fn mapping(mut self, file: &MappingFile, files: Files) -> Result<Mapping, Diagnostic> {
        let mut top = file.top();
        top.check_names_under("hidden", "variable", &self.names(&self.model.variables))?;
        let values = Arc::new(Values::of(&self.model));
        self.add_connection(None, &mut top, &values, files)?;
        let (mut others, values) = (top.table("connections")?, Arc::clone(&self.drafts[0].values));
        for name in others.keys() {
            let mut table = others.table(&name)?;
            self.add_connection(Some(&name), &mut table, &values, files)?;
            table.finish()?;
        }
        let period_us = top.get("period_us")?.map_or(DEFAULT_PERIOD_US, NonZeroU32::get);
        let sections = [
            "identity",
            "reset",
            "safe_state",
            "inject",
            "operations",
            "variables",
            "results",
            "events",
        ];
        top.allow(&["format", "can_refuse", "unavailable"]).allow(&sections).finish()?;

        let identity =
            top.tables("identity")?.iter_mut().map(|it| self.identity(it)).try_collect()?;
        let variables = self.variables(&mut top)?;
        let has_reset = top.has("reset") || self.drafts[0].protocol.has_defaults();
        let state = &self.instance.model.variables;
        let mut special = |name: &str, is_there: bool, parameters: &[SymbolId]| {
            is_there.then(|| self.routine(name, &mut top.clone(), parameters)).transpose()
        };
        let reset = special("reset", has_reset, &[])?.map(|it| it.0);
        let reset = reset.unwrap_or(Routine { actions: vec![Act::Restart], ..Routine::default() });
        let reset = Routine { is_reset: true, ..reset };
        let safe_state = special("safe_state", top.has("safe_state"), &[])?;
        let safe_state = safe_state.map_or(reset.clone(), |it| it.0);
        let inject = special("inject", top.has("inject"), state)?.map(|it| it.0);
        let (operations, events) = self.operations(&mut top, &file.unavailable)?;

        let endpoint =
            |draft: Draft| Endpoint { port: draft.port, protocol: draft.protocol.into() };
        Ok(Mapping {
            instance: self.instance.with_model(self.model.into()),
            connections: self.drafts.into_iter().map(endpoint).collect(),
            can_refuse: file
                .can_refuse
                .unwrap_or(operations.iter().flatten().any(|it| it.can_refuse)),
            period: Duration::from_micros(period_us.into()),
            identity,
            reset,
            safe_state,
            inject,
            operations,
            events,
            variables,
        })
    }

    fn names(&self, symbols: &[SymbolId]) -> Vec<String> {
        symbols.iter().map(|&symbol| self.model[symbol].name.to_string()).collect()
    }

    fn add_connection(
        &mut self,
        name: Option<&str>,
        table: &mut Table,
        values: &Values,
        files: Files,
    ) -> Result<(), Diagnostic> {
        let known = || protocols::ALL.iter().map(|it| it.0);
        let listed = format!("the protocols are: {}", known().join(", "));
        let Some(protocol) = table.get::<String>("protocol")? else {
            let message = "this names no `protocol`, as only a mapping for `hil export` may";
            return Err(table.error("protocol", message).help(listed));
        };
        let (_, new) = protocols::ALL.iter().find(|it| it.0 == protocol).ok_or_else(|| {
            let error = table.error("protocol", "there is no protocol of this name");
            error.help(did_you_mean(&protocol, known()).unwrap_or(listed))
        })?;
        self.drafts.push(Draft {
            port: Port::read(name, table, files.folder)?,
            protocol: new(table, files)?,
            values: values.with(table.table("values")?)?.into(),
            actions: 0,
            readings: 0,
            events: 0,
        });
        Ok(())
    }

    /// The connection that `entry` goes by, and how its values are converted.
    fn route(&self, entry: &mut Table) -> Result<(usize, Conversion), Diagnostic> {
        let via: Option<String> = entry.get("via")?;
        let connection =
            self.drafts.iter().position(|it| it.port.name == via).ok_or_else(|| {
                let (name, known) = (
                    via.unwrap_or_default(),
                    self.drafts.iter().flat_map(|it| it.port.name.as_deref()),
                );
                let help = did_you_mean(&name, known)
                    .unwrap_or("describe it under `[connections.NAME]`".into());
                entry.error("via", "there is no connection of this name").help(help)
            })?;
        Ok((connection, Conversion::read(entry, &self.drafts[connection].values)?))
    }

    fn reading(
        &mut self,
        entry: &mut Table,
        name: &str,
    ) -> Result<(Address, Conversion), Diagnostic> {
        let (connection, conversion) = self.route(entry)?;
        let draft = &mut self.drafts[connection];
        draft.protocol.add_reading(entry, name)?;
        entry.finish()?;
        Ok((next(connection, &mut draft.readings), conversion))
    }

    fn identity(&mut self, entry: &mut Table) -> Result<Identity, Diagnostic> {
        let expect = entry.pattern("expect")?;
        Ok(Identity { at: self.reading(entry, "identity")?.0, expect })
    }

    fn variables(&mut self, top: &mut Table) -> Result<Vec<Source>, Diagnostic> {
        let shown =
            self.interface.observable().iter().map(|&at| self.model.variables[at]).collect_vec();
        let mut table = top.table("variables")?;
        // The settings may hide a variable that this device can show.
        let hidden = self
            .names(&self.model.variables)
            .into_iter()
            .filter(|it| !self.names(&shown).contains(it));
        let hidden = hidden.collect_vec();
        table.remove(|key| hidden.iter().any(|name| is_part(key, name)));
        let lacking = |name: &str| {
            (
                format!("the mapping does not say how to read `{name}`"),
                "add it under `[variables]`, or list it under `hidden`",
            )
        };
        self.sources(&shown, &mut table, &[], "variable", &lacking)
    }

    /// The source of each of `symbols`: a reading in `table`, or else what is `provided`.
    fn sources(
        &mut self,
        symbols: &[SymbolId],
        table: &mut Table,
        provided: &[Provided],
        what: &str,
        lacking: &dyn Fn(&str) -> (String, &'static str),
    ) -> Result<Vec<Source>, Diagnostic> {
        let (instance, own) = (self.instance, self.names(symbols));
        if let Some(key) =
            table.keys().into_iter().find(|key| !own.iter().any(|name| is_part(key, name)))
        {
            return Err(unknown_name(&key, table.key_span(&key), what, &own));
        }
        let given = provided.iter().flat_map(|it| it.0.clone().unwrap_or_default());
        let names = table.keys().into_iter().chain(given).collect_vec();
        let has_defaults = provided.is_empty() && self.drafts[0].protocol.has_defaults();
        let mut sources = Vec::new();
        for (&symbol, whole) in symbols.iter().zip(&own) {
            let rounds = self.interface.demands.margins.contains_key(whole.as_str());
            let mut find = |name: &str, domain: &Domain| {
                let is_in_parts = names.iter().any(|other| other != name && is_part(other, name));
                let gives = |it: &&Provided| {
                    it.0.as_ref().map_or(!is_in_parts, |all| all.iter().any(|it| it == name))
                };
                let (reading, mut conversion) = match provided.iter().rfind(gives) {
                    _ if table.has(name) || (has_defaults && !is_in_parts) => {
                        let (at, conversion) = self.reading(&mut table.table(name)?, name)?;
                        (Some(at), conversion)
                    }
                    Some((_, conversion)) => (None, conversion.clone()),
                    None => return Ok(None),
                };
                conversion.rounds = rounds;
                Ok(Some(Leaf {
                    name: name.to_owned(),
                    reading,
                    domain: domain.clone(),
                    conversion,
                }))
            };
            let domain = match instance.domain(symbol) {
                Domain::Nothing => Domain::of_type(&instance.model[symbol].ty, &instance.model),
                domain => domain.clone(),
            };
            let source = Source::new(whole, &domain, &instance.model, &names, &mut find)?;
            let (message, help) = match source {
                Ok(source) => {
                    sources.push(source);
                    continue;
                }
                Err(name) => lacking(&name),
            };
            return Err(table.error("", message).help(help));
        }
        table.finish().map(|()| sources)
    }

    fn operations(
        &mut self,
        top: &mut Table,
        unavailable: &[String],
    ) -> Result<(Vec<Option<Routine>>, Vec<Event>), Diagnostic> {
        let all = &self.instance.model.operations;
        let names = all.iter().map(|operation| operation.name.to_string()).collect_vec();
        top.check_names_under("unavailable", "operation", &names)?;
        let (mut table, mut results, mut own) =
            (top.table("operations")?, top.table("results")?, top.table("events")?);
        [&table, &results, &own].iter().try_for_each(|it| it.check_names("operation", &names))?;
        let (mut routines, mut events) = (Vec::new(), Vec::new());
        for (index, (operation, name)) in all.iter().zip(&names).enumerate() {
            let (origin, has_defaults) =
                (self.interface.origin(index), self.drafts[0].protocol.has_defaults());
            match (origin, own.has(name)) {
                (Origin::Event, false) if !has_defaults => {
                    let error =
                        own.error("", format!("the mapping does not say how `{name}` shows"));
                    return Err(
                        error.help("it is one of the device's events: add it under `[events]`")
                    );
                }
                (Origin::Event, _) => events.push(self.event(index, &mut own.table(name)?)?),
                (_, true) => {
                    let machine = self.interface.machine();
                    let help = format!(
                        "list it under `events` in `[models.{machine}.binding.timing]`, in hil.toml"
                    );
                    return Err(own
                        .error(name, format!("the settings do not make `{name}` an event"))
                        .help(help));
                }
                _ => {}
            }
            if origin != Origin::Call || unavailable.contains(name) {
                routines.push(None);
                continue;
            }
            if !table.has(name) && !has_defaults {
                let error =
                    table.error("", format!("the mapping does not say how to call `{name}`"));
                return Err(
                    error.help("add it under `[operations]`, or list it under `unavailable`")
                );
            }
            let (routine, provided) = self.routine(name, &mut table, &operation.parameters)?;
            self.check_arguments(&routine).map_err(|error| error.at(table.span(name)))?;
            let mut readings = if results.has(name) {
                results.table(name)?
            } else {
                Table::empty(table.span(name))
            };
            let lacking = |result: &str| {
                let message =
                    format!("the mapping does not say where `{name}` gives its result `{result}`");
                (message, "name it in the reply, or add a reading under `[results.OPERATION]`")
            };
            let results =
                self.sources(&operation.results, &mut readings, &provided, "result", &lacking)?;
            routines.push(Some(Routine { results, ..routine }));
        }
        Ok((routines, events))
    }

    /// The actions under `name` in `table`.
    fn routine(
        &mut self,
        name: &str,
        table: &mut Table,
        parameters: &[SymbolId],
    ) -> Result<(Routine, Vec<Provided>), Diagnostic> {
        let mut routine = Routine {
            name: name.to_owned(),
            parameters: parameters.to_vec(),
            ..Routine::default()
        };
        let entries = if table.has(name) { table.tables(name)? } else { vec![table.table(name)?] };
        let mut provided = Vec::new();
        for mut entry in entries {
            let act = match (entry.milliseconds("wait_ms")?, entry.milliseconds("boot_ms")?) {
                (Some(time), None) => Act::Wait(time),
                (None, Some(time)) => Act::Boot(time),
                (Some(_), Some(_)) => {
                    return Err(entry.error("boot_ms", "this is an action of its own"));
                }
                _ if entry.has("until") => {
                    Act::Await(self.comparison(&mut entry, "until", &routine)?)
                }
                _ if entry.has("refused_unless") => {
                    routine.can_refuse = true;
                    Act::Require(self.comparison(&mut entry, "refused_unless", &routine)?)
                }
                _ => {
                    let (connection, conversion) = self.route(&mut entry)?;
                    let draft = &mut self.drafts[connection];
                    let mut scope = Scope::new(name, self.instance, &mut self.model, parameters);
                    draft.protocol.add_action(&mut entry, &mut scope)?;
                    routine.can_refuse |= scope.can_refuse;
                    provided.push((scope.provided, conversion.clone()));
                    Act::Send {
                        at: next(connection, &mut draft.actions),
                        formulas: scope.formulas,
                        conversion,
                    }
                }
            };
            entry.finish()?;
            routine.actions.push(act);
        }
        Ok((routine, provided))
    }

    fn comparison(
        &mut self,
        entry: &mut Table,
        key: &str,
        routine: &Routine,
    ) -> Result<Comparison, Diagnostic> {
        let mut scope =
            Scope::new(&routine.name, self.instance, &mut self.model, &routine.parameters);
        scope.formula(entry, key)?;
        let wanted = scope.formulas.remove(0);
        let (at, conversion) = self.reading(entry, "value")?;
        Ok(Comparison { at, wanted, conversion })
    }

    /// A device that is not told an argument can only guess it.
    fn check_arguments(&self, routine: &Routine) -> Result<(), Diagnostic> {
        let sent = routine.actions.iter().flat_map(|act| match act {
            Act::Send { formulas, .. } => &formulas[..],
            _ => &[],
        });
        let used = sent.flat_map(|formula| formula.expr.free_symbols()).collect_vec();
        let Some(&unused) = routine.parameters.iter().find(|it| !used.contains(it)) else {
            return Ok(());
        };
        let name = &self.model[unused].name;
        let help =
            format!("mention it in what is sent, as in `${{{name}}}` or `write = \"{name}\"`");
        Err(Diagnostic::error(format!("this does not send the argument `{name}`")).help(help))
    }

    fn event(&mut self, index: usize, entry: &mut Table) -> Result<Event, Diagnostic> {
        let operation = &self.instance.model.operations[index];
        let (connection, conversion) = self.route(entry)?;
        let draft = &mut self.drafts[connection];
        let mut scope = Scope::new(&operation.name, self.instance, &mut self.model, &[]);
        draft.protocol.add_event(entry, &mut scope)?;
        entry.finish()?;
        let (at, provided) = (next(connection, &mut draft.events), [(scope.provided, conversion)]);
        let lacking = |name: &str| {
            (
                format!("this event does not give `{name}`"),
                "name each of its parameters and results",
            )
        };
        let mut none = Table::empty(entry.span(""));
        let arguments =
            self.sources(&operation.parameters, &mut none, &provided, "parameter", &lacking)?;
        let results = self.sources(&operation.results, &mut none, &provided, "result", &lacking)?;
        Ok(Event { at, operation: index, arguments, results })
    }
}

fn next(connection: usize, count: &mut usize) -> Address {
    *count += 1;
    Address { connection, index: *count - 1 }
}

/// Whether `key` is `name`, or names a part of it.
fn is_part(key: &str, name: &str) -> bool {
    key.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
