//! Compiles a generated binding, and checks that it and the host agree on every byte.

#[path = "awkward/binding.rs"]
mod binding;
mod common;

use std::sync::Arc;

use binding::*;
use hil_bind::{Answer, Defect, Interface, Observation, WireType};
use hil_harness::{Arguments, Binding, Reject};
use hil_model::{Instance, Value};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Shows whatever it was last given.
struct Mirror(State);

impl Controller for Mirror {
    fn reset(&mut self) {}

    fn safe_state(&mut self) {}

    fn observe(&mut self) -> State {
        self.0.clone()
    }

    fn reset_2(
        &mut self,
        type_: State_,
        self_: Option_,
        left_on: bool,
        loop_: heapless::Vec<bool, 3>,
        match_: Set<(State_, i32), 5>,
        where_: WhereRecord,
        big: i64,
    ) -> Result<(), Refused> {
        self.0 = State { big, left_on_2: false, left_on, loop_, match_, self_, type_, where_ };
        Ok(())
    }

    fn observe_(&mut self) -> Result<ObserveResults, Refused> {
        Ok(ObserveResults { super_: self.0.type_, crate_: self.0.left_on })
    }

    fn reset_(&mut self) -> Result<(), Refused> {
        Err(Refused)
    }

    fn into(&mut self) -> Result<(), Refused> {
        Err(Refused)
    }

    fn left_flip(&mut self) -> Result<(), Refused> {
        Err(Refused)
    }

    fn new(&mut self) -> Result<(), Refused> {
        Err(Refused)
    }

    fn report(&mut self) -> Result<(), Refused> {
        Err(Refused)
    }
}

struct Rig {
    instance: Instance,
    interface: Interface,
}

impl Rig {
    fn new() -> Self {
        let model = common::in_repository("host/targets/bind/tests/awkward/awkward.mch");
        let instance = common::from_file(&model);
        Self { interface: Interface::new(&instance, &[]).unwrap(), instance }
    }

    fn operation(&self, name: &str) -> usize {
        self.instance.model.operation_named(name).unwrap()
    }

    fn call(&self, firmware: &mut impl Binding, name: &str, arguments: &[Value]) -> Vec<u8> {
        let (number, bytes) = self.interface.encode_call(self.operation(name), arguments).unwrap();
        call(firmware, number, &bytes).unwrap()
    }

    fn decode(&self, name: &str, bytes: &[u8]) -> Result<Observation, hil_bind::Malformed> {
        self.interface.decode_observation(Some(self.operation(name)), bytes)
    }

    fn arguments_of_reset(&self) -> Vec<BoxedStrategy<Value>> {
        let reset = self.interface.operations().iter().find(|it| &*it.name == "reset").unwrap();
        reset.parameters.iter().map(|parameter| values(&parameter.ty)).collect()
    }
}

fn firmware() -> Adapter<Mirror> {
    Adapter(Mirror(State {
        big: 0,
        left_on_2: false,
        left_on: true,
        loop_: [true, false].into(),
        match_: Set::new(),
        self_: Option_(1),
        type_: State_::Alpha2,
        where_: WhereRecord { fn_: C_::Ok, impl_: Set::new() },
    }))
}

fn call(firmware: &mut impl Binding, number: u16, arguments: &[u8]) -> Result<Vec<u8>, Reject> {
    let mut buffer = [0; OBSERVATION_SIZE];
    let out = &mut hil_harness::Observation::new(&mut buffer);
    firmware.call(number, Arguments::new(arguments), out)?;
    Ok(out.bytes().to_vec())
}

fn values(ty: &WireType) -> BoxedStrategy<Value> {
    match ty.clone() {
        WireType::Bool => any::<bool>().prop_map(Value::Bool).boxed(),
        WireType::I32 => any::<i32>().prop_map(|number| Value::int(i64::from(number))).boxed(),
        WireType::I64 => any::<i64>().prop_map(Value::int).boxed(),
        WireType::Enumerated(it) => {
            (0..it.elements.len() as u32).prop_map(move |at| Value::Element(it.set, at)).boxed()
        }
        WireType::Deferred { set, size, .. } => {
            (0..size).prop_map(move |at| Value::Element(set, at)).boxed()
        }
        WireType::Pair(left, right) => {
            (values(&left), values(&right)).prop_map(|(a, b)| Value::pair(a, b)).boxed()
        }
        WireType::Record(fields) => {
            let fields = fields.iter().map(|field| (Just(field.name.clone()), values(&field.ty)));
            fields.collect::<Vec<_>>().prop_map(|row| Value::Record(Arc::new(row))).boxed()
        }
        WireType::Sequence { item, capacity } => {
            let items = prop::collection::vec(values(&item), 0..=capacity as usize);
            items.prop_map(Value::sequence).boxed()
        }
        WireType::Narrow(_)
        | WireType::Float(_)
        | WireType::Text { .. }
        | WireType::Array { .. } => {
            unreachable!("these are in data.rs")
        }
        WireType::Set { element, capacity } => {
            let elements = prop::collection::vec(values(&element), 0..=capacity as usize);
            elements.prop_map(Value::set).boxed()
        }
    }
}

fn runner() -> TestRunner {
    let seeded = Config { rng_seed: RngSeed::Fixed(1), ..Config::default() };
    TestRunner::new(Config { failure_persistence: None, ..seeded })
}

#[test]
fn every_value_crosses_to_the_firmware_and_back() {
    let rig = Rig::new();
    let crossing = |arguments: Vec<Value>| {
        let bytes = rig.call(&mut firmware(), "reset", &arguments);
        let [type_, self_, left_on, loop_, match_, where_, big] = arguments.try_into().unwrap();
        let expected = Observation {
            state: vec![big, Value::Bool(false), left_on, loop_, match_, self_, type_, where_],
            answer: Answer::Results(vec![]),
        };
        let encoded = rig.interface.encode_observation(Some(rig.operation("reset")), &expected);
        prop_assert_eq!(encoded.unwrap(), bytes.clone());
        prop_assert_eq!(rig.decode("reset", &bytes).unwrap(), expected);
        Ok(())
    };
    runner().run(&rig.arguments_of_reset(), crossing).unwrap();
}

#[test]
fn damaged_bytes_never_decode_to_the_same_observation() {
    let rig = Rig::new();
    let damage = (rig.arguments_of_reset(), any::<prop::sample::Index>(), 1..=u8::MAX);
    let check = |(arguments, place, flips): (Vec<Value>, prop::sample::Index, u8)| {
        let mut bytes = rig.call(&mut firmware(), "reset", &arguments);
        let sound = rig.decode("reset", &bytes);
        *place.get_mut(&mut bytes) ^= flips;
        prop_assert_ne!(rig.decode("reset", &bytes), sound);
        Ok(())
    };
    runner().run(&damage, check).unwrap();
}

#[test]
fn rust_names_stand_for_the_right_b_names() {
    let rig = Rig::new();
    let observation = rig.decode("observe", &rig.call(&mut firmware(), "observe", &[])).unwrap();
    let Answer::Results(results) = observation.answer else { panic!("{observation:?}") };
    let printed = |value| rig.instance.model.printer().value(value);
    assert_eq!(results.iter().map(printed).collect::<Vec<_>>(), ["alpha", "TRUE"]);
    assert_eq!(observation.state[3], Value::sequence([true, false].map(Value::Bool)));
    assert_eq!(firmware().interface().hash, rig.interface.hash());
}

#[test]
fn a_refusal_is_reported() {
    let rig = Rig::new();
    let bytes = rig.call(&mut firmware(), "into", &[]);
    assert_eq!(rig.decode("into", &bytes).unwrap().answer, Answer::Refused);
}

#[test]
fn a_set_that_overflows_in_the_glue_cannot_look_right() {
    let (rig, mut firmware) = (Rig::new(), firmware());
    firmware.0.0.match_ = (0..6).map(|number| (State_::Zulu, number)).collect();
    let error = rig.decode("new", &rig.call(&mut firmware, "new", &[])).unwrap_err();
    assert_eq!((error.name.as_deref(), error.defect), (Some("match"), Defect::TooManyElements));
}

#[test]
fn a_bad_call_is_rejected() {
    assert_eq!(call(&mut firmware(), 7, &[]), Err(Reject::UnknownOperation));
    assert_eq!(call(&mut firmware(), 0, &[0]), Err(Reject::BadArguments));
    assert_eq!(call(&mut firmware(), 6, &[4]), Err(Reject::BadArguments));
}
