//! Which words are operators, and how tightly each binds.

use std::collections::BTreeMap;

use hil_model::Name;

use crate::lexer::{BREAK, Kind, Token};

/// Higher is tighter. Infix functions lie between `FUNCTION` and `PREFIX`.
pub mod binds {
    pub const PIPE: u32 = 1;
    pub const COMPOSE: u32 = 2;
    pub const HIDE: u32 = 3;
    pub const PROJECT: u32 = 4;
    pub const EQUIVALENT: u32 = 5;
    pub const IMPLIES: u32 = 6;
    pub const OR: u32 = 7;
    pub const AND: u32 = 8;
    pub const RELATION: u32 = 9;
    /// Standard Z's precedences count from here. Those of fuzz are a tenth of them.
    pub const FUNCTION: u32 = 10;
    pub const GENERIC: u32 = FUNCTION + 5;
    pub const PRODUCT: u32 = FUNCTION + 8;
    pub const PREFIX: u32 = u32::MAX - 1;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixity {
    Infix {
        binds: u32,
        groups_right: bool,
    },
    Prefix,
    Postfix,
    InfixRelation,
    PrefixRelation,
    /// Only lays the text out.
    Ignored,
}

impl Fixity {
    pub const GENERIC: Fixity = Fixity::Infix { binds: binds::GENERIC, groups_right: true };

    /// An infix function with one of fuzz's priorities, from 1 to 6.
    pub const fn priority(priority: u32) -> Fixity {
        Fixity::Infix { binds: binds::FUNCTION + 10 * priority, groups_right: false }
    }
}

const TOOLKIT: &[(Fixity, &str)] = &[
    (Fixity::priority(1), r"\mapsto"),
    (Fixity::priority(2), r"\upto"),
    (Fixity::Infix { binds: binds::FUNCTION + 25, groups_right: false }, r"\symdiff"),
    (Fixity::priority(3), r"+ - \cup \setminus \cat \uplus \uminus"),
    (Fixity::priority(4), r"* \div \mod \cap \extract \filter \comp \circ \otimes"),
    (Fixity::priority(5), r"\oplus \bcount"),
    (Fixity::priority(6), r"\dres \rres \ndres \nrres"),
    (Fixity::GENERIC, r"\rel \pfun \fun \pinj \inj \psurj \surj \bij \ffun \finj"),
    (Fixity::Prefix, r"\power \power_1 \finset \finset_1 \seq \seq_1 \iseq \bag \id \negate"),
    // The Reference Manual has these as plain names, but `\# \dom f` can mean only one thing.
    (Fixity::Prefix, r"\# \dom \ran \bigcup \bigcap \dcat"),
    (Fixity::Postfix, r"\inv \plus \star"),
    (Fixity::InfixRelation, r"= \neq \in \notin < \leq > \geq \subseteq \subset \supseteq \supset"),
    (Fixity::InfixRelation, r"\prefix \suffix \inseq \inbag \subbageq \partition"),
    (Fixity::PrefixRelation, r"\disjoint"),
];

/// A line may break on either side of these.
const JOINING: &str = r"; : , | @ == ::= \defs \where \land \lor \implies \iff \cross \hide \project \semi \pipe \THEN \ELSE";
const OPENING: &str = r"( [ \{ \langle \lbag \lblot \ldata \limg \lnot \forall \exists \exists_1 \lambda \mu \LET \IF \vdash \\";
const CLOSING: &str = r") ] \} \rangle \rbag \rblot \rdata \rimg \inrel";

pub struct Operators(BTreeMap<Name, Fixity>);

impl Operators {
    pub fn toolkit() -> Operators {
        let each = |&(fixity, words): &(Fixity, &'static str)| {
            words.split(' ').map(move |word| (word.into(), fixity))
        };
        Operators(TOOLKIT.iter().flat_map(each).collect())
    }

    pub fn declare(&mut self, word: &Name, fixity: Fixity) {
        self.0.insert(word.clone(), fixity);
    }

    pub fn of(&self, token: &Token) -> Option<Fixity> {
        self.0.get(&token.text).copied().filter(|_| token.kind == Kind::Word)
    }

    /// Keeps only the line breaks that separate something, and drops closing punctuation.
    pub fn without_layout(&self, tokens: &[Token]) -> Vec<Token> {
        let joins = |token: &Token| {
            token.is_any(JOINING)
                || matches!(self.of(token), Some(Fixity::Infix { .. } | Fixity::InfixRelation))
        };
        let mut kept: Vec<Token> = Vec::new();
        for token in tokens.iter().filter(|token| self.of(token) != Some(Fixity::Ignored)) {
            if token.is(BREAK) && kept.last().is_none_or(|it| joins(it) || it.is_any(OPENING)) {
                continue;
            }
            if token.kind == Kind::End || token.is(r"\where") {
                while kept.pop_if(|last| last.is_any(r"\\ . , ;")).is_some() {}
            } else if joins(token) || token.is_any(CLOSING) {
                kept.pop_if(|last| last.is(BREAK));
            }
            kept.push(token.clone());
        }
        kept
    }
}
