//! What the skeleton of a mapping says for CAN and for UDS.

use hil_target::protocols::can::Database;
use itertools::Itertools;

use crate::init::sketch::{Sketch, actions, closest, quoted};

#[derive(Default)]
pub struct Can {
    dbc: Option<String>,
    /// As `Message.Signal`: the signals that the device sends, and the others.
    outputs: Vec<String>,
    inputs: Vec<String>,
}

impl Can {
    /// The device is taken to be the node that sends the most of `variables`.
    pub fn new(dbc: String, database: &Database, variables: &[&str]) -> Can {
        let sender = |message: usize| database.messages[message].sender.as_deref();
        let signals = |node, is_own: bool| {
            let places = database.places().filter(|it| (sender(it.0) == node) == is_own);
            places.map(|place| database.full_name(place)).collect_vec()
        };
        let matches = |&node: &_| {
            let own = signals(node, true);
            variables.iter().filter_map(|name| closest(name, &own)).count()
        };
        let device =
            (0..database.messages.len()).map(sender).unique().max_by_key(matches).flatten();
        Can { dbc: Some(dbc), outputs: signals(device, true), inputs: signals(device, false) }
    }
}

/// The first of `names` that is known. One that is not is left for the mapping's reader to point at.
fn signal(names: &[&str], known: &[String]) -> String {
    let found = names.iter().find_map(|name| closest(name, known));
    quoted(found.unwrap_or(&format!("TODO_{}", names[0])))
}

impl Sketch for Can {
    fn heading(&self) -> String {
        format!("dbc = {}\nbitrate = 500000\n", quoted(self.dbc.as_deref().unwrap_or("bus.dbc")))
    }

    fn call(&mut self, name: &str, parameters: &[&str], _results: &[&str]) -> Option<String> {
        let write = |names: &[&str], value| {
            format!("{{ signal = {}, write = {} }}", signal(names, &self.inputs), quoted(value))
        };
        let subject = name.strip_prefix("set").filter(|it| it.len() > 1).unwrap_or(name);
        match parameters {
            // That only puts the initial values back.
            [] if name == "reset" && closest(name, &self.inputs).is_none() => Some("[]".to_owned()),
            [] => Some(write(&[name], "TRUE")),
            [only] => Some(write(&[name, subject, only], only)),
            _ => actions(parameters.iter().map(|it| write(&[it], it)).collect()),
        }
    }

    fn variable(&mut self, name: &str) -> Option<String> {
        Some(format!("{{ signal = {} }}", signal(&[name], &self.outputs)))
    }

    fn event(&mut self, name: &str, data: &[&str]) -> Option<String> {
        let parts = || self.outputs.iter().filter_map(|it| it.split_once('.'));
        let messages = parts().map(|it| it.0.to_owned()).dedup().collect_vec();
        let own = parts().filter(|it| Some(it.0) == closest(name, &messages));
        let own = own.map(|it| it.1.to_owned()).collect_vec();
        let fields =
            data.iter().map(|it| format!("{} = {}", quoted(it), signal(&[it], &own))).join(", ");
        Some(format!("{{ message = {}, fields = {{ {fields} }} }}", signal(&[name], &messages)))
    }

    fn value(&self, name: &str, _place: usize) -> String {
        quoted(name)
    }
}

/// How many routines and data identifiers have been given out.
#[derive(Default)]
pub struct Uds {
    routines: u16,
    identifiers: u16,
}

impl Sketch for Uds {
    fn heading(&self) -> String {
        "request_id = 0x7E0\nresponse_id = 0x7E8\n# session = 3\n# identity = { did = 0xF195, type = \"text\" }\n".into()
    }

    fn call(&mut self, name: &str, parameters: &[&str], results: &[&str]) -> Option<String> {
        if name == "reset" && parameters.is_empty() && results.is_empty() {
            return Some("{ ecu_reset = 1 }".to_owned());
        }
        let list = |title: &str, key: &str, names: &[&str]| {
            let fields = names
                .iter()
                .map(|it| format!("{{ {key} = {}, type = \"i32\" }}", quoted(it)))
                .join(", ");
            if names.is_empty() { fields } else { format!(", {title} = [{fields}]") }
        };
        self.routines += 1;
        let (data, results) = (list("data", "write", parameters), list("results", "name", results));
        Some(format!("{{ routine = {:#06X}{data}{results} }}", 0x0200 + self.routines))
    }

    fn variable(&mut self, _name: &str) -> Option<String> {
        self.identifiers += 1;
        Some(format!("{{ did = {:#06X}, type = \"i32\" }}", 0x0100 + self.identifiers))
    }

    fn result(&mut self, _name: &str) -> Option<String> {
        None
    }
}
