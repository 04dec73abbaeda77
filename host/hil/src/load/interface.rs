//! The interface that `[models.NAME.binding]` makes of a model.

use std::collections::BTreeMap;

use hil_bind::{Clause, Demands, Float, Interface, Timing};
use hil_model::{Instance, Model, Name, Rejected, did_you_mean};
use toml::Spanned;

use crate::error::Error;
use crate::load::project::Loaded;
use crate::settings::model::{FloatSettings, Times, TimingSettings};

/// A deadline and a hold time together must fit 32 bits of microseconds.
const LONGEST_MS: f64 = 30.0 * 60_000.0;

impl Loaded {
    /// What the firmware and the host must agree on, with the timing and tolerances of its steps.
    pub fn interface(&self, instance: &Instance) -> Result<Interface, Error> {
        let rejected = |diagnostics| Rejected { diagnostics, sources: self.model.sources.clone() };
        let mut interface = Interface::new(instance, &self.own.hidden).map_err(rejected)?;
        if self.own.binding.inject {
            interface = interface.with_injection(instance).map_err(|it| rejected(vec![it]))?;
        }
        let floats = self.floats(&interface)?;
        interface =
            interface.with_floats(&floats, &instance.model).map_err(|it| rejected(vec![it]))?;
        let timing = self.own.binding.timing.as_ref().map(|timing| self.timings(timing));
        let lagging = self.own.binding.timing.iter().flat_map(|timing| &timing.lagging);
        interface.demands = Demands {
            timing: timing.transpose()?,
            margins: self.margins(&interface)?,
            lagging: lagging.clone().map(|name| name.get_ref().clone()).collect(),
            deadline_ms: self.own.deadline_ms,
            ..interface.demands
        };
        for name in lagging {
            self.let_lag(name, &mut interface.demands.clauses, &instance.model)?;
        }
        if let Some((all, (timings, _))) =
            self.own.binding.timing.as_ref().zip(interface.demands.timing.as_ref())
            && let Some(time) = self.time(all, timings, instance)?
        {
            interface = interface.with_time(time);
        }
        Ok(interface)
    }

    fn let_lag(
        &self,
        name: &Spanned<String>,
        clauses: &mut [Clause],
        model: &Model,
    ) -> Result<(), Error> {
        let is_named = |clause: &Clause| clause.is_named(name.get_ref(), model);
        if !clauses.iter().any(is_named) {
            let names = clauses.iter().flat_map(|it| it.labels.iter().chain([&it.text]));
            let help = did_you_mean(name.get_ref(), names.map(String::as_str)).unwrap_or_else(|| {
                "give a label of the invariant, or the whole text of one clause that mentions an \
                 observable variable"
                    .to_owned()
            });
            let message = "no observable clause of the invariant has this label or text";
            return Err(self.settings.reject(message, name.span(), help));
        }
        clauses.iter_mut().for_each(|clause| clause.may_lag |= is_named(clause));
        Ok(())
    }

    fn timings(&self, all: &TimingSettings) -> Result<(Vec<Timing>, Timing), Error> {
        let names = self.model.operations.iter().map(|operation| &*operation.name);
        let is_unknown =
            |key: &&Spanned<String>| self.model.operation_named(key.get_ref()).is_none();
        if let Some(key) = all.operations.keys().find(is_unknown) {
            return Err(self.settings.unknown(key, "operation", names));
        }
        if let Some(after) = all.reset.after.first() {
            let help = "give it for an operation, under `operations`";
            return Err(self.settings.reject("a reset comes after nothing", after.span(), help));
        }
        let usual = Times::default();
        let timing = |name| self.timing(all.operations.get(name).unwrap_or(&usual), all);
        Ok((names.map(timing).collect::<Result<_, _>>()?, self.timing(&all.reset, all)?))
    }

    fn timing(&self, own: &Times, all: &TimingSettings) -> Result<Timing, Error> {
        let micros = |ms: Option<&Spanned<f64>>, otherwise| match ms {
            None => Ok(otherwise),
            Some(ms) if (0.0..=LONGEST_MS).contains(ms.get_ref()) => {
                Ok((ms.get_ref() * 1000.0).round() as u32)
            }
            Some(ms) => Err(self.settings.reject(
                "this time is out of range",
                ms.span(),
                format!("give milliseconds from 0 to {LONGEST_MS}, which is half an hour"),
            )),
        };
        // Where time is kept, the controller is watched all along, and a call need take none.
        let Timing { deadline_us, hold_us, .. } = Timing::DEFAULT;
        let (deadline_us, hold_us) = if all.keeps_time() { (0, 0) } else { (deadline_us, hold_us) };
        let timing = Timing {
            earliest_us: micros(own.earliest_ms.as_ref(), 0)?,
            deadline_us: micros(
                own.deadline_ms.as_ref().or(all.deadline_ms.as_ref()),
                deadline_us,
            )?,
            hold_us: micros(own.hold_ms.as_ref().or(all.hold_ms.as_ref()), hold_us)?,
        };
        match &own.earliest_ms {
            Some(earliest) if timing.earliest_us > timing.deadline_us => Err(self.settings.reject(
                format!("this is after the deadline of {} ms", f64::from(timing.deadline_us) / 1e3),
                earliest.span(),
                "give a later `deadline_ms` beside it",
            )),
            _ => Ok(timing),
        }
    }

    fn floats(&self, interface: &Interface) -> Result<BTreeMap<&str, Float>, Error> {
        let mut floats = BTreeMap::new();
        for (key, &FloatSettings { scale, tolerance, width }) in &self.own.binding.floats {
            let name = key.get_ref().as_str();
            if !interface.numbers().any(|known| known == name) {
                let what = "observable variable, parameter or result that holds integers";
                return Err(self.settings.unknown(
                    key,
                    what,
                    interface.numbers().collect::<Vec<_>>().into_iter(),
                ));
            }
            if self.own.binding.tolerance.contains_key(name) {
                let help = "give it here alone, in the controller's units";
                return Err(self.settings.reject(
                    "it also has a `binding.tolerance`",
                    key.span(),
                    help,
                ));
            }
            let float = Float::new(width as u32, scale, tolerance).map_err(|wrong| {
                let help = "give a `scale` from 1e-9 to 1e9, and a `tolerance` from 0 to two million times that";
                self.settings.reject(format!("its `{wrong}` is out of range"), key.span(), help)
            });
            floats.insert(name, float?);
        }
        Ok(floats)
    }

    fn margins(&self, interface: &Interface) -> Result<BTreeMap<Name, u32>, Error> {
        let results = interface.operations().iter().flat_map(|operation| &operation.results);
        let integers = (interface.variables().iter().chain(results))
            .filter(|field| field.ty.is_integer())
            .map(|field| &*field.name);
        let margin = |(key, &margin): (&Spanned<String>, &u32)| {
            let name = integers.clone().find(|name| name == key.get_ref()).ok_or_else(|| {
                let what = "observable integer variable or integer result";
                self.settings.unknown(key, what, integers.clone())
            })?;
            Ok((name.into(), margin))
        };
        let of_floats = interface.demands.margins.clone().into_iter().map(Ok);
        self.own.binding.tolerance.iter().map(margin).chain(of_floats).collect()
    }
}
