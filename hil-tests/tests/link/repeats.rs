//! The same call many times: few bytes on the wire, and still a verdict for each call.

use std::iter::repeat_n;

use super::*;

#[test]
fn each_of_many_like_calls_runs_once_for_few_bytes() {
    // One by one, a step takes 5 bytes or more.
    for (amount, calls, most) in [(0, 40_000, 2_000), (1, 4_000, 2_000), (-3, 4_000, 6_000)] {
        let board = Board::sound();
        let mut target = connect(&board);
        let steps = Counter::test(repeat_n(amount, calls));
        assert_eq!(verdict(&mut target, &steps), (calls + 1, End::Done));
        assert_eq!(count(&board, Call::Add(amount)), calls);
        let sent = target.traffic().sent;
        assert!(sent < most, "{sent}");
    }
}

#[test]
fn a_mismatch_names_its_call_among_many_and_no_later_one_is_made() {
    for (amount, wrong) in [(0, 1), (0, 777), (1, 64), (1, 777), (1, 1_000)] {
        let board = Board::sound();
        let mut steps = Counter::test(repeat_n(amount, 1_000));
        steps[wrong].expect = Some(Counter::encode(-5));
        let observed = Counter::encode(amount * wrong as i32);
        assert_eq!(verdict(&mut connect(&board), &steps), (wrong, End::Mismatch(observed)));
        assert_eq!(count(&board, Call::Add(amount)), wrong);
    }
}

#[test]
fn the_harness_judges_each_call_that_it_repeats() {
    let miscounting = Board::new(Hardware::default(), Counter::miscounting(0), |_| None);
    let steps = Counter::test(repeat_n(0, 1_000));
    assert_eq!(verdict(&mut connect(&miscounting), &steps), (1, End::Mismatch(Counter::encode(1))));
    assert_eq!(count(&miscounting, Call::Add(0)), 1);
}

#[test]
fn a_hang_among_many_calls_is_pinned_by_a_replay_of_earlier_runs() {
    let mut calls = 0;
    let board = Board::new(without_recorder(), Counter::default(), move |call| {
        calls = if call == Call::Reset { 0 } else { calls + 1 };
        (calls == 9_123).then_some(Event::Hangs)
    });
    let (mut target, steps) = (connect(&board), Counter::test(repeat_n(1, 10_000)));
    assert_eq!(verdict(&mut target, &steps[..9_000]), (9_000, End::Done));
    assert_eq!(verdict(&mut target, &steps[9_000..]), (123, End::Hung));
}
