//! Closing succeeds only for a target that is known to be safe, and tells what no step has.

use std::sync::atomic::Ordering;

use hil_harness::Cause;
use hil_tests::sim::{Plug, reset};

use super::*;

#[test]
fn a_restart_after_the_last_step_is_reported_on_closing() {
    for is_made_safe_first in [false, true] {
        let mut board = Board::sound();
        let mut target = connect(&board);
        run(&mut target, &[reset()]);
        if is_made_safe_first {
            target.make_safe().unwrap();
        }
        board.reset().unwrap();
        let error = target.close().unwrap_err();
        assert_says(error, "did not confirm its safe state: the target restarted (reset pin)");
    }
}

#[test]
fn a_target_that_crashed_in_its_last_step_is_made_safe() {
    let board = unlucky(Hardware::default(), Event::Panics("no"));
    let mut target = connect(&board);
    run(&mut target, &Counter::test([13]));
    assert_eq!(target.close().unwrap(), None);
    assert!(board.journal().ends_with(&[Call::Add(13), Call::Reset, Call::SafeState]));
}

#[test]
fn a_restart_between_two_sessions_is_not_passed_over() {
    for (cause, account) in [
        (Cause::Unknown, Some("the target restarted")),
        (Cause::Watchdog, Some("the watchdog reset the target")),
        (Cause::BrownOut, None),
    ] {
        let board = Board::new(without_recorder(), Counter::miscounting(3), |_| None);
        let mut target = connect(&board);
        assert!(matches!(run(&mut target, &Counter::test([3])).end, End::Mismatch(_)));
        board.restart(cause);
        assert_eq!(verdict(&mut target, &Counter::test([1])), (2, End::Done));
        assert_eq!(target.close().unwrap().as_deref(), account);
    }
}

#[test]
fn a_failed_try_at_the_safe_state_is_not_forgotten() {
    let (board, plug) = (Board::sound(), Plug::default());
    let mut target = open(Cable::usb(board).with_plug(&plug)).unwrap();
    run(&mut target, &[reset()]);
    plug.pull_for(3600 * SECOND);
    assert!(matches!(target.make_safe(), Err(RigError::Unconfirmed { .. })));
    assert!(matches!(target.close(), Err(RigError::Unconfirmed { .. })));
}

#[test]
fn a_step_that_hangs_as_the_run_is_stopped_is_ended_and_reported() {
    let options = Counter::options();
    let stop = options.stop.clone();
    let board = Board::new(Hardware::default(), Counter::default(), move |call| {
        stop.fetch_or(call == Call::Add(13), Ordering::Relaxed);
        (call == Call::Add(13)).then_some(Event::Hangs)
    });
    let mut target = Client::over(Box::new(Cable::usb(board.clone())), options).unwrap();
    assert_eq!(run(&mut target, &Counter::test([13])).end, End::Stopped);
    assert_says(target.close().unwrap().unwrap(), "no answer");
    assert!(board.journal().ends_with(&[Call::ResetLine, Call::Reset, Call::SafeState]));
}

#[test]
fn slow_steps_on_a_deaf_uart_are_no_hang_when_the_run_is_stopped() {
    let options = Counter::options();
    let stop = options.stop.clone();
    let hardware = Hardware { receive_buffer: false, ..Hardware::default() };
    let board = Board::new(hardware, Counter::default(), move |call| {
        stop.fetch_or(call == Call::Add(1), Ordering::Relaxed);
        Some(Event::Takes(Duration::from_millis(990)))
    });
    let mut target = Client::over(Box::new(Cable::usb(board.clone())), options).unwrap();
    assert_eq!(run(&mut target, &Counter::test(1..20)).end, End::Stopped);
    assert_eq!(target.close().unwrap(), None);
    assert_eq!(count(&board, Call::ResetLine), 0);
}
