//! The mathematical toolkit: what the model has an operator for, and the rest in terms of that.

use hil_model::{
    Arrow, BinaryOp, Builtin, Comparison, Expr, ExprKind, Quantifier, Span, UnaryOp, Value,
};
use itertools::Itertools;

use self::Meaning::*;
use super::{Checked, Checker, Global, Typed};
use crate::logic::{all, empty_set};
use crate::parser::toolkit_formula;
use crate::syntax::{Ident, Term};
use crate::types::Ty;

#[derive(Clone, Copy)]
enum Meaning {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Space(Arrow),
    Compare(Comparison),
    /// All values of the type of a set's elements.
    Carrier,
    /// Z, over the operands `a` and `b`.
    Formula(&'static str),
}

/// Each name, the types of its operands and its result, and its meaning.
///
/// Types are in prefix form: `Z` is the integers, `T` the truth values, `A` to `C` any types,
/// `P` a set of, `R` a relation between, `S` a sequence of, `M` a bag of, and `x` a pair of.
/// Names that start with `\z` serve the formulas.
#[rustfmt::skip]
const TOOLKIT: &[(&str, &str, Meaning)] = &[
    ("=", "A A T", Compare(Comparison::Equal)),
    (r"\neq", "A A T", Compare(Comparison::NotEqual)),
    (r"\in", "A PA T", Compare(Comparison::Member)),
    (r"\notin", "A PA T", Compare(Comparison::NotMember)),
    (r"\zcarrier", "PA PA", Carrier),

    ("<", "Z Z T", Compare(Comparison::Less)),
    (r"\leq", "Z Z T", Compare(Comparison::AtMost)),
    (r"\geq", "Z Z T", Compare(Comparison::AtLeast)),
    (">", "Z Z T", Compare(Comparison::Greater)),
    ("+", "Z Z Z", Binary(BinaryOp::Add)),
    ("-", "Z Z Z", Binary(BinaryOp::Subtract)),
    ("*", "Z Z Z", Binary(BinaryOp::Multiply)),
    (r"\negate", "Z Z", Unary(UnaryOp::Negate)),
    (r"\zquotient", "Z Z Z", Binary(BinaryOp::Divide)),
    (r"\zremainder", "Z Z Z", Binary(BinaryOp::Modulo)),
    // Z rounds down, and the model toward zero.
    (r"\div", "Z Z Z", Formula(r"\zquotient(\IF b > 0 \THEN (\IF a \geq 0 \THEN a \ELSE a - b + 1) \ELSE \IF a > 0 \THEN a - b - 1 \ELSE a, b)")),
    (r"\mod", "Z Z Z", Formula(r"\IF a \geq 0 \land b > 0 \THEN \zremainder(a, b) \ELSE a - a \div b * b")),
    ("succ", "Z Z", Formula("a + 1")),
    (r"\upto", "Z Z PZ", Binary(BinaryOp::Interval)),
    ("min", "PZ Z", Unary(UnaryOp::Min)),
    ("max", "PZ Z", Unary(UnaryOp::Max)),

    (r"\power", "PA PPA", Unary(UnaryOp::Subsets)),
    (r"\power_1", "PA PPA", Unary(UnaryOp::NonEmptySubsets)),
    (r"\finset", "PA PPA", Unary(UnaryOp::FiniteSubsets)),
    (r"\finset_1", "PA PPA", Unary(UnaryOp::NonEmptyFiniteSubsets)),
    (r"\subseteq", "PA PA T", Compare(Comparison::Subset)),
    (r"\subset", "PA PA T", Compare(Comparison::StrictSubset)),
    (r"\supseteq", "PA PA T", Formula(r"b \subseteq a")),
    (r"\supset", "PA PA T", Formula(r"b \subset a")),
    (r"\cup", "PA PA PA", Binary(BinaryOp::Union)),
    (r"\cap", "PA PA PA", Binary(BinaryOp::Intersection)),
    (r"\setminus", "PA PA PA", Binary(BinaryOp::Difference)),
    (r"\symdiff", "PA PA PA", Formula(r"(a \setminus b) \cup (b \setminus a)")),
    (r"\bigcup", "PPA PA", Unary(UnaryOp::UnionOf)),
    (r"\zintersection", "PPA PA", Unary(UnaryOp::IntersectionOf)),
    (r"\bigcap", "PPA PA", Formula(r"\IF a = \emptyset \THEN \zcarrier(\bigcup a) \ELSE \zintersection a")),
    (r"\#", "PA Z", Unary(UnaryOp::Card)),
    ("first", "xAB A", Formula("a.1")),
    ("second", "xAB B", Formula("a.2")),

    (r"\rel", "PA PB PRAB", Space(Arrow::Relation)),
    (r"\pfun", "PA PB PRAB", Space(Arrow::PartialFunction)),
    (r"\ffun", "PA PB PRAB", Space(Arrow::PartialFunction)),
    (r"\fun", "PA PB PRAB", Space(Arrow::TotalFunction)),
    (r"\pinj", "PA PB PRAB", Space(Arrow::PartialInjection)),
    (r"\finj", "PA PB PRAB", Space(Arrow::PartialInjection)),
    (r"\inj", "PA PB PRAB", Space(Arrow::TotalInjection)),
    (r"\psurj", "PA PB PRAB", Space(Arrow::PartialSurjection)),
    (r"\surj", "PA PB PRAB", Space(Arrow::TotalSurjection)),
    (r"\bij", "PA PB PRAB", Space(Arrow::TotalBijection)),
    (r"\mapsto", "A B xAB", Binary(BinaryOp::Maplet)),
    (r"\dom", "RAB PA", Unary(UnaryOp::Dom)),
    (r"\ran", "RAB PB", Unary(UnaryOp::Ran)),
    (r"\id", "PA RAA", Unary(UnaryOp::Identity)),
    (r"\comp", "RAB RBC RAC", Binary(BinaryOp::Compose)),
    (r"\circ", "RBC RAB RAC", Formula(r"b \comp a")),
    (r"\dres", "PA RAB RAB", Binary(BinaryOp::RestrictDomain)),
    (r"\ndres", "PA RAB RAB", Binary(BinaryOp::SubtractDomain)),
    (r"\rres", "RAB PB RAB", Binary(BinaryOp::RestrictRange)),
    (r"\nrres", "RAB PB RAB", Binary(BinaryOp::SubtractRange)),
    (r"\inv", "RAB RBA", Unary(UnaryOp::Inverse)),
    (r"\limg", "RAB PA PB", Binary(BinaryOp::Image)),
    (r"\oplus", "RAB RAB RAB", Binary(BinaryOp::Override)),
    (r"\plus", "RAA RAA", Unary(UnaryOp::Closure1)),
    (r"\star", "RAA RAA", Formula(r"a \plus \cup \id \zcarrier(\dom a)")),
    (r"\ziterate", "RAA Z RAA", Binary(BinaryOp::Iterate)),
    (r"\bsup", "RAA Z RAA", Formula(r"\IF b > 0 \THEN \ziterate(a, b) \ELSE \IF b < 0 \THEN \ziterate(a \inv, -b) \ELSE \id \zcarrier(\dom a)")),
    ("iter", "Z RRAARAA", Formula(r"\lambda r : \zcarrier \emptyset @ r \bsup a \esup")),

    (r"\seq", "PA PSA", Unary(UnaryOp::Sequences)),
    (r"\seq_1", "PA PSA", Unary(UnaryOp::NonEmptySequences)),
    (r"\iseq", "PA PSA", Unary(UnaryOp::InjectiveSequences)),
    (r"\cat", "SA SA SA", Binary(BinaryOp::Concatenate)),
    (r"\dcat", "SSA SA", Unary(UnaryOp::Flatten)),
    ("head", "SA A", Unary(UnaryOp::First)),
    ("last", "SA A", Unary(UnaryOp::Last)),
    ("tail", "SA SA", Unary(UnaryOp::Tail)),
    ("front", "SA SA", Unary(UnaryOp::Front)),
    ("rev", "SA SA", Unary(UnaryOp::Reverse)),
    ("squash", "SA SA", Formula(r"\{ i : \dom a @ \# \{ j : \dom a | j \leq i \} \mapsto a~i \}")),
    (r"\extract", "PZ SA SA", Formula(r"squash (a \dres b)")),
    (r"\filter", "SA PA SA", Formula(r"squash (a \rres b)")),
    (r"\prefix", "SA SA T", Formula(r"a \subseteq b")),
    (r"\suffix", "SA SA T", Formula(r"rev~a \subseteq rev~b")),
    (r"\inseq", "SA SA T", Formula(r"\exists n : 0 \upto \# b - \# a @ \forall i : \dom a @ (n + i, a~i) \in b")),
    (r"\disjoint", "RAPB T", Formula(r"\forall i, j : \dom a | i \neq j @ a~i \cap a~j = \emptyset")),
    (r"\partition", "RAPB PB T", Formula(r"\disjoint a \land \bigcup (\ran a) = b")),

    (r"\bag", "PA PMA", Formula(r"a \pfun \nat_1")),
    ("items", "SA MA", Formula(r"\lambda x : \ran a @ \# (a \rres \{ x \})")),
    (r"\lbag", "SA MA", Formula("items~a")),
    (r"\bcount", "MA A Z", Formula(r"\IF b \in \dom a \THEN a~b \ELSE 0")),
    ("count", "MA MA", Formula(r"\lambda x : \zcarrier(\dom a) @ a \bcount x")),
    (r"\inbag", "A MA T", Formula(r"a \in \dom b")),
    (r"\subbageq", "MA MA T", Formula(r"\forall x : \dom a @ a~x \leq b \bcount x")),
    (r"\uplus", "MA MA MA", Formula(r"\lambda x : \dom a \cup \dom b @ a \bcount x + b \bcount x")),
    (r"\uminus", "MA MA MA", Formula(r"\lambda x : \dom a | a~x > b \bcount x @ a~x - b \bcount x")),
    (r"\otimes", "Z MA MA", Formula(r"\lambda x : \dom b | a > 0 @ a * b~x")),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    let names = TOOLKIT.iter().map(|&(name, ..)| name).filter(|name| !name.starts_with(r"\z"));
    names.chain([r"\nat", r"\num", r"\emptyset"])
}

/// Some styles write `\head` for `head`.
fn entry(name: &str) -> Option<(&'static str, Meaning)> {
    let is_it = |known: &str| known == name || name.strip_prefix('\\') == Some(known);
    TOOLKIT.iter().find(|(known, ..)| is_it(known)).map(|&(_, types, meaning)| (types, meaning))
}

pub(super) fn takes(name: &str, operands: usize) -> bool {
    entry(name).is_some_and(|(types, _)| types.split(' ').count() == operands + 1)
}

fn read_type(letters: &mut std::str::Chars, any: &[Ty; 3]) -> Ty {
    let letter = letters.next();
    let mut next = || read_type(letters, any);
    match letter {
        Some('T') => Ty::Bool,
        Some('P') => Ty::set(next()),
        Some('x') => Ty::pair(next(), next()),
        Some('R') => Ty::relation(next(), next()),
        Some('S') => Ty::relation(Ty::Int, next()),
        Some('M') => Ty::relation(next(), Ty::Int),
        Some(letter @ 'A'..='C') => any[letter as usize - 'A' as usize].clone(),
        _ => Ty::Int,
    }
}

impl Checker<'_> {
    /// The types of the operands, and that of the result.
    fn signature(&mut self, types: &str) -> (Vec<Ty>, Ty) {
        let any = std::array::from_fn(|_| self.formulas().types.unknown());
        let mut types = types.split(' ').map(|it| read_type(&mut it.chars(), &any)).collect_vec();
        let result = types.pop().unwrap_or(Ty::Int);
        (types, result)
    }

    /// An operator with all its operands.
    pub(super) fn toolkit(
        &mut self,
        operator: &Ident,
        operands: &[Term],
        span: Span,
    ) -> Checked<Typed> {
        let Some((types, meaning)) =
            entry(&operator.name).filter(|_| takes(&operator.name, operands.len()))
        else {
            return self.undeclared(&operator.name, operator.span);
        };
        let (types, result) = self.signature(types);
        let operand = |(term, expected): (&Term, Ty)| {
            let (value, found) = self.expression(term)?;
            self.expect(&found, &expected, term.span).map(|()| (value, expected))
        };
        let operands: Vec<Typed> = operands.iter().zip(types).map(operand).try_collect()?;
        if let (r"\disjoint", ExprKind::Sequence(sets)) = (&*operator.name, operands[0].0.kind()) {
            return Ok((self.pairwise_disjoint(sets, span), result));
        }
        self.applied(meaning, operands, result, span)
    }

    /// Each pair is then a conjunct, which can be shown to hold or be tested on its own.
    fn pairwise_disjoint(&mut self, sets: &[Expr], span: Span) -> Expr {
        let formulas = self.formulas();
        let disjoint = |(a, b): (&Expr, &Expr)| {
            let common = a.binary(BinaryOp::Intersection, b);
            formulas.weigh(&common);
            (!formulas.is_exhausted()).then(|| formulas.equal(&common, &empty_set(span), span))
        };
        all(sets.iter().tuple_combinations().map_while(disjoint), span)
    }

    fn applied(
        &mut self,
        meaning: Meaning,
        operands: Vec<Typed>,
        result: Ty,
        span: Span,
    ) -> Checked<Typed> {
        let (first, last) = (operands[0].0.clone(), operands[operands.len() - 1].0.clone());
        let kind = match meaning {
            Unary(operator) => ExprKind::Unary(operator, first),
            Binary(operator) => ExprKind::Binary(operator, first, last),
            Space(arrow) => ExprKind::Relations(arrow, first, last),
            Compare(comparison) => ExprKind::Compare(comparison, first, last),
            Carrier => {
                let Ty::Set(element) = &result else { return Err(None) };
                return Ok((self.carrier(element, span), result));
            }
            Formula(text) => {
                let locals = ["a", "b"].map(Into::into).into_iter().zip(operands).collect();
                let (formula, outer) = (toolkit_formula(text, span), self.is_in_toolkit);
                self.is_in_toolkit = true;
                let meant = self.with_only(locals, |this| match result {
                    Ty::Bool => Ok((this.predicate(&formula)?, Ty::Bool)),
                    _ => this.expression(&formula),
                });
                self.is_in_toolkit = outer;
                let (value, found) = meant?;
                return self.expect(&found, &result, span).map(|()| (value, result));
            }
        };
        Ok((self.formulas().build(kind, span), result))
    }

    /// A constant of the toolkit, or one of its operators as a set.
    pub(super) fn toolkit_value(
        &mut self,
        name: &str,
        actuals: &[Term],
        span: Span,
    ) -> Checked<Typed> {
        let element = match actuals.first() {
            Some(set) => self.set(set)?.1,
            None => self.formulas().types.unknown(),
        };
        let (kind, ty) = match name {
            _ if matches!(self.global(name), Some(Global::Broken)) => return Err(None),
            r"\num" => (ExprKind::Builtin(Builtin::Integer), Ty::set(Ty::Int)),
            r"\nat" => (ExprKind::Builtin(Builtin::Natural), Ty::set(Ty::Int)),
            r"\nat_1" => (ExprKind::Builtin(Builtin::Natural1), Ty::set(Ty::Int)),
            r"\bool" => (ExprKind::Builtin(Builtin::Bool), Ty::set(Ty::Bool)),
            "true" | "false" | r"\true" | r"\false" => {
                (ExprKind::Literal(Value::Bool(name.ends_with("true"))), Ty::Bool)
            }
            r"\emptyset" => (ExprKind::Set(Vec::new()), Ty::set(element)),
            r"\emptyseq" => (ExprKind::Set(Vec::new()), Ty::relation(Ty::Int, element)),
            r"\emptybag" => (ExprKind::Set(Vec::new()), Ty::relation(element, Ty::Int)),
            _ => return self.operator_as_set(name, span),
        };
        Ok((Expr::new(kind, span), ty))
    }

    fn operator_as_set(&mut self, name: &str, span: Span) -> Checked<Typed> {
        let Some((types, meaning)) = entry(name) else { return self.undeclared(name, span) };
        let (types, result) = self.signature(types);
        let (mut symbols, mut operands, mut typing) = (Vec::new(), Vec::new(), Vec::new());
        for (name, ty) in ["a", "b"].into_iter().zip(&types) {
            let symbol = self.symbol(&Ident { name: name.into(), span }, ty.clone())?;
            let (operand, carrier) = (Expr::symbol(symbol, span), self.carrier(ty, span));
            typing.push(self.formulas().member(&operand, &carrier, span));
            symbols.push(symbol);
            operands.push((operand, ty.clone()));
        }
        let tuple = Expr::tuple(operands.iter().map(|(operand, _)| operand.clone()));
        let (value, result) = self.applied(meaning, operands, result, span)?;
        let (formulas, from, typing) = (self.formulas(), Ty::tuple(types), all(typing, span));
        Ok(match result {
            Ty::Bool => {
                (formulas.set_of(symbols, all([typing, value], span), tuple, span), Ty::set(from))
            }
            _ => (
                formulas.quantified(Quantifier::Lambda, symbols, typing, value, span),
                Ty::relation(from, result),
            ),
        })
    }
}
