//! Compiles the binding of a model with every kind of array, and checks that it and the host agree.

#[path = "data/binding.rs"]
mod binding;
mod common;

use std::collections::BTreeMap;

use binding::*;
use hil_b::FormulaReader;
use hil_bind::{Answer, Defect, Float, Interface, Observation};
use hil_harness::wire::tolerance;
use hil_harness::{Arguments, Binding};
use hil_model::{Evaluator, Instance, Model, Value};

/// Shows whatever it was last given.
struct Mirror(State);

impl Controller for Mirror {
    fn reset(&mut self) {}

    fn safe_state(&mut self) {}

    fn observe(&mut self) -> State {
        self.0.clone()
    }

    fn add(&mut self, id: i32, words: [u32; 3]) -> Result<(), Refused> {
        self.0.packets.insert(PacketsRecord { id, words });
        Ok(())
    }

    fn charge(
        &mut self,
        volts: [hil_harness::float::Scaled<f64, 1, 1000>; 2],
    ) -> Result<(), Refused> {
        self.0.cells = volts.map(|it| it.0.into());
        Ok(())
    }

    fn push(&mut self, pair: [u16; 2]) -> Result<(), Refused> {
        self.0.frames.push(hil_harness::Array(pair)).or(Err(Refused))
    }

    fn read(&mut self) -> Result<ReadResults, Refused> {
        Ok(ReadResults { bytes: self.0.frame.clone(), total: self.0.frame.len() as i32 })
    }

    fn rename(&mut self, text: heapless::String<8>) -> Result<heapless::String<8>, Refused> {
        Ok(std::mem::replace(&mut self.0.label, text))
    }

    fn set_frame(&mut self, new: heapless::Vec<u8, 5>) -> Result<(), Refused> {
        self.0.frame = new;
        Ok(())
    }

    fn set_levels(&mut self, new: [i16; 3]) -> Result<(), Refused> {
        self.0.levels = new;
        Ok(())
    }

    fn set_offsets(&mut self, new: heapless::Vec<i8, 3>) -> Result<(), Refused> {
        self.0.offsets = new;
        Ok(())
    }

    fn warm(&mut self, degrees: f32) -> Result<f32, Refused> {
        Ok(std::mem::replace(&mut self.0.heat, degrees))
    }

    fn write(&mut self, at: i32, byte: i32) -> Result<(), Refused> {
        self.0.table[at as usize - 5] = byte as u8;
        Ok(())
    }
}

struct Rig {
    instance: Instance,
    interface: Interface,
    firmware: Adapter<Mirror>,
}

impl Rig {
    /// With the floats of `data/hil.toml`.
    fn new() -> Self {
        let instance =
            common::from_file(&common::in_repository("host/targets/bind/tests/data/data.mch"));
        let floats = [
            ("heat", Float::new(32, 0.1, Some(0.12))),
            ("degrees", Float::new(32, 0.1, None)),
            ("before", Float::new(32, 0.1, None)),
            ("cells", Float::new(64, 0.001, Some(0.002))),
            ("volts", Float::new(64, 0.001, None)),
        ];
        let floats = BTreeMap::from(floats.map(|(name, float)| (name, float.unwrap())));
        let interface = Interface::new(&instance, &[]).unwrap();
        let interface = interface.with_floats(&floats, &instance.model).unwrap();
        let state = State {
            cells: [0.0.into(); 2],
            count: 0,
            frame: heapless::Vec::new(),
            frames: heapless::Vec::new(),
            heat: 0.0,
            label: heapless::String::new(),
            levels: [0; 3],
            offsets: heapless::Vec::new(),
            packets: Set::new(),
            table: [255; 40],
        };
        Self { instance, interface, firmware: Adapter(Mirror(state)) }
    }

    fn arguments(&self, operation: usize, texts: &[&str]) -> Vec<Value> {
        let parameters = &self.instance.model.operations[operation].parameters;
        let value = |(&symbol, text): (_, &&str)| {
            let mut model = Model::clone(&self.instance.model);
            let ty = &self.instance.model[symbol as hil_model::SymbolId].ty;
            let expr = FormulaReader::new(&mut model).expression("test", text, ty).unwrap();
            Evaluator::new(&model).evaluate(&expr).unwrap()
        };
        parameters.iter().zip(texts).map(value).collect()
    }

    fn call(&mut self, name: &str, arguments: &[&str]) -> (Option<usize>, Vec<u8>) {
        let operation = self.instance.model.operation_named(name).unwrap();
        let call = self.interface.encode_call(operation, &self.arguments(operation, arguments));
        let ((number, bytes), mut room) = (call.unwrap(), [0; OBSERVATION_SIZE]);
        let out = &mut hil_harness::Observation::new(&mut room);
        self.firmware.call(number, Arguments::new(&bytes), out).unwrap();
        (Some(operation), out.bytes().to_vec())
    }

    fn observe(&mut self, name: &str, arguments: &[&str]) -> Observation {
        let (operation, bytes) = self.call(name, arguments);
        let observed = self.interface.decode_observation(operation, &bytes).unwrap();
        assert_eq!(self.interface.encode_observation(operation, &observed).unwrap(), bytes);
        observed
    }

    fn shown(&self, observed: &Observation, variable: &str) -> String {
        let place = self.interface.variables().iter().position(|it| &*it.name == variable).unwrap();
        let symbol = self.instance.model.variables[self.interface.observable()[place]];
        self.instance.model.printer().value_of(symbol, &observed.state[place])
    }
}

#[test]
fn the_binding_is_current() {
    let source = hil_bind::rust::binding(&Rig::new().interface);
    assert!(source == include_str!("data/binding.rs"), "run `hil bind data.mch --out binding.rs`");
}

#[test]
fn every_value_crosses_to_the_firmware_and_back_and_is_printed_as_it_was_written() {
    let mut rig = Rig::new();
    for (operation, argument, variable) in [
        ("set_frame", "[0x00, 0x7f, 0x80, 0xff, 0x21]", "frame"),
        ("set_frame", "[]", "frame"),
        ("set_offsets", "[-128, 127]", "offsets"),
        ("set_levels", "{(right |-> -32768), (left |-> 2), (`front` |-> 32767)}", "levels"),
        ("rename", "\"öffnen\"", "label"),
        ("warm", "-399", "heat"),
        ("charge", "[4201, 1]", "cells"),
    ] {
        let observed = rig.observe(operation, &[argument]);
        assert_eq!(rig.shown(&observed, variable), argument);
    }
    assert_eq!(rig.firmware.0.0.levels[Side::Left as usize], 2);
    assert_eq!((rig.firmware.0.0.heat, rig.firmware.0.0.cells[0].0), (-39.9, 4.201));

    let observed = rig.observe("push", &["[65535, 1]"]);
    assert_eq!(rig.shown(&observed, "frames"), "[[65535, 1]]");
    let observed = rig.observe("write", &["6", "33"]);
    assert!(rig.shown(&observed, "table").starts_with("{(5 |-> 0xff), (6 |-> 0x21), "));
    // The model and the firmware sort these two in opposite ways.
    rig.observe("add", &["1", "{right |-> 0, left |-> 0, front |-> 4294967295}"]);
    rig.observe("add", &["1", "{right |-> 1, left |-> 0, front |-> 0}"]);
}

#[test]
fn a_byte_is_a_byte() {
    let rig = Rig::new();
    let operation = rig.instance.model.operation_named("set_frame").unwrap();
    let call = rig.interface.encode_call(operation, &rig.arguments(operation, &["[33, 255, 128]"]));
    assert_eq!(call.unwrap().1, [3, 33, 255, 128]);
}

#[test]
fn the_generator_and_the_binding_agree_on_what_can_be_passed() {
    let rig = Rig::new();
    for (name, argument, can_be_passed) in [
        ("set_frame", "[1, 2, 3, 4, 5]", true),
        ("set_frame", "[1, 2, 3, 4, 5, 6]", false),
        ("set_frame", "[256]", false),
        ("set_frame", "[-1]", false),
        ("set_frame", "{2 |-> 1}", false),
        ("set_frame", "{1 |-> 1, 1 |-> 2}", false),
        ("set_offsets", "[101, -101]", true),
        ("set_offsets", "[128]", false),
        ("set_levels", "SIDE * {1001}", true),
        ("set_levels", "{left |-> 1, right |-> 1}", false),
        ("set_levels", "{left |-> 1, left |-> 2, right |-> 1}", false),
        ("push", "{2 |-> 1, 3 |-> 1}", false),
        ("rename", "\"12345678\"", true),
        ("rename", "\"123456789\"", false),
    ] {
        let operation = rig.instance.model.operation_named(name).unwrap();
        let arguments = rig.arguments(operation, &[argument]);
        let verdicts = [
            rig.instance.carries(&rig.instance.model.operations[operation].parameters, &arguments),
            rig.interface.check_call(operation, &arguments).is_ok(),
            rig.interface.encode_call(operation, &arguments).is_ok(),
        ];
        assert_eq!(verdicts, [can_be_passed; 3], "{name}({argument})");
    }
}

#[test]
fn a_tolerance_reaches_its_integer_and_no_byte() {
    let mut rig = Rig::new();
    rig.interface.demands.margins.insert("total".into(), 1);
    rig.observe("set_frame", &["[0x80, 0xff]"]);
    let expected = rig.observe("read", &[]);
    let (operation, bytes) = rig.call("read", &[]);
    let tolerances = rig.interface.tolerances(operation, &expected);
    let encode = |it| postcard::to_extend(it, Vec::new()).unwrap();
    let tolerances: Vec<u8> = tolerances.iter().flat_map(encode).collect();
    let agrees = |observed: &[u8]| tolerance::agrees(&bytes, observed, &tolerances);

    for (total, is_near) in [(1_i64, true), (3, true), (4, false)] {
        let answer = Answer::Results(vec![
            Value::sequence([128_i64, 255].map(Value::int)),
            Value::int(total),
        ]);
        let other = Observation { answer, ..expected.clone() };
        assert_eq!(agrees(&rig.interface.encode_observation(operation, &other).unwrap()), is_near);
    }
    rig.firmware.0.0.table[39] -= 1;
    assert!(!agrees(&rig.call("read", &[]).1));
    rig.firmware.0.0.table[39] += 1;
    for (heat, is_near) in [(0.12, true), (-0.12, true), (0.121, false), (f32::NAN, false)] {
        rig.firmware.0.0.heat = heat;
        let observed = rig.call("read", &[]).1;
        assert_eq!(agrees(&observed), is_near, "{heat}");
        let defect =
            rig.interface.check_floats(operation, &expected, &observed).err().map(|it| it.defect);
        assert_eq!(matches!(defect, Some(Defect::Unexpected(_) | Defect::NotFinite)), !is_near);
    }
}
