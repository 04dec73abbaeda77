//! The real host against the real harness, on a bench where everything goes wrong.
//! All but `qemu` and `serial` run in virtual time.

mod closing;
mod crashes;
mod damage;
mod handshake;
mod logs;
mod qemu;
mod readings;
mod repeats;
mod serial;
mod steps;
mod supplied;

use std::time::Duration;

use hil_link::{Client, End, Link, Ran, RigError, Step};
use hil_tests::sim::{Board, Cable, Call, Counter, Event, Hardware};

const SECOND: Duration = Duration::from_secs(1);

fn open(link: impl Link + 'static) -> Result<Client, RigError> {
    Client::over(Box::new(link), Counter::options())
}

/// A target behind a clean USB serial cable.
fn connect(board: &Board) -> Client {
    open(Cable::usb(board.clone())).unwrap()
}

fn run(target: &mut Client, steps: &[Step]) -> Ran {
    target.run(steps, &mut |_| {}).unwrap()
}

fn verdict(target: &mut Client, steps: &[Step]) -> (usize, End) {
    let ran = run(target, steps);
    (ran.passed, ran.end)
}

/// A board on which `event` happens whenever 13 is added.
fn unlucky(hardware: Hardware, event: Event) -> Board {
    Board::new(hardware, Counter::default(), move |call| {
        (call == Call::Add(13)).then(|| event.clone())
    })
}

/// The same, but only the first time.
fn unlucky_once(hardware: Hardware, event: Event) -> Board {
    let mut once = Some(event);
    Board::new(hardware, Counter::default(), move |call| once.take_if(|_| call == Call::Add(13)))
}

fn without_recorder() -> Hardware {
    Hardware { recorder: false, ..Hardware::default() }
}

fn count(board: &Board, call: Call) -> usize {
    board.journal().into_iter().filter(|&entry| entry == call).count()
}

#[track_caller]
fn assert_says(text: impl ToString, words: &str) {
    let text = text.to_string();
    assert!(text.contains(words), "`{words}` is not in: {text}");
}

#[track_caller]
fn assert_interrupted(end: &End, words: &str) {
    match end {
        End::Interrupted(text) => assert_says(text, words),
        _ => panic!("not interrupted: {end:?}"),
    }
}
