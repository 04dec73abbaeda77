//! The strategies that split a template. They propose children; `plan` finds out which have tests.

mod arithmetic;
mod boundaries;
mod conditions;
mod domains;
mod faults;
mod inherited;
mod inputs;
mod paths;
mod points;
mod quantifiers;

use std::cell::{OnceCell, RefCell};

use hil_model::{Domain, Domains, Expr, Instance, Model, Operation, Role, Span, SymbolId};
use hil_suite::Strategy;
use itertools::Itertools;

pub use self::arithmetic::counts;
use crate::mutant::Mutant;
use crate::partition::cases::Oracle;
use crate::partition::{Body, Part, Site};

/// A template that a strategy asks for.
#[derive(Clone)]
pub struct Child {
    /// Conjuncts to add to the parent's. The first of these that has a test is taken.
    pub options: Vec<Vec<Expr>>,
    pub aim: String,
    pub span: Span,
    pub need: Need,
}

/// What becomes of a child without a test.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// It is a class whatever its status: a dead branch is worth knowing of.
    Required,
    /// It is a class unless it is infeasible.
    Expected,
    /// It is no class. If the search gives up on it, the suite says so.
    Wanted,
    /// It is no class, and is looked for only near the states that are known.
    Welcome,
}

impl Child {
    pub fn new(conditions: Vec<Expr>, aim: impl Into<String>, span: Span, need: Need) -> Child {
        Child { options: vec![conditions], aim: aim.into(), span, need }
    }

    /// `fact` holds at `part`, and decides the outcome if it can.
    fn at(site: &Site, part: &Part, fact: &[Expr], aim: String) -> Child {
        let options =
            [site.deciding(part, fact), site.unmasked(part, fact), site.reaching(part, fact)];
        let options = options.into_iter().dedup().collect();
        Child { options, aim, span: part.expr.span(), need: Need::Expected }
    }
}

/// An operation, as strategies see it.
pub struct Subject<'a> {
    pub instance: &'a Instance,
    pub model: &'a Model,
    pub index: usize,
    pub operation: &'a Operation,
    pub body: Body,
    domains: RefCell<Domains<'a>>,
    mutants: OnceCell<Vec<Mutant>>,
}

/// The template to split.
pub struct Parent<'p> {
    pub conditions: &'p [Expr],
    /// For an invalid template, the clause that is false. Only that is looked into.
    pub negated: Option<Span>,
    /// The most children.
    pub limit: usize,
    /// Of conjuncts that are added to its own.
    pub allows: &'p mut Oracle<'p>,
}

impl<'a> Subject<'a> {
    pub fn new(instance: &'a Instance, index: usize) -> Self {
        Subject::of(instance, index, &instance.model.operations[index])
    }

    /// `operation` is the one at `index`, a part of that, or one that it refines.
    pub fn of(instance: &'a Instance, index: usize, operation: &'a Operation) -> Self {
        let (model, mut domains) = (&*instance.model, Domains::within_invariant(instance));
        for &symbol in &operation.parameters {
            domains.set(symbol, instance.domain(symbol));
        }
        Subject {
            instance,
            model,
            index,
            operation,
            body: Body::of(operation),
            domains: domains.into(),
            mutants: OnceCell::new(),
        }
    }

    /// The children by a strategy that needs no search.
    pub fn split(&self, strategy: Strategy, parent: &mut Parent) -> Vec<Child> {
        match strategy {
            Strategy::Conditions => self.conditions(parent, false),
            Strategy::Mcdc => self.conditions(parent, true),
            Strategy::MultipleConditions => self.multiple_conditions(parent),
            Strategy::Boundaries => self.boundaries(parent),
            Strategy::Domains => self.operator_domains(parent),
            Strategy::Mutation => self.mutation(parent),
            _ if parent.negated.is_some() => Vec::new(),
            Strategy::CauseEffect => self.cause_effect(parent),
            Strategy::Dnf => self.dnf(parent),
            Strategy::Extremes => self.extremes(parent),
            Strategy::ZeroOneMany => self.zero_one_many(parent),
            Strategy::Permutation => self.permutation(parent),
            Strategy::Arithmetic => self.arithmetic(parent),
            Strategy::Effects => self.effects(),
            Strategy::Chart => self.points(),
            Strategy::Inherited => self.inherited(parent),
            _ => Vec::new(),
        }
    }

    pub fn domain_of(&self, expr: &Expr) -> Domain {
        self.domains.borrow_mut().of(expr)
    }

    fn text(&self, expr: &Expr) -> String {
        format!("`{}`", self.model.printer().expr(expr))
    }

    fn sites(&self, parent: &Parent) -> impl Iterator<Item = &Site> + use<'_, 'a> {
        let negated = parent.negated;
        self.body
            .sites
            .iter()
            .filter(move |site| negated.is_none_or(|clause| clause.contains(site.expr.span())))
    }

    /// The conditions and terms of the operation that depend on the call.
    fn parts(&self, parent: &Parent) -> Vec<(&Site, Part)> {
        let varies = |part: &Part| {
            (part.is_condition() || part.is_term()) && !self.model.is_constant(&part.expr)
        };
        let parts =
            |site| Site::parts(site).into_iter().filter(varies).map(move |part| (site, part));
        self.sites(parent).flat_map(parts).collect()
    }

    /// Whether a class can name it: it is a parameter, or a variable that no parameter hides.
    pub fn is_input(&self, symbol: SymbolId) -> bool {
        let is_hidden = || {
            self.operation
                .parameters
                .iter()
                .any(|&it| self.model[it].name == self.model[symbol].name)
        };
        self.operation.parameters.contains(&symbol)
            || (self.model[symbol].role == Role::Variable && !is_hidden())
    }

    /// The parameters, then the variables that the operation reads, by name.
    fn inputs(&self) -> Vec<SymbolId> {
        let read = self.operation.body.reads().into_iter();
        let variables =
            read.filter(|&it| self.model[it].role == Role::Variable && self.is_input(it));
        let variables = variables.sorted_by_key(|&it| &self.model[it].name);
        self.operation.parameters.iter().copied().chain(variables).collect()
    }

    fn name(&self, symbol: SymbolId) -> Expr {
        Expr::symbol(symbol, self.model[symbol].span)
    }
}

/// The combinations of one option from each factor that the parent allows, up to its limit.
fn product(factors: &[Vec<Vec<Expr>>], parent: &mut Parent) -> Vec<Vec<Expr>> {
    let mut rows = vec![Vec::new()];
    for factor in factors {
        let longer =
            rows.iter().cartesian_product(factor).map(|(row, option)| [&row[..], option].concat());
        rows = longer.filter(|row| (parent.allows)(row)).take(parent.limit + 1).collect();
    }
    rows
}
