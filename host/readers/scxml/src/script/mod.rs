//! The part of ECMAScript that works on booleans and integers.

mod operand;
mod parser;
mod unused;

use std::collections::{BTreeMap, BTreeSet};

use hil_model::{Diagnostic, Expr, Role, Span, Symbol, SymbolId, Type, did_you_mean};

use crate::chart::{Reading, StateId};
use crate::xml::Text;

pub const SYSTEM_VARIABLES: [&str; 5] = ["_event", "_sessionid", "_name", "_ioprocessors", "_x"];

/// The names that expressions can use, and the symbols that they have come to need.
#[derive(Default)]
pub struct Scope {
    pub symbols: Vec<Symbol>,
    pub states: BTreeMap<String, StateId>,
    pub data: BTreeMap<String, SymbolId>,
    /// Data whose declaration is at fault.
    pub spoilt: BTreeSet<String>,
    /// Data that have a value only within this part of the file.
    pub confined: BTreeMap<SymbolId, Span>,
    /// Each also by whether it is read as a boolean.
    pub readings: BTreeMap<(Reading, bool), SymbolId>,
}

impl Scope {
    pub fn condition(&mut self, text: Text) -> Result<Expr, Diagnostic> {
        parser::parse(text, self)?.truth(self)
    }

    /// An integer or a boolean, and which it is.
    pub fn value(&mut self, text: Text, wanted: Option<&Type>) -> Result<(Expr, Type), Diagnostic> {
        let operand = parser::parse(text, self)?;
        Ok(match wanted.map_or(operand.is_boolean(), |ty| *ty == Type::Bool) {
            true => (crate::terms::boolean(operand.boolean(self)?), Type::Bool),
            false => (operand.integer(self)?, Type::Int),
        })
    }

    pub fn add(&mut self, symbol: Symbol) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    pub fn state(&self, name: &str, span: Span) -> Result<StateId, Diagnostic> {
        self.states.get(name).copied().ok_or_else(|| {
            let help = did_you_mean(name, self.states.keys().map(String::as_str));
            Diagnostic::error(format!("there is no state `{}`", name.escape_debug()))
                .at(span)
                .help(help.unwrap_or("name the `id` of a state".to_owned()))
        })
    }

    pub fn datum(&self, name: &str, span: Span) -> Result<SymbolId, Diagnostic> {
        let error = |message, help: &str| Err(Diagnostic::error(message).at(span).help(help));
        let is_outside = |part: &Span| span.start < part.start || part.end < span.end;
        match self.data.get(name) {
            Some(symbol) if self.confined.get(symbol).is_some_and(is_outside) => error(
                format!("`{name}` is bound late, and may have no value outside its state"),
                "declare it in <scxml>, or use `binding=\"early\"`",
            ),
            Some(&symbol) => Ok(symbol),
            None if self.spoilt.contains(name) => {
                error(format!("`{name}` has no usable declaration"), "correct its <data>")
            }
            None => error(
                format!("there is no <data> named `{}`", name.escape_debug()),
                &did_you_mean(name, self.data.keys().map(String::as_str)).unwrap_or(
                    "declare it in a <datamodel>, as an integer or a boolean".to_owned(),
                ),
            ),
        }
    }

    /// The symbol that stands in for a reading until the chart is run.
    fn reading(&mut self, reading: Reading, ty: Type, span: Span) -> Expr {
        let key = (reading, ty == Type::Bool);
        let known = self.readings.get(&key).copied();
        let symbol = known
            .unwrap_or_else(|| self.add(Symbol { name: "_".into(), role: Role::Bound, ty, span }));
        self.readings.insert(key, symbol);
        Expr::symbol(symbol, span)
    }
}
