//! What is worked out once about an operation.

use std::collections::BTreeSet;

use hil_model::{Constant, Domain, Expr, ExprKind, Instance, Operation, Range, SymbolId};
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
    pub fn new(instance: &'a Instance, operation: &Operation) -> Self {
        let model = &*instance.model;
        let indices = |symbols: &BTreeSet<SymbolId>| {
            model.variables.iter().positions(|it| symbols.contains(it)).collect_vec()
        };
        let writes = operation.body.writes();
        let at_risk = |clause: &'a Expr| {
            let mentioned = clause.free_symbols();
            (!mentioned.is_disjoint(&writes)).then(|| (clause, indices(&mentioned)))
        };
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
            reads: indices(&operation.body.reads()),
            clauses: model.invariant.iter().filter_map(at_risk).collect(),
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
