//! A console on a TCP port, which answers as a test tells it to.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

/// The mapping that the manual starts with.
pub const MAPPING: &str = r#"format = 1
protocol = "console"
prompt = "> "
reset = { send = "reset" }

[operations]
fill = { send = "fill ${litres}", refused = "ERR" }
draw = { send = "draw ${litres}", reply = 'gave (?<given>\d+)', refused = "ERR" }
is_low = { send = "low", reply = 'low=(?<low>\w+)' }

[variables]
level = { send = "status", reply = 'level=(?<level>\d+)' }

[values]
TRUE = "on"
FALSE = "off"
"#;

pub struct Shell {
    pub address: String,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Shell {
    /// Each command ends with `ending`. `answer` writes all that follows it, the echo and the prompt too.
    pub fn serve(
        ending: u8,
        mut answer: impl FnMut(&str, &mut dyn Write) + Send + 'static,
    ) -> Shell {
        let (listener, heard) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let shell = Shell {
            address: format!("tcp://{}", listener.local_addr().unwrap()),
            heard: heard.clone(),
        };
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                stream.set_nodelay(true).unwrap();
                for line in
                    BufReader::new(stream.try_clone().unwrap()).split(ending).map_while(Result::ok)
                {
                    let line = String::from_utf8_lossy(&line).trim().to_owned();
                    heard.lock().unwrap().push(line.clone());
                    answer(&line, &mut stream);
                }
            }
        });
        shell
    }

    /// It echoes each command, and ends each of `reply`'s with a prompt. With `None` it stays silent.
    pub fn plain(mut reply: impl FnMut(&str) -> Option<String> + Send + 'static) -> Shell {
        Shell::serve(b'\n', move |line, out| {
            let text = reply(line).map(|reply| format!("{line}\r\n{reply}\r\n> "));
            say(out, &text.unwrap_or_default());
        })
    }

    pub fn tank(mut tank: Tank) -> Shell {
        Shell::plain(move |line| Some(tank.answer(line)))
    }

    pub fn heard(&self) -> Vec<String> {
        self.heard.lock().unwrap().clone()
    }
}

/// The host may have hung up.
pub fn say(out: &mut dyn Write, text: &str) {
    let _ = out.write_all(text.as_bytes());
}

#[derive(Clone, Copy)]
pub struct Tank {
    pub level: i64,
    pub capacity: i64,
    pub low_mark: i64,
    /// It says that it gave all that was asked for.
    pub boasts: bool,
}

impl Tank {
    pub const RIGHT: Tank = Tank { level: 0, capacity: 100, low_mark: 10, boasts: false };
    pub const FAULTY: [Tank; 3] = [
        Tank { capacity: 101, ..Tank::RIGHT },
        Tank { boasts: true, ..Tank::RIGHT },
        Tank { low_mark: 11, ..Tank::RIGHT },
    ];

    pub fn answer(&mut self, line: &str) -> String {
        let (command, argument) = line.split_once(' ').unwrap_or((line, ""));
        match (command, argument.parse().ok().filter(|litres| (1..=20).contains(litres))) {
            ("status", _) => return format!("level={}", self.level),
            ("low", _) => {
                return format!("low={}", if self.level < self.low_mark { "on" } else { "off" });
            }
            ("reset", _) => self.level = 0,
            ("fill", Some(litres)) if self.level + litres <= self.capacity => self.level += litres,
            ("draw", Some(litres)) => {
                let given = self.level.min(litres);
                self.level -= given;
                return format!("gave {}", if self.boasts { litres } else { given });
            }
            _ => return "ERR".to_owned(),
        }
        String::new()
    }
}
