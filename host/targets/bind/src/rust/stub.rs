//! Glue that compiles and refuses every call, for the engineer to fill in.

use indoc::formatdoc;
use itertools::Itertools;

use super::Method;
use super::types::Types;
use crate::Interface;

/// A module beside the binding's, which is `crate::{binding}`. It declares the type `Glue`.
pub fn stub(interface: &Interface, binding: &str) -> String {
    let types = Types::of(interface);
    let state = types.literal("State", interface.variables(), 8);
    let define = |method: &Method<'_>| {
        format!("\n{} {{\n        Err(Refused) // TODO\n    }}\n", method.head(&types))
    };
    let methods = Method::all(interface).iter().map(define).join("");
    formatdoc! {"
        //! Joins the model to your controller. This file is yours: `hil bind` never overwrites it.

        #![allow(unused_variables)] // TODO: remove this once every operation is written.

        pub use crate::{binding}::*;

        /// TODO: put your controller in here.
        #[derive(Default)]
        pub struct Glue {{}}

        impl Controller for Glue {{
            fn reset(&mut self) {{
                *self = Self::default();
            }}

            fn safe_state(&mut self) {{
                // TODO: make the outputs safe.
            }}

            fn observe(&mut self) -> State {{
                // TODO: read these from the controller.
                {state}
            }}
        {methods}}}
    "}
}
