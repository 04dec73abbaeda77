//! What `hil check-board` asks of a board that runs `boards/check`.

use std::time::Duration;
use std::{io, thread};

use hil_bind::{Answer, Interface, Observation};
use hil_link::{Client, Link, LinkOptions, Profile, RigError, TargetSettings};
use hil_model::{Model, Value};

use crate::doctor::Finding;
use crate::harness::Harness;
use crate::probe::{self, Board};
use crate::{Action, End, Ran, Step, Target};

/// Enough steps to fill every buffer on the way many times over.
const STEPS: usize = 1_000;
/// The only drive that the faulty firmware gets wrong.
const FULL_DRIVE: i64 = 100;
/// The harness bears the host's silence for about 2 s.
const SILENCE: Duration = Duration::from_secs(3);
/// An emulator on a busy computer loses ticks, and may need these multiples of that.
const EMULATOR_SLOWNESS: [u32; 3] = [1, 4, 16];

/// What was seen to work, or why it does not.
type Checked = Result<String, RigError>;
type Check = (&'static str, fn(&mut Bench) -> Checked);

/// The two builds of the firmware.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    Correct,
    Faulty,
}

/// Flashes the target's image, which is that `build`, and makes its checks. The caller holds the locks.
pub fn check_board(
    build: Build,
    (settings, options): (&TargetSettings, &LinkOptions),
    (model, interface): (&Model, &Interface),
) -> Vec<Finding> {
    let (topic, checks): (_, &[Check]) = match build {
        Build::Correct => (
            "correct firmware",
            &[("link", link), ("safe state", safe_state), ("silence", silence), ("reset", reset)],
        ),
        Build::Faulty => {
            ("faulty firmware", &[("mismatch", mismatch), ("crash", crash), ("watchdog", watchdog)])
        }
    };
    let finding = |name: &str, checked: Checked| match checked {
        Ok(seen) => Finding::ok(topic, &format!("{name}: {seen}")),
        Err(error) => {
            let finding = Finding::of_error(topic, &error);
            Finding { message: format!("{name}: {}", finding.message), ..finding }
        }
    };
    let mut bench = match open(build, settings, options) {
        Ok(client) => Bench { target: Box::new(Harness::new(client, interface)), model },
        Err(error) => return vec![finding("flash", Err(error))],
    };
    let info = bench.target.info();
    let mut findings =
        vec![finding("flash", Ok(format!("{} runs {}", info.description, info.build_id)))];
    for (name, check) in checks {
        findings.push(finding(name, options.check_stop().and_then(|()| check(&mut bench))));
    }
    let closed = bench.target.close().and_then(|mishap| mishap.map_or(Ok(()), failed));
    findings.push(finding("end", closed.map(|()| "the board confirmed its safe state".to_owned())));
    findings
}

fn open(
    build: Build,
    settings: &TargetSettings,
    options: &LinkOptions,
) -> Result<Client, RigError> {
    let (link, image) = probe::connect(settings, options, Board::Flash)?;
    if build == Build::Correct {
        return Client::attach(settings, link, image.as_ref(), options.clone());
    }
    let unaided = TargetSettings { reset: None, power_cycle: None, ..settings.clone() };
    Client::attach(&unaided, Box::new(WithoutReset(link)), image.as_ref(), options.clone())
}

fn link(bench: &mut Bench) -> Checked {
    match bench.run(&bench.sweep())? {
        Ran { end: End::Done, passed, .. } => Ok(format!("{passed} steps passed")),
        ran => unexpected(&ran),
    }
}

fn safe_state(bench: &mut Bench) -> Checked {
    let before = bench.stops()?;
    bench.drive(Duration::ZERO)?;
    bench.target.make_safe()?;
    match bench.stops()? == before {
        true => failed("the drive was not stopped"),
        false => Ok("the drive stopped when the host asked".to_owned()),
    }
}

fn silence(bench: &mut Bench) -> Checked {
    let tries = if bench.target.info().emulated { &EMULATOR_SLOWNESS[..] } else { &[1] };
    for silence in tries.iter().map(|&slowness| SILENCE * slowness) {
        let before = bench.stops()?;
        bench.drive(silence)?;
        let has_gone_on = matches!(bench.run(&[bench.call("stops")])?.end, End::Reported(_));
        if !has_gone_on && bench.stops()? != before {
            return Ok(format!("the drive stopped when the host said nothing for {silence:?}"));
        }
    }
    failed("the drive went on without a host; the board's clock may be slow")
}

/// The checks before this one have made the count of stops other than 0.
fn reset(bench: &mut Bench) -> Checked {
    let fresh = [Value::int(0_i64)];
    match (bench.stops()? != fresh, bench.target.restart()?) {
        (_, false) => failed("the target has no probe, and no `reset` or `power_cycle` command"),
        (true, _) if bench.stops()? == fresh => Ok("the firmware started afresh".to_owned()),
        _ => failed("the firmware was not seen to start afresh"),
    }
}

fn mismatch(bench: &mut Bench) -> Checked {
    let steps = bench.sweep();
    let wrong = bench.set_drive(FULL_DRIVE).action;
    match bench.run(&steps)? {
        Ran { end: End::Mismatch(_), passed, .. } if steps[passed].action == wrong => {
            Ok("the one wrong step failed".to_owned())
        }
        ran => unexpected(&ran),
    }
}

fn crash(bench: &mut Bench) -> Checked {
    match bench.run(&[reset_step(), bench.call("crash")])? {
        Ran { end: End::Crashed(account), .. } if account.contains("on purpose") => Ok(account),
        ran => unexpected(&ran),
    }
}

fn watchdog(bench: &mut Bench) -> Checked {
    let ran = bench.run(&[reset_step(), bench.call("hang")])?;
    let says_so = ran.logs.iter().any(|log| log.text.contains("watchdog"));
    match matches!(ran.end, End::Hung) && says_so {
        true => Ok("it ended a hang with no help from the host".to_owned()),
        false => unexpected(&ran),
    }
}

fn unexpected<T>(Ran { passed, end, logs }: &Ran) -> Result<T, RigError> {
    let logs: String = logs.iter().map(|log| format!("\n{}", log.text)).collect();
    failed(format!("after {passed} steps came {end:?}{logs}"))
}

fn failed<T>(message: impl Into<String>) -> Result<T, RigError> {
    Err(RigError::Other { message: message.into(), help: None })
}

fn expecting(action: Action, drive: i64, answer: Answer) -> Step {
    let expect = Some(Observation { state: vec![Value::int(drive)], answer });
    Step { action, expect, watch: None }
}

fn reset_step() -> Step {
    expecting(Action::Reset, 0, Answer::None)
}

struct Bench<'a> {
    target: Box<dyn Target>,
    model: &'a Model,
}

impl Bench<'_> {
    fn action(&self, operation: &str, arguments: Vec<Value>) -> Action {
        Action::Call(self.model.operation_named(operation).expect("the model is ours"), arguments)
    }

    fn call(&self, operation: &str) -> Step {
        Step { action: self.action(operation, Vec::new()), expect: None, watch: None }
    }

    fn set_drive(&self, percent: i64) -> Step {
        let action = self.action("set_drive", vec![Value::int(percent)]);
        expecting(action, percent, Answer::Results(Vec::new()))
    }

    fn sweep(&self) -> Vec<Step> {
        let calls = (0..=FULL_DRIVE).cycle().map(|percent| self.set_drive(percent));
        [reset_step()].into_iter().chain(calls).take(STEPS).collect()
    }

    fn run(&mut self, steps: &[Step]) -> Result<Ran, RigError> {
        self.target.run(steps, &mut |_| {})
    }

    /// Starts the drive. While a run reports its progress, the host says nothing.
    fn drive(&mut self, mut silence: Duration) -> Result<(), RigError> {
        let steps = [reset_step(), self.set_drive(50)];
        let ran = self.target.run(&steps, &mut |passed| {
            if passed == steps.len() {
                thread::sleep(std::mem::take(&mut silence));
            }
        })?;
        if matches!(ran.end, End::Done) { Ok(()) } else { unexpected(&ran) }
    }

    fn stops(&mut self) -> Result<Vec<Value>, RigError> {
        match self.run(&[reset_step(), self.call("stops")])? {
            Ran {
                end: End::Reported(Ok(Observation { answer: Answer::Results(count), .. })),
                ..
            } => Ok(count),
            ran => unexpected(&ran),
        }
    }
}

/// A link that cannot reset its board, which must so come back by itself.
struct WithoutReset(Box<dyn Link>);

impl Link for WithoutReset {
    fn description(&self) -> String {
        self.0.description()
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.send(bytes)
    }

    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        self.0.receive(buffer, timeout)
    }

    fn profile(&self) -> Profile {
        self.0.profile()
    }

    fn reconnect(&mut self) -> Result<(), RigError> {
        self.0.reconnect()
    }
}
