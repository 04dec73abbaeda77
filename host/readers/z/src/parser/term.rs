//! Operators between and before terms, by precedence climbing.

use hil_model::Span;

use super::operators::{Fixity, binds};
use super::{Parsed, Parser};
use crate::lexer::Kind;
use crate::syntax::{Binding, Ident, Join, Term, TermKind};

impl Parser<'_> {
    /// Predicates on lines of their own, or between semicolons.
    pub(super) fn lines(&mut self) -> Parsed<Term> {
        let start = self.peek().span;
        let lines = self.separated(r"\\ ;", Self::term)?;
        Ok(self.gathered(lines, TermKind::And, start))
    }

    pub(super) fn term(&mut self) -> Parsed<Term> {
        self.binding(0)
    }

    /// A term that stops before any relation or connective.
    pub(super) fn expression(&mut self) -> Parsed<Term> {
        self.binding(binds::FUNCTION)
    }

    /// The one part, or all of them as one term.
    pub(super) fn gathered(
        &self,
        parts: Vec<Term>,
        kind: fn(Vec<Term>) -> TermKind,
        start: Span,
    ) -> Term {
        <[Term; 1]>::try_from(parts)
            .map_or_else(|parts| Term::new(kind(parts), self.since(start)), |[only]| only)
    }

    /// How tightly the next token binds, if it is an infix.
    fn infix(&self) -> Option<u32> {
        let token = self.peek();
        Some(match (self.operators.of(token), token.kind, &*token.text) {
            (Some(Fixity::Infix { binds, .. }), ..) => binds,
            (Some(Fixity::InfixRelation), ..) | (_, Kind::Fixed, r"\inrel") => binds::RELATION,
            (_, Kind::Fixed, r"\pipe") => binds::PIPE,
            (_, Kind::Fixed, r"\semi") => binds::COMPOSE,
            (_, Kind::Fixed, r"\hide") => binds::HIDE,
            (_, Kind::Fixed, r"\project") => binds::PROJECT,
            (_, Kind::Fixed, r"\iff") => binds::EQUIVALENT,
            (_, Kind::Fixed, r"\implies") => binds::IMPLIES,
            (_, Kind::Fixed, r"\lor") => binds::OR,
            (_, Kind::Fixed, r"\land") => binds::AND,
            (_, Kind::Fixed, r"\cross") => binds::PRODUCT,
            _ => return None,
        })
    }

    /// A term whose operators all bind at least as tightly as `at_least`.
    fn binding(&mut self, at_least: u32) -> Parsed<Term> {
        self.nested(|this| {
            let start = this.peek().span;
            let mut left = this.prefix()?;
            while let Some(binds) = this.infix().filter(|&binds| binds >= at_least) {
                this.descend()?;
                left = Term::new(this.continued(left, binds)?, this.since(start));
            }
            Ok(left)
        })
    }

    fn continued(&mut self, left: Term, binds: u32) -> Parsed<TermKind> {
        if binds == binds::RELATION {
            return self.relations(left);
        }
        let token = self.next();
        if let Some(Fixity::Infix { groups_right, .. }) = self.operators.of(token) {
            let operator = Ident { name: token.text.clone(), span: token.span };
            let right = self.binding(binds + u32::from(!groups_right))?;
            return Ok(TermKind::Operator(operator, vec![left, right]));
        }
        let mut chain = |left: Term| -> Parsed<Vec<Term>> {
            let rest = self.separated(&token.text, |this| this.binding(binds + 1))?;
            Ok([left].into_iter().chain(rest).collect())
        };
        Ok(match binds {
            binds::AND => TermKind::And(chain(left)?),
            binds::OR => TermKind::Or(chain(left)?),
            binds::PRODUCT => TermKind::Product(chain(left)?),
            binds::IMPLIES => TermKind::Implies(left, self.binding(binds)?),
            binds::EQUIVALENT => TermKind::Equivalent(left, self.binding(binds + 1)?),
            binds::HIDE => {
                let opener = self.peek();
                self.expect("(")?;
                TermKind::Hide(left, self.list(opener, ")", Self::declared_name)?)
            }
            binds::PIPE => TermKind::Join(Join::Pipe, left, self.binding(binds + 1)?),
            binds::COMPOSE => TermKind::Join(Join::Compose, left, self.binding(binds + 1)?),
            _ => TermKind::Join(Join::Project, left, self.binding(binds + 1)?),
        })
    }

    /// `a < b \leq c` says two things.
    fn relations(&mut self, mut left: Term) -> Parsed<TermKind> {
        let mut links = Vec::new();
        loop {
            self.eat(r"\inrel");
            let (relation, right) = (self.word()?, self.expression()?);
            let span = self.since(left.span);
            if self.infix() != Some(binds::RELATION) {
                let last = TermKind::Relation(relation, vec![left, right]);
                if links.is_empty() {
                    return Ok(last);
                }
                links.push(Term::new(last, span));
                return Ok(TermKind::And(links));
            }
            // The middle term is copied, and copies of copies would grow without bound.
            if self.copies_too_much(&right) {
                return Err(self.unexpected(r"`\land` after so long an operand"));
            }
            links.push(Term::new(TermKind::Relation(relation, vec![left, right.clone()]), span));
            left = right;
        }
    }

    fn copies_too_much(&self, middle: &Term) -> bool {
        const MAX_NESTED_RELATIONS: usize = 12;
        let inside = self.tokens[..self.position].iter().rev();
        let is_relation = |token: &&crate::lexer::Token| {
            token.is(r"\inrel") || self.operators.of(token) == Some(Fixity::InfixRelation)
        };
        inside.take_while(|it| it.span.start >= middle.span.start).filter(is_relation).count()
            > MAX_NESTED_RELATIONS
    }

    pub(super) fn prefix(&mut self) -> Parsed<Term> {
        let token = self.peek();
        let operator = |name: &str| Ident { name: name.into(), span: token.span };
        let has_operand = self.starts_operand(self.ahead(1)) || &*self.ahead(1).text == "-";
        let kind = match self.operators.of(token) {
            Some(Fixity::Prefix) if has_operand => {
                self.next();
                TermKind::Operator(operator(&token.text), vec![self.binding(binds::PREFIX)?])
            }
            Some(Fixity::PrefixRelation) => {
                self.next();
                TermKind::Relation(operator(&token.text), vec![self.expression()?])
            }
            Some(_) if &*token.text == "-" => {
                self.next();
                TermKind::Operator(operator(r"\negate"), vec![self.binding(binds::PREFIX)?])
            }
            _ if self.eat(r"\lnot") => TermKind::Not(self.binding(binds::RELATION)?),
            _ if self.eat(r"\pre") => TermKind::Precondition(self.binding(binds::RELATION)?),
            _ if self.eat(r"\forall") => self.quantified(Binding::ForAll)?,
            _ if self.eat(r"\exists") => self.quantified(Binding::Exists)?,
            _ if self.eat(r"\exists_1") => self.quantified(Binding::ExistsOne)?,
            _ if self.eat(r"\lambda") => self.quantified(Binding::Lambda)?,
            _ if self.eat(r"\mu") => self.quantified(Binding::Mu)?,
            _ if self.eat(r"\LET") => {
                let equations = self.separated(r"; \\", Self::equation)?;
                self.expect("@")?;
                TermKind::Let(equations, self.term()?)
            }
            _ if self.eat(r"\IF") => {
                let condition = self.term()?;
                self.close(token, r"\THEN")?;
                let then = self.term()?;
                self.close(token, r"\ELSE")?;
                let otherwise = if then.is_logical() { self.term() } else { self.expression() };
                TermKind::If(condition, then, otherwise?)
            }
            _ => return self.application(),
        };
        Ok(Term::new(kind, self.since(token.span)))
    }

    fn quantified(&mut self, binding: Binding) -> Parsed<TermKind> {
        let text = self.schema_text(None)?;
        if binding == Binding::Mu && !self.peek().is("@") {
            return Ok(TermKind::Bound(binding, text, None));
        }
        self.expect("@")?;
        let body = if binding.is_logical() { self.term() } else { self.expression() };
        Ok(TermKind::Bound(binding, text, Some(body?)))
    }
}
