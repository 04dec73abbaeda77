//! The value of an attribute. It is B, with what ProB adds for making text: `^` on strings,
//! `TO_STRING`, `STRING_APPEND`, template strings, and sums and products of reals.

use std::ops::Range;

use hil_b::FormulaReader;
use hil_model::{Diagnostic, EvalResult, Evaluator, Expr, Model, Value};
use itertools::Itertools;

use crate::interactive::picture::definitions::Definitions;
use crate::interactive::picture::tokens::tokens;

/// Each level reads its text again.
const MAX_DEPTH: usize = 100;
const ORIGIN: &str = "VisB";

pub enum Formula {
    Literal(String),
    B(Expr),
    Joined(Vec<Formula>),
    Choice(Expr, Box<[Formula; 2]>),
    Real(char, Box<[Formula; 2]>),
}

impl Formula {
    pub fn read(
        reader: &mut FormulaReader,
        definitions: &Definitions,
        text: &str,
    ) -> Result<Formula, Diagnostic> {
        Reader { reader, definitions, depth: 0 }.formula(&definitions.expand(text))
    }

    pub fn text(&self, model: &Model, evaluator: &mut Evaluator) -> EvalResult<String> {
        Ok(match self {
            Formula::Literal(text) => text.clone(),
            Formula::B(expr) => match evaluator.evaluate(expr)? {
                Value::String(text) => text.to_string(),
                other => model.printer().value(&other),
            },
            Formula::Joined(parts) => {
                parts.iter().map(|it| it.text(model, evaluator)).try_collect()?
            }
            Formula::Choice(condition, sides) => {
                sides[usize::from(!evaluator.holds(condition)?)].text(model, evaluator)?
            }
            Formula::Real(operator, sides) => {
                let mut number = |side: &Formula| {
                    side.text(model, evaluator).map(|it| it.parse().unwrap_or(f64::NAN))
                };
                let (left, right) = (number(&sides[0])?, number(&sides[1])?);
                match operator {
                    '+' => left + right,
                    '-' => left - right,
                    '*' => left * right,
                    _ => left / right,
                }
                .to_string()
            }
        })
    }
}

struct Reader<'r, 'm> {
    reader: &'r mut FormulaReader<'m>,
    definitions: &'r Definitions,
    depth: usize,
}

impl Reader<'_, '_> {
    fn formula(&mut self, text: &str) -> Result<Formula, Diagnostic> {
        let text = text.trim();
        self.reader.formula(ORIGIN, text).map(Formula::B).or_else(|error| {
            self.depth += 1;
            let extended = (self.depth < MAX_DEPTH).then(|| self.extended(text)).flatten();
            self.depth -= 1;
            extended.unwrap_or(Err(error))
        })
    }

    /// `None` if its outermost part is none of ProB's additions.
    fn extended(&mut self, text: &str) -> Option<Result<Formula, Diagnostic>> {
        let all = tokens(text);
        let at_depth = |depth, words: &[&str]| {
            let found =
                all.iter().filter(|it| it.1 == depth && words.contains(&&text[it.0.clone()]));
            found.map(|it| it.0.clone()).collect_vec()
        };
        if text.parse::<f64>().is_ok_and(f64::is_finite) {
            return Some(Ok(Formula::Literal(text.to_owned())));
        }
        if let Some(sign) = at_depth(0, &["^"]).first() {
            return Some(self.joined(&[&text[..sign.start], &text[sign.end..]]));
        }
        let follows_operand =
            |it: &Range<usize>| !text[..it.start].trim_end().ends_with(['+', '-', '*', '/']);
        for signs in [["+", "-"], ["*", "/"]] {
            if let Some(sign) = at_depth(0, &signs).into_iter().rfind(follows_operand) {
                let left = if sign.start == 0 { "0" } else { &text[..sign.start] };
                let (operator, right) = (text[sign.clone()].chars().next()?, &text[sign.end..]);
                return Some(self.both(left, right).map(|it| Formula::Real(operator, it)));
            }
        }
        if let Some(template) = text.strip_prefix("```").and_then(|it| it.strip_suffix("```")) {
            return Some(self.template(template));
        }
        if let Some(body) = text.strip_prefix("IF").and(text.strip_suffix("END")) {
            let then = at_depth(1, &["THEN"]).into_iter().next()?;
            let other =
                at_depth(1, &["ELSE", "ELSIF"]).into_iter().find(|it| it.start > then.end)?;
            let otherwise = match &text[other.clone()] {
                "ELSE" => body.get(other.end..)?.to_owned(),
                _ => format!("IF{}", &text[other.end..]),
            };
            let condition = self.reader.state_predicate(ORIGIN, &text["IF".len()..then.start]);
            let sides = self.both(&text[then.end..other.start], &otherwise);
            return Some(condition.and_then(|it| Ok(Formula::Choice(it, sides?))));
        }
        let (name, inner) = text.strip_suffix(')')?.split_once('(')?;
        match (name.trim(), at_depth(1, &[","]).first()) {
            ("" | "TO_STRING" | "INT_TO_STRING" | "real", _) => Some(self.formula(inner)),
            ("STRING_APPEND", Some(comma)) => {
                let (first, second) = inner.split_at_checked(comma.start - name.len() - 1)?;
                Some(self.joined(&[first, second.get(1..)?]))
            }
            _ => None,
        }
    }

    fn both(&mut self, one: &str, other: &str) -> Result<Box<[Formula; 2]>, Diagnostic> {
        Ok(Box::new([self.formula(one)?, self.formula(other)?]))
    }

    fn joined(&mut self, parts: &[&str]) -> Result<Formula, Diagnostic> {
        parts.iter().map(|it| self.formula(it)).try_collect().map(Formula::Joined)
    }

    /// Text in which `${…}` holds formulas.
    fn template(&mut self, mut text: &str) -> Result<Formula, Diagnostic> {
        let mut parts = Vec::new();
        while let Some(start) = text.find("${") {
            let rest = &text[start + 1..];
            let close = tokens(rest).into_iter().skip(1).find(|it| it.1 == 0);
            let (close, _) = close.ok_or_else(|| Diagnostic::error("a `${` is never closed"))?;
            parts.push(Formula::Literal(text[..start].to_owned()));
            parts.push(self.formula(&self.definitions.expand(&rest[1..close.start]))?);
            text = &rest[close.end..];
        }
        parts.push(Formula::Literal(text.to_owned()));
        Ok(Formula::Joined(parts))
    }
}
