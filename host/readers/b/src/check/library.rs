//! The operators that are defined in B itself: trees, closures, and some of ProB's library.

use hil_model::{Binder, Comparison, Expr, ExprKind, Quantifier, Role, Span, SymbolId};
use itertools::Itertools;

use super::Checker;
use super::unify::Ty;
use crate::lexer::{self, Token};
use crate::parser::Parser;
use crate::syntax::{Ident, Term};

/// A larger argument is evaluated once and not pasted, or nested uses would double in size.
const MAX_PASTED_PARTS: usize = 24;

/// Each name, its parameters and its meaning. A model's own names hide these.
///
/// A tree is a function from paths, which are sequences of child numbers, to its nodes' values.
#[rustfmt::skip]
const DEFINED: &[(&str, &[&str], &str)] = &[
    // The identity is on the whole type, which `x` gets from `r`.
    ("closure", &["r"], r"closure1(r) \/ id({x | btrue})"),
    ("iterate", &["r", "n"], "IF n = 0 THEN id({x | btrue}) ELSE iterate(r, n) END"),
    ("prj1", &["p"], "LET a, b BE a |-> b = p IN a END"),
    ("prj2", &["p"], "LET a, b BE a |-> b = p IN b END"),

    ("tree", &["S"], "{t | t : seq(NATURAL1) +-> S & [] : dom(t) & !p.(p : dom(t) & p /= [] =>
        front(p) : dom(t) & (last(p) > 1 => front(p) <- last(p) - 1 : dom(t)))}"),
    ("btree", &["S"], "{t | t : tree(S) & !p.(p : dom(t) => arity(t, p) : {0, 2})}"),
    ("const", &["x", "s"],
        r"{[] |-> x} \/ UNION(i, p).(i : dom(s) & p : dom(s(i)) | {(i -> p) |-> s(i)(p)})"),
    ("top", &["t"], "t([])"),
    ("sons", &["t"], "%i.(i : 1..arity(t, []) | subtree(t, [i]))"),
    ("subtree", &["t", "n"], r"UNION(p).(p : dom(t) & n <: p | {(p \|/ size(n)) |-> t(p)})"),
    ("arity", &["t", "n"], "card({p | p : dom(t) & n <: p & size(p) = size(n) + 1})"),
    ("sizet", &["t"], "card(t)"),
    ("rank", &["t", "n"], "last(n)"),
    ("father", &["t", "n"], "front(n)"),
    ("son", &["t", "n", "i"], "n <- i"),
    ("mirror", &["t"],
        r"UNION(p).(p : dom(t) | {%i.(i : dom(p) | arity(t, p /|\ i - 1) + 1 - p(i)) |-> t(p)})"),
    ("tree.left_of", &["q", "p"],
        r"bool(#i.(i : dom(q) /\ dom(p) & q /|\ i - 1 = p /|\ i - 1 & q(i) < p(i)))"),
    ("prefix", &["t"], "UNION(p).(p : dom(t) |
        {card({q | q : dom(t) & (q <: p or tree.left_of(q, p) = TRUE)}) |-> t(p)})"),
    ("postfix", &["t"], "UNION(p).(p : dom(t) |
        {card({q | q : dom(t) & (p <: q or tree.left_of(q, p) = TRUE)}) |-> t(p)})"),
    ("infix", &["t"], "UNION(p).(p : dom(t) | {card({q | q : dom(t) &
        (q = p or p <- 1 <: q or q <- 2 <: p or tree.left_of(q, p) = TRUE)}) |-> t(p)})"),
    ("bin", &["x"], "{[] |-> x}"),
    ("bin", &["l", "x", "r"], "const(x, [l, r])"),
    ("left", &["t"], "subtree(t, [1])"),
    ("right", &["t"], "subtree(t, [2])"),

    ("ABS", &["x"], "IF x < 0 THEN -x ELSE x END"),
    ("FACTORIAL", &["n"], "PI(i).(i : 1..n | i)"),
    ("FDIV", &["x", "y"], "IF x / y * y /= x & (x < 0 <=> y > 0) THEN x / y - 1 ELSE x / y END"),
    ("CDIV", &["x", "y"], "-FDIV(-x, y)"),
    ("SORT", &["S"], "UNION(x).(x : S | {card({y | y : S & y <= x}) |-> x})"),
    ("SQUASH", &["f"], "(SORT(dom(f)) ; f)"),
    // No integer has more than 65,536 bits.
    ("BAND", &["x", "y"], "SIGMA(i).(i : 0..IF x < 2 ** 32 THEN 31 ELSIF x < 2 ** 64 THEN 63
        ELSE 65535 END | (x / 2 ** i mod 2) * (y / 2 ** i mod 2) * 2 ** i)"),
    ("BOR", &["x", "y"], "x + y - BAND(x, y)"),
    ("BXOR", &["x", "y"], "x + y - 2 * BAND(x, y)"),
    ("BNOT", &["x"], "-1 - x"),
    ("BLSHIFT", &["x", "n"], "x * 2 ** n"),
    ("BRSHIFT", &["x", "n"], "FDIV(x, 2 ** n)"),
];

/// Whether ProB has a file of definitions of this name.
pub fn is_library_file(name: &str) -> bool {
    let is_library = |stem: &str| stem.starts_with("Library") || matches!(stem, "CHOOSE" | "SORT");
    name.strip_suffix(".def").is_some_and(is_library)
}

/// ProB's predicates and substitutions that only print. They are true, and do nothing.
pub(super) fn only_prints(name: &str) -> bool {
    matches!(name, "printf" | "tprintf" | "PRINT" | "PRINTF")
}

/// What an undeclared name belongs to, if Atelier B or ProB would know it.
pub(super) fn unsupported(name: &str) -> Option<&'static str> {
    let is_external = matches!(name, "CHOOSE" | "TO_STRING" | "GCD" | "LCM" | "RANDOM" | "random")
        || ["STRING_", "REGEX_", "INT_TO_"].iter().any(|family| name.starts_with(family));
    match name {
        "REAL" | "FLOAT" | "real" | "floor" | "ceiling" => Some("real arithmetic"),
        _ => is_external.then_some("an external function of ProB"),
    }
}

impl Checker {
    /// `name(arguments)`, if the library defines it.
    pub(super) fn defined(
        &mut self,
        name: &str,
        arguments: &[Term],
        span: Span,
    ) -> Option<(Expr, Ty)> {
        let (_, parameters, text) = DEFINED
            .iter()
            .find(|(known, list, _)| *known == name && list.len() == arguments.len())?;
        let tokens = lexer::tokenize(text, span.file).expect("the library has no comments");
        let tokens = tokens.into_iter().map(|token| Token { span, ..token }).collect_vec();
        let body = Parser::new(&tokens, &mut Vec::new()).formula().expect("the library is B");
        let names = parameters.iter().map(|&name| Ident { name: name.into(), span }).collect_vec();
        Some(self.with_arguments(&names, arguments, |this| {
            // It sees its parameters and nothing of the model.
            let globals = std::mem::take(&mut this.globals);
            let own = this.locals.split_off(this.locals.len() - names.len());
            let locals = std::mem::replace(&mut this.locals, own);
            let (first, was_inside) = (this.symbols.len() - names.len(), this.in_library);
            this.in_library = true;
            let typed = this.expression(&body);
            this.generic.extend(first..this.symbols.len());
            (this.globals, this.locals, this.in_library) = (globals, locals, was_inside);
            typed
        }))
    }

    /// Checks a term in which `names` stand for `arguments`.
    pub(super) fn with_arguments<T>(
        &mut self,
        names: &[Ident],
        arguments: &[Term],
        check: impl FnOnce(&mut Self) -> (Expr, T),
    ) -> (Expr, T) {
        let arguments = arguments.iter().map(|argument| self.expression(argument)).collect_vec();
        self.with_locals(names, Role::Bound, |this, symbols| {
            for (&symbol, (argument, ty)) in symbols.iter().zip(&arguments) {
                this.expect_type(ty, &this.type_of(symbol), argument.span());
            }
            let (body, more) = check(this);
            (bound(symbols.into_iter().zip(arguments.into_iter().map(|it| it.0)), &body), more)
        })
    }
}

fn bound(arguments: impl Iterator<Item = (SymbolId, Expr)>, body: &Expr) -> Expr {
    let (pasted, named): (Vec<_>, Vec<_>) = arguments.partition(|(_, argument)| {
        let mut parts = 0;
        argument.walk(&mut |_| parts += 1);
        parts <= MAX_PASTED_PARTS
    });
    let argument = |wanted| pasted.iter().find(|it| it.0 == wanted).map(|it| it.1.clone());
    let (span, body) = (body.span(), body.substitute(&argument));
    if named.is_empty() {
        return body;
    }
    let equations =
        named.iter().map(|(symbol, it)| Expr::symbol(*symbol, span).compare(Comparison::Equal, it));
    let binder = Binder::new(named.iter().map(|it| it.0).collect(), &Expr::and(equations, span));
    Expr::new(ExprKind::Quantified(Quantifier::Let, Box::new(binder), body), span)
}
