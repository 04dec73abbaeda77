//! The clauses of an operation's preconditions, and what each means.

use std::collections::{BTreeMap, BTreeSet};

use hil_model::{
    Action, ActionKind, Builtin, Comparison, Constant, Effect, Evaluator, Expr, ExprKind, Instance,
    Model, Operation, Span, SymbolId, Value, digest,
};
use itertools::Itertools;

use crate::{Class, Kind};

/// A longer meaning is stored as the start of its hash, which keeps an entry fit for review.
const MAX_SHOWN: usize = 72;
const HASH_DIGITS: usize = 16;

/// A conjunct of a `PRE`, an `ASSERT` or a loop's invariant, in an operation or in one that it calls.
#[derive(Clone, Debug)]
pub struct Clause {
    pub operation: usize,
    /// Definitions are expanded, and the arguments of a called operation filled in.
    pub text: String,
    /// What the constants, sets and locals in it stand for.
    pub given: BTreeMap<String, String>,
    pub span: Span,
    pub(crate) key: String,
    expr: Expr,
    /// Clauses that are required together have the same number.
    group: usize,
    /// Whether it reads only what is known before the call.
    is_over_inputs: bool,
}

/// The same for predicates that differ only in the order of their `&` and `or`.
pub(crate) fn key(model: &Model, operation: usize, predicate: &Expr) -> String {
    Class::new(model, operation, Kind::Invalid, predicate.conjuncts(), predicate.span()).id
}

impl Clause {
    pub(crate) fn all_of(instance: &Instance, operation: usize) -> Vec<Clause> {
        let mut finder = Finder { instance, operation, clauses: Vec::new() };
        finder.walk(&instance.model.operations[operation].body, &Context::default(), 0);
        finder.clauses
    }

    /// Those of `clauses` that a call in the loaded state breaks. The evaluator stops at the first.
    pub(crate) fn broken_by<'c>(
        clauses: &'c [Clause],
        evaluator: &mut Evaluator,
        operation: &Operation,
        arguments: &[Value],
    ) -> Vec<&'c Clause> {
        let Ok(Effect::Unspecified(span)) = evaluator.call(operation, arguments) else {
            return Vec::new();
        };
        let groups = clauses.iter().filter(|it| it.span == span).map(|it| it.group).collect_vec();
        let is_broken = |clause: &&Clause| match clause.is_over_inputs {
            true => groups.contains(&clause.group) && evaluator.holds(&clause.expr) == Ok(false),
            false => clause.span == span,
        };
        clauses.iter().filter(is_broken).collect()
    }
}

/// What has happened on the path to a place in the body.
#[derive(Clone, Default)]
struct Context {
    arguments: BTreeMap<SymbolId, Expr>,
    /// For each symbol that has been assigned or chosen, the formulas that gave it its value.
    origins: BTreeMap<SymbolId, Vec<Expr>>,
}

impl Context {
    fn read(&self, expr: &Expr) -> Expr {
        expr.substitute(&|symbol| self.arguments.get(&symbol).cloned())
    }

    /// `action` has run.
    fn pass(&mut self, action: &Action) {
        let mut formulas = Vec::new();
        action.walk(&mut |part| {
            formulas.extend(part.expressions().into_iter().map(|it| self.read(it)))
        });
        for symbol in action.writes() {
            self.origins.entry(symbol).or_default().extend(formulas.clone());
        }
    }
}

struct Finder<'a> {
    instance: &'a Instance,
    operation: usize,
    clauses: Vec<Clause>,
}

impl Finder<'_> {
    fn walk(&mut self, action: &Action, context: &Context, group: usize) {
        let mut inner = context.clone();
        match &action.kind {
            // Conditions that enclose one another directly are required together.
            ActionKind::Require(condition, body) => {
                condition.conjuncts().iter().for_each(|clause| self.add(clause, context, group));
                return self.walk(body, context, group);
            }
            ActionKind::Guard(_, body) => return self.walk(body, context, group),
            ActionKind::Any(binder, _) => {
                let predicate = context.read(binder.predicate());
                inner
                    .origins
                    .extend(binder.symbols().iter().map(|&it| (it, vec![predicate.clone()])));
            }
            ActionKind::Call { operation, arguments, .. } => {
                let arguments = arguments.iter().map(|argument| context.read(argument));
                inner.arguments.extend(operation.parameters.iter().copied().zip(arguments));
            }
            ActionKind::While { body, invariant, variant, .. } => {
                inner.pass(body);
                let bounded =
                    variant.compare(Comparison::AtLeast, &Expr::int(0_i64, variant.span()));
                let group = self.clauses.len() + 1;
                invariant
                    .conjuncts()
                    .iter()
                    .chain([&bounded])
                    .for_each(|it| self.add(it, &inner, group));
            }
            _ => {}
        }
        for part in action.children() {
            self.walk(part, &inner, self.clauses.len() + 1);
            if matches!(action.kind, ActionKind::Sequence(_)) {
                inner.pass(part);
            }
        }
    }

    fn add(&mut self, clause: &Expr, context: &Context, group: usize) {
        let (model, expr) = (&self.instance.model, context.read(clause));
        self.clauses.push(Clause {
            operation: self.operation,
            text: model.printer().expr(&expr),
            given: self.meanings(&expr, context),
            span: clause.span(),
            key: key(model, self.operation, &expr),
            group,
            is_over_inputs: expr.free_symbols().iter().all(|it| !context.origins.contains_key(it)),
            expr,
        });
    }

    /// Everything that can change what `clause` says while its text stays the same.
    fn meanings(&self, clause: &Expr, context: &Context) -> BTreeMap<String, String> {
        let (model, printer) = (&*self.instance.model, self.instance.model.printer());
        let (mut given, mut seen) = (BTreeMap::new(), BTreeSet::new());
        let mut waiting = vec![clause];
        while let Some(expr) = waiting.pop() {
            waiting.extend(expr.children());
            let mut note =
                |name: &str, meaning: String| given.insert(name.to_owned(), shortened(meaning));
            match *expr.kind() {
                ExprKind::Given(set) => {
                    note(&model[set].name, format!("{{{}}}", model[set].elements.join(", ")));
                }
                ExprKind::Builtin(builtin) => {
                    use Builtin::{Int, MaxInt, MinInt, Nat, Nat1};
                    if matches!(builtin, Int | MinInt) {
                        note(MinInt.text(), model.bounds.min_int.to_string());
                    }
                    if matches!(builtin, Int | Nat | Nat1 | MaxInt) {
                        note(MaxInt.text(), model.bounds.max_int.to_string());
                    }
                }
                ExprKind::Symbol(symbol) if seen.insert(symbol) => {
                    let formulas =
                        match (self.instance.constant(symbol), context.origins.get(&symbol)) {
                            (Some(Constant::Value(value)), _) => {
                                note(&model[symbol].name, printer.literal(value));
                                continue;
                            }
                            (Some(Constant::Formula(formula)), _) => std::slice::from_ref(formula),
                            (None, Some(origins)) => origins,
                            (None, None) => continue,
                        };
                    note(
                        &model[symbol].name,
                        formulas.iter().map(|it| printer.expr(it)).join("; "),
                    );
                    waiting.extend(formulas);
                }
                _ => {}
            }
        }
        given
    }
}

fn shortened(meaning: String) -> String {
    if meaning.len() <= MAX_SHOWN {
        meaning
    } else {
        format!("sha256:{}", &digest(&meaning)[..HASH_DIGITS])
    }
}
