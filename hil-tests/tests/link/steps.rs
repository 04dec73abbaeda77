//! Steps and verdicts on a link that works.

use std::sync::atomic::Ordering;

use hil_link::{Action, LinkOptions};
use hil_tests::sim::{add, reset};

use super::*;

#[test]
fn each_step_runs_once_and_closing_makes_the_target_safe() {
    let board = Board::sound();
    let mut target = connect(&board);
    let mut seen = vec![0];
    let ran = target.run(&Counter::test(1..=200), &mut |passed| seen.push(passed)).unwrap();
    assert_eq!((ran.passed, ran.end), (201, End::Done));
    assert!(seen.len() > 10 && seen.is_sorted_by(|a, b| a < b) && seen.ends_with(&[201]));
    target.close().unwrap();
    let adds: Vec<_> = (1..=200).map(Call::Add).collect();
    assert_eq!(board.journal(), [&[Call::Reset], &adds[..], &[Call::SafeState]].concat());
}

#[test]
fn a_mismatch_drops_the_queue_and_makes_the_target_safe() {
    let board = Board::new(Hardware::default(), Counter::miscounting(3), |_| None);
    let mut target = connect(&board);
    assert_eq!(verdict(&mut target, &Counter::test(1..50)), (3, End::Mismatch(Counter::encode(7))));
    assert_eq!(board.journal()[3..], [Call::Add(3), Call::SafeState]);
    assert_eq!(verdict(&mut target, &Counter::test([1, 2])), (3, End::Done));
}

#[test]
fn a_run_goes_on_from_a_report() {
    let board = Board::sound();
    let mut target = connect(&board);
    let steps = [reset(), add(5, None), add(99, Some(104))];
    assert_eq!(verdict(&mut target, &steps), (1, End::Reported(Counter::encode(5))));
    assert_eq!(verdict(&mut target, &[add(1, None)]), (0, End::Reported(Counter::encode(6))));
    assert_eq!(verdict(&mut target, &[add(0, Some(6)), add(100, Some(106))]), (2, End::Done));
    assert_eq!(count(&board, Call::Add(99)), 0);
}

#[test]
fn nothing_runs_from_an_unknown_state() {
    let board = Board::sound();
    let mut target = connect(&board);
    assert_interrupted(&run(&mut target, &[add(1, Some(1))]).end, "no reset");
    run(&mut target, &[reset()]);
    target.make_safe().unwrap();
    assert_interrupted(&run(&mut target, &[add(1, Some(1))]).end, "no reset");
    assert_eq!(board.journal(), [Call::Reset, Call::SafeState]);
}

#[test]
fn an_expectation_too_long_for_a_frame_is_judged_on_the_host() {
    let board = Board::sound();
    let long = Step { expect: Some(vec![7; 500]), ..add(1, None) };
    let steps = [reset(), long, add(2, Some(3))];
    let mut target = connect(&board);
    assert_eq!(verdict(&mut target, &steps), (1, End::Mismatch(Counter::encode(1))));
    assert_eq!(board.journal(), [Call::Reset, Call::Add(1), Call::SafeState]);
}

#[test]
fn a_step_that_the_binding_cannot_take_is_rejected() {
    let mut target = connect(&Board::sound());
    for (operation, arguments, words) in [
        (9, vec![2], "no such operation"),
        (0, vec![], "do not fit the binding"),
        (0, vec![2, 2], "do not fit the binding"),
        (0, vec![2; 70_000], "do not fit the harness's frame"),
    ] {
        let step = Step {
            action: Action::Call { operation, arguments },
            expect: Some(vec![2]),
            ..add(0, None)
        };
        let (1, End::Rejected(text)) = verdict(&mut target, &[reset(), step]) else { panic!() };
        assert_says(text, words);
    }
}

#[test]
fn the_deadline_is_for_each_step_and_not_for_a_batch() {
    for receive_buffer in [true, false] {
        let hardware = Hardware { receive_buffer, ..Hardware::default() };
        let slow = |_| Some(Event::Takes(Duration::from_millis(990)));
        let board = Board::new(hardware, Counter::default(), slow);
        assert_eq!(verdict(&mut connect(&board), &Counter::test(1..40)), (40, End::Done));
        assert_eq!(count(&board, Call::Reset), 1);
    }
}

#[test]
fn a_step_may_outlast_the_silence_that_the_target_allows() {
    let board = unlucky(Hardware::default(), Event::Takes(20 * SECOND));
    let options = LinkOptions { step_deadline: 21 * SECOND, ..Counter::options() };
    let mut target = Client::over(Box::new(Cable::usb(board)), options).unwrap();
    assert_eq!(verdict(&mut target, &Counter::test(1..40)), (40, End::Done));
}

#[test]
fn a_very_slow_line_works() {
    let cable = Cable::new(Box::new(Board::sound()), 1200, Duration::ZERO);
    assert_eq!(verdict(&mut open(cable).unwrap(), &Counter::test(1..200)), (200, End::Done));
}

#[test]
fn stopping_drops_the_queue_and_makes_the_target_safe() {
    let options = Counter::options();
    let stop = options.stop.clone();
    let board = Board::new(Hardware::default(), Counter::default(), move |call| {
        stop.fetch_or(call == Call::Add(5), Ordering::Relaxed);
        Some(Event::Takes(SECOND / 2))
    });
    let mut target = Client::over(Box::new(Cable::usb(board.clone())), options).unwrap();
    assert!(matches!(verdict(&mut target, &Counter::test(1..50)), (..=5, End::Stopped)));
    assert_eq!(board.journal()[5..], [Call::Add(5), Call::SafeState]);
}

#[test]
fn a_session_that_expired_while_the_host_slept_is_not_the_controllers_fault() {
    let board = Board::sound();
    let mut target = connect(&board);
    run(&mut target, &[reset()]);
    board.wait(5 * SECOND);
    assert_eq!(verdict(&mut target, &Counter::test([1])), (2, End::Done));
    board.wait(5 * SECOND);
    assert_interrupted(&run(&mut target, &[add(1, Some(2))]).end, "stopped hearing the host");
    assert_eq!(count(&board, Call::SafeState), 2);
}
