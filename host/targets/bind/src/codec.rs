//! Calls and observations as the bytes that the harness carries.
//!
//! An observation is the observable variables and then, after a call, a postcard
//! `Result<results, Refused>`.

use hil_model::{Name, State, Value};

use crate::datum::take;
use crate::wire_type::in_wire_order;
use crate::{Field, Interface};

pub(crate) const ACCEPTED: u8 = 0;
const REFUSED: u8 = 1;

/// What a step leaves behind.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Observation {
    /// In the order of [`Interface::observable`].
    pub state: Vec<Value>,
    pub answer: Answer,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Answer {
    /// The step was a reset, or an injection that was taken.
    None,
    Refused,
    Results(Vec<Value>),
}

/// A value that the binding's type cannot hold: an integer too wide, a set too large, or a
/// relation in place of a sequence.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the binding's type for `{name}` cannot hold its value")]
pub struct Unrepresentable {
    pub name: Name,
}

/// An observation that stands for no state of the model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} {defect}", name.as_ref().map_or("the observation".into(), |name| format!("`{name}`")))]
pub struct Malformed {
    /// The variable or result at fault, if it is one of those.
    pub name: Option<Name>,
    pub defect: Defect,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Defect {
    #[error("holds {number}, which is outside {type_name}")]
    OutsideType { number: i64, type_name: Name },
    #[error("holds a float that is infinite, or not a number")]
    NotFinite,
    #[error("holds bytes that are not text in UTF-8")]
    NotText,
    #[error("has more elements than the model allows")]
    TooManyElements,
    #[error(
        "has outgrown the {room} elements that the firmware has room for, fewer than the model \
         now needs; run `hil bind` again and rebuild the firmware"
    )]
    BindingTooSmall { room: u64 },
    /// From a device with a mapping, or a float that is too far off.
    #[error("{0}")]
    Unexpected(String),
    #[error("is cut short or garbled")]
    Unreadable,
    #[error("is not written canonically: sets ascend with no repeats, and varints are shortest")]
    NotCanonical,
    #[error("goes on past its end")]
    TrailingBytes,
}

impl Malformed {
    /// Whether the controller is known to be wrong. If not, the fault is in the firmware's
    /// binding, and the verdict is `error`, not `fail`.
    pub fn blames_controller(&self) -> bool {
        use Defect::*;
        matches!(
            self.defect,
            OutsideType { .. } | NotFinite | Unexpected(_) | NotText | TooManyElements
        )
    }
}

type Injection = (u16, Vec<u8>, Vec<u8>);

/// Here `operation` is an index in the model's operations, and `None` is a reset.
///
/// # Panics
///
/// If there is no such operation, or the number of values is not that of its signature.
impl Interface {
    /// Returns the operation's number on the wire, and its arguments' bytes.
    pub fn encode_call(
        &self,
        operation: usize,
        arguments: &[Value],
    ) -> Result<(u16, Vec<u8>), Unrepresentable> {
        let (number, signature) = self.operation(operation);
        Ok((number, write(&signature.parameters, arguments, Vec::new())?))
    }

    pub fn encode_observation(
        &self,
        operation: Option<usize>,
        observation: &Observation,
    ) -> Result<Vec<u8>, Unrepresentable> {
        let mut bytes = write(self.variables(), &observation.state, Vec::new())?;
        match (operation, &observation.answer) {
            (None, Answer::None) => {}
            (Some(_), Answer::Refused) => bytes.push(REFUSED),
            (Some(operation), Answer::Results(results)) => {
                bytes.push(ACCEPTED);
                for (at, field) in in_wire_order(&self.operation(operation).1.results) {
                    bytes = field.write(&results[at], bytes)?;
                }
            }
            _ => panic!("a call has an answer, and a reset has none"),
        }
        Ok(bytes)
    }

    /// Whether [`encode_call`](Self::encode_call) would succeed, without the work.
    pub fn check_call(&self, operation: usize, arguments: &[Value]) -> Result<(), Unrepresentable> {
        check(&self.operation(operation).1.parameters, arguments)
    }

    /// The same for an observation.
    pub fn check_observation(
        &self,
        operation: Option<usize>,
        observation: &Observation,
    ) -> Result<(), Unrepresentable> {
        check(self.variables(), &observation.state)?;
        match (operation, &observation.answer) {
            (Some(index), Answer::Results(results)) => {
                check(&self.operation(index).1.results, results)
            }
            _ => Ok(()),
        }
    }

    /// The same for an injection.
    pub fn check_injection(&self, state: &State) -> Result<(), Unrepresentable> {
        let parameters = self.operations().last().into_iter().flat_map(|it| &it.parameters);
        parameters.zip(&self.injected).try_for_each(|(field, &at)| field.check(&state[at]))
    }

    pub fn has_injection(&self) -> bool {
        self.operations().last().is_some_and(|last| last.is_injection)
    }

    /// The call that injects `state`, as its number and its arguments, and then what must be
    /// observed. The binding must have an injection.
    pub fn encode_injection(&self, state: &State) -> Result<Injection, Unrepresentable> {
        assert!(self.has_injection(), "the last operation is one of the model's");
        let number = self.operations().len() - 1;
        let picked =
            |places: &[usize]| places.iter().map(|&at| state[at].clone()).collect::<Vec<_>>();
        let parameters = &self.operations()[number].parameters;
        let arguments = write(parameters, &picked(&self.injected), Vec::new())?;
        let mut observed = write(self.variables(), &picked(self.observable()), Vec::new())?;
        observed.push(ACCEPTED);
        Ok((number as u16, arguments, observed))
    }

    pub fn decode_injection(&self, observed: &[u8]) -> Result<Observation, Malformed> {
        let answer = Self::injection_answer(observed);
        Ok(Observation { state: self.decode_state(observed)?, answer })
    }

    /// An injection has no results, so its answer is the last byte of what is `observed`.
    pub fn injection_answer(observed: &[u8]) -> Answer {
        if observed.last() == Some(&REFUSED) { Answer::Refused } else { Answer::None }
    }

    /// The state with which an observation begins.
    pub fn decode_state(&self, mut bytes: &[u8]) -> Result<Vec<Value>, Malformed> {
        read(self.variables(), &mut bytes)
    }

    /// Any bytes that decode are exactly those that their observation encodes to.
    pub fn decode_observation(
        &self,
        operation: Option<usize>,
        mut bytes: &[u8],
    ) -> Result<Observation, Malformed> {
        let state = read(self.variables(), &mut bytes)?;
        Ok(Observation { state, answer: self.decode_answer(operation, bytes)? })
    }

    /// What follows the state in an observation.
    pub fn decode_answer(
        &self,
        operation: Option<usize>,
        mut bytes: &[u8],
    ) -> Result<Answer, Malformed> {
        let whole = |defect| Malformed { name: None, defect };
        let answer = match operation {
            None => Answer::None,
            Some(operation) => match take(&mut bytes).map_err(whole)? {
                ACCEPTED => {
                    Answer::Results(read_results(&self.operation(operation).1.results, &mut bytes)?)
                }
                REFUSED => Answer::Refused,
                _ => return Err(whole(Defect::Unreadable)),
            },
        };
        match bytes {
            [] => Ok(answer),
            _ => Err(whole(Defect::TrailingBytes)),
        }
    }
}

impl Field {
    fn check(&self, value: &Value) -> Result<(), Unrepresentable> {
        self.ty
            .holds(value)
            .then_some(())
            .ok_or_else(|| Unrepresentable { name: self.name.clone() })
    }

    fn write(&self, value: &Value, bytes: Vec<u8>) -> Result<Vec<u8>, Unrepresentable> {
        self.ty.write(value, bytes).ok_or_else(|| Unrepresentable { name: self.name.clone() })
    }

    pub(crate) fn read(&self, bytes: &mut &[u8]) -> Result<Value, Malformed> {
        self.ty.read(bytes).map_err(|defect| Malformed { name: Some(self.name.clone()), defect })
    }
}

fn check(fields: &[Field], values: &[Value]) -> Result<(), Unrepresentable> {
    fields.iter().zip(values).try_for_each(|(field, value)| field.check(value))
}

fn write(fields: &[Field], values: &[Value], bytes: Vec<u8>) -> Result<Vec<u8>, Unrepresentable> {
    assert_eq!(fields.len(), values.len(), "one value for each field");
    fields.iter().zip(values).try_fold(bytes, |bytes, (field, value)| field.write(value, bytes))
}

pub(crate) fn read(fields: &[Field], bytes: &mut &[u8]) -> Result<Vec<Value>, Malformed> {
    fields.iter().map(|field| field.read(bytes)).collect()
}

pub(crate) fn read_results(fields: &[Field], bytes: &mut &[u8]) -> Result<Vec<Value>, Malformed> {
    let mut results = vec![Value::Bool(false); fields.len()];
    for (at, field) in in_wire_order(fields) {
        results[at] = field.read(bytes)?;
    }
    Ok(results)
}
