//! Transitions, and the default ones of compound and history states.

use hil_model::{Diagnostic, Expr};
use itertools::Itertools;

use super::{MAX_TRANSITIONS, Reader};
use crate::chart::{Block, Kind, ROOT, StateId, Transition};
use crate::events::is_name;
use crate::xml::{Element, Text};

impl<'a> Reader<'a> {
    /// Reads all that the states do.
    pub(super) fn transitions(&mut self) {
        let mut all = Vec::new();
        for (state, element) in self.elements.clone().into_iter().enumerate() {
            let mut blocks =
                |name| element.all(name).flat_map(|block| self.block(block, 0)).collect::<Block>();
            let (mut on_entry, on_exit) = (blocks("onentry"), blocks("onexit"));
            on_entry.extend(element.all("donedata").flat_map(|data| self.done_data(data)));
            let default = self.default(state, element);
            let (targets, content) = self.report(default).unwrap_or_default();
            let own = &mut self.chart.states[state];
            (own.on_entry, own.on_exit) = (on_entry, on_exit);
            (own.default_targets, own.default_content) = (targets, content);
            if state != ROOT && !own.is_history() {
                all.extend(element.all("transition").map(|transition| (state, transition)));
            }
        }
        all.sort_by_key(|(_, element)| element.extent());
        if let Some((_, element)) = all.get(MAX_TRANSITIONS) {
            let message = format!("the chart has more than {MAX_TRANSITIONS} transitions");
            return self.report_all([element.error(message, "split it")]);
        }
        for (source, element) in all {
            if self.has_given_up() {
                return;
            }
            let transition = self.transition(source, element);
            if let Some(transition) = self.report(transition) {
                self.chart.states[source].transitions.push(self.chart.transitions.len());
                self.chart.transitions.push(transition);
            }
        }
    }

    fn transition(&mut self, source: StateId, element: Element) -> Result<Transition, Diagnostic> {
        let content = self.block(element, 0);
        element.allow_attributes(&["event", "cond", "target", "type"])?;
        let is_internal = self.choice(element, "type", ["external", "internal"]);
        let descriptors = element.attribute("event").map_or(Ok(Vec::new()), descriptors)?;
        let condition = match element.attribute("cond") {
            Some(text) => self.scope.condition(text)?,
            None => Expr::truth(true, element.span()),
        };
        let targets = element.attribute("target").map_or(Ok(Vec::new()), |it| self.targets(it))?;
        let chart = &self.chart;
        let outward = is_internal.then_some(source).into_iter().chain(chart.ancestors(source));
        let domain = outward.filter(|_| !targets.is_empty()).find(|&outer| {
            chart.states[outer].is_compound() && targets.iter().all(|&it| chart.contains(outer, it))
        });
        let span = element.span();
        Ok(Transition { span, source, descriptors, condition, targets, domain, content })
    }

    /// States that can be active together.
    fn targets(&self, text: Text) -> Result<Vec<StateId>, Diagnostic> {
        let (chart, names) = (&self.chart, text.value.split_whitespace().unique());
        let targets: Vec<StateId> =
            names.map(|name| self.scope.state(name, text.span)).try_collect()?;
        // A history state stands for all that its parent holds.
        let whole = |target: StateId| match chart.states[target].parent {
            Some(parent) if chart.states[target].is_history() => parent,
            _ => target,
        };
        // In document order, a clash anywhere shows between two neighbours.
        for (&one, &other) in targets.iter().sorted_by_key(|&&it| whole(it)).tuple_windows() {
            let meeting = chart.meeting_point(whole(one), whole(other));
            if chart.states[meeting].kind != Kind::Parallel || meeting == whole(one) {
                let [one, other] = [one, other].map(|it| &chart.states[it].id);
                let help = "several targets must lie in different regions of a <parallel>";
                return Err(
                    text.error(format!("`{one}` and `{other}` cannot both be targets"), help)
                );
            }
        }
        Ok(targets)
    }

    /// Where a state leads when no target lies inside it, and what is done on the way.
    fn default(
        &mut self,
        state: StateId,
        element: Element<'a>,
    ) -> Result<(Vec<StateId>, Block), Diagnostic> {
        let own = &self.chart.states[state];
        let holder = own.parent.filter(|_| own.is_history()).unwrap_or(state);
        let elements = match own.is_history() {
            true => element.all("transition").collect_vec(),
            false => element.all("initial").flat_map(|it| it.all("transition")).collect(),
        };
        let attribute = element.attribute("initial");
        if let Some(surplus) = elements.get(usize::from(attribute.is_none())) {
            let help = "keep one `initial` attribute, or one transition";
            return Err(surplus.error("this is a second default transition", help));
        }
        if let Some(empty) = element.all("initial").find(|it| it.all("transition").count() == 0) {
            return Err(empty.error("<initial> leads nowhere", "give it a <transition>"));
        }
        let (text, content) = match (elements.first(), attribute) {
            (Some(&transition), _) => {
                transition.allow_attributes(&["target", "type", "event", "cond"])?;
                if let Some(trigger) =
                    transition.attribute("event").or(transition.attribute("cond"))
                {
                    let help = "lead it to a state whose eventless transitions make the choice";
                    return Err(trigger.error("a default transition is always taken", help));
                }
                (transition.required("target")?, self.block(transition, 0))
            }
            (None, Some(text)) => (text, Block::new()),
            (None, None) => return Ok((self.unstated_default(state, holder), Block::new())),
        };
        let (targets, chart) = (self.targets(text)?, &self.chart);
        let is_circular = |it| state != holder && chart.states[holder].histories.contains(&it);
        match targets.iter().find(|&&it| !chart.contains(holder, it) || is_circular(it)) {
            Some(&stray) => Err(text.error(
                format!("`{}` cannot be the default here", chart.states[stray].id),
                format!("name a <state> inside `{}`", chart.states[holder].id),
            )),
            None => Ok((targets, content)),
        }
    }

    /// The first child. A history state without a transition leads where its parent does.
    fn unstated_default(&self, state: StateId, holder: StateId) -> Vec<StateId> {
        let parent = &self.chart.states[holder];
        let is_usable = !parent.default_targets.iter().any(|it| parent.histories.contains(it));
        match state != holder && is_usable {
            true => parent.default_targets.clone(),
            false => parent.children.iter().copied().take(parent.is_compound().into()).collect(),
        }
    }
}

fn descriptors(text: Text) -> Result<Vec<String>, Diagnostic> {
    let descriptor = |written: &str| {
        let words = written.strip_suffix(".*").or(written.strip_suffix('.')).unwrap_or(written);
        match words {
            "*" => Ok(String::new()),
            _ if !is_name(words) => Err(text.error(
                format!("`{}` describes no event", written.escape_debug()),
                "`*` stands alone or after a last dot, as in `door.*`",
            )),
            _ => Ok(words.to_owned()),
        }
    };
    text.value.split_whitespace().map(descriptor).collect()
}
