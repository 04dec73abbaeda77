//! The oracle entries of two versions, and how each version judges an invalid class.

use std::collections::BTreeMap;

use hil_model::{Model, SymbolId};
use hil_search::Expected;
use hil_suite::Class;
use itertools::Itertools;
use serde::Serialize;

use super::{Edit, Version};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct OracleChange {
    pub edit: Edit,
    pub subject: String,
    /// The decision, and why it is stale if it is.
    pub old: Option<String>,
    pub new: Option<String>,
}

pub fn changes(old: Version, new: Version) -> Vec<OracleChange> {
    let [before, after] = [old, new].map(|version| {
        let entries = version.options.oracles.all().iter().map(|oracle| {
            let stale = oracle.stale.iter().map(|why| format!(", and STALE: {why}")).join("");
            (oracle.entry.subject.to_string(), format!("{}{stale}", oracle.entry.decision))
        });
        entries.collect::<BTreeMap<_, _>>()
    });
    let change = |subject: &String| {
        let (old, new) = (before.get(subject).cloned(), after.get(subject).cloned());
        let edit = match (&old, &new) {
            (None, _) => Edit::Added,
            (_, None) => Edit::Removed,
            _ => Edit::Altered,
        };
        (old != new).then(|| OracleChange { edit, subject: subject.clone(), old, new })
    };
    before.keys().merge(after.keys()).dedup().filter_map(change).collect()
}

/// What the test of an invalid class asks of the controller.
pub fn judgement(version: Version, class: &Class) -> String {
    let Version { suite, options, .. } = version;
    let has_it = |index: usize| suite.classes[index].id == class.id;
    let test = suite.tests.iter().find(|test| test.classes().any(has_it));
    let Some(route) = test.map(|it| &it.route).filter(|it| it.expected == Expected::Unspecified)
    else {
        return "refuse".to_owned();
    };
    let states = std::slice::from_ref(route.last_state());
    let applicable = options.oracles.applicable(class.operation, &route.arguments, states);
    let decisions = applicable.current().map(|oracle| oracle.entry.decision.to_string());
    let stale = applicable.stale().next().map(|_| "a stale entry".to_owned());
    match decisions.sorted().dedup().chain(stale).join(", and ") {
        none if none.is_empty() => {
            options.policies.get(&class.operation).map_or("none", |it| it.name()).to_owned()
        }
        decisions => {
            let given = version.given(constants_in(&version.instance.model, &decisions));
            decisions + &given.iter().map(|it| format!(", with {it}")).join("")
        }
    }
}

fn constants_in(model: &Model, text: &str) -> Vec<SymbolId> {
    let words = || text.split(|it: char| !it.is_alphanumeric() && !"_.".contains(it));
    // Dots join the parts of a name, and also the ends of a range.
    let names = || words().flat_map(|word| word.split("..")).map(|name| name.trim_matches('.'));
    model.constants.iter().copied().filter(|&it| names().contains(&*model[it].name)).collect()
}
