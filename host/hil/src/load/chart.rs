//! Lowers a statechart as `[models.NAME.chart]` says.

use hil_b::Lowered;
use hil_model::{Bounds, Diagnostic};
use hil_scxml::{ChartOptions, Statechart};

use crate::error::Error;
use crate::settings::Settings;
use crate::settings::model::ModelSettings;

pub(crate) fn lower(
    chart: &Statechart,
    settings: &Settings,
    own: &ModelSettings,
    defaults: Bounds,
) -> Result<Lowered, Error> {
    let bounds @ Bounds { min_int, max_int, .. } = defaults.configured(own.min_int, own.max_int);
    if min_int > max_int {
        let message = format!("`min_int` is {min_int}, which is above `max_int`, {max_int}");
        return Err(Diagnostic::error(message).help("correct them in hil.toml").into());
    }
    let mut options = ChartOptions { bounds, ..ChartOptions::default() };
    for event in &own.chart.events {
        if !chart.listens_to(event.get_ref()) {
            let help = "name one event that the `event` of a <transition> describes";
            return Err(settings.reject("the chart never takes this event", event.span(), help));
        }
        options.events.push(event.get_ref().clone());
    }
    let integers = chart.integers(&options);
    for (name, range) in &own.chart.ranges {
        if !integers.contains(name.get_ref()) {
            return Err(settings.unknown(name, "integer", integers.iter().map(String::as_str)));
        }
        let (&[min, max], true) = (&range.get_ref()[..], range.get_ref().is_sorted()) else {
            let help = "write the least and the greatest value, as in `[0, 100]`";
            return Err(settings.reject("this is no range", range.span(), help));
        };
        options.ranges.insert(name.get_ref().clone(), min..=max);
    }
    Ok(chart.lower(&options)?)
}
