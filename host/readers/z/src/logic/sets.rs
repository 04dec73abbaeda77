//! Shows that the usual updates of sets, functions and sequences keep them within their types.

use hil_model::{Arrow, BinaryOp, Comparison, Expr, ExprKind, Quantifier, UnaryOp};

use super::facts::Facts;
use super::forms::{ends, is_empty_set, is_whole, superset, unary};

/// The domain or range of `relation`, in terms of those of its parts where that is exact.
fn side(which: UnaryOp, relation: &Expr) -> Expr {
    use BinaryOp::*;
    let is_domain = which == UnaryOp::Dom;
    let listed = |parts| Expr::new(ExprKind::Set(parts), relation.span());
    let part = |pair: &Expr| match pair.kind() {
        ExprKind::Binary(Maplet, key, value) => Some(if is_domain { key } else { value }.clone()),
        _ => None,
    };
    let exact = match (relation.kind(), is_domain) {
        (ExprKind::Set(pairs), _) => pairs.iter().map(part).collect::<Option<_>>().map(listed),
        (ExprKind::Sequence(items), false) => Some(listed(items.clone())),
        (ExprKind::Binary(Union, a, b), _)
        | (ExprKind::Binary(Override, a, b), true)
        | (ExprKind::Binary(Concatenate, a, b), false) => {
            Some(side(which, a).binary(Union, &side(which, b)))
        }
        (ExprKind::Binary(Product, keys, values), true) => {
            matches!(values.kind(), ExprKind::Set(it) if !it.is_empty()).then(|| keys.clone())
        }
        (ExprKind::Binary(SubtractDomain, keys, whole), true) => {
            Some(side(which, whole).binary(Difference, keys))
        }
        _ => None,
    };
    exact.unwrap_or_else(|| unary(which, relation))
}

fn expanded(set: &Expr) -> Expr {
    match set.kind() {
        ExprKind::Unary(which @ (UnaryOp::Dom | UnaryOp::Ran), relation) => side(*which, relation),
        _ => set.clone(),
    }
}

fn is_sequence_space(space: UnaryOp) -> bool {
    space.is_space() && !space.is_powerset()
}

impl Facts {
    fn related(&self, subject: &Expr, wanted: Comparison) -> impl Iterator<Item = &Expr> {
        self.known.iter().filter_map(move |fact| match fact.kind() {
            ExprKind::Compare(comparison, a, b) if *comparison == wanted && a == subject => Some(b),
            ExprKind::Compare(it, a, b) if it.mirrored() == Some(wanted) && b == subject => Some(a),
            _ => None,
        })
    }

    /// Sets that `element` is known to be in.
    pub(super) fn containers(&self, element: &Expr) -> Vec<Expr> {
        let inherited = match element.kind() {
            ExprKind::Binary(BinaryOp::Apply, whole, _)
            | ExprKind::Unary(UnaryOp::First | UnaryOp::Last, whole) => {
                self.supersets(&unary(UnaryOp::Ran, whole))
            }
            ExprKind::Field(record, wanted) => {
                let of_field = |set: Expr| match set.kind() {
                    ExprKind::RecordSet(sets) => {
                        sets.iter().find(|(name, _)| name == wanted).map(|(_, set)| set.clone())
                    }
                    _ => None,
                };
                self.containers(record).into_iter().filter_map(of_field).collect()
            }
            _ => Vec::new(),
        };
        self.related(element, Comparison::Member).cloned().chain(inherited).collect()
    }

    /// Sets that `set` is known to lie within.
    fn supersets(&self, set: &Expr) -> Vec<Expr> {
        let stated =
            self.related(set, Comparison::Subset).chain(self.related(set, Comparison::Equal));
        let base = |space: Expr| match space.kind() {
            ExprKind::Unary(operator, base) if operator.is_powerset() => Some(base.clone()),
            _ => None,
        };
        let mut all: Vec<Expr> = stated.chain(superset(set)).cloned().collect();
        all.extend(self.containers(set).into_iter().filter_map(base));
        if let ExprKind::Unary(which @ (UnaryOp::Dom | UnaryOp::Ran), relation) = set.kind() {
            let is_range = *which == UnaryOp::Ran;
            let declared = |space: Expr| match space.kind() {
                ExprKind::Relations(_, from, to) => Some(if is_range { to } else { from }.clone()),
                ExprKind::Unary(it, base) if is_range && is_sequence_space(*it) => {
                    Some(base.clone())
                }
                _ => None,
            };
            all.extend(self.containers(relation).into_iter().filter_map(declared));
            all.extend(match relation.kind() {
                ExprKind::Binary(BinaryOp::Override, a, b) => {
                    Some(side(*which, &a.binary(BinaryOp::Union, b)))
                }
                ExprKind::Unary(UnaryOp::Tail | UnaryOp::Front, whole) => Some(side(*which, whole)),
                _ => superset(relation).map(|whole| side(*which, whole)),
            });
        }
        all
    }

    pub(super) fn is_member(&self, element: &Expr, set: &Expr) -> bool {
        let is_within = |which, whole| self.is_subset(&unary(which, element), whole);
        let by_form = || match set.kind() {
            ExprKind::Set(parts) => parts.contains(element),
            ExprKind::Binary(BinaryOp::Union, a, b) => {
                self.is_member(element, a) || self.is_member(element, b)
            }
            ExprKind::Binary(BinaryOp::Difference, a, b) => {
                self.is_member(element, a) && self.is_outside(element, b)
            }
            ExprKind::Unary(UnaryOp::Subsets | UnaryOp::FiniteSubsets, base) => {
                self.is_subset(element, base)
            }
            ExprKind::RecordSet(_) | ExprKind::Binary(BinaryOp::Product, ..) => {
                matches!(
                    element.kind(),
                    ExprKind::Record(_) | ExprKind::Binary(BinaryOp::Maplet, ..)
                ) && element
                    .children()
                    .into_iter()
                    .zip(set.children())
                    .all(|(it, set)| self.is_member(it, set))
            }
            ExprKind::Unary(UnaryOp::Sequences, base) => {
                self.is_sequence(element) && is_within(UnaryOp::Ran, base)
            }
            ExprKind::Relations(arrow, from, to) => {
                self.has_form(element, *arrow, from)
                    && is_within(UnaryOp::Dom, from)
                    && is_within(UnaryOp::Ran, to)
            }
            ExprKind::Unary(operator, _) if operator.is_space() => {
                is_empty_set(element) && !operator.excludes_empty()
            }
            _ => self.compares(Comparison::Member, element, set),
        };
        let containers = self.containers(element);
        is_whole(set)
            || containers.contains(set)
            || (self.step() && (by_form() || containers.iter().any(|it| self.is_subset(it, set))))
    }

    pub(super) fn is_outside(&self, element: &Expr, set: &Expr) -> bool {
        let is_beyond = |(min, max): (Expr, Option<Expr>)| {
            self.compares(Comparison::Less, element, &min)
                || max.is_some_and(|max| self.compares(Comparison::Greater, element, &max))
        };
        let differs = |part: &Expr| self.compares(Comparison::NotEqual, element, part);
        ends(set).is_some_and(is_beyond)
            || matches!(set.kind(), ExprKind::Set(parts) if parts.iter().all(differs))
            || self.related(element, Comparison::NotMember).any(|it| self.is_subset(set, it))
    }

    pub(super) fn is_subset(&self, part: &Expr, whole: &Expr) -> bool {
        self.is_subset_within(&expanded(part), &expanded(whole), 3)
    }

    /// `hops` limits the chain of known supersets, which may lead in a circle.
    fn is_subset_within(&self, part: &Expr, whole: &Expr, hops: u32) -> bool {
        use BinaryOp::{Difference, Union};
        let is_subset = |part: &Expr, whole: &Expr| self.is_subset_within(part, whole, hops);
        let by_form = || match (part.kind(), whole.kind()) {
            (ExprKind::Set(elements), _) => elements.iter().all(|it| self.is_member(it, whole)),
            (ExprKind::Binary(Union, a, b), _) => is_subset(a, whole) && is_subset(b, whole),
            (ExprKind::Binary(Difference, a, gone), ExprKind::Binary(Difference, b, also)) => {
                gone == also && is_subset(a, b)
            }
            (_, ExprKind::Binary(Union, a, b)) => is_subset(part, a) || is_subset(part, b),
            _ => false,
        };
        let by_hop = |wider: &Expr| self.is_subset_within(&expanded(wider), whole, hops - 1);
        part == whole
            || is_whole(whole)
            || (self.step() && (by_form() || (hops > 0 && self.supersets(part).iter().any(by_hop))))
    }

    pub(super) fn are_equal_sets(&self, left: &Expr, right: &Expr) -> bool {
        let is_built = |set: &Expr| {
            matches!(
                expanded(set).kind(),
                ExprKind::Binary(BinaryOp::Union | BinaryOp::Difference, ..)
            )
        };
        (is_built(left) || is_built(right))
            && self.is_subset(left, right)
            && self.is_subset(right, left)
    }

    /// Whether `relation` is as functional, total and so on as `arrow` asks.
    fn has_form(&self, relation: &Expr, arrow: Arrow, from: &Expr) -> bool {
        match arrow {
            Arrow::Relation => true,
            Arrow::PartialFunction => self.is_function(relation),
            Arrow::PartialInjection => is_empty_set(relation),
            Arrow::TotalFunction => self.is_function(relation) && self.is_total(relation, from),
            _ => false,
        }
    }

    fn is_total(&self, relation: &Expr, from: &Expr) -> bool {
        let says_so = |space: &Expr| matches!(space.kind(), ExprKind::Relations(arrow, keys, _) if arrow.is_total() && keys == from);
        match relation.kind() {
            ExprKind::Binary(BinaryOp::Override, old, _) => self.is_total(old, from),
            _ => self.containers(relation).iter().any(says_so),
        }
    }

    fn is_function(&self, relation: &Expr) -> bool {
        let says_so = |space: &Expr| match space.kind() {
            ExprKind::Relations(arrow, ..) => arrow.is_functional(),
            kind => matches!(kind, ExprKind::Unary(it, _) if is_sequence_space(*it)),
        };
        let is_single = |set: &Expr| matches!(set.kind(), ExprKind::Set(parts) if parts.len() <= 1);
        match relation.kind() {
            ExprKind::Set(_) => is_single(relation),
            ExprKind::Quantified(Quantifier::Lambda, ..) => true,
            ExprKind::Binary(BinaryOp::Product, _, values) => is_single(values),
            ExprKind::Binary(BinaryOp::Override, a, b) => {
                self.is_function(a) && self.is_function(b)
            }
            ExprKind::Binary(BinaryOp::Union, old, new) => {
                let (keys, taken) = (side(UnaryOp::Dom, new), unary(UnaryOp::Dom, old));
                matches!(keys.kind(), ExprKind::Set(keys) if keys.iter().all(|it| self.is_outside(it, &taken)))
                    && self.is_function(old)
                    && self.is_function(new)
            }
            _ => match superset(relation) {
                Some(whole) => self.is_function(whole),
                None => self.containers(relation).iter().any(says_so),
            },
        }
    }

    fn is_sequence(&self, relation: &Expr) -> bool {
        let says_so =
            |space: &Expr| matches!(space.kind(), ExprKind::Unary(it, _) if is_sequence_space(*it));
        match relation.kind() {
            ExprKind::Sequence(_) => true,
            ExprKind::Binary(BinaryOp::Concatenate, a, b) => {
                self.is_sequence(a) && self.is_sequence(b)
            }
            ExprKind::Unary(UnaryOp::Tail | UnaryOp::Front, whole) => self.is_sequence(whole),
            _ => is_empty_set(relation) || self.containers(relation).iter().any(says_so),
        }
    }
}
