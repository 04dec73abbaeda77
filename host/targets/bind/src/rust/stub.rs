//! Glue that compiles and refuses every call, for the engineer to fill in.

use indoc::formatdoc;
use itertools::Itertools;

use super::Method;
use super::time::Additions;
use super::types::Types;
use crate::Interface;

/// A module beside the binding's, which is `crate::{binding}`. It declares the type `Glue`.
pub fn stub(interface: &Interface, binding: &str) -> String {
    let types = Types::of(interface);
    let state = types.literal("State", interface.variables(), 8);
    let define = |method: &Method<'_>| {
        format!("\n{} {{\n        Err(Refused) // TODO\n    }}\n", method.head(&types))
    };
    let methods = Method::all(interface).iter().filter(|it| it.is_call()).map(define).join("");
    let Additions { reset_parameter, stub_methods, stub_loop, .. } =
        Additions::of(interface, &types);
    formatdoc! {"
        //! Joins the model to your controller. This file is yours: `hil bind` never overwrites it.

        #![allow(unused_variables)] // TODO: remove this once every operation is written.

        pub use crate::{binding}::*;

        /// TODO: put your controller in here.
        #[derive(Default)]
        pub struct Glue {{}}

        impl Controller for Glue {{
            fn reset(&mut self{reset_parameter}) {{
                *self = Self::default();
            }}

            fn safe_state(&mut self) {{
                // TODO: make the outputs safe.
            }}

            fn observe(&mut self) -> State {{
                // TODO: read these from the controller.
                {state}
            }}
        {stub_methods}{methods}}}
        {stub_loop}"}
}
