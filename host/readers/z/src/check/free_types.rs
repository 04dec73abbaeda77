//! Free types. One of constants alone is an enumerated set.
//!
//! With constructors, a value is a record: its `kind` names the branch, and each constructor has a
//! field for its argument, which in the other branches holds the plainest value of its type.

use std::rc::Rc;

use hil_model::{BinaryOp, Expr, ExprKind, Name, Quantifier, Value};
use itertools::Itertools;

use super::schema::record;
use super::{Checked, Checker, Global, Typed, error, plain};
use crate::syntax::{Branch, Ident};
use crate::types::{FreeType, Ty, plainest};

/// Of a type with constructors, whose set of values has a term for each branch and field.
const MAX_BRANCHES: usize = 100;

impl Checker<'_> {
    pub(super) fn free_type(&mut self, name: &Ident, branches: &[Branch]) -> Checked<()> {
        let elements = branches.iter().map(|(branch, _)| plain(&branch.name)).collect();
        if branches.iter().any(|(_, domain)| domain.is_some()) {
            return self.constructed_type(name, branches, elements);
        }
        let set = self.given_set(name, elements)?;
        (0..).zip(branches).try_for_each(|(index, (branch, _))| {
            let element = Expr::literal(Value::Element(set, index), branch.span);
            self.define(branch, Global::Value((element, Ty::Given(set))))
        })
    }

    fn constructed_type(
        &mut self,
        name: &Ident,
        branches: &[Branch],
        kinds: Vec<Name>,
    ) -> Checked<()> {
        let span = name.span;
        if branches.len() > MAX_BRANCHES {
            let message =
                format!("this free type has constructors, and more than {MAX_BRANCHES} branches");
            return error(message, span, "put its constants in a free type of their own");
        }
        let mut domains: Vec<Option<Typed>> = Vec::new();
        let mut blanks: Vec<(Name, Typed)> = Vec::new();
        for ((_, domain), field) in branches.iter().zip(&kinds) {
            let domain = domain.as_ref().map(|domain| self.set(domain)).transpose()?;
            if let Some((_, ty)) = &domain {
                self.symbol(name, ty.clone())?;
                let blank = plainest(&self.meaning.formulas.types.in_model(ty), span);
                blanks.push((field.clone(), (blank, ty.clone())));
            }
            domains.push(domain.map(|(set, ty)| (self.settled(&set), ty)));
        }
        let mut tag = String::from("kind");
        while kinds.iter().any(|kind| **kind == tag) {
            tag.push('_');
        }
        let kind_set = Ident { name: format!("{}_{tag}", name.name).into(), span };
        let kind_set = self.new_set(&kind_set, kinds.clone())?;

        // The fields of a branch, each as `shown` makes it of its value, but for its own `argument`.
        let fields = |index: usize, argument: Option<&Expr>, shown: &dyn Fn(Expr) -> Expr| {
            let kind = Expr::literal(Value::Element(kind_set, index as u32), span);
            let field = |(field, (blank, ty)): &(Name, Typed)| {
                let own = argument.filter(|_| *field == kinds[index]).cloned();
                (field.clone(), (own.unwrap_or_else(|| shown(blank.clone())), ty.clone()))
            };
            let kind = (tag.as_str().into(), (shown(kind), Ty::Given(kind_set)));
            record(blanks.iter().map(field).chain([kind]).collect(), span)
        };
        let singleton = |value| Expr::new(ExprKind::Set(vec![value]), span);
        let sets = domains.iter().enumerate().filter_map(|(index, domain)| {
            match fields(index, domain.as_ref().map(|(set, _)| set), &singleton).0.kind() {
                ExprKind::Record(sets) => Some(Expr::new(ExprKind::RecordSet(sets.clone()), span)),
                _ => None,
            }
        });
        let values = sets.reduce(|all, next| all.binary(BinaryOp::Union, &next)).ok_or(None)?;
        let record_type = fields(0, None, &singleton).1;
        self.formulas().weigh(&values);
        self.symbol(name, record_type.clone())?;
        let record = self.meaning.formulas.types.in_model(&record_type);
        let ty =
            Ty::Free(Rc::new(FreeType { name: name.name.clone(), record, values: values.clone() }));
        self.define(name, Global::Value((values, Ty::set(ty.clone()))))?;

        for (index, ((branch, _), domain)) in branches.iter().zip_eq(domains).enumerate() {
            let Some((set, from)) = domain else {
                self.define(branch, Global::Value((fields(index, None, &|it| it).0, ty.clone())))?;
                continue;
            };
            let symbol = self.symbol(&Ident { name: "argument".into(), span }, from.clone())?;
            let (formulas, argument) = (self.formulas(), Expr::symbol(symbol, span));
            let domain = formulas.member(&argument, &set, span);
            let value = fields(index, Some(&argument), &|it| it).0;
            let lambda = formulas.quantified(Quantifier::Lambda, vec![symbol], domain, value, span);
            self.define(branch, Global::Constructor((lambda, Ty::relation(from, ty.clone()))))?;
        }
        Ok(())
    }
}
