//! Z's part of simplifying. [`Formulas`] adds rules for bindings, sets and quantifiers to the
//! model's simplifier, and [`Facts`] proves easy things about the result.
//!
//! Every rewriting keeps the value of a formula wherever it has one.

mod arithmetic;
mod facts;
mod fold;
mod forms;
mod formulas;
mod quantifiers;
mod sets;
mod sum;

pub use self::facts::Facts;
pub use self::forms::{
    all, any, empty_set, ends, guards_first, implies, is_partial, mentions, sides, unary,
};
pub use self::formulas::{Draft, Formulas, Values};
