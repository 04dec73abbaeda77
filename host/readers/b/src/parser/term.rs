//! Expressions and predicates, by precedence climbing.

use hil_model::{Arrow, BinaryOp, Comparison, Diagnostic, Integer, Quantifier, precedence};

use super::{Parsed, Parser, unsupported};
use crate::lexer::{Kind, Token};
use crate::syntax::{Ident, Infix, Term, TermKind};

/// Reading digits takes quadratic time.
const MAX_DIGITS: usize = 10_000;

/// A term, and the definition that it came from if only that keeps it together.
struct Operand<'a> {
    term: Term,
    /// The outermost operator, unless real brackets enclose it.
    outermost: Option<(Infix, u8)>,
    definition: Option<&'a Token>,
}

impl From<Term> for Operand<'_> {
    fn from(term: Term) -> Self {
        Operand { term, outermost: None, definition: None }
    }
}

/// For an operator that takes its operands the other way round, the one that it mirrors.
fn mirrored(token: &Token) -> Option<&'static str> {
    let mirrors = [
        ("∋", ":"),
        ("∌", "/:"),
        ("⊇", "<:"),
        ("⊉", "/<:"),
        ("⊃", "<<:"),
        ("⊅", "/<<:"),
        ("∘", "∘"),
    ];
    mirrors.into_iter().find(|(symbol, _)| token.is(symbol)).map(|(_, plain)| plain)
}

fn infix(token: &Token) -> Option<(Infix, u8)> {
    let text = (token.kind == Kind::Fixed).then(|| mirrored(token).unwrap_or(&token.text))?;
    Some(match text {
        "∘" => (Infix::Binary(BinaryOp::Compose), precedence::SET),
        "=>" => (Infix::Implies, precedence::IMPLIES),
        "&" => (Infix::And, precedence::JUNCTION),
        "or" => (Infix::Or, precedence::JUNCTION),
        "<=>" => (Infix::Equivalent, precedence::EQUIVALENT),
        "\\" => (Infix::Binary(BinaryOp::Difference), precedence::SUM),
        _ => {
            let compare =
                Comparison::from_text(text).map(|it| (Infix::Compare(it), precedence::COMPARISON));
            let arrow = || Arrow::from_text(text).map(|it| (Infix::Arrow(it), precedence::ARROW));
            let binary = || {
                BinaryOp::from_text(text).and_then(|it| Some((Infix::Binary(it), it.precedence()?)))
            };
            compare.or_else(arrow).or_else(binary)?
        }
    })
}

impl<'a> Parser<'a> {
    pub(super) fn term(&mut self) -> Parsed<Term> {
        Ok(self.operators(0)?.term)
    }

    pub(super) fn terms(&mut self) -> Parsed<Vec<Term>> {
        self.separated(",", Self::term)
    }

    /// What can be assigned to: a name, with any applications and fields.
    pub(super) fn target(&mut self) -> Parsed<Term> {
        Ok(self.nested(Self::postfix)?.term)
    }

    /// A predicate without connectives outside its brackets.
    pub(super) fn comparison(&mut self) -> Parsed<Term> {
        Ok(self.operators(precedence::COMPARISON)?.term)
    }

    /// What a word such as `bool` or a quantifier applies to.
    pub(super) fn bracketed(&mut self) -> Parsed<Term> {
        Ok(self.nested(Self::atom)?.term)
    }

    /// A term whose operators all bind at least as tightly as `at_least`.
    fn operators(&mut self, at_least: u8) -> Parsed<Operand<'a>> {
        self.nested(|this| {
            let (position, start) = (this.position, this.peek().span);
            let mut left = this.prefix()?;
            this.cover(position, left.term.span);
            while let Some((operator, binds)) =
                infix(this.peek()).filter(|&(_, binds)| binds >= at_least)
            {
                let is_mirrored = mirrored(this.next()).is_some();
                let right = this.operators(binds + u8::from(binds != precedence::POWER))?;
                this.warn_if_pasting_differs(&left, operator, binds, binds == precedence::POWER);
                this.warn_if_pasting_differs(&right, operator, binds, binds != precedence::POWER);
                let kind = match (operator, *left.term.kind) {
                    // A long chain of these stays one level deep.
                    (Infix::And, TermKind::And(parts)) => {
                        TermKind::And(appended(parts, right.term))
                    }
                    (Infix::Or, TermKind::Or(parts)) => TermKind::Or(appended(parts, right.term)),
                    (_, kind) => {
                        this.descend()?;
                        let left = Term::new(kind, left.term.span);
                        match operator {
                            Infix::And => TermKind::And(vec![left, right.term]),
                            Infix::Or => TermKind::Or(vec![left, right.term]),
                            _ if is_mirrored => TermKind::Infix(operator, right.term, left),
                            _ => TermKind::Infix(operator, left, right.term),
                        }
                    }
                };
                left = Operand {
                    term: Term::new(kind, this.since(start)),
                    outermost: Some((operator, binds)),
                    definition: None,
                };
                // A label ends at the next `&`, `or` or `=>`.
                if binds > precedence::JUNCTION {
                    this.cover(position, left.term.span);
                }
            }
            Ok(left)
        })
    }

    /// Atelier B pastes a definition's text, so a tighter operator beside it binds to a part of it.
    fn warn_if_pasting_differs(
        &mut self,
        operand: &Operand,
        beside: Infix,
        binds: u8,
        regroups: bool,
    ) {
        use BinaryOp::{Add, Concatenate, Intersection, Multiply, Union};
        let (Some(definition), Some((inner, inner_binds))) =
            (operand.definition, operand.outermost)
        else {
            return;
        };
        let is_associative = matches!(
            beside,
            Infix::And
                | Infix::Or
                | Infix::Binary(Add | Multiply | Union | Intersection | Concatenate)
        );
        if inner_binds < binds
            || (inner_binds == binds && regroups && !(inner == beside && is_associative))
        {
            let message =
                format!("`{}` stands as if in parentheses here, as in ProB", definition.text);
            let help = "Atelier B pastes the text and reads this differently; add parentheses to make both agree";
            self.diagnostics.push(Diagnostic::warning(message).at(definition.span).help(help));
        }
    }

    fn prefix(&mut self) -> Parsed<Operand<'a>> {
        let start = self.peek().span;
        if !self.eat("-") {
            return self.postfix();
        }
        let operand = self.operators(precedence::NEGATION)?.term;
        Ok(Term::new(TermKind::Negate(operand), self.since(start)).into())
    }

    fn postfix(&mut self) -> Parsed<Operand<'a>> {
        let start = self.peek().span;
        let mut operand = self.atom()?;
        loop {
            let opener = self.peek();
            let kind = if opener.is("(") {
                TermKind::Apply(operand.term, self.parenthesised(Self::relational)?)
            } else if self.eat("[") {
                let keys = self.relational()?;
                self.close(opener)?;
                TermKind::Infix(Infix::Binary(BinaryOp::Image), operand.term, keys)
            } else if self.eat("~") {
                TermKind::Inverse(operand.term)
            } else if self.eat("'") {
                TermKind::Field(operand.term, self.field_name()?)
            } else {
                return Ok(operand);
            };
            self.descend()?;
            operand = Term::new(kind, self.since(start)).into();
        }
    }

    /// Inside brackets, `;` and `||` are operators on relations.
    pub(super) fn relational(&mut self) -> Parsed<Term> {
        let depth = self.depth;
        let operand = self.relational_operand();
        self.depth = depth;
        Ok(operand?.term)
    }

    fn relational_operand(&mut self) -> Parsed<Operand<'a>> {
        let start = self.peek().span;
        let mut left = self.operators(0)?;
        while self.peek().is_any(&[";", "||"]) {
            let operator =
                if self.next().is(";") { BinaryOp::Compose } else { BinaryOp::ParallelProduct };
            self.descend()?;
            let kind = TermKind::Infix(Infix::Binary(operator), left.term, self.term()?);
            left = Term::new(kind, self.since(start)).into();
        }
        Ok(left)
    }

    fn atom(&mut self) -> Parsed<Operand<'a>> {
        let token = self.peek();
        let starts_term = match token.kind {
            Kind::Fixed => {
                token.is_any(&["(", "{", "[", "{}", "<>", "not", "bool", "rec", "struct", "IF"])
                    || Quantifier::from_text(&token.text).is_some()
            }
            kind => !matches!(kind, Kind::Close | Kind::Stray | Kind::End),
        };
        if !starts_term {
            return Err(self.unexpected("an expression or a predicate"));
        }
        self.next();
        let kind = match (token.kind, &*token.text) {
            (Kind::Name, _) => TermKind::Name(token.text.clone()),
            (Kind::String, _) => TermKind::String(token.text.clone()),
            (Kind::Number, _) => TermKind::Number(number(token)?),
            (Kind::Open, _) => {
                let mut inner = self.relational_operand()?;
                if self.eat(",") {
                    let parts = [vec![inner.term], self.terms()?].concat();
                    inner = self.tuple(parts)?.into();
                }
                self.close(token)?;
                return Ok(Operand { definition: Some(token), ..inner });
            }
            (_, "(") => {
                let parts = self.separated(",", Self::relational)?;
                self.close(token)?;
                *self.tuple(parts)?.kind
            }
            (_, "{}") => TermKind::Set(Vec::new()),
            (_, "<>") => TermKind::Sequence(Vec::new()),
            (_, "{") => self.set(token)?,
            (_, "[") => self.sequence(token)?,
            (_, "not") => TermKind::Not(self.nested(Self::postfix)?.term),
            (_, "bool") => TermKind::Bool(self.bracketed()?),
            (_, "rec") => TermKind::Record(self.fields()?),
            (_, "struct") => TermKind::RecordSet(self.fields()?),
            (_, "IF") => self.conditional(token)?,
            (_, word) => {
                self.quantified(token, Quantifier::from_text(word).unwrap_or(Quantifier::Let))?
            }
        };
        Ok(Term::new(kind, self.since(token.span)).into())
    }

    fn tuple(&mut self, parts: Vec<Term>) -> Parsed<Term> {
        (1..parts.len()).try_for_each(|_| self.descend())?;
        let pair = |left: Term, right: Term| {
            let span = left.span.to(right.span);
            Term::new(TermKind::Infix(Infix::Binary(BinaryOp::Maplet), left, right), span)
        };
        parts.into_iter().reduce(pair).ok_or_else(|| self.unexpected("an expression"))
    }

    fn fields(&mut self) -> Parsed<Vec<(Ident, Term)>> {
        if !self.peek().is("(") {
            return Err(self.unexpected("`(`"));
        }
        self.parenthesised(Self::field)
    }

    /// A field is never mistaken for anything else, so its name needs no quotes.
    fn field_name(&mut self) -> Parsed<Ident> {
        self.ident().map(|Ident { name, span }| Ident { name: name.trim_matches('`').into(), span })
    }

    fn field(&mut self) -> Parsed<(Ident, Term)> {
        let opener = self.peek();
        if self.ahead(2).is(":") && self.eat("(") {
            let field = self.nested(Self::field)?;
            self.close(opener)?;
            return Ok(field);
        }
        if self.ahead(1).is_any(&[",", ")"]) {
            let error = unsupported("a field without its name", opener.span);
            return Err(error.help("write `name : value`"));
        }
        let name = self.field_name()?;
        self.expect(":")?;
        Ok((name, self.relational()?))
    }

    fn conditional(&mut self, opener: &Token) -> Parsed<TermKind> {
        let condition = self.term()?;
        self.expect("THEN")?;
        let then = self.term()?;
        let start = self.peek().span;
        let otherwise = if self.eat("ELSIF") {
            Term::new(self.nested(|this| this.conditional(opener))?, self.since(start))
        } else {
            self.expect("ELSE")?;
            let otherwise = self.term()?;
            self.close(opener)?;
            otherwise
        };
        Ok(TermKind::If(condition, then, otherwise))
    }
}

fn appended(mut parts: Vec<Term>, last: Term) -> Vec<Term> {
    parts.push(last);
    parts
}

fn number(token: &Token) -> Parsed<Integer> {
    if token.text.contains('.') {
        return Err(unsupported("a real number", token.span).help("scale it to an integer"));
    }
    let (digits, radix) = token.text.strip_prefix("0x").map_or((&*token.text, 10), |hex| (hex, 16));
    (digits.len() <= MAX_DIGITS).then(|| Integer::parse(digits, radix)).flatten().ok_or_else(|| {
        Diagnostic::error(format!("this number has more than {MAX_DIGITS} digits"))
            .at(token.span)
            .help("use a smaller one")
    })
}
