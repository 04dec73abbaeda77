//! Lost, flipped, split and repeated bytes change nothing but the time that a run takes.

use hil_link::Traffic;
use hil_tests::sim::{Damage, Plug, add, reset, run_tests};

use super::*;

/// The amount that the faulty counter gets wrong.
const MISCOUNTED: i32 = 77;

struct Record {
    verdicts: Vec<(usize, End)>,
    journal: Vec<Call>,
    traffic: Traffic,
}

/// Runs `tests` random tests of 20 steps on a faulty counter. One in ten ends with a report.
fn record(tests: usize, hardware: Hardware, cable: impl FnOnce(Cable) -> Cable) -> Record {
    let mut random = fastrand::Rng::with_seed(1);
    let tests: Vec<_> = (0..tests)
        .map(|index| {
            let mut test = Counter::test((1..20).map(|_| random.i32(-1000..1000)));
            test[19].expect.take_if(|_| index % 10 == 0);
            test
        })
        .collect();
    let board = Board::new(hardware, Counter::miscounting(MISCOUNTED), |_| None);
    let mut target = open(cable(Cable::usb(board.clone()))).unwrap();
    let verdicts = run_tests(&mut target, &tests).unwrap();
    Record { verdicts, journal: board.journal(), traffic: target.traffic() }
}

#[track_caller]
fn assert_same(damaged: &Record, clean: &Record, case: &str) {
    let differs = damaged.verdicts.iter().zip(&clean.verdicts).find(|(a, b)| a != b);
    assert_eq!(differs, None, "{case}");
    assert!(damaged.journal == clean.journal, "{case}: a step ran twice or was skipped");
}

#[test]
fn a_hundred_thousand_steps_with_one_frame_in_a_hundred_damaged() {
    let clean = record(5100, Hardware::default(), |cable| cable);
    let damaged = record(5100, Hardware::default(), |cable| cable.damaging(0.01, &Damage::ALL, 7));
    assert_same(&damaged, &clean, "1%");

    let steps = damaged.journal.iter().filter(|&&call| call != Call::SafeState).count();
    let faults = damaged.journal.iter().filter(|&&call| call == Call::Add(MISCOUNTED)).count();
    let caught = damaged.verdicts.iter().filter(|(_, end)| matches!(end, End::Mismatch(_))).count();
    let reported = |(_, end): &&(usize, End)| matches!(end, End::Reported(_));
    let resent = damaged.traffic.lost_batches;
    println!("{steps} steps, {resent} batches resent, {caught} of {faults} faults caught");
    assert!(steps >= 100_000 && caught > 20 && caught == faults);
    assert!(damaged.verdicts.iter().filter(reported).count() > 400);
    assert!(clean.traffic.lost_batches == 0 && resent > 40);
}

#[test]
fn each_kind_of_damage_to_one_frame_in_eight() {
    let clean = record(100, Hardware::default(), |cable| cable);
    for (seed, kind) in (0..).zip(Damage::ALL) {
        let damaged =
            record(100, Hardware::default(), |cable| cable.damaging(0.125, &[kind], seed));
        assert_same(&damaged, &clean, &format!("{kind:?}"));
        assert_ne!(damaged.traffic, clean.traffic, "{kind:?} did nothing");
    }
}

#[test]
fn a_uart_that_is_deaf_during_steps_needs_no_setting() {
    let hardware = Hardware { receive_buffer: false, ..Hardware::default() };
    let deaf = record(100, hardware, |cable| cable);
    assert_same(&deaf, &record(100, Hardware::default(), |cable| cable), "no buffer");
    assert!(deaf.traffic.lost_batches > 0);
}

/// Whatever else happens on such a link, a sound controller must not be blamed.
#[test]
fn a_dreadful_link_never_fails_a_sound_controller() {
    let tests = vec![Counter::test(1..20); 20];
    let mut passed = 0;
    for seed in 0..40 {
        let cable = Cable::usb(Board::sound()).damaging(0.5, &[Damage::LoseFrame], seed);
        let verdicts = open(cable).and_then(|mut target| run_tests(&mut target, &tests));
        for (_, end) in verdicts.unwrap_or_default() {
            match end {
                End::Done => passed += 1,
                End::Interrupted(_) => {}
                _ => panic!("seed {seed}: {end:?}"),
            }
        }
    }
    assert!(passed > 600, "only {passed} of 800 tests passed");
}

/// A board whose cable is pulled for `time` when 13 is first added.
fn pulled(time: Duration, step: Duration) -> (Board, Client) {
    let plug = Plug::default();
    let mut hand = Some(plug.clone());
    let hardware = Hardware { reset_line: false, ..Hardware::default() };
    let board = Board::new(hardware, Counter::default(), move |call| {
        if let Some(plug) = hand.take_if(|_| call == Call::Add(13)) {
            plug.pull_for(time);
        }
        Some(Event::Takes(step))
    });
    let target = open(Cable::usb(board.clone()).with_plug(&plug)).unwrap();
    (board, target)
}

#[test]
fn a_cable_pulled_for_good_leaves_the_target_safe_by_itself() {
    let (board, mut target) = pulled(3600 * SECOND, SECOND / 2);
    // Nothing tells this from a hang.
    assert_eq!(run(&mut target, &Counter::test(1..100)).end, End::Hung);
    assert_says(target.run(&[reset()], &mut |_| {}).unwrap_err(), "stopped answering");
    // It stops working through its queue after a second of silence.
    let journal = board.journal();
    assert!(journal.len() <= 17 && journal.ends_with(&[Call::SafeState]), "{journal:?}");
}

#[test]
fn a_cable_pulled_for_a_moment_costs_nothing() {
    let (board, mut target) = pulled(SECOND / 2, Duration::ZERO);
    assert_eq!(verdict(&mut target, &Counter::test(1..100)), (100, End::Done));
    assert_eq!(board.journal().len(), 100);
}

#[test]
fn a_cable_pulled_for_seconds_interrupts_one_test() {
    let (_, mut target) = pulled(5 * SECOND, Duration::ZERO);
    assert_interrupted(&run(&mut target, &Counter::test(1..100)).end, "did not happen again");
    assert_eq!(verdict(&mut target, &Counter::test(1..100)), (100, End::Done));
}

#[test]
fn a_silence_on_a_line_that_loses_most_frames_is_not_the_controllers() {
    for seed in 0..10 {
        let board = unlucky_once(Hardware::default(), Event::Takes(3 * SECOND));
        let cable = Cable::usb(board).damaging(0.5, &[Damage::LoseFrame], seed);
        let mut target = open(cable).unwrap();
        assert_interrupted(&run(&mut target, &Counter::test([13])).end, "loses most frames");
    }
}

#[test]
fn a_link_that_loses_every_long_frame_is_given_up() {
    let cable = Cable::usb(Board::sound()).losing_frames_over(40);
    let mut target = open(cable).unwrap();
    assert_eq!(verdict(&mut target, &[reset(), add(1, Some(1))]), (2, End::Done));
    let error = target.run(&Counter::test(1..100), &mut |_| {}).unwrap_err();
    assert_says(error, "no step has got through");
}
