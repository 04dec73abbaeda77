//! Writes the C binding: a header with the glue's prototypes and the library's tables, and a stub.

mod events;
mod types;
mod words;

use hil_harness::{frame_size, wire};
use indoc::formatdoc;
use itertools::Itertools;

use crate::names::{Case, identifiers};
use crate::wire_type::in_wire_order;
use crate::{Interface, Origin, Signature, WireType};
use types::Types;
pub(crate) use words::comment;
use words::{members, string};

/// The library's own header, which every generated one includes as `hil.h`.
pub const HIL_H: &str = include_str!("../../../../../firmware-harness/c/hil.h");

/// What follows `glue_` in the names that every binding has.
const TAKEN: &[&str] = &["binding", "model", "observe", "reset", "safe_state"];

/// A C99 header, for firmware that links `libhil.a`.
pub fn header(interface: &Interface) -> String {
    let (types, functions) = (Types::of(interface), Function::all(interface));
    let machine = comment("The interface of the machine ", interface.machine());
    let declarations = types.declarations()
        + &types.structure("The observable variables.", "glue_state_t", interface.variables());
    let calls = functions.iter().filter(|function| function.is_call());
    let prototypes = calls.map(|function| function.head(&types) + ";\n\n").join("")
        + &events::prototypes(&functions, &types);
    let implementation =
        implementation(interface, &types, &functions) + &events::definitions(&functions, &types);
    formatdoc! {r#"
        {machine}
        /* `hil` wrote this file: do not edit it.
         *
         * Your glue defines the functions below, and `glue_binding` (see hil.h). In one of its files,
         * define HIL_GLUE_IMPLEMENTATION before you include this.
         */
        #ifndef HIL_GLUE_H
        #define HIL_GLUE_H

        #include "hil.h"

        #ifdef __cplusplus
        extern "C" {{
        #endif

        {declarations}
        /* Puts the controller in its initial state. Every test starts with this. */
        void glue_reset(void);

        /* Makes the outputs safe: after a failure, after a run, and if the host falls silent. */
        void glue_safe_state(void);

        /* Reads the variables from the controller, and changes nothing. `state` starts as zeros. */
        void glue_observe(glue_state_t *state);

        /* Each operation returns true, or false if the controller declined the call. An invalid test
         * passes arguments that break the model's preconditions. Hand them on as they are: it is the
         * controller's own checks that are being tested. Results start as zeros. */

        {prototypes}extern const struct hil_model glue_model;

        #ifdef HIL_GLUE_IMPLEMENTATION
        {implementation}#endif

        #ifdef __cplusplus
        }}
        #endif
        #endif
    "#}
}

/// Glue that compiles and refuses every call, for the engineer to fill in.
pub fn stub(interface: &Interface, header_name: &str) -> String {
    let types = Types::of(interface);
    let variables = members(interface.variables()).into_iter();
    let clock = if interface.demands.time.is_some() { ", .period_us = 1000" } else { "" };
    let variables = variables.map(|name| format!("    /* state->{name} = ...; */\n")).join("");
    let define = |function: &Function<'_>| {
        let unused = function.names.iter().map(|name| format!("    (void){name};\n")).join("");
        format!("{}\n{{\n{unused}    return false; /* TODO */\n}}\n\n", function.head(&types))
    };
    let functions = Function::all(interface).iter().filter(|it| it.is_call()).map(define).join("");
    formatdoc! {r#"
        /* Joins the model to your controller. This file is yours: `hil bind` never overwrites it. */
        #define HIL_GLUE_IMPLEMENTATION
        #include "{header_name}"

        void glue_reset(void)
        {{
            /* TODO: put the controller in its initial state. */
        }}

        void glue_safe_state(void)
        {{
            /* TODO: make the outputs safe. */
        }}

        void glue_observe(glue_state_t *state)
        {{
            (void)state; /* TODO */
        {variables}}}

        {functions}/* For a control loop, also set `cycle` and `period_us`. See hil.h. */
        const hil_binding_t glue_binding = {{.model = &glue_model, .can_refuse = true{clock}}};
    "#}
}

struct Function<'a> {
    operation: &'a Signature,
    name: String,
    /// Of the parameters, and then the results.
    names: Vec<String>,
}

impl<'a> Function<'a> {
    fn all(interface: &'a Interface) -> Vec<Self> {
        let name = |operation: &Signature| match operation.origin {
            Origin::Event => format!("report_{}", operation.name),
            _ => operation.name.to_string(),
        };
        let names = interface.operations().iter().map(name).collect_vec();
        let names = names.iter().map(String::as_str);
        let is_reserved = |name: &str| name == "t" || name.ends_with("_t") || TAKEN.contains(&name);
        let named = interface.operations().iter().zip(identifiers(names, Case::Snake, is_reserved));
        let function = |(operation, name): (&'a Signature, _)| {
            let names = members(operation.parameters.iter().chain(&operation.results));
            Self { operation, name: format!("glue_{name}"), names }
        };
        named.map(function).collect()
    }

    /// Whether the glue defines it.
    fn is_call(&self) -> bool {
        self.operation.origin == Origin::Call
    }

    /// The name and type of each parameter and result, and how it is passed.
    fn slots(&self) -> impl Iterator<Item = (&String, &WireType, Passing)> {
        // The results of an event are data like its parameters.
        let results = &self.operation.results;
        let (data, results) = results.split_at(if self.is_call() { 0 } else { results.len() });
        let parameters = self.operation.parameters.iter().chain(data).map(|field| match field.ty {
            WireType::Pair(..) | WireType::Record(_) | WireType::Set { .. } => (field, Passing::In),
            WireType::Sequence { .. } | WireType::Array { .. } => (field, Passing::In),
            _ => (field, Passing::Value),
        });
        let results = results.iter().map(|field| (field, Passing::Out));
        let slots = self.names.iter().zip(parameters.chain(results));
        slots.map(|(name, (field, passing))| (name, &field.ty, passing))
    }

    fn head(&self, types: &Types<'_>) -> String {
        let declare = |(name, ty, passing)| match passing {
            Passing::Value if matches!(ty, &WireType::Text { .. }) => format!("const char *{name}"),
            Passing::Value => format!("{} {name}", types.spell(ty)),
            Passing::In => format!("const {} *{name}", types.spell(ty)),
            Passing::Out => format!("{} *{name}", types.spell(ty)),
        };
        let list = self.slots().map(declare).join(", ");
        let list = if list.is_empty() { "void" } else { &list };
        let summary = comment(self.operation.remark(), &self.operation.heading());
        format!("{summary}\n{} {}({list})", if self.is_call() { "bool" } else { "void" }, self.name)
    }
}

#[derive(PartialEq)]
enum Passing {
    Value,
    In,
    Out,
}

/// Room for the values of one step, the tables that describe it, and the calls that use it.
fn implementation(interface: &Interface, types: &Types<'_>, functions: &[Function<'_>]) -> String {
    let [mut calls, mut tables, mut operations, mut cases] = [const { String::new() }; 4];
    for (number, function) in functions.iter().enumerate() {
        let path = |name| format!("call.of_{number}.{name}");
        let Signature { parameters, results, .. } = function.operation;
        let table = if function.names.is_empty() {
            "NULL".to_owned()
        } else {
            let members = function.slots().map(|it| format!("{} {}; ", types.spell(it.1), it.0));
            calls += &format!("        struct {{ {}}} of_{number};\n", members.format(""));
            let slots = function.slots().collect_vec();
            let results = in_wire_order(results).map(|(at, _)| parameters.len() + at);
            let row = |at: usize| types.field("hil_values_t", &path(slots[at].0), slots[at].1);
            let rows = (0..parameters.len()).chain(results).map(row).format("");
            tables += &format!("static const hil_field_t hil_call_{number}[] = {{\n{rows}}};\n");
            format!("hil_call_{number}")
        };
        operations += &format!("    {{{table}, {}, {}}},\n", parameters.len(), results.len());
        let passed = function.slots().map(|(name, _, passing)| {
            let address = if passing == Passing::Value { "" } else { "&" };
            format!("{address}hil_values.{}", path(name))
        });
        let passed = passed.format(", ");
        if function.is_call() {
            cases += &format!("    case {number}: return {}({passed});\n", function.name);
        }
    }
    let parts = types.tables();
    let variables = types.fields("glue_state_t", "", interface.variables());
    let (variable_count, operation_count) = (interface.variables().len(), functions.len());
    let (machine, hash) = (string(interface.machine()), interface.hash());
    let (high, low) = (hash >> 32, hash as u32);
    let observation = interface.observation_bytes();
    let arguments = interface.argument_bytes() as usize;
    let (abi, frame, frames) = if interface.has_arrays_or_floats() {
        // Only a reply holds a whole observation. A request has room for a change to part of one,
        // and for more where a control loop must be held to every expectation on the board.
        let is_loop = interface.demands.timing.is_some() && interface.demands.time.is_none();
        let frame =
            frame_size(0, arguments.max(observation as usize / if is_loop { 1 } else { 10 }));
        let frame = frame.min(wire::MAX_FRAME);
        let reply = frame_size(observation as usize, 0);
        (2, frame, format!("{reply} + {} * {frame}", 1 + wire::window(frame)))
    } else {
        let frame = frame_size(observation as usize, arguments);
        (1, frame, format!("5 * {frame}"))
    };
    formatdoc! {"
        typedef struct {{
            glue_state_t state;
            union {{
        {calls}        char none;
            }} call;
        }} hil_values_t;

        static hil_values_t hil_values;
        static uint8_t hil_memory[2 * {observation} + {frames}];

        {parts}{tables}/* These two end in a spare row, since C has no empty array. */
        static const hil_field_t hil_variables[] = {{
        {variables}    {{0, 0, 0, 0, NULL}},
        }};
        static const hil_operation_t hil_operations[] = {{
        {operations}    {{NULL, 0, 0}},
        }};

        static void hil_observe(void)
        {{
            glue_observe(&hil_values.state);
        }}

        static bool hil_call(uint32_t operation)
        {{
            switch (operation) {{
        {cases}    default: return false;
            }}
        }}

        const struct hil_model glue_model = {{
            &hil_abi_{abi}, {machine}, {high:#010x}, {low:#010x},
            HIL_FIELD(hil_values_t, state, HIL_STRUCT, {variable_count}, hil_variables),
            hil_operations, {operation_count},
            (void *)&hil_values, sizeof hil_values,
            hil_memory, {observation}, {frame},
            glue_reset, glue_safe_state, hil_observe, hil_call,
        }};
    "}
}
