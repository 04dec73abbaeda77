//! What the skeleton of a mapping says for each protocol.

use itertools::Itertools;
use toml_edit::Value;

/// Each method gives an entry as TOML, or `None` if it needs none.
pub trait Sketch {
    /// The lines that follow `protocol`.
    fn heading(&self) -> String;
    fn call(&mut self, name: &str, parameters: &[&str], results: &[&str]) -> Option<String>;
    fn variable(&mut self, name: &str) -> Option<String>;

    fn result(&mut self, name: &str) -> Option<String> {
        self.variable(name)
    }

    fn event(&mut self, _name: &str, _data: &[&str]) -> Option<String> {
        None
    }

    /// What an element is where the mapping does not say.
    fn value(&self, _name: &str, place: usize) -> String {
        place.to_string()
    }

    /// A file that the mapping needs beside it.
    fn companion(&self) -> Option<(&'static str, String)> {
        None
    }
}

pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// Several actions as one entry.
pub fn actions(all: Vec<String>) -> Option<String> {
    Some(match &all[..] {
        [only] => only.clone(),
        _ => format!("[\n{}]", all.iter().map(|action| format!("    {action},\n")).join("")),
    })
}

/// The one of a device's `known` names that is `name`, or ends in it, or else holds it. Case and
/// punctuation do not count.
pub fn closest<'k>(name: &str, known: &'k [String]) -> Option<&'k str> {
    let plain = |text: &str| text.replace(|it: char| !it.is_alphanumeric(), "").to_lowercase();
    let wanted = plain(name);
    let rank = |candidate: &&String| {
        let last = plain(candidate.rsplit(['.', ':']).next().unwrap_or_default());
        [last == wanted, plain(candidate).ends_with(&wanted), last.contains(&wanted)]
    };
    let best = known.iter().filter(|it| rank(it).contains(&true)).max_set_by_key(rank);
    best.into_iter().exactly_one().ok().map(String::as_str)
}

pub struct Console;

/// `name=VALUE` for each, in any text.
fn assignments(names: &[&str]) -> String {
    names.iter().map(|name| format!(r"{}=(?<{name}>\S+)", regex::escape(name))).join(".*")
}

impl Sketch for Console {
    fn heading(&self) -> String {
        "prompt = \"> \"\nrefused = \"ERR\"\n# identity = { send = \"version\", reply = 'NAME .*' }\n".into()
    }

    fn call(&mut self, name: &str, parameters: &[&str], results: &[&str]) -> Option<String> {
        let send = parameters.iter().fold(name.to_owned(), |send, it| format!("{send} ${{{it}}}"));
        let reply = if results.is_empty() {
            String::new()
        } else {
            format!(", reply = {}", quoted(&assignments(results)))
        };
        Some(format!("{{ send = {}{reply} }}", quoted(&send)))
    }

    fn variable(&mut self, name: &str) -> Option<String> {
        Some(format!(
            "{{ send = \"status\", reply = {} }}",
            quoted(&format!(r"\b{}", assignments(&[name])))
        ))
    }

    fn result(&mut self, _name: &str) -> Option<String> {
        None
    }

    fn event(&mut self, name: &str, data: &[&str]) -> Option<String> {
        Some(format!(
            "{{ line = {} }}",
            quoted(&format!(r"^{}\b.*{}", regex::escape(name), assignments(data)))
        ))
    }

    fn value(&self, name: &str, _place: usize) -> String {
        quoted(name)
    }
}

/// How many addresses of each table have been given out.
#[derive(Default)]
pub struct Modbus {
    coils: usize,
    holding: usize,
    inputs: usize,
}

fn next(count: &mut usize) -> usize {
    std::mem::replace(count, *count + 1)
}

impl Sketch for Modbus {
    fn heading(&self) -> String {
        "unit = 1\n".into()
    }

    fn call(&mut self, _name: &str, parameters: &[&str], _results: &[&str]) -> Option<String> {
        let write = |it: &&str| {
            format!(
                "{{ holding = {}, type = \"i16\", write = {} }}",
                next(&mut self.holding),
                quoted(it)
            )
        };
        match parameters {
            [] => Some(format!("{{ coil = {}, write = \"TRUE\" }}", next(&mut self.coils))),
            _ => actions(parameters.iter().map(write).collect()),
        }
    }

    fn variable(&mut self, _name: &str) -> Option<String> {
        Some(format!("{{ input = {}, type = \"i16\" }}", next(&mut self.inputs)))
    }
}

/// The branches of the program that is written beside the mapping.
#[derive(Default)]
pub struct Program {
    calls: Vec<String>,
    variables: Vec<String>,
}

impl Sketch for Program {
    fn heading(&self) -> String {
        "command = [\"python3\", \"device.py\"]\n".into()
    }

    fn call(&mut self, name: &str, parameters: &[&str], results: &[&str]) -> Option<String> {
        let todo = format!(
            "send {name}({}), and return {{{}}}",
            parameters.join(", "),
            results.join(", ")
        );
        let [name, todo] = [name, &todo].map(|text| serde_json::json!(text));
        self.calls
            .push(format!("    if name == {name}:\n        raise NotImplementedError({todo})\n"));
        None
    }

    fn variable(&mut self, name: &str) -> Option<String> {
        let [todo, name] = [&format!("read {name}"), name].map(|text| serde_json::json!(text));
        self.variables
            .push(format!("    if name == {name}:\n        raise NotImplementedError({todo})\n"));
        None
    }

    fn result(&mut self, _name: &str) -> Option<String> {
        None
    }

    fn value(&self, name: &str, _place: usize) -> String {
        quoted(name)
    }

    fn companion(&self) -> Option<(&'static str, String)> {
        let (calls, variables) = (self.calls.concat(), self.variables.concat());
        let text = format!(
            r#""""Carries hil's requests to the device."""

import json
import sys
from typing import Any


def call(name: str, arguments: dict[str, Any]) -> dict[str, Any] | None:
    """Returns the results by their names, or None if the device refuses."""
{calls}    raise ValueError(name)


def read(name: str) -> Any:
{variables}    raise ValueError(name)


for line in sys.stdin:
    request = json.loads(line)
    if "read" in request:
        answer: dict[str, Any] = {{"values": {{name: read(name) for name in request["read"]}}}}
    else:
        results = call(request["call"], request["arguments"])
        answer = {{"refused": results is None, "results": results}}
    print(json.dumps({{"id": request["id"], **answer}}), flush=True)
"#
        );
        Some(("device.py", text))
    }
}

#[derive(Default)]
pub struct Memory {
    pub elf: Option<String>,
    pub symbols: Vec<String>,
}

impl Memory {
    /// One that is not found is left for the mapping's reader to point at.
    fn symbol(&self, name: &str) -> String {
        quoted(closest(name, &self.symbols).unwrap_or(&format!("TODO_{name}")))
    }
}

impl Sketch for Memory {
    fn heading(&self) -> String {
        format!("elf = {}\n", quoted(self.elf.as_deref().unwrap_or("firmware.elf")))
    }

    fn call(&mut self, name: &str, parameters: &[&str], _results: &[&str]) -> Option<String> {
        let write = |name, value| {
            format!("{{ symbol = {}, write = {} }}", self.symbol(name), quoted(value))
        };
        match parameters {
            // Without an entry, the probe resets the chip.
            [] if name == "reset" => None,
            [] => Some(write(name, "TRUE")),
            _ => actions(parameters.iter().map(|it| write(it, it)).collect()),
        }
    }

    fn variable(&mut self, name: &str) -> Option<String> {
        Some(format!("{{ symbol = {} }}", self.symbol(name)))
    }
}
