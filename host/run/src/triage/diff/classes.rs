//! Sets each operation's classes in two versions side by side.

use std::collections::{BTreeMap, BTreeSet};

use hil_model::Diagnostic;
use hil_suite::{Class, Kind, Status};
use itertools::Itertools;
use serde::Serialize;

use super::side::{Conditions, Host, Side};
use super::{Edit, Version, oracles};

/// A class that is gone and a new one are taken for one, altered, if they differ in this few conditions.
const MAX_DIFFERING: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ClassChange {
    pub edit: Edit,
    pub id: String,
    /// Where its conditions have changed, and so its id.
    pub old_id: Option<String>,
    pub operation: String,
    pub kind: Kind,
    pub status: Status,
    pub predicate: String,
    /// For one that is altered: what, how it was and how it is.
    pub differences: Vec<Alteration>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Alteration {
    pub what: &'static str,
    pub old: String,
    pub new: String,
}

/// Also counts the classes that only one suite has, although both models say the same of them.
pub fn changes(old: Version, new: Version) -> Result<(Vec<ClassChange>, usize), Diagnostic> {
    let (old_host, new_host) = (Host::new(old, new), Host::new(new, old));
    let (mut old_inspector, mut new_inspector) = (old_host.inspector()?, new_host.inspector()?);
    let operations = new.instance.model.operations.iter().chain(&old.instance.model.operations);
    let (mut changes, mut regrouped) = (Vec::new(), 0);
    for name in operations.map(|operation| &operation.name).unique() {
        let mut old = Side::new(&old_host, &mut old_inspector, name);
        let mut new = Side::new(&new_host, &mut new_inspector, name);
        let (mut before, mut after) = (old.classes(), new.classes());
        let count = before.len() + after.len();
        before.retain(|class| !new.agrees(&mut old, class));
        after.retain(|class| !old.agrees(&mut new, class));
        regrouped += count - before.len() - after.len();
        changes.extend(of_operation((old, before), (new, after)));
    }
    Ok((changes, regrouped))
}

fn of_operation<'a>(
    (mut old, before): (Side<'_, 'a>, Vec<&'a Class>),
    (mut new, after): (Side<'_, 'a>, Vec<&'a Class>),
) -> Vec<ClassChange> {
    let pairs = pair(
        &before.iter().map(|it| old.conditions(it)).collect_vec(),
        &after.iter().map(|it| new.conditions(it)).collect_vec(),
    );
    let (old_context, new_context) = (old.context(), new.context());
    let (old_invariant, new_invariant) = (old.version.invariant(), new.version.invariant());
    let is_rewritten = old.text() != new.text();
    let mut changes = Vec::new();
    for (place, class) in after.iter().enumerate() {
        let Some(earlier) = pairs.get(&place).map(|&it| before[it]) else {
            changes.push(new.change(Edit::Added, class));
            continue;
        };
        let (then, now) = (old.conditions(earlier).1, new.conditions(class).1);
        let mut aspects = vec![
            ("conditions", then.difference(&now).join(" & "), now.difference(&then).join(" & ")),
            ("status", earlier.status.name().to_owned(), class.status.name().to_owned()),
        ];
        if old.tests(earlier) && new.tests(class) {
            aspects.push((
                "given",
                old_context.difference(&new_context).join(", "),
                new_context.difference(&old_context).join(", "),
            ));
            if class.kind != Kind::Valid {
                let [then, now] = [(old.version, earlier), (new.version, *class)]
                    .map(|it| oracles::judgement(it.0, it.1));
                // Only a refusal fixes the state, and the invariant may bound any other.
                if !["refuse", "none"].contains(&&*now) {
                    aspects.push((
                        "invariant",
                        old_invariant.difference(&new_invariant).join(" & "),
                        new_invariant.difference(&old_invariant).join(" & "),
                    ));
                }
                aspects.push(("oracle", then, now));
            } else if is_rewritten {
                let (then, now) = (old.expectation(earlier), new.expectation(class));
                aspects.push((
                    "expectation",
                    then.difference(&now).join(" || "),
                    now.difference(&then).join(" || "),
                ));
            }
        }
        let differing = aspects.into_iter().filter(|(_, old, new)| old != new);
        let differences =
            differing.map(|(what, old, new)| Alteration { what, old, new }).collect_vec();
        let old_id = (earlier.id != class.id).then(|| earlier.id.clone());
        if !differences.is_empty() || old_id.is_some() {
            changes.push(ClassChange { old_id, differences, ..new.change(Edit::Altered, class) });
        }
    }
    let kept: BTreeSet<usize> = pairs.into_values().collect();
    let gone = before.iter().enumerate().filter(|(place, _)| !kept.contains(place));
    changes.extend(gone.map(|(_, class)| old.change(Edit::Removed, class)));
    changes
}

/// For the places in `new`, those in `old` of the same class: by its id, or else the most alike.
fn pair(old: &[Conditions], new: &[Conditions]) -> BTreeMap<usize, usize> {
    let mut free: BTreeMap<&str, usize> = old.iter().map(|it| &*it.0.id).zip(0..).collect();
    let same =
        new.iter().enumerate().filter_map(|(place, it)| Some((place, free.remove(&*it.0.id)?)));
    let mut pairs: BTreeMap<usize, usize> = same.collect();
    let distance = |(after, before): (usize, usize)| {
        let ((earlier, then), (later, now)) = (&old[before], &new[after]);
        let differing = then.symmetric_difference(now).count();
        let is_alike = differing <= MAX_DIFFERING && (!then.is_disjoint(now) || differing <= 2);
        let wording = || {
            let [gone, come] = [(then, now), (now, then)].map(|(a, b)| a.difference(b).join(" & "));
            strsim::levenshtein(&gone, &come)
        };
        (earlier.kind == later.kind && is_alike).then(|| (differing, wording(), after, before))
    };
    let unpaired = (0..new.len()).filter(|place| !pairs.contains_key(place));
    let candidates =
        unpaired.cartesian_product(free.values().copied().collect_vec()).filter_map(distance);
    for (_, _, after, before) in candidates.sorted() {
        if !pairs.contains_key(&after) && free.remove(&*old[before].0.id).is_some() {
            pairs.insert(after, before);
        }
    }
    pairs
}
