//! The states and transitions that the model's notation names.

use itertools::Itertools;

use super::{Child, Need, Subject};

impl Subject<'_> {
    /// One child for each point that the operation may pass, by any path on which it may.
    pub(super) fn points(&self) -> Vec<Child> {
        let points = &self.model.points;
        let passages = points.passages.get(self.index).into_iter().flatten();
        let by_point = passages.sorted_by_key(|it| it.point).chunk_by(|it| it.point);
        let children = by_point.into_iter().map(|(point, passages)| {
            let point = &points.all[point];
            let kind = if point.source.is_some() { "the transition" } else { "entering" };
            Child {
                options: passages.map(|it| it.condition.conjuncts()).unique().collect(),
                aim: format!("{kind} `{}`", point.name),
                span: point.span,
                need: Need::Expected,
            }
        });
        children.collect()
    }
}
