//! Resolves names, infers types, and expands each paragraph to formulas of the model.

mod axioms;
mod expression;
mod free_types;
mod names;
mod predicate;
mod schema;
mod toolkit;

use std::collections::{BTreeMap, BTreeSet};

use hil_model::{
    Comparison, Diagnostic, Expr, ExprKind, GivenSet, Name, Quantifier, Role, SetId, Sizing, Span,
    SymbolId,
};
use indexmap::IndexMap;

pub use self::schema::Schema;
use crate::document::MAX_ERRORS;
use crate::logic::Formulas;
use crate::syntax::{Declaration, Ident, Paragraph, Term};
use crate::types::Ty;

/// `Err(None)` is a failure that follows from one that has been reported.
type Checked<T> = Result<T, Option<Diagnostic>>;
type Typed = (Expr, Ty);

/// What the paragraphs come to.
#[derive(Default)]
pub struct Meaning {
    pub formulas: Formulas,
    pub constants: Vec<SymbolId>,
    pub properties: Vec<Expr>,
    pub conjectures: Vec<Expr>,
    /// Those that are not generic.
    pub schemas: IndexMap<Name, NamedSchema>,
}

pub struct NamedSchema {
    pub ident: Ident,
    pub schema: Schema,
    /// The schemas that its text names. `\Delta S` stands here beside `S`.
    pub uses: BTreeSet<Name>,
}

#[derive(Clone)]
enum Global<'a> {
    Value(Typed),
    /// A lambda expression.
    Constructor(Typed),
    /// One of [`Meaning::schemas`].
    Schema,
    /// The paragraph is checked anew for each use.
    Generic {
        paragraph: &'a Paragraph,
        is_schema: bool,
    },
    /// Its paragraph has an error.
    Broken,
}

#[derive(Default)]
struct Checker<'a> {
    meaning: Meaning,
    globals: BTreeMap<Name, (Global<'a>, Span)>,
    /// For each name, the innermost declaration last.
    locals: BTreeMap<Name, Vec<Typed>>,
    /// Where the toolkit defines one of its operators, the user's names are out of sight.
    is_in_toolkit: bool,
    generic_depth: usize,
    /// Symbols that stand for all values of a type that is not known yet.
    carriers: Vec<(SymbolId, Ty)>,
    uses: BTreeSet<Name>,
    /// The undeclared name on which the paragraph failed.
    missing: Option<Name>,
}

/// Reports the first error of each paragraph. A name may be used before its paragraph.
pub fn paragraphs(paragraphs: &[Paragraph]) -> Result<Meaning, Vec<Diagnostic>> {
    let mut declarers = BTreeMap::new();
    for (index, paragraph) in paragraphs.iter().enumerate().rev() {
        declarers.extend(declared(paragraph).into_iter().map(|ident| (&ident.name, index)));
    }
    let (mut checker, mut errors) = (Checker::default(), Vec::new());
    let (mut is_started, mut is_done) =
        (vec![false; paragraphs.len()], vec![false; paragraphs.len()]);
    let mut pending: Vec<usize> = (0..paragraphs.len()).rev().collect();
    while let Some(index) = pending.pop().filter(|_| errors.len() < MAX_ERRORS) {
        if is_done[index] {
            continue;
        }
        is_started[index] = true;
        let result = checker.paragraph(&paragraphs[index]);
        let declarer = checker.missing.take().and_then(|name| declarers.get(&name).copied());
        match (result, declarer) {
            (Err(_), Some(declarer)) if !is_started[declarer] => {
                pending.extend([index, declarer]);
                continue;
            }
            (Err(Some(error)), Some(_)) => errors.push(circular(error, &paragraphs[index])),
            (Err(error), _) => errors.extend(error),
            (Ok(()), _) => {}
        }
        is_done[index] = true;
        for Ident { name, span } in declared(&paragraphs[index]) {
            checker.globals.entry(name.clone()).or_insert((Global::Broken, *span));
        }
        if checker.meaning.formulas.is_exhausted() {
            break;
        }
    }
    errors.sort_by_key(|error| error.labels.first().map(|label| label.span));
    if errors.is_empty() { Ok(checker.meaning) } else { Err(errors) }
}

fn circular(error: Diagnostic, paragraph: &Paragraph) -> Diagnostic {
    let (message, help) = match paragraph {
        Paragraph::FreeType(..) => (
            "recursive free types are not supported",
            "their values have no bound in size: use a sequence, or a function on a given set",
        ),
        _ => (
            "this is used in its own definition",
            "only the predicate of an `axdef` or `gendef` may use what it declares",
        ),
    };
    Diagnostic { message: message.to_owned(), ..error }.help(help)
}

fn declared(paragraph: &Paragraph) -> Vec<&Ident> {
    match paragraph {
        Paragraph::GivenSets(names) => names.iter().collect(),
        Paragraph::FreeType(name, branches) => {
            [name].into_iter().chain(branches.iter().map(|(branch, _)| branch)).collect()
        }
        Paragraph::Definition(name, ..) => vec![name],
        Paragraph::Axioms(_, text) => {
            let names = text.declarations.iter().map(|declaration| match declaration {
                Declaration::Variables(names, _) => &names[..],
                Declaration::Equal(name, _) => std::slice::from_ref(name),
                Declaration::Inclusion(_) => &[],
            });
            names.flatten().collect()
        }
        Paragraph::Constraint(_) | Paragraph::Conjecture(_) => Vec::new(),
    }
}

fn error<T>(message: impl Into<String>, span: Span, help: impl Into<String>) -> Checked<T> {
    Err(Some(Diagnostic::error(message).at(span).help(help)))
}

impl<'a> Checker<'a> {
    fn formulas(&mut self) -> &mut Formulas {
        &mut self.meaning.formulas
    }

    fn paragraph(&mut self, paragraph: &'a Paragraph) -> Checked<()> {
        self.formulas().renew_budget();
        (self.uses, self.carriers, self.locals) = Default::default();
        let Meaning { constants, properties, .. } = &self.meaning;
        let before = (constants.len(), properties.len());
        let result = self.declare(paragraph);
        let is_generic = matches!(paragraph,
            Paragraph::Definition(_, formals, _) | Paragraph::Axioms(formals, _) if !formals.is_empty());
        if result.is_err() || is_generic {
            self.meaning.constants.truncate(before.0);
            self.meaning.properties.truncate(before.1);
        }
        for property in self.meaning.properties.split_off(before.1) {
            let settled = self.settled(&property);
            self.meaning.properties.extend(settled.conjuncts());
        }
        let place = match paragraph {
            Paragraph::Constraint(term) | Paragraph::Conjecture(term) => term.span,
            Paragraph::Axioms(_, text) => text.span,
            _ => declared(paragraph)[0].span,
        };
        // What was built after the work ran out may have caused any other error.
        self.meaning.formulas.within_limits(place).inspect_err(|_| self.missing = None)?;
        result
    }

    fn declare(&mut self, paragraph: &'a Paragraph) -> Checked<()> {
        match paragraph {
            Paragraph::GivenSets(names) => {
                names.iter().try_for_each(|name| self.given_set(name, Vec::new()).map(drop))
            }
            Paragraph::FreeType(name, branches) => self.free_type(name, branches),
            Paragraph::Definition(name, formals, term) if formals.is_empty() => {
                self.definition(name, term)
            }
            Paragraph::Axioms(formals, text) if formals.is_empty() => {
                self.axioms(text, false)?.into_iter().try_for_each(|(name, (value, ty))| {
                    let value = self.settled(&value);
                    self.define(&name, Global::Value((value, ty)))
                })
            }
            Paragraph::Definition(..) | Paragraph::Axioms(..) => self.generic(paragraph),
            Paragraph::Constraint(term) => {
                let property = self.predicate(term)?;
                self.meaning.properties.push(property);
                Ok(())
            }
            Paragraph::Conjecture(term) => {
                let conjecture = self.predicate(term)?;
                let conjecture = self.settled(&conjecture);
                self.meaning.conjectures.push(conjecture);
                Ok(())
            }
        }
    }

    fn define(&mut self, ident: &Ident, global: Global<'a>) -> Checked<()> {
        let Some(&(_, first)) = self.globals.get(&ident.name) else {
            self.globals.insert(ident.name.clone(), (global, ident.span));
            return Ok(());
        };
        let error = Diagnostic::error(format!("`{}` is declared twice", ident.name)).at(ident.span);
        let help = "rename one of them, or put `%%unchecked` on the line before its environment";
        Err(Some(error.label(first, "first here").help(help)))
    }

    /// A set without `elements` gets them later, by the settings.
    fn new_set(&mut self, ident: &Ident, elements: Vec<Name>) -> Checked<SetId> {
        let sets = &mut self.formulas().types.sets;
        let Ok(set) = u16::try_from(sets.len() + 1).map(|count| SetId(count - 1)) else {
            return error("there are too many types", ident.span, "split the specification");
        };
        let sizing = if elements.is_empty() { Sizing::Default } else { Sizing::Enumerated };
        sets.push(GivenSet { name: plain(&ident.name), elements, sizing, span: ident.span });
        Ok(set)
    }

    fn given_set(&mut self, ident: &Ident, elements: Vec<Name>) -> Checked<SetId> {
        let set = self.new_set(ident, elements)?;
        let value = (Expr::new(ExprKind::Given(set), ident.span), Ty::set(Ty::Given(set)));
        self.define(ident, Global::Value(value)).map(|()| set)
    }

    fn definition(&mut self, ident: &Ident, term: &Term) -> Checked<()> {
        if self.defines_schema(term) {
            let mut schema = self.schema(term)?;
            schema.predicate = self.settled(&schema.predicate);
            self.define(ident, Global::Schema)?;
            let named = NamedSchema { ident: ident.clone(), schema, uses: self.uses.clone() };
            self.meaning.schemas.insert(ident.name.clone(), named);
            return Ok(());
        }
        let (value, ty) = self.expression(term)?;
        let mut value = self.settled(&value);
        // A set is written out where it is used, since its form says what it may hold.
        // Anything else reads better by its name.
        let is_set = matches!(self.meaning.formulas.types.solved(&ty), Ty::Set(_));
        if !is_set || matches!(value.kind(), ExprKind::Quantified(Quantifier::Lambda, ..)) {
            let symbol = self.symbol(ident, ty.clone())?;
            let constant = self.constant(symbol);
            self.meaning.properties.push(constant.compare(Comparison::Equal, &value));
            value = constant;
        }
        self.define(ident, Global::Value((value, ty)))
    }

    fn symbol(&mut self, ident: &Ident, ty: Ty) -> Checked<SymbolId> {
        if self.meaning.formulas.types.is_too_big(&ty) {
            return error("the type of this is too big", ident.span, "nest its parts less deeply");
        }
        Ok(self.formulas().declare(plain(&ident.name), Role::Bound, ty, ident.span))
    }

    fn constant(&mut self, symbol: SymbolId) -> Expr {
        self.formulas().symbols[symbol.index()].role = Role::Constant;
        self.meaning.constants.push(symbol);
        self.formulas().mention(symbol)
    }

    /// The set of all values of `ty`, which need not be known before the paragraph ends.
    fn carrier(&mut self, ty: &Ty, span: Span) -> Expr {
        let formulas = &mut self.meaning.formulas;
        if !formulas.types.has(ty, |part| matches!(part, Ty::Unknown(_))) {
            return formulas.types.carrier(ty, span);
        }
        let symbol = formulas.declare("all".into(), Role::Bound, Ty::set(ty.clone()), span);
        self.carriers.push((symbol, ty.clone()));
        Expr::symbol(symbol, span)
    }

    fn settled(&mut self, expr: &Expr) -> Expr {
        let formulas = &mut self.meaning.formulas;
        formulas.weigh(expr);
        if self.carriers.iter().any(|(_, ty)| formulas.types.is_too_big(ty)) {
            formulas.spend(usize::MAX);
            return expr.clone();
        }
        let carrier = |(symbol, ty): &(SymbolId, Ty)| {
            (*symbol, formulas.types.carrier(ty, formulas[*symbol].span))
        };
        let carriers = self.carriers.iter().map(carrier).collect();
        formulas.substitute(expr, &carriers)
    }

    fn expect(&mut self, found: &Ty, expected: &Ty, span: Span) -> Checked<()> {
        let types = &mut self.formulas().types;
        if types.unify(found, expected) {
            return Ok(());
        }
        let [found, expected] = [found, expected].map(|ty| types.describe(ty));
        let help = match expected.strip_prefix(r"\power ") {
            Some(element) if element == found => r"write `\{ … \}` around an element to get a set",
            _ => "check the declarations, and the brackets: application binds tightest",
        };
        let error = Diagnostic::error(format!("expected `{expected}`, found `{found}`"));
        Err(Some(error.label(span, format!("this is `{found}`")).help(help)))
    }
}

/// A name that is a LaTeX command stands in the model without its backslash.
pub fn plain(name: &Name) -> Name {
    name.strip_prefix('\\').map_or(name.clone(), Name::from)
}
