//! Reads a DBC file.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use can_dbc::{
    AttributeValue, ByteOrder, Dbc, DbcError, MessageId, MultiplexIndicator,
    SignalExtendedValueType, ValueType,
};
use hil_model::did_you_mean;
use itertools::Itertools;

use super::frame::Id;
use super::signal::{Encoding, Message, Signal};

/// Vector's editor keeps the signals that are in no message under this name.
const NO_MESSAGE: &str = "VECTOR__INDEPENDENT_SIG_MSG";

#[derive(Clone, Debug, Default)]
pub struct Database {
    pub messages: Vec<Message>,
}

/// The index of a message in its database, and that of a signal in it.
pub type Place = (usize, usize);

impl Database {
    /// Fails with the place and the cause.
    pub fn read(path: &Path) -> Result<Database, String> {
        let name = path.display();
        let bytes =
            hil_b::from_disk(path).map_err(|cause| format!("cannot read {name}: {cause}"))?;
        Database::parse(&bytes).map_err(|(line, cause)| {
            format!("{name}{}: {cause}", line.map(|it| format!(":{it}")).unwrap_or_default())
        })
    }

    fn parse(bytes: &[u8]) -> Result<Database, (Option<usize>, String)> {
        // Most editors write Windows-1252.
        let is_utf8 = str::from_utf8(bytes).is_ok();
        let text =
            if is_utf8 { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 }.decode(bytes).0;
        let dbc = Dbc::try_from(&*format!("{text}\n")).map_err(|error| match &error {
            DbcError::Pest(error) => {
                let line = error
                    .to_string()
                    .split_once("--> ")
                    .and_then(|it| it.1.split(':').next()?.parse().ok());
                (line, format!("this is not a line of a DBC file: {}", error.line().trim()))
            }
            _ => (None, error.to_string()),
        })?;
        let reader = Reader::new(&dbc);
        let messages = dbc.messages.iter().filter(|it| it.name != NO_MESSAGE);
        Ok(Database { messages: messages.filter_map(|it| reader.message(it)).collect() })
    }

    /// Fails with the cause, and what to do.
    pub fn message(&self, name: &str) -> Result<usize, (String, String)> {
        self.messages.iter().position(|it| it.name == name).ok_or_else(|| {
            let help = did_you_mean(name, self.messages.iter().map(|it| &*it.name));
            (
                "the DBC file has no message of this name".to_owned(),
                help.unwrap_or("give its name after `BO_`".to_owned()),
            )
        })
    }

    /// `name` is `Message.Signal`, or a signal that only one message has.
    pub fn signal(&self, name: &str) -> Result<Place, (String, String)> {
        let (within, name) = match name.split_once('.') {
            Some((message, signal)) => (Some(self.message(message)?), signal),
            None => (None, name),
        };
        let places = || self.places().filter(|it| within.is_none_or(|only| only == it.0));
        match places().filter(|&it| self[it].name == name).at_most_one() {
            Ok(Some(place))
                if self[place].fits(self.messages[place.0].len) && self[place].factor != 0.0 =>
            {
                Ok(place)
            }
            Ok(Some(_)) => Err((
                "this signal does not fit its message, or has the factor 0".to_owned(),
                "correct the DBC file".to_owned(),
            )),
            Ok(None) => {
                let help = did_you_mean(name, places().map(|it| &*self[it].name));
                Err((
                    "the DBC file has no signal of this name".to_owned(),
                    help.unwrap_or("give its name after `SG_`".to_owned()),
                ))
            }
            Err(several) => {
                let names = several.map(|it| format!("`{}`", self.full_name(it))).join(" or ");
                Err((
                    "several messages have a signal of this name".to_owned(),
                    format!("write {names}"),
                ))
            }
        }
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        let messages = self.messages.iter().enumerate();
        messages.flat_map(|(index, message)| (0..message.signals.len()).map(move |it| (index, it)))
    }

    pub fn full_name(&self, place: Place) -> String {
        format!("{}.{}", self.messages[place.0].name, self[place].name)
    }
}

impl std::ops::Index<Place> for Database {
    type Output = Signal;

    fn index(&self, (message, signal): Place) -> &Signal {
        &self.messages[message].signals[signal]
    }
}

struct Reader<'d> {
    dbc: &'d Dbc,
    /// By name, message and signal.
    attributes: BTreeMap<(&'d str, Option<u32>, &'d str), &'d AttributeValue>,
}

impl<'d> Reader<'d> {
    fn new(dbc: &'d Dbc) -> Self {
        let defaults = dbc.attribute_defaults.iter().map(|it| ((&*it.name, None, ""), &it.value));
        let of_messages = dbc.attribute_values_message.iter();
        let of_messages =
            of_messages.map(|it| ((&*it.name, Some(it.message_id.raw()), ""), &it.value));
        let of_signals = dbc.attribute_values_signal.iter();
        let of_signals = of_signals
            .map(|it| ((&*it.name, Some(it.message_id.raw()), &*it.signal_name), &it.value));
        Reader { dbc, attributes: defaults.chain(of_messages).chain(of_signals).collect() }
    }

    fn number(&self, name: &str, message: MessageId, signal: &str) -> Option<i128> {
        let own = self.attributes.get(&(name, Some(message.raw()), signal));
        match own.or_else(|| self.attributes.get(&(name, None, "")))? {
            AttributeValue::Uint(number) => Some((*number).into()),
            AttributeValue::Int(number) => Some((*number).into()),
            AttributeValue::Double(number) => Some(*number as i128),
            AttributeValue::String(text) => text.parse().ok(),
        }
    }

    /// `None` if no frame can be this message.
    fn message(&self, message: &can_dbc::Message) -> Option<Message> {
        /// The values of `VFrameFormat` for FD, with a standard and an extended id.
        const FD_FORMATS: [i128; 2] = [14, 15];
        let period =
            self.number("GenMsgCycleTime", message.id, "").and_then(|it| u32::try_from(it).ok());
        let format = self.number("VFrameFormat", message.id, "");
        Some(Message {
            name: message.name.clone(),
            id: match message.id {
                MessageId::Standard(number) => Id::new(number.into(), false)?,
                MessageId::Extended(number) => Id::new(number, true)?,
            },
            len: super::frame::LENGTHS.into_iter().find(|&len| len as u64 >= message.size)?,
            is_fd: message.size > 8 || format.is_some_and(|it| FD_FORMATS.contains(&it)),
            sender: message.transmitter.clone(),
            period: period.filter(|&ms| ms > 0).map(|ms| Duration::from_millis(ms.into())),
            signals: message.signals.iter().map(|signal| self.signal(message, signal)).collect(),
        })
    }

    fn signal(&self, message: &can_dbc::Message, signal: &can_dbc::Signal) -> Signal {
        let (dbc, id, name) = (self.dbc, message.id, &signal.name);
        let labels = dbc.value_descriptions_for_signal(id, name).unwrap_or_default();
        let format = dbc.extended_value_type_for_signal(id, name);
        Signal {
            name: name.clone(),
            start: signal.start_bit.min(u16::MAX.into()) as usize,
            len: signal.size.min(u16::MAX.into()) as usize,
            is_big_endian: signal.byte_order == ByteOrder::BigEndian,
            encoding: match (format, signal.value_type) {
                (Some(it), _) if *it != SignalExtendedValueType::SignedOrUnsignedInteger => {
                    Encoding::Float
                }
                (_, ValueType::Signed) => Encoding::Signed,
                (_, ValueType::Unsigned) => Encoding::Unsigned,
            },
            factor: signal.factor,
            offset: signal.offset,
            initial: self.number("GenSigStartValue", id, name).unwrap_or(0),
            labels: labels.iter().map(|it| (it.id.into(), it.description.clone())).collect(),
            multiplexer: self.multiplexer(message, signal),
        }
    }

    fn multiplexer(
        &self,
        message: &can_dbc::Message,
        signal: &can_dbc::Signal,
    ) -> Option<(usize, Vec<std::ops::RangeInclusive<u64>>)> {
        use MultiplexIndicator::*;
        let mut extended = self.dbc.extended_multiplex.iter();
        if let Some(own) =
            extended.find(|it| it.message_id == message.id && it.signal_name == signal.name)
        {
            let index =
                message.signals.iter().position(|it| it.name == own.multiplexor_signal_name)?;
            return Some((
                index,
                own.mappings.iter().map(|it| it.min_value..=it.max_value).collect(),
            ));
        }
        let (MultiplexedSignal(value) | MultiplexorAndMultiplexedSignal(value)) =
            signal.multiplexer_indicator
        else {
            return None;
        };
        let index =
            message.signals.iter().position(|it| it.multiplexer_indicator == Multiplexor)?;
        Some((index, vec![value..=value]))
    }
}
