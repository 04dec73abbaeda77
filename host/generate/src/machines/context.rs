//! The variables and the clauses of the invariant that stand beside a class in a test machine.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use hil_model::{Expr, Model, Printer, Role, SymbolId};
use hil_suite::{Class, Kind};
use itertools::Itertools;

use super::typing;

/// What goes round the text of each clause: indentation, `&` and the line's end.
const CLAUSE_OVERHEAD: usize = 12;

pub struct Context<'c> {
    pub variables: Vec<SymbolId>,
    pub types: Vec<&'c str>,
    pub clauses: Vec<&'c str>,
    /// Whether there was room for all that the invariant ties to the class and its operation.
    pub is_whole: bool,
}

#[derive(Default)]
struct Variable {
    types: Vec<String>,
    /// The indices of the other clauses that mention it.
    clauses: Vec<usize>,
}

/// The invariant, printed once for all classes.
pub struct Clauses {
    /// Each with its variables.
    texts: Vec<(String, Vec<SymbolId>)>,
    variables: BTreeMap<SymbolId, Variable>,
}

fn variables_in(model: &Model, expr: &Expr) -> Vec<SymbolId> {
    expr.free_symbols().into_iter().filter(|&it| model[it].role == Role::Variable).collect()
}

impl Clauses {
    pub fn new(model: &Model, printer: &Printer) -> Clauses {
        let print = |clause: &Expr| (printer.conjunct(clause), variables_in(model, clause));
        let texts = model.invariant.iter().map(print).collect_vec();
        let mut variables: BTreeMap<SymbolId, Variable> =
            model.variables.iter().map(|&symbol| (symbol, Variable::default())).collect();
        for (index, (text, mentioned)) in texts.iter().enumerate() {
            for &symbol in mentioned {
                let variable = variables.entry(symbol).or_default();
                match model.typed_by(&model.invariant[index]) {
                    Some(_) => variable.types.push(text.clone()),
                    None => variable.clauses.push(index),
                }
            }
        }
        for (&symbol, variable) in variables.iter_mut().filter(|it| it.1.types.is_empty()) {
            variable.types.push(printer.conjunct(&typing(model, symbol)));
        }
        Clauses { texts, variables }
    }

    /// Goes out from the variables of the class, and then from the `relevant` ones of its
    /// operation, until about `room` bytes are used.
    pub fn context(
        &self,
        model: &Model,
        class: &Class,
        relevant: &[SymbolId],
        room: usize,
    ) -> Context<'_> {
        let own = class.conditions.iter().flat_map(|it| variables_in(model, it));
        let mut variables: BTreeSet<SymbolId> = own.collect();
        let mut pending: VecDeque<SymbolId> = variables.iter().copied().collect();
        let (mut clauses, mut used, mut rest) = (BTreeSet::new(), 0, relevant.iter().copied());
        let size = |symbol: SymbolId| {
            model[symbol].name.len()
                + self.variables[&symbol].types.iter().map(String::len).sum::<usize>()
        };
        let is_negated = |index: usize| {
            class.kind == Kind::BrokenInvariant && model.invariant[index].span() == class.span
        };
        while used <= room
            && let Some(symbol) =
                pending.pop_front().or_else(|| rest.find(|&it| variables.insert(it)))
        {
            used += size(symbol);
            for &index in self.variables[&symbol].clauses.iter().filter(|&&it| !is_negated(it)) {
                let (text, mentioned) = &self.texts[index];
                if used <= room && clauses.insert(index) {
                    used += text.len() + CLAUSE_OVERHEAD;
                    pending.extend(mentioned.iter().filter(|&&it| variables.insert(it)));
                }
            }
        }
        let ordered = relevant.iter().filter(|it| variables.contains(it)).chain(&variables);
        let variables = ordered.copied().unique().collect_vec();
        let types = variables.iter().flat_map(|symbol| &self.variables[symbol].types);
        Context {
            types: types.map(String::as_str).collect(),
            clauses: clauses.into_iter().map(|index| &*self.texts[index].0).collect(),
            variables,
            is_whole: used <= room,
        }
    }
}
