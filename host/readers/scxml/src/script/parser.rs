//! Parses an expression with ECMAScript's precedence, and types it on the way.

use hil_model::{Diagnostic, Expr, Span, Type};
use logos::Logos;

use super::Scope;
use super::operand::{Form, Operand};
use crate::chart::Reading;
use crate::terms::is_true;
use crate::xml::Text;

const MAX_TOKENS: usize = 1_000;
const MAX_DEPTH: usize = 100;
/// `Math.abs` and its like repeat their operands, so nesting them doubles the size.
const MAX_NODES: usize = 2_000;
/// Beyond this, ECMAScript's numbers skip integers.
const MAX_EXACT: u64 = 1 << 53;
const SUBSET: &str = "docs/reference/statecharts.md lists what an expression may use";

/// Loosest first. The conditional operator is looser still.
const LEVELS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["==", "!=", "===", "!=="],
    &["<", "<=", ">", ">="],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone, Copy, PartialEq, Logos)]
#[logos(skip r"\s+")]
enum Kind {
    /// With its members, as in `_event.data.speed`.
    #[regex(r"[\p{XID_Start}_$][\p{XID_Continue}$]*(\.[\p{XID_Continue}$]+)*")]
    Name,
    #[regex(r"[0-9][0-9a-zA-Z_.]*")]
    Number,
    #[regex(r#"'[^'\\]*'|"[^"\\]*""#)]
    String,
    #[regex(r"[-+*/%!<>=?:(),|&;^]|[=!]==?|[<>]=|&&|\|\||~~|\+\+|--|\*\*|<<|>>>?")]
    Operator,
    End,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    kind: Kind,
    text: &'a str,
    span: Span,
}

struct Parser<'a> {
    /// Those still to be read, the next one last.
    tokens: Vec<Token<'a>>,
    end: Token<'a>,
    scope: &'a mut Scope,
    depth: usize,
}

pub fn parse(text: Text, scope: &mut Scope) -> Result<Operand, Diagnostic> {
    let (offsets, mut tokens) = (text.offsets(), Vec::new());
    for (kind, range) in Kind::lexer(text.value).spanned() {
        let place =
            |at: &Vec<u32>| Span { start: at[range.start], end: at[range.end], ..text.span };
        let span = offsets.as_ref().map_or(text.span, place);
        let token = Token { kind: kind.unwrap_or(Kind::Operator), text: &text.value[range], span };
        if tokens.len() == MAX_TOKENS {
            return Err(
                token.error(format!("an expression has at most {MAX_TOKENS} parts"), SUBSET)
            );
        }
        tokens.push(token);
    }
    tokens.pop_if(|last| last.text == ";");
    let end =
        Token { kind: Kind::End, text: "", span: tokens.last().map_or(text.span, |it| it.span) };
    tokens.reverse();
    let mut parser = Parser { tokens, end, scope, depth: 0 };
    let operand = parser.expression()?;
    parser.expect("")?;
    Ok(operand)
}

impl Token<'_> {
    fn error(self, message: impl Into<String>, help: &str) -> Diagnostic {
        Diagnostic::error(message).at(self.span).help(help)
    }

    fn unexpected(self) -> Diagnostic {
        match self.text {
            "" => {
                self.error("the expression ends too early", "complete it, and close its brackets")
            }
            "=" => self.error("an expression cannot assign", "compare with `==`, or use <assign>"),
            text => self.error(format!("`{}` is not supported here", text.escape_debug()), SUBSET),
        }
    }
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Token<'a> {
        self.tokens.pop().unwrap_or(self.end)
    }

    fn accept(&mut self, text: &str) -> bool {
        self.tokens.pop_if(|next| next.text == text).is_some()
    }

    fn expect(&mut self, text: &str) -> Result<Span, Diagnostic> {
        let token = self.next();
        if token.text == text { Ok(token.span) } else { Err(token.unexpected()) }
    }

    fn nested(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Result<Operand, Diagnostic>,
    ) -> Result<Operand, Diagnostic> {
        if self.depth == MAX_DEPTH {
            return Err(self.next().error("this is nested too deeply", "simplify it"));
        }
        self.depth += 1;
        let operand = inside(self)?;
        self.depth -= 1;
        within_limit(operand)
    }

    fn expression(&mut self) -> Result<Operand, Diagnostic> {
        let condition = self.binary(0)?;
        if !self.accept("?") {
            return Ok(condition);
        }
        let then = self.nested(Self::expression)?;
        self.expect(":")?;
        let otherwise = self.nested(Self::expression)?;
        within_limit(condition.choose(then, otherwise, self.scope)?)
    }

    fn binary(&mut self, level: usize) -> Result<Operand, Diagnostic> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = self.tokens.pop_if(|next| operators.contains(&next.text)) {
            let right = self.binary(level + 1)?;
            left = within_limit(left.binary(operator.text, right, self.scope)?)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Operand, Diagnostic> {
        let token = self.next();
        let span = token.span;
        let form = match (token.kind, token.text) {
            (_, "!" | "-" | "+" | "~~") => {
                return self.nested(Self::unary)?.unary(token.text, span, self.scope);
            }
            (_, "(") => {
                let inside = self.nested(Self::expression)?;
                return Ok(Operand { span: span.to(self.expect(")")?), ..inside });
            }
            (Kind::Name, _) if self.accept("(") => return self.call(token),
            (Kind::Name, name @ ("true" | "false")) => {
                Form::Boolean(Expr::truth(name == "true", span))
            }
            (Kind::Name, "_event.name") => Form::EventName,
            (Kind::Name, "_event.data") => Form::Field("data".to_owned()),
            (Kind::Name, name) => match name.strip_prefix("_event.data.") {
                Some(field) => Form::Field(field.to_owned()),
                None if name.starts_with("_event") => return Err(token.unexpected()),
                None => {
                    let symbol = self.scope.datum(name, span)?;
                    match self.scope.symbols[symbol.index()].ty {
                        Type::Bool => Form::Boolean(is_true(&Expr::symbol(symbol, span))),
                        _ => Form::Integer(Expr::symbol(symbol, span)),
                    }
                }
            },
            (Kind::Number, _) => Form::Integer(Expr::int(number(token)?, span)),
            (Kind::String, quoted) => Form::String(quoted[1..quoted.len() - 1].to_owned()),
            _ => return Err(token.unexpected()),
        };
        Ok(Operand { form, span })
    }

    fn call(&mut self, function: Token) -> Result<Operand, Diagnostic> {
        if function.text == "In" {
            // The null data model writes the id without quotes.
            let id = self.next();
            let state = self.scope.state(id.text.trim_matches(['\'', '"']), id.span)?;
            let span = function.span.to(self.expect(")")?);
            let is_active = self.scope.reading(Reading::In(state), Type::Bool, span);
            return Ok(Operand { form: Form::Boolean(is_true(&is_active)), span });
        }
        if !function.text.starts_with("Math.") {
            return Err(function.unexpected());
        }
        let mut arguments = vec![self.nested(Self::expression)?];
        while self.accept(",") {
            arguments.push(self.nested(Self::expression)?);
        }
        let span = function.span.to(self.expect(")")?);
        let first = arguments.remove(0);
        match function.text {
            "Math.min" | "Math.max" => arguments.into_iter().try_fold(first, |left, right| {
                within_limit(Operand { span, ..left.binary(function.text, right, self.scope)? })
            }),
            "Math.abs" | "Math.floor" | "Math.ceil" | "Math.round" | "Math.trunc"
                if arguments.is_empty() =>
            {
                within_limit(first.unary(function.text, span, self.scope)?)
            }
            _ => Err(function.unexpected()),
        }
    }
}

fn within_limit(operand: Operand) -> Result<Operand, Diagnostic> {
    match &operand.form {
        Form::Integer(expr) | Form::Boolean(expr) | Form::Truthy(expr)
            if expr.node_count() > MAX_NODES =>
        {
            Err(operand.error("this expression is too large", "work out its parts with <assign>"))
        }
        _ => Ok(operand),
    }
}

fn number(token: Token) -> Result<i64, Diagnostic> {
    let text = token.text.to_lowercase();
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0o", digits)) => (digits, 8),
        Some(("0b", digits)) => (digits, 2),
        // Interpreters disagree on whether this is octal.
        Some((start, _)) if start.starts_with('0') => ("", 10),
        _ => (&*text, 10),
    };
    let number = u64::from_str_radix(digits, radix).ok().filter(|&number| number <= MAX_EXACT);
    number.map(u64::cast_signed).ok_or_else(|| {
        let help = "write a whole number up to 2^53, with no leading zero; scale fractions up";
        token.error("this number is not supported", help)
    })
}
