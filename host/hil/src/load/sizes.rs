//! `max_sizes`: the room that the controller has for sets and strings which the model leaves unbounded.

use std::collections::BTreeMap;

use hil_model::{Model, SymbolId, Type};
use itertools::Itertools;

use crate::error::Error;
use crate::settings::Settings;
use crate::settings::model::ModelSettings;

/// A name stands for each variable, parameter and result that has it.
pub(crate) fn max_sizes(
    settings: &Settings,
    own: &ModelSettings,
    model: &Model,
) -> Result<BTreeMap<SymbolId, u64>, Error> {
    let signatures = model.operations.iter().flat_map(|it| it.parameters.iter().chain(&it.results));
    let symbols = model.variables.iter().chain(signatures).copied();
    let symbols = symbols
        .filter(|&symbol| holds_a_set(&model[symbol].ty) || model[symbol].ty == Type::String)
        .collect_vec();
    let mut sizes = BTreeMap::new();
    for (name, &size) in &own.max_sizes {
        let named = symbols.iter().filter(|&&it| *model[it].name == **name.get_ref()).collect_vec();
        if named.is_empty() {
            let known = symbols.iter().map(|&symbol| &*model[symbol].name).unique();
            return Err(settings.unknown(name, "set-valued variable, parameter or result", known));
        }
        sizes.extend(named.into_iter().map(|&symbol| (symbol, u64::from(size))));
    }
    Ok(sizes)
}

fn holds_a_set(ty: &Type) -> bool {
    match ty {
        Type::Set(_) => true,
        Type::Pair(left, right) => holds_a_set(left) || holds_a_set(right),
        Type::Record(fields) => fields.iter().any(|(_, field)| holds_a_set(field)),
        _ => false,
    }
}
