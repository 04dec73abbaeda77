//! Exact values and predicates: read against the model, and checked against what was observed.

use hil_b::FormulaReader;
use hil_model::{
    Diagnostic, EvalResult, Evaluator, Expr, Model, Role, State, Symbol, SymbolId, Value,
    did_you_mean,
};
use itertools::Itertools;

use crate::oracle::{Decision, Reply, Values};

/// One invalid call, as far as it is known.
pub struct Transition<'t> {
    pub operation: usize,
    pub arguments: &'t [Value],
    pub before: &'t State,
    /// Hidden variables stand as they were before. No expectation reads them.
    pub after: &'t State,
    /// `None` if the binding has no way to refuse.
    pub reply: Option<Reply>,
    /// Empty after a refusal.
    pub results: &'t [Value],
    /// Whether what is observed of a name is within its tolerance of what is expected.
    pub is_near: &'t dyn Fn(&str, &Value, &Value) -> bool,
}

/// Something that is not as an oracle says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    pub name: String,
    pub expected: String,
    pub observed: String,
}

#[derive(Clone, Debug)]
pub struct Expectation {
    reply: Option<Reply>,
    /// `x$0`, for each variable.
    old: Vec<SymbolId>,
    form: Form,
}

#[derive(Clone, Debug)]
enum Form {
    /// The expressions read the state before the call.
    Values(Vec<(SymbolId, Expr)>),
    Predicate(Expr),
}

/// Gives the model a symbol `x$0` for each variable `x`.
pub(crate) fn add_old_values(model: &mut Model) -> Vec<SymbolId> {
    let old = |&variable: &SymbolId| Symbol {
        name: format!("{}$0", model[variable].name).into(),
        role: Role::Local,
        ..model[variable].clone()
    };
    let (first, symbols) =
        (model.symbols.len() as u32, model.variables.iter().map(old).collect_vec());
    model.symbols.extend(symbols);
    (first..model.symbols.len() as u32).map(SymbolId).collect()
}

/// Reads the formulas of decisions.
pub(crate) struct Reader<'r> {
    pub formulas: FormulaReader<'r>,
    pub old: Vec<SymbolId>,
    pub hidden: &'r [String],
}

impl Reader<'_> {
    /// `None` for a decision that has no formulas.
    pub fn read(
        &mut self,
        decision: &Decision,
        operation: usize,
    ) -> Result<Option<Expectation>, Diagnostic> {
        let form = match decision {
            Decision::Values { values, .. } => Form::Values(self.values(values, operation)?),
            Decision::Predicate { holds, .. } => {
                let scope =
                    [&self.old[..], &self.formulas.model().operations[operation].results].concat();
                let predicate =
                    self.formulas.with(&scope, |it| it.predicate("holds", holds, operation));
                let predicate = predicate.map_err(|error| within(holds, error))?;
                predicate.free_symbols().into_iter().try_for_each(|it| self.require_visible(it))?;
                Form::Predicate(predicate)
            }
            _ => return Ok(None),
        };
        Ok(Some(Expectation { reply: decision.reply(), old: self.old.clone(), form }))
    }

    fn values(
        &mut self,
        values: &Values,
        operation: usize,
    ) -> Result<Vec<(SymbolId, Expr)>, Diagnostic> {
        let operation = self.formulas.model().operations[operation].clone();
        let scope = [&self.old[..], &operation.parameters].concat();
        let value = |(name, text): (&String, &String)| {
            let model = self.formulas.model();
            let known = operation.results.iter().chain(&model.variables);
            let Some(&symbol) = known.clone().find(|&&it| *model[it].name == **name) else {
                let help = did_you_mean(name, known.map(|&it| &*model[it].name));
                let message =
                    format!("`{name}` is neither a variable nor a result of `{}`", operation.name);
                return Err(Diagnostic { help, ..Diagnostic::error(message) });
            };
            self.require_visible(symbol)?;
            let ty = model[symbol].ty.clone();
            let expr = self.formulas.with(&scope, |it| it.expression(name, text, &ty));
            Ok((symbol, expr.map_err(|error| within(&format!("{name} := {text}"), error))?))
        };
        values.iter().map(value).collect()
    }

    fn require_visible(&self, symbol: SymbolId) -> Result<(), Diagnostic> {
        let Symbol { name, role, .. } = &self.formulas.model()[symbol];
        if *role == Role::Variable && self.hidden.iter().any(|hidden| **hidden == **name) {
            let error = Diagnostic::error(format!(
                "`{name}` is hidden, so its value after the call cannot be checked"
            ));
            return Err(
                error.help(format!("speak of observable variables, of results, and of `{name}$0`"))
            );
        }
        Ok(())
    }
}

fn within(formula: &str, error: Diagnostic) -> Diagnostic {
    Diagnostic {
        help: error.help,
        ..Diagnostic::error(format!("in `{formula}`: {}", error.message))
    }
}

impl Expectation {
    /// Empty if the call did as expected. Fails if a formula is ill defined for it.
    pub(crate) fn breaches(
        &self,
        model: &Model,
        evaluator: &mut Evaluator,
        call: &Transition,
    ) -> EvalResult<Vec<Breach>> {
        let (operation, printer) = (&model.operations[call.operation], model.printer());
        let breach = |name: &str, expected: &str, observed: &str| Breach {
            name: name.to_owned(),
            expected: expected.to_owned(),
            observed: observed.to_owned(),
        };
        let mentioned = match &self.form {
            Form::Values(values) => values.iter().map(|(symbol, _)| *symbol).collect(),
            Form::Predicate(predicate) => predicate.free_symbols(),
        };
        // Only a call that is accepted has results.
        let needs_results = operation.results.iter().any(|result| mentioned.contains(result));
        let required = if needs_results { Some(Reply::Accepted) } else { self.reply };
        if let Some((expected, observed)) = required.zip(call.reply).filter(|(a, b)| a != b) {
            return Ok(vec![breach("the call", expected.name(), observed.name())]);
        }
        evaluator.load(&self.old, call.before);
        evaluator.load(&operation.parameters, call.arguments);
        let mut breaches = Vec::new();
        match &self.form {
            Form::Values(values) => {
                evaluator.load_state(call.before);
                let results = operation.results.iter().zip(call.results).map(|it| (it, None));
                let variables =
                    model.variables.iter().zip(call.after).zip(call.before.iter().map(Some));
                for ((&symbol, observed), unchanged) in results.chain(variables) {
                    let stated = values.iter().find(|(target, _)| *target == symbol);
                    let stated = stated.map(|(_, value)| evaluator.evaluate(value)).transpose()?;
                    if let Some(expected) = stated
                        .as_ref()
                        .or(unchanged)
                        .filter(|it| !(call.is_near)(&model[symbol].name, it, observed))
                    {
                        breaches.push(breach(
                            &model[symbol].name,
                            &printer.value_of(symbol, expected),
                            &printer.value_of(symbol, observed),
                        ));
                    }
                }
            }
            Form::Predicate(predicate) => {
                evaluator.load_state(call.after);
                evaluator.load(&operation.results, call.results);
                // A later conjunct may be defined only where the earlier ones hold.
                for conjunct in predicate.conjuncts() {
                    if !evaluator.holds(&conjunct)? {
                        return Ok(vec![breach(&printer.expr(&conjunct), "true", "false")]);
                    }
                }
            }
        }
        Ok(breaches)
    }
}
