//! What `[models.NAME.binding.timing]` says of time, and of the controller's own operations.

use hil_bind::{Own, Tick, Time, Timing};
use hil_model::{Diagnostic, Expr, Instance, Start, Type, Value};
use itertools::Itertools;
use toml::Spanned;

use crate::error::Error;
use crate::load::project::Loaded;
use crate::settings::model::{TickSettings, TimingSettings};

/// A day. It keeps sums of times far from overflow.
const LONGEST_MS: f64 = 24.0 * 3_600_000.0;

impl Loaded {
    /// `timings` has one for each operation.
    pub(super) fn time(
        &self,
        all: &TimingSettings,
        timings: &[Timing],
        instance: &Instance,
    ) -> Result<Option<Time>, Error> {
        if !all.keeps_time() {
            let places =
                [&all.tolerance_ms, &all.longest_ms].map(|it| it.as_ref().map(Spanned::span));
            let optional = all.optional.first().map(Spanned::span);
            let wraps = all.wraps.as_ref().map(Spanned::span);
            let Some(place) = places.into_iter().chain([optional, wraps]).flatten().next() else {
                return Ok(None);
            };
            let help = "give `time`, `events`, `internal` or `delays` beside it, or remove it";
            return Err(self.settings.reject("this applies to nothing", place, help));
        }
        let tick = all.time.as_ref().map(|it| self.tick(it.get_ref(), instance)).transpose()?;
        let mut own = self.own_operations(all, timings, tick.as_ref())?;
        if let Some(delays) = all.delays.as_ref().filter(|it| *it.get_ref()) {
            self.add_timeouts(delays, timings, &mut own)?;
        }
        // An operation's own times can be a window, but a model's are exact, and no clock is.
        let exact = all.time.as_ref().map(Spanned::span);
        let exact = exact.or(all.delays.as_ref().filter(|it| *it.get_ref()).map(Spanned::span));
        let has_no_window = |name: &&Spanned<String>| {
            all.deadline_ms.is_none()
                && all.operations.get(*name).is_none_or(|times| times.deadline_ms.is_none())
        };
        let exact =
            exact.or(all.events.iter().chain(&all.internal).find(has_no_window).map(Spanned::span));
        if let (Some(place), None) = (exact, &all.tolerance_ms) {
            let help = "give `tolerance_ms` beside it: at least the period of the control loop";
            return Err(self.settings.reject(
                "nothing says how exact its times must be",
                place,
                help,
            ));
        }
        let micros = |ms: &Option<_>| ms.as_ref().map(|ms| self.long_micros(ms)).transpose();
        Ok(Some(Time {
            instance: instance.clone(),
            tick,
            own,
            tolerance_us: micros(&all.tolerance_ms)?.unwrap_or(0),
            settling_us: micros(&all.deadline_ms)?.unwrap_or(0),
            longest_us: micros(&all.longest_ms)?,
            wraps: all.wraps.as_ref().is_none_or(|it| *it.get_ref()),
        }))
    }

    fn tick(&self, settings: &TickSettings, instance: &Instance) -> Result<Tick, Error> {
        let (name, unit) = (&settings.operation, &settings.unit_ms);
        let operation = self.operation(name)?;
        let signature = &self.model.operations[operation];
        let arguments = match (&signature.parameters[..], &signature.results[..]) {
            ([], []) => Vec::new(),
            (&[units], []) if self.model[units].ty == Type::Int => {
                let least = instance.domain(units).range().min.unwrap_or(1).max(1);
                vec![Value::Int(least.into())]
            }
            _ => {
                let help = "it may have one integer parameter, the number of units, and no results";
                return Err(self.settings.reject("this cannot stand for time", name.span(), help));
            }
        };
        match self.long_micros(unit)? {
            0 => Err(self.settings.reject("this is too short", unit.span(), "give 0.001 or more")),
            unit_us => Ok(Tick { operation, unit_us, arguments }),
        }
    }

    fn own_operations(
        &self,
        all: &TimingSettings,
        timings: &[Timing],
        tick: Option<&Tick>,
    ) -> Result<Vec<Own>, Error> {
        if let Some(twice) = all.events.iter().chain(&all.internal).duplicates().next() {
            let help = "list it once: under `events` if it is reported, or else under `internal`";
            return Err(self.settings.reject("this is listed twice", twice.span(), help));
        }
        if let Some(name) = all
            .optional
            .iter()
            .find(|name| !all.events.contains(name) && !all.internal.contains(name))
        {
            let help = "list it under `events` or `internal` too";
            return Err(self.settings.reject(
                "this is not the controller's own",
                name.span(),
                help,
            ));
        }
        let timed = all.operations.iter().filter(|(_, times)| !times.after.is_empty());
        let names = all.events.iter().chain(&all.internal).chain(timed.map(|(name, _)| name));
        let own = |name: &Spanned<String>| {
            let (operation, is_reported) = (self.operation(name)?, all.events.contains(name));
            let reject = |message, help| Err(self.settings.reject(message, name.span(), help));
            if tick.is_some_and(|tick| tick.operation == operation) {
                return reject("this stands for time", "it cannot be the controller's own as well");
            }
            if !is_reported && !self.model.operations[operation].results.is_empty() {
                return reject("nothing would check its results", "list it under `events`");
            }
            let after = all.operations.get(name).into_iter().flat_map(|times| &times.after);
            Ok(Own {
                is_reported,
                is_optional: all.optional.contains(name),
                starts: after.map(|it| self.start(it, tick)).try_collect()?,
                ..plain(operation, timings)
            })
        };
        names.unique().map(own).collect()
    }

    fn start(&self, name: &Spanned<String>, tick: Option<&Tick>) -> Result<Start, Error> {
        let operation = self.operation(name)?;
        if tick.is_some_and(|tick| tick.operation == operation) {
            let help = "name the calls or events that start the timer";
            return Err(self.settings.reject("this stands for time", name.span(), help));
        }
        let condition = Expr::truth(true, self.model.operations[operation].span);
        Ok(Start { operation: Some(operation), condition, delay_us: Some(0) })
    }

    fn add_timeouts(
        &self,
        key: &Spanned<bool>,
        timings: &[Timing],
        own: &mut Vec<Own>,
    ) -> Result<(), Error> {
        let timeouts = &self.model.points.timeouts;
        if timeouts.is_empty() {
            let help = "it is for a statechart with a `<send delay>`; a machine names its `time`";
            return Err(self.settings.reject("the model has no delays", key.span(), help));
        }
        for timeout in timeouts {
            let is_unfit = |it: &&Start| it.delay_us.is_none_or(|us| us as f64 > LONGEST_MS * 1e3);
            if let Some(start) = timeout.starts.iter().find(is_unfit) {
                let error = Diagnostic::error("the length of this delay cannot be tested")
                    .at(start.condition.span())
                    .help("write a time of at most a day, such as `500ms`, or remove `delays`");
                return Err(self.model.sources.reject(error).into());
            }
            let listed = own.iter().position(|it| it.operation == timeout.operation);
            let listed = listed.map(|index| own.remove(index));
            let listed = listed.unwrap_or_else(|| plain(timeout.operation, timings));
            let has_results = !self.model.operations[timeout.operation].results.is_empty();
            own.push(Own {
                is_reported: listed.is_reported || has_results,
                starts: timeout.starts.clone(),
                pending: timeout.pending.clone(),
                ..listed
            });
        }
        Ok(())
    }

    fn operation(&self, name: &Spanned<String>) -> Result<usize, Error> {
        let names = self.model.operations.iter().map(|operation| &*operation.name);
        let found = self.model.operation_named(name.get_ref());
        found.ok_or_else(|| self.settings.unknown(name, "operation", names))
    }

    fn long_micros(&self, ms: &Spanned<f64>) -> Result<u64, Error> {
        if (0.0..=LONGEST_MS).contains(ms.get_ref()) {
            return Ok((ms.get_ref() * 1000.0).round() as u64);
        }
        let help = format!("give milliseconds from 0 to {LONGEST_MS}, which is a day");
        Err(self.settings.reject("this time is out of range", ms.span(), help))
    }
}

fn plain(operation: usize, timings: &[Timing]) -> Own {
    Own {
        operation,
        is_reported: false,
        is_optional: false,
        earliest_us: timings[operation].earliest_us.into(),
        deadline_us: timings[operation].deadline_us.into(),
        starts: Vec::new(),
        pending: Vec::new(),
    }
}
