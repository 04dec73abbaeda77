//! For how long a value on a line stays in a set, or out of it.

use super::horizon::Horizon;
use super::line::Line;
use crate::{BinaryOp, Comparison, Constant, Expr, ExprKind, Integer, UnaryOp, Value};

impl Horizon<'_> {
    pub(super) fn contains(&mut self, set: &Expr, element: &Line) -> Option<bool> {
        use BinaryOp::*;
        if element.is_steady() && !self.varies(set) {
            return self.contains_now(set, element);
        }
        if let Some(Constant::Formula(formula)) =
            set.as_symbol().and_then(|it| self.instance.constant(it))
        {
            self.take_turn()?;
            return self.contains(formula, element);
        }
        Some(match set.kind() {
            ExprKind::Builtin(builtin) => {
                let range = builtin.range(&self.instance.model.bounds)?;
                let end = |end: i128| Line::steady(Value::int(end));
                range.min.is_none_or(|min| self.is_at_most(&end(min), element))
                    && range.max.is_none_or(|max| self.is_at_most(element, &end(max)))
            }
            ExprKind::Binary(Interval, min, max) => {
                let (min, max) = (self.line(min)?, self.line(max)?);
                self.is_at_most(&min, element) && self.is_at_most(element, &max)
            }
            ExprKind::Binary(Union, left, right) => {
                let (left, right) = (self.contains(left, element)?, self.contains(right, element)?);
                left || right
            }
            ExprKind::Binary(how @ (Intersection | Difference), left, right) => {
                self.contains(left, element)?
                    && self.contains(right, element)? == (*how == Intersection)
            }
            ExprKind::Binary(Product, left, right) => {
                self.contains(left, &element.map(|it| it.as_pair().0.clone()))?
                    && self.contains(right, &element.map(|it| it.as_pair().1.clone()))?
            }
            ExprKind::RecordSet(fields) => {
                let has = |(name, allowed): &(crate::Name, Expr)| {
                    self.contains(allowed, &element.map(|it| it.field(name).clone()))
                };
                fields.iter().map(has).collect::<Option<Vec<_>>>()?.into_iter().all(|it| it)
            }
            ExprKind::Relations(arrow, keys, images)
                if !arrow.is_injective() && !arrow.is_surjective() && !self.varies(keys) =>
            {
                self.keeps_images_in(set, images, element)?
            }
            ExprKind::Unary(UnaryOp::Sequences | UnaryOp::NonEmptySequences, images) => {
                self.keeps_images_in(set, images, element)?
            }
            ExprKind::Set(parts) => {
                let is_element = |part| self.line(part).and_then(|it| self.are_equal(&it, element));
                parts.iter().map(is_element).collect::<Option<Vec<_>>>()?.contains(&true)
            }
            _ => {
                let listed = Some(self.line(set)?).filter(Line::is_steady)?;
                self.is_listed(&listed.now, element)?
            }
        })
    }

    fn contains_now(&mut self, set: &Expr, element: &Line) -> Option<bool> {
        let element = Expr::literal(element.now.clone(), set.span());
        self.evaluator.holds(&element.compare(Comparison::Member, set)).ok()
    }

    /// The keys of a function on a line are steady, so only its images can take it out of `set`.
    fn keeps_images_in(&mut self, set: &Expr, images: &Expr, function: &Line) -> Option<bool> {
        self.contains_now(set, function).filter(|&holds| holds)?;
        function.entries().try_for_each(|(_, image)| self.contains(images, &image).map(drop))?;
        Some(true)
    }

    fn is_listed(&mut self, set: &Value, element: &Line) -> Option<bool> {
        let (set, is_in) = (set.as_set(), set.as_set().contains(&element.now));
        if element.is_steady() {
            return Some(is_in);
        }
        if !is_in {
            for member in set.iter() {
                self.are_equal(&Line::steady(member.clone()), element)?;
            }
        } else if let Some(out) = (1..=set.len()).find(|&it| !set.contains(&element.after(it))) {
            self.stop_before(&Integer::from(out as i128));
        }
        Some(is_in)
    }
}
