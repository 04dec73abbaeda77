//! What a Rust binding has besides, where the model has time or events.

use indoc::formatdoc;
use itertools::Itertools;

use super::types::Types;
use crate::names::{Case, identifiers, quoted};
use crate::wire_type::in_wire_order;
use crate::{Field, Interface, Origin, Signature};

/// Each part is empty where the model has no need of it.
#[derive(Default)]
pub struct Additions {
    /// The enum of the events.
    pub declaration: String,
    /// After `&mut self` in the trait's `reset`, and what the adapter passes for it.
    pub reset_parameter: &'static str,
    pub reset_argument: &'static str,
    pub trait_methods: String,
    pub stub_methods: String,
    pub stub_loop: &'static str,
    pub adapter_methods: String,
}

const NEXT_EVENT: &str = "
    /// Takes the oldest thing that the controller has done by itself, and that has not been taken.
    fn next_event(&mut self) -> Option<OwnEvent>";

const RESET_AT: &str = "
    fn reset_at(&mut self, now_ms: u32, out: &mut hil_harness::Observation<'_>) -> Result<u32, hil_harness::Reject> {
        C::reset(&mut self.0, now_ms);
        out.put(&C::observe(&mut self.0)).map(|()| now_ms)
    }
";

const STUB_LOOP: &str = "
impl hil_harness::ControlLoop for Glue {
    fn cycle(&mut self, now_ms: u32) {
        // TODO: run the controller once.
    }

    fn clock(&mut self) -> hil_harness::Clock {
        hil_harness::Clock::Harness { period_us: 1000 }
    }
}
";

impl Additions {
    pub fn of(interface: &Interface, types: &Types<'_>) -> Additions {
        if interface.demands.time.is_none() {
            return Additions::default();
        }
        let timed = Additions {
            reset_parameter: ", now_ms: u32",
            reset_argument: ", 0",
            stub_loop: STUB_LOOP,
            adapter_methods: RESET_AT.to_owned(),
            ..Additions::default()
        };
        let operations = interface.operations().iter().enumerate();
        let events = operations.filter(|(_, it)| it.origin == Origin::Event).collect_vec();
        if events.is_empty() {
            return timed;
        }
        let names = identifiers(
            events.iter().map(|it| &*it.1.name),
            Case::UpperCamel,
            super::reserving(&[]),
        );
        let (variants, arms): (String, String) = events
            .iter()
            .zip(names)
            .map(|(&(number, it), name)| event(number, it, &name, types))
            .unzip();
        Additions {
            declaration: formatdoc! {"

                /// What the controller does by itself.
                #[derive(Clone, Debug)]
                pub enum OwnEvent {{
                {variants}}}
            "},
            trait_methods: format!("{NEXT_EVENT};\n"),
            stub_methods: format!("{NEXT_EVENT} {{\n        None // TODO\n    }}\n"),
            adapter_methods: format!(
                "{RESET_AT}
    fn next_event(&mut self, out: &mut hil_harness::Observation<'_>) -> Result<Option<u16>, hil_harness::Reject> {{
        match C::next_event(&mut self.0) {{
            None => Ok(None),
{arms}        }}
    }}
"
            ),
            ..timed
        }
    }
}

/// Its variant, and the arm that writes it.
fn event(number: usize, operation: &Signature, name: &str, types: &Types<'_>) -> (String, String) {
    let fields = || operation.parameters.iter().chain(&operation.results);
    let members =
        identifiers(fields().map(|it| &*it.name), Case::Snake, super::reserving(&["out"]));
    let typed = members
        .iter()
        .zip(fields())
        .map(|(member, it)| format!("{member}: {}", types.spell(&it.ty)));
    let braced = |list: String| if list.is_empty() { list } else { format!(" {{ {list} }}") };
    let (heading, typed) = (quoted(&operation.heading()), braced(typed.format(", ").to_string()));
    let put = |(at, field): (usize, &Field)| match types.wrapper(&field.ty) {
        Some(wrapper) => format!("{:16}out.put(&{wrapper}({}))?;\n", "", members[at]),
        None => format!("{:16}out.put(&{})?;\n", "", members[at]),
    };
    let results =
        in_wire_order(&operation.results).map(|(at, it)| (operation.parameters.len() + at, it));
    let puts = operation.parameters.iter().enumerate().chain(results).map(put).join("");
    let pattern = braced(members.join(", "));
    (
        format!("    /// {heading}\n    {name}{typed},\n"),
        format!(
            "{0:12}Some(OwnEvent::{name}{pattern}) => {{\n{puts}{0:16}Ok(Some({number}))\n{0:12}}}\n",
            ""
        ),
    )
}
