//! Values for constants that are too many to try one by one.

use hil_model::{Binder, Expr, Instance};

use crate::encode::Encoder;
use crate::symbolic::Symbolic;
use crate::{Answer, Budget, Hints};

/// Values that meet the properties and `extra`. `unsolved` has no constants yet.
pub fn propose_constants(
    unsolved: &Instance,
    extra: &[Expr],
    budget: &mut Budget,
) -> Answer<Hints> {
    let model = &unsolved.model;
    let properties = Expr::and(extra.iter().chain(&model.properties).cloned(), model.span);
    let mut encoder = Encoder::new(unsolved);
    let ((), holds, choices) = encoder
        .checked(|encoder| encoder.choose(&Binder::new(model.constants.clone(), &properties)));
    encoder.solve(&[holds], budget).map(|()| encoder.read_hints(&choices))
}
