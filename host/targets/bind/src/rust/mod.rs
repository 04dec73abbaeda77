//! Writes the Rust binding: types, the trait for the engineer's glue, and the harness's adapter.

mod stub;
mod time;
mod types;

use indoc::formatdoc;
use itertools::Itertools;

use crate::names::{Case, identifiers, quoted};
use crate::{Field, Interface, Origin, Signature};
pub use stub::stub;
use time::Additions;
use types::Types;

/// Strict and reserved, up to edition 2024.
const KEYWORDS: &str = "Self abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";
const TRAIT_METHODS: &[&str] = &["observe", "reset", "safe_state"];
const ADAPTER_LOCALS: &[&str] = &["arguments", "out"];

/// Tells whether a name is a keyword, or one of `taken`.
pub(crate) fn reserving(taken: &[&str]) -> impl Fn(&str) -> bool {
    move |name| KEYWORDS.split(' ').contains(&name) || taken.contains(&name)
}

/// The name of a module or a file for `machine`, beside those that are `taken`.
pub fn module_name(machine: &str, taken: &[&str]) -> String {
    identifiers([machine], Case::Snake, reserving(taken)).remove(0)
}

/// A module for a `no_std` crate that depends on `hil-harness`.
pub fn binding(interface: &Interface) -> String {
    let types = Types::of(interface);
    let (methods, timed) = (Method::all(interface), Additions::of(interface, &types));
    [
        preamble(interface, &types),
        types.declarations()
            + &types.structure("The observable variables.", "State", interface.variables())
            + &timed.declaration,
        controller_trait(&methods, &types, &timed),
        adapter(interface, &methods, &types, &timed),
    ]
    .join("\n")
}

struct Method<'a> {
    operation: &'a Signature,
    name: String,
    parameters: Vec<String>,
}

impl<'a> Method<'a> {
    fn all(interface: &'a Interface) -> Vec<Self> {
        let names = interface.operations().iter().map(|operation| &*operation.name);
        let timed = interface.demands.time.iter().map(|_| "next_event");
        let taken = TRAIT_METHODS.iter().copied().chain(timed).collect_vec();
        let names = identifiers(names, Case::Snake, reserving(&taken));
        let method = |(operation, name): (&'a Signature, String)| {
            let parameters = operation.parameters.iter().map(|parameter| &*parameter.name);
            let parameters = identifiers(parameters, Case::Snake, reserving(ADAPTER_LOCALS));
            Self { operation, name, parameters }
        };
        interface.operations().iter().zip(names).map(method).collect()
    }

    /// Whether the glue defines it.
    fn is_call(&self) -> bool {
        self.operation.origin == Origin::Call
    }

    fn head(&self, types: &Types<'_>) -> String {
        let typed = self.parameters.iter().zip(&self.operation.parameters);
        let typed = typed.map(|(name, field)| format!(", {name}: {}", types.spell(&field.ty)));
        format!(
            "    /// {}{}\n    fn {}(&mut self{}) -> Result<{}, Refused>",
            self.operation.remark(),
            quoted(&self.operation.heading()),
            self.name,
            typed.format(""),
            types.spell_results(self.operation),
        )
    }

    fn match_arm(&self, number: usize, types: &Types<'_>) -> String {
        let take = |(name, field): (&String, &Field)| match types.wrapper(&field.ty) {
            Some(wrapper) => format!("let {name} = arguments.take::<{wrapper}>()?.0;"),
            None => format!("let {name} = arguments.take()?;"),
        };
        let takes = self.parameters.iter().zip(&self.operation.parameters).map(take);
        let only = self.operation.results.iter().exactly_one().ok();
        let wrapping = only.and_then(|it| types.wrapper(&it.ty)).map(|it| format!(".map({it})"));
        let wrapping = wrapping.unwrap_or_default();
        let passed = self.parameters.iter().map(|name| format!(", {name}")).join("");
        let body = takes.chain([
            "arguments.finish()?;".to_owned(),
            format!("let answer = C::{}(&mut self.0{passed}){wrapping};", self.name),
            "self.report(&answer, out)".to_owned(),
        ]);
        let body = body.map(|line| format!("{:16}{line}\n", "")).join("");
        format!("{0:12}{number} => {{\n{body}{0:12}}}\n", "")
    }
}

fn preamble(interface: &Interface, types: &Types<'_>) -> String {
    let machine = quoted(interface.machine());
    let exported = match types.exported.iter().join(", ") {
        only if types.exported.len() == 1 => only,
        several => format!("{{{several}}}"),
    };
    let (observation, arguments) = (interface.observation_bytes(), interface.argument_bytes());
    let window = match interface.has_arrays_or_floats() {
        true => ", { hil_harness::wire::window(FRAME_SIZE) }",
        false => "",
    };
    formatdoc! {"
        //! The interface of the machine {machine}. `hil bind` wrote this file: do not edit it.
        //!
        //! Implement [`Controller`], wrap it in an [`Adapter`], and serve that with a [`Harness`].

        #![cfg_attr(rustfmt, rustfmt::skip)]
        // The model decides which of these would fire.
        #![allow(dead_code, unused_imports, unused_mut, unused_variables)]
        #![allow(clippy::disallowed_names, clippy::enum_variant_names, clippy::match_single_binding)]
        #![allow(clippy::new_ret_no_self, clippy::too_many_arguments, clippy::type_complexity)]
        #![allow(clippy::upper_case_acronyms, clippy::wrong_self_convention)]

        use hil_harness::serde::{{Deserialize, Serialize}};
        pub use hil_harness::{exported};

        /// The longest observation, in bytes.
        pub const OBSERVATION_SIZE: usize = {observation};
        /// The longest frame, in bytes.
        pub const FRAME_SIZE: usize = hil_harness::frame_size(OBSERVATION_SIZE, {arguments});

        /// A harness whose buffers fit this interface.
        pub type Harness = hil_harness::Harness<OBSERVATION_SIZE, FRAME_SIZE{window}>;
    "}
}

fn controller_trait(methods: &[Method<'_>], types: &Types<'_>, timed: &Additions) -> String {
    let Additions { reset_parameter, trait_methods, .. } = timed;
    let operations = methods
        .iter()
        .filter(|it| it.is_call())
        .map(|it| format!("\n{};\n", it.head(types)))
        .join("");
    formatdoc! {"
        /// The glue between the model's operations and your controller.
        ///
        /// An invalid test passes arguments that break the model's preconditions. Hand them on as
        /// they are: it is the controller's own checks that are being tested.
        pub trait Controller {{
            /// Set this to `false` if the controller has no way to say that it declined a call.
            const CAN_REFUSE: bool = true;

            /// Puts the controller in its initial state. Every test starts with this.
            fn reset(&mut self{reset_parameter});

            /// Makes the outputs safe: after a failure, after a run, and if the host falls silent.
            fn safe_state(&mut self);

            /// Reads the variables from the controller, and changes nothing.
            fn observe(&mut self) -> State;
        {trait_methods}{operations}}}
    "}
}

fn adapter(
    interface: &Interface,
    methods: &[Method<'_>],
    types: &Types<'_>,
    timed: &Additions,
) -> String {
    let Additions { reset_argument, adapter_methods, .. } = timed;
    let (machine, hash) = (interface.machine(), interface.hash());
    let calls = methods.iter().enumerate().filter(|(_, method)| method.is_call());
    let arms = calls.map(|(number, method)| method.match_arm(number, types)).join("");
    formatdoc! {"
        /// A [`Controller`] as the harness sees it.
        #[derive(Debug)]
        pub struct Adapter<C>(pub C);

        impl<C: Controller> Adapter<C> {{
            fn report(
                &mut self,
                answer: &Result<impl Serialize, Refused>,
                out: &mut hil_harness::Observation<'_>,
            ) -> Result<(), hil_harness::Reject> {{
                out.put(&C::observe(&mut self.0))?;
                out.put_answer(answer)
            }}
        }}

        impl<C: Controller> hil_harness::Binding for Adapter<C> {{
            fn interface(&self) -> hil_harness::Interface {{
                hil_harness::Interface {{
                    machine: {machine:?},
                    hash: {hash:#018x},
                    can_refuse: C::CAN_REFUSE,
                }}
            }}

            fn reset(&mut self, out: &mut hil_harness::Observation<'_>) -> Result<(), hil_harness::Reject> {{
                C::reset(&mut self.0{reset_argument});
                out.put(&C::observe(&mut self.0))
            }}

            fn call(
                &mut self,
                operation: u16,
                mut arguments: hil_harness::Arguments<'_>,
                out: &mut hil_harness::Observation<'_>,
            ) -> Result<(), hil_harness::Reject> {{
                match operation {{
        {arms}            _ => Err(hil_harness::Reject::UnknownOperation),
                }}
            }}

            fn safe_state(&mut self) {{
                C::safe_state(&mut self.0);
            }}
        }}

        impl<C: hil_harness::ControlLoop> hil_harness::ControlLoop for Adapter<C> {{
            fn cycle(&mut self, now_ms: u32) {{
                C::cycle(&mut self.0, now_ms);
            }}

            fn clock(&mut self) -> hil_harness::Clock {{
                C::clock(&mut self.0)
            }}
        }}

        impl<C: Controller + hil_harness::ControlLoop> hil_harness::Watchable for Adapter<C> {{
            fn observe(&mut self, out: &mut hil_harness::Observation<'_>) -> Result<(), hil_harness::Reject> {{
                out.put(&C::observe(&mut self.0))
            }}
        {adapter_methods}}}
    "}
}
