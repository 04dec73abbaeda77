//! Takes finished formulas into the model, with only the symbols that they use.

use std::collections::{BTreeMap, BTreeSet};

use hil_model::{
    BinaryOp, Binder, Comparison, Expr, ExprKind, GivenSet, Name, Role, Symbol, SymbolId,
};

use crate::logic::{Draft, Formulas};

pub struct Exported {
    pub symbols: Vec<Symbol>,
    ids: BTreeMap<SymbolId, SymbolId>,
    /// Z lets a name hide another. B text, in which suites are stored, has these in one scope.
    global_names: BTreeSet<Name>,
}

impl Exported {
    pub fn new(sets: &[GivenSet]) -> Exported {
        let names = sets.iter().flat_map(|set| set.elements.iter().chain([&set.name]));
        Exported {
            symbols: Vec::new(),
            ids: BTreeMap::new(),
            global_names: names.cloned().collect(),
        }
    }

    pub fn symbol(&mut self, formulas: &Formulas, symbol: SymbolId) -> SymbolId {
        *self.ids.entry(symbol).or_insert_with(|| {
            let Draft { mut name, role, ty, span } = formulas[symbol].clone();
            while self.global_names.contains(&name) {
                name = format!("{name}_").into();
            }
            if matches!(role, Role::Constant | Role::Variable) {
                self.global_names.insert(name.clone());
            }
            self.symbols.push(Symbol { name, role, ty: formulas.types.in_model(&ty), span });
            SymbolId(self.symbols.len() as u32 - 1)
        })
    }

    pub fn each_symbol(&mut self, formulas: &Formulas, symbols: &[SymbolId]) -> Vec<SymbolId> {
        symbols.iter().map(|&symbol| self.symbol(formulas, symbol)).collect()
    }

    pub fn expr(&mut self, formulas: &Formulas, expr: &Expr) -> Expr {
        let kind = match expr.kind() {
            ExprKind::Symbol(symbol) => ExprKind::Symbol(self.symbol(formulas, *symbol)),
            ExprKind::Quantified(quantifier, binder, body) => {
                let binder = self.binder(formulas, binder.symbols(), binder.predicate());
                ExprKind::Quantified(*quantifier, binder.into(), self.expr(formulas, body))
            }
            _ => return expr.map_operands(&mut |part| self.expr(formulas, part)),
        };
        Expr::new(kind, expr.span())
    }

    pub fn each(&mut self, formulas: &Formulas, exprs: &[Expr]) -> Vec<Expr> {
        exprs.iter().map(|expr| self.expr(formulas, expr)).collect()
    }

    /// Gives each symbol a set to range over, without which B text has no types.
    pub fn binder(
        &mut self,
        formulas: &Formulas,
        symbols: &[SymbolId],
        predicate: &Expr,
    ) -> Binder {
        let (conjuncts, span) = (predicate.conjuncts(), predicate.span());
        let has_a_set = |symbol: SymbolId| {
            conjuncts.iter().any(|conjunct| {
                matches!(conjunct.kind(), ExprKind::Compare(Comparison::Member, left, _)
                    if is_in_tuple(symbol, left))
            })
        };
        let typing = symbols.iter().filter(|&&symbol| !has_a_set(symbol)).map(|&symbol| {
            let carrier = formulas.types.in_model(&formulas[symbol].ty).carrier(span);
            formulas.mention(symbol).compare(Comparison::Member, &carrier)
        });
        let predicate = Expr::and(typing.chain(conjuncts.iter().cloned()), span);
        Binder::new(self.each_symbol(formulas, symbols), &self.expr(formulas, &predicate))
    }
}

fn is_in_tuple(symbol: SymbolId, tuple: &Expr) -> bool {
    match tuple.kind() {
        ExprKind::Binary(BinaryOp::Maplet, left, right) => {
            is_in_tuple(symbol, left) || is_in_tuple(symbol, right)
        }
        _ => tuple.as_symbol() == Some(symbol),
    }
}
