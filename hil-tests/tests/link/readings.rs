//! No step of a control loop passes until the host has judged each of its readings.

use std::sync::{Arc, Mutex};

use hil_harness::wire::Timing;
use hil_link::{Action, Reading, Terms, Watch};
use hil_tests::sim::{Damage, LoopBoard, Ramp};

use super::*;

/// What the watch has been asked about.
type Seen = Arc<Mutex<Vec<i32>>>;

/// A reset and these amounts, with a watch that accepts any output but the `forbidden` one.
fn test(amounts: &[i32], forbidden: i32) -> (Vec<Step>, Seen) {
    let seen = Seen::default();
    let shared = Arc::clone(&seen);
    let watch = Watch::new(move |observed| {
        let output = postcard::from_bytes(observed).unwrap();
        shared.lock().unwrap().push(output);
        output != forbidden
    });
    let mut steps = Counter::test(amounts.iter().copied());
    for step in &mut steps {
        let is_reset = step.action == Action::Reset;
        let deadline_us = if is_reset { 0 } else { 10_000_000 };
        let timing = Some(Timing { earliest_us: 0, deadline_us, hold_us: 0 });
        step.terms = Terms { timing, watch: Some(watch.clone()), ..Terms::default() };
        // The call is accepted.
        step.expect.as_mut().unwrap().extend((!is_reset).then_some(0));
    }
    (steps, seen)
}

fn noisy(ramp: Ramp, share: f64, seed: u64) -> Client {
    open(Cable::usb(LoopBoard::new(ramp)).damaging(share, &Damage::ALL, seed)).unwrap()
}

#[test]
fn each_reading_is_judged_once_and_in_order_however_bad_the_link() {
    for seed in 0..20 {
        let (steps, seen) = test(&[300, 1, 2, 200], -1);
        let mut target = noisy(Ramp::by_the_harness(), 0.2, seed);
        assert_eq!(verdict(&mut target, &steps), (5, End::Done));
        let outcomes = [300, 301, 303];
        let on_the_way: Vec<_> = (1..503).filter(|it| !outcomes.contains(it)).collect();
        assert_eq!(*seen.lock().unwrap(), on_the_way);
    }
}

#[test]
fn one_forbidden_reading_ends_its_own_step_though_the_target_has_gone_on() {
    for seed in 0..40 {
        let (steps, _) = test(&[3; 30], 41);
        let mut target = noisy(Ramp::by_the_harness(), 0.3, seed);
        let observed = [Counter::encode(41), vec![0]].concat();
        let reading = Reading { observed, at_us: 200, glitch: None };
        assert_eq!(verdict(&mut target, &steps), (14, End::Forbidden(reading)));
        assert_eq!(verdict(&mut target, &steps[..5]), (5, End::Done));
    }
}

#[test]
fn a_loop_in_real_time_has_every_reading_judged_or_does_not_pass() {
    let (mut caught, mut lost) = (0, 0);
    for seed in 0..60 {
        let (steps, _) = test(&[400], 350);
        match verdict(&mut noisy(Ramp::by_the_board(2_000), 0.03, seed), &steps) {
            (1, End::Forbidden(_)) => caught += 1,
            (_, end) => {
                assert_interrupted(&end, "never judged");
                lost += 1;
            }
        }
    }
    assert!(caught > lost, "{caught} caught, {lost} lost");
}

#[test]
fn a_loop_in_real_time_needs_a_link_that_keeps_up_and_no_quick_answer() {
    let (steps, seen) = test(&[400], -1);
    let distant =
        Cable::new(Box::new(LoopBoard::new(Ramp::by_the_board(1_000))), 115_200, SECOND / 10);
    assert_eq!(verdict(&mut open(distant).unwrap(), &steps), (2, End::Done));
    assert_eq!(*seen.lock().unwrap(), Vec::from_iter(1..400));

    let mut target = noisy(Ramp::by_the_board(100), 0.0, 0);
    assert_interrupted(&verdict(&mut target, &steps).1, "faster than the link could carry");
}

#[test]
fn a_step_that_is_not_watched_sends_no_readings() {
    let (mut steps, seen) = test(&[3, 400, 3], 200);
    steps[2].terms.watch = None;
    let mut target = noisy(Ramp::by_the_board(100), 0.0, 0);
    assert_eq!(verdict(&mut target, &steps), (4, End::Done));
    assert_eq!(*seen.lock().unwrap(), [1, 2, 404, 405]);
}

#[test]
fn steps_with_readings_are_pipelined() {
    let virtual_time = |amount, is_watched: bool| {
        let (mut steps, _) = test(&[amount; 1000], -1);
        steps.iter_mut().for_each(|step| drop(step.terms.watch.take_if(|_| !is_watched)));
        let board = LoopBoard::new(Ramp::by_the_harness());
        let uptime = board.uptime();
        assert_eq!(verdict(&mut open(Cable::usb(board)).unwrap(), &steps), (1001, End::Done));
        *uptime.lock().unwrap()
    };
    assert_eq!(virtual_time(1, true), virtual_time(1, false), "there is nothing to send");
    let (watched, unwatched) = (virtual_time(2, true), virtual_time(2, false));
    println!("1,000 steps with a reading each take {watched:?}, and {unwatched:?} without");
    assert!(watched < 2 * unwatched);
}
