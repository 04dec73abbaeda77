//! What is worked out once about an operation.

use hil_model::{Constant, Domain, Expr, ExprKind, Instance, Range, SymbolId};
use itertools::Itertools;

use crate::tuning::NUMBERS_PER_CONSTANT;
use crate::walk::random::gather;

pub struct Node<'a> {
    /// Of the parameters, with open ends closed.
    pub domains: Vec<Domain>,
    /// The numbers that the operation mentions, itself or through constants.
    pub constants: Vec<i128>,
    /// Indices in a state.
    pub reads: Vec<usize>,
    /// The clauses of the invariant that it may break, each with the variables that it mentions.
    pub clauses: Vec<(&'a Expr, Vec<usize>)>,
}

impl<'a> Node<'a> {
    pub fn new(instance: &'a Instance, index: usize) -> Self {
        let (model, uses) = (&*instance.model, instance.dependencies());
        let (operation, access) = (&model.operations[index], &uses.operations[index]);
        let at_risk = uses.clauses_of(access.writes.iter().copied()).into_iter();
        let domain = |&parameter: &SymbolId| {
            let domain = instance.domain(parameter).clipped(&model.bounds);
            domain.meet(&domain.map_ranges(&|_| Range::I64))
        };
        let mut constants = Vec::new();
        operation.body.walk(&mut |action| {
            action.expressions().into_iter().for_each(|it| numbers(instance, it, &mut constants));
        });
        Node {
            domains: operation.parameters.iter().map(domain).collect(),
            constants: constants.into_iter().sorted().dedup().collect(),
            reads: access.reads.clone(),
            clauses: at_risk.map(|it| (&model.invariant[it], uses.clauses[it].clone())).collect(),
        }
    }
}

fn numbers(instance: &Instance, expr: &Expr, found: &mut Vec<i128>) {
    expr.walk(&mut |part| {
        let value = match part.kind() {
            ExprKind::Literal(value) => value,
            ExprKind::Symbol(it) if let Some(Constant::Value(value)) = instance.constant(*it) => {
                value
            }
            _ => return,
        };
        gather(value, found, found.len() + NUMBERS_PER_CONSTANT);
    });
}
