//! Writes expressions as B text that reads back with the same meaning.

use std::borrow::Cow;
use std::collections::BTreeMap;

use itertools::Itertools;

use crate::precedence::{COMPARISON, EQUIVALENT, JUNCTION, NEGATION, POSTFIX, POWER, SET};
use crate::words::{spelled, spelled_for_prob};
use crate::{
    BinaryOp, Binder, Expr, ExprKind, Integer, Model, Name, Quantifier, SymbolId, UnaryOp, Value,
    precedence,
};

/// Text that needs no parentheses anywhere.
const ATOM: u8 = u8::MAX;

#[derive(Clone)]
pub struct Printer<'a> {
    pub(crate) model: &'a Model,
    renamed: BTreeMap<SymbolId, String>,
    spelling: fn(&str) -> Cow<'_, str>,
}

impl<'a> Printer<'a> {
    pub(crate) fn new(model: &'a Model) -> Self {
        Printer { model, renamed: BTreeMap::new(), spelling: spelled }
    }

    /// For text that ProB must read too. Class ids and fingerprints keep to the plain spelling.
    pub fn for_prob(self) -> Self {
        Printer { spelling: spelled_for_prob, ..self }
    }

    /// `name`, in backquotes if it needs them.
    pub fn spelled<'n>(&self, name: &'n str) -> Cow<'n, str> {
        (self.spelling)(name)
    }

    pub fn rename(&mut self, symbol: SymbolId, name: String) {
        self.renamed.insert(symbol, name);
    }

    pub fn name(&self, symbol: SymbolId) -> &str {
        self.renamed.get(&symbol).map_or(&self.model[symbol].name, String::as_str)
    }

    pub fn calls<'s>(
        &self,
        steps: impl IntoIterator<Item = &'s crate::TraceStep>,
    ) -> crate::Runs<String> {
        steps.into_iter().map(|it| (self.call(it.operation, &it.arguments), it.times)).collect()
    }

    pub fn expr(&self, expr: &Expr) -> String {
        self.text(expr).0
    }

    /// A predicate that can stand between two `&`.
    pub fn conjunct(&self, predicate: &Expr) -> String {
        self.operand(predicate, EQUIVALENT + 1)
    }

    fn operand(&self, expr: &Expr, at_least: u8) -> String {
        let (text, binds) = self.text(expr);
        if binds < at_least { format!("({text})") } else { text }
    }

    fn infix(&self, left: &Expr, operator: &str, right: &Expr, binds: u8) -> (String, u8) {
        // Arithmetic reads well left to right. Elsewhere nobody remembers the grouping.
        let chains = binds > precedence::INTERVAL && binds != POWER;
        let left = self.operand(left, if chains { binds } else { binds + 1 });
        let space = if binds == precedence::INTERVAL { "" } else { " " };
        (format!("{left}{space}{operator}{space}{}", self.operand(right, binds + 1)), binds)
    }

    /// The text, and how tightly its outermost operator binds.
    fn text(&self, expr: &Expr) -> (String, u8) {
        use ExprKind::*;
        let list = |parts: &[Expr]| parts.iter().map(|part| self.expr(part)).join(", ");
        let fields = |fields: &[(Name, Expr)]| {
            fields
                .iter()
                .map(|(name, field)| format!("{} : {}", self.spelled(name), self.expr(field)))
                .join(", ")
        };
        let junction = |parts: &[Expr], word, empty: &str| match parts {
            [] => (empty.to_owned(), COMPARISON),
            _ => (parts.iter().map(|part| self.conjunct(part)).join(word), JUNCTION),
        };
        let atom = match expr.kind() {
            Literal(Value::Int(number)) if *number < Integer::ZERO => {
                return (number.to_string(), NEGATION);
            }
            Unary(UnaryOp::Negate, operand) => {
                return (format!("-{}", self.operand(operand, POSTFIX)), NEGATION);
            }
            Binary(operator, left, right) => return self.binary(*operator, left, right),
            Relations(arrow, left, right) => {
                return self.infix(left, arrow.text(), right, precedence::ARROW);
            }
            Compare(comparison, left, right) => {
                return self.infix(left, comparison.text(), right, COMPARISON);
            }
            Implies(left, right) => return self.infix(left, "=>", right, precedence::IMPLIES),
            Equivalent(left, right) => {
                return (format!("({}) <=> ({})", self.expr(left), self.expr(right)), EQUIVALENT);
            }
            And(parts) => return junction(parts, " & ", "1 = 1"),
            Or(parts) => return junction(parts, " or ", "1 = 0"),
            Literal(value) => self.literal(value),
            Symbol(symbol) => self.spelled(self.name(*symbol)).into(),
            Builtin(builtin) => builtin.text().to_owned(),
            Given(set) => self.spelled(&self.model[*set].name).into(),
            Unary(UnaryOp::Inverse, operand) => format!("{}~", self.operand(operand, POSTFIX)),
            Unary(operator, operand) => format!("{}({})", operator.text(), self.expr(operand)),
            Set(parts) => format!("{{{}}}", list(parts)),
            Sequence(parts) => format!("[{}]", list(parts)),
            Record(parts) => format!("rec({})", fields(parts)),
            RecordSet(parts) => format!("struct({})", fields(parts)),
            Field(record, name) => {
                format!("{}'{}", self.operand(record, POSTFIX), self.spelled(name))
            }
            Bool(predicate) => format!("bool({})", self.expr(predicate)),
            Not(predicate) => format!("not({})", self.expr(predicate)),
            If(condition, then, otherwise) => {
                format!(
                    "IF {} THEN {} ELSE {} END",
                    self.expr(condition),
                    self.expr(then),
                    self.expr(otherwise)
                )
            }
            Quantified(quantifier, binder, body) => {
                self.without_capture(expr, binder).quantified(*quantifier, binder, body)
            }
        };
        (atom, ATOM)
    }

    fn binary(&self, operator: BinaryOp, left: &Expr, right: &Expr) -> (String, u8) {
        let word = operator.text();
        if let Some(binds) = operator.precedence() {
            return self.infix(left, word, right, binds);
        }
        let text = match operator {
            BinaryOp::Apply => format!("{}({})", self.operand(left, POSTFIX), self.expr(right)),
            BinaryOp::Image => format!("{}[{}]", self.operand(left, POSTFIX), self.expr(right)),
            BinaryOp::Compose | BinaryOp::ParallelProduct => {
                format!("({})", self.infix(left, word, right, SET).0)
            }
            _ => format!("{word}({}, {})", self.expr(left), self.expr(right)),
        };
        (text, ATOM)
    }

    /// Renames the bound symbols that would hide a name used inside `scope`.
    fn without_capture(&self, scope: &Expr, binder: &Binder) -> Printer<'a> {
        let mut taken: Vec<String> =
            scope.free_symbols().into_iter().map(|free| self.name(free).to_owned()).collect();
        scope.walk(&mut |part| match part.kind() {
            ExprKind::Given(_) | ExprKind::Literal(Value::Element(..)) => {
                taken.push(self.expr(part))
            }
            _ => {}
        });
        let mut inner = self.clone();
        for &symbol in binder.symbols() {
            let mut name = self.model[symbol].name.replace('.', "_");
            while taken.contains(&name) {
                name.push('_');
            }
            taken.push(name.clone());
            inner.rename(symbol, name);
        }
        inner
    }

    fn quantified(&self, quantifier: Quantifier, binder: &Binder, body: &Expr) -> String {
        let names =
            binder.symbols().iter().map(|&symbol| self.spelled(self.name(symbol))).join(", ");
        let (word, predicate) = (quantifier.text(), self.expr(binder.predicate()));
        match quantifier {
            Quantifier::Exists => format!("#({names}).({predicate})"),
            Quantifier::Comprehension => format!("{{{names} | {predicate}}}"),
            Quantifier::Let => format!("LET {names} BE {predicate} IN {} END", self.expr(body)),
            Quantifier::ForAll => format!(
                "!({names}).({})",
                self.infix(binder.predicate(), "=>", body, precedence::IMPLIES).0
            ),
            _ => format!("{word}({names}).({predicate} | {})", self.expr(body)),
        }
    }
}
