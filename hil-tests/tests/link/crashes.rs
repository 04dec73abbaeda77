//! Crashes, hangs and restarts: a step is blamed, unless there is evidence against the rig.

use std::collections::VecDeque;
use std::mem::discriminant;

use hil_harness::Cause;
use hil_link::TargetSettings;
use hil_tests::sim::{Damage, Plug, add, reset, run_tests};

use super::*;

/// Runs three tests, of which the second adds 13 in its fourth step, and returns how that ended.
#[track_caller]
fn end_of_the_unlucky_test(board: &Board) -> End {
    let tests = [Counter::test(1..8), Counter::test(11..18), Counter::test(1..8)];
    match &run_tests(&mut connect(board), &tests).unwrap()[..] {
        [(8, End::Done), (3, end), (8, End::Done)] => end.clone(),
        verdicts => panic!("{verdicts:?}"),
    }
}

#[test]
fn a_recorded_panic_has_its_line_and_message_and_needs_no_replay() {
    let message = "the interlock relay does not answer, and this message spans several frames";
    let board = unlucky(Hardware::default(), Event::Panics(message));
    let expected = format!("panicked at src/counter.rs:42: {message}");
    assert_eq!(end_of_the_unlucky_test(&board), End::Crashed(expected));
    assert_eq!(count(&board, Call::Add(13)), 1);
}

#[test]
fn a_recorded_fault_has_its_address() {
    let board = unlucky(Hardware::default(), Event::Faults { pc: 0x1a2c });
    assert_eq!(end_of_the_unlucky_test(&board), End::Crashed("hard fault at 0x00001a2c".into()));
}

#[test]
fn a_panic_is_found_although_the_board_boots_slower_than_the_deadline() {
    let board = unlucky(Hardware { boot: 2 * SECOND, ..Hardware::default() }, Event::Panics("no"));
    let expected = End::Crashed("panicked at src/counter.rs:42: no".into());
    assert_eq!(end_of_the_unlucky_test(&board), expected);
}

#[test]
fn without_a_recorder_replays_find_the_step() {
    let board = unlucky(without_recorder(), Event::Panics("unheard"));
    let expected = End::Restarted("the target restarted (software reset)".into());
    assert_eq!(end_of_the_unlucky_test(&board), expected);
}

#[test]
fn a_replay_repeats_the_earlier_runs_of_its_test() {
    let board = unlucky(without_recorder(), Event::Hangs);
    let mut target = connect(&board);
    run(&mut target, &[reset(), add(1, Some(1)), reset(), add(2, None)]);
    assert_eq!(verdict(&mut target, &[add(3, Some(5)), add(13, Some(18))]), (1, End::Hung));
    let replay = [Call::Reset, Call::Add(2), Call::Add(3), Call::Add(13), Call::ResetLine];
    assert!(board.journal().ends_with(&replay), "{:?}", board.journal());
}

#[test]
fn a_hang_needs_at_most_one_replay_and_later_ones_cost_one_deadline() {
    for (hardware, resets) in [(Hardware::default(), 3), (without_recorder(), 4)] {
        let board = unlucky(hardware, Event::Hangs);
        let verdicts = run_tests(&mut connect(&board), &vec![Counter::test(11..18); 3]).unwrap();
        assert_eq!(verdicts, vec![(3, End::Hung); 3]);
        assert_eq!(count(&board, Call::ResetLine), resets);
        assert!(board.uptime() < 6 * SECOND);
    }
}

#[test]
fn a_step_that_returns_too_late_has_hung() {
    for reset_line in [true, false] {
        let hardware = Hardware { reset_line, ..Hardware::default() };
        assert_eq!(
            end_of_the_unlucky_test(&unlucky(hardware, Event::Takes(3 * SECOND))),
            End::Hung
        );
    }
}

#[test]
fn the_firmwares_watchdog_ends_a_hang_whether_short_or_long() {
    for period in [SECOND / 4, 8 * SECOND] {
        let hardware =
            Hardware { watchdog: Some(period), reset_line: false, ..Hardware::default() };
        let ran = run(&mut connect(&unlucky(hardware, Event::Hangs)), &Counter::test(11..18));
        assert_eq!((ran.passed, ran.end), (3, End::Hung));
        assert_says(&ran.logs[0].text, "watchdog");
    }
}

#[test]
fn a_hang_that_a_reset_does_not_cure_gets_a_power_cycle() {
    let board = unlucky(Hardware { power_switch: true, ..Hardware::default() }, Event::LatchesUp);
    assert_eq!(end_of_the_unlucky_test(&board), End::Hung);
    let cure = [Call::Add(13), Call::ResetLine, Call::PowerCycle, Call::Reset];
    assert!(board.journal().windows(4).any(|calls| calls == cure));
}

#[test]
fn the_commands_of_hil_toml_run_in_order_before_hil_gives_up() {
    let folder = tempfile::tempdir().unwrap();
    let command = |script: &str| Some(["sh", "-c", script].map(String::from).to_vec());
    let settings = TargetSettings {
        reset: command("echo reset >> log; exit 1"),
        power_cycle: command("echo power >> log"),
        ..TargetSettings::default()
    };
    let options = hil_link::LinkOptions { base_dir: folder.path().into(), ..Counter::options() };
    let link = Box::new(Cable::usb(unlucky(Hardware::default(), Event::Hangs)));
    let mut target = Client::attach(&settings, link, None, options).unwrap();

    let mut passed = 0;
    let steps = [Counter::test(1..8), Counter::test([13])].concat();
    assert_eq!(target.run(&steps, &mut |count| passed = count).unwrap().end, End::Hung);
    let error = target.run(&[reset()], &mut |_| {}).unwrap_err();
    assert_says(&error, "a reset, then a power cycle did not bring it back");
    assert_eq!(std::fs::read_to_string(folder.path().join("log")).unwrap(), "reset\npower\n");
    assert_eq!(passed, 8);
}

#[test]
fn a_hang_that_nothing_can_end_fails_its_step_and_then_the_rig() {
    let board = unlucky(Hardware { reset_line: false, ..Hardware::default() }, Event::Hangs);
    let mut target = connect(&board);
    run(&mut target, &Counter::test([12]));
    assert_eq!(verdict(&mut target, &[add(13, Some(25))]), (0, End::Hung));
    assert_says(target.run(&[reset()], &mut |_| {}).unwrap_err(), "waiting did not bring it back");
    assert_says(target.close().unwrap_err(), "did not confirm its safe state");
}

/// What is said of a step that failed by a crash or a hang.
#[track_caller]
fn account(ran: &Ran) -> String {
    match &ran.end {
        End::Crashed(account) => account.clone(),
        End::Hung => ran.logs.last().unwrap().text.clone(),
        end => panic!("{end:?}"),
    }
}

#[test]
fn a_crash_a_hang_or_a_restart_that_happens_only_once_is_a_failure() {
    let wired = Hardware::default();
    let unwired = Hardware { reset_line: false, ..Hardware::default() };
    let guarded = Hardware { watchdog: Some(SECOND / 4), ..unwired.clone() };
    let slow = Hardware { boot: 2 * SECOND, ..Hardware::default() };
    for (hardware, event, words) in [
        (&wired, Event::Hangs, "no answer within 1s"),
        (&slow, Event::Hangs, "no answer within 1s"),
        (&guarded, Event::Hangs, "the watchdog reset the target"),
        (&wired, Event::Takes(SECOND * 3 / 2), "no answer within 1s"),
        (&unwired, Event::Takes(SECOND * 3 / 2), "no answer within 1s"),
        (&unwired, Event::Takes(6 * SECOND), "no answer within 1s"),
        (&wired, Event::Restarts(Cause::Software), "restarted (software reset)"),
        (&wired, Event::Restarts(Cause::Unknown), "the target restarted"),
    ] {
        for recorder in [true, false] {
            let board = unlucky_once(Hardware { recorder, ..hardware.clone() }, event.clone());
            let mut target = connect(&board);
            let ran = run(&mut target, &Counter::test(11..18));
            assert_says(account(&ran), words);
            if recorder && !matches!(event, Event::Takes(_)) {
                assert_eq!(ran.passed, 3, "{event:?}");
            } else {
                assert_says(account(&ran), "did not happen again");
                assert_says(account(&ran), "the step is not known for certain");
            }
            assert_eq!(verdict(&mut target, &Counter::test(11..18)), (8, End::Done));
        }
    }
}

#[test]
fn a_hang_in_a_reset_fails_the_reset() {
    let mut resets = 0;
    let script = move |call| {
        resets += usize::from(call == Call::Reset);
        (call == Call::Reset && resets == 2).then_some(Event::Hangs)
    };
    let mut target = connect(&Board::new(Hardware::default(), Counter::default(), script));
    let verdicts = run_tests(&mut target, &vec![Counter::test(1..4); 3]).unwrap();
    assert_eq!(verdicts, [(4, End::Done), (0, End::Hung), (4, End::Done)]);
}

/// A board on which each event happens once, in turn, when its amount is added.
fn beset<const N: usize>(hardware: Hardware, events: [(i32, Event); N]) -> Board {
    let mut events = VecDeque::from(events);
    let script = move |call| Some(events.pop_front_if(|(at, _)| call == Call::Add(*at))?.1);
    Board::new(hardware, Counter::default(), script)
}

#[test]
fn a_brown_out_clears_no_crash_before_or_in_a_replay() {
    let brown_out = (13, Event::Restarts(Cause::BrownOut));
    for amount in [11, 13, 15] {
        let panic = (amount, Event::Panics("race"));
        for events in [[brown_out.clone(), panic.clone()], [panic, brown_out.clone()]] {
            let mut target = connect(&beset(without_recorder(), events));
            run(&mut target, &[reset()]);
            let ran = run(&mut target, &Counter::test(11..18)[1..]);
            assert_says(account(&ran), "software reset");
            assert_says(account(&ran), "brown-out");
        }
    }
}

#[test]
fn a_crash_in_the_steps_that_lead_a_replay_in_is_a_failure() {
    let events = [(13, Event::Restarts(Cause::BrownOut)), (12, Event::Panics("race"))];
    let mut target = connect(&beset(Hardware::default(), events));
    run(&mut target, &Counter::test([12]));
    assert_says(account(&run(&mut target, &[add(13, Some(25))])), "race");
}

#[test]
fn a_restart_that_an_oracle_could_accept_does_not_hide_a_hang() {
    let restart = (13, Event::Restarts(Cause::Software));
    let board = beset(without_recorder(), [(12, Event::Hangs), restart.clone(), restart]);
    let ran = run(&mut connect(&board), &Counter::test(11..18));
    assert_says(account(&ran), "before a replay: no answer");
}

#[test]
fn a_watchdog_reset_between_two_runs_fails_the_next_step() {
    let board = Board::sound();
    let mut target = connect(&board);
    run(&mut target, &Counter::test([1]));
    board.restart(Cause::Watchdog);
    let ran = run(&mut target, &Counter::test([1]));
    assert_says(account(&ran), "the watchdog reset the target; no step was running");
}

#[test]
fn what_the_rig_does_once_is_neither_a_pass_nor_a_failure() {
    for (cause, words) in [
        (Cause::BrownOut, "restarted (brown-out)"),
        (Cause::PowerOn, "restarted (power-on)"),
        (Cause::Pin, "restarted (reset pin)"),
    ] {
        let board = unlucky_once(Hardware::default(), Event::Restarts(cause));
        let mut target = connect(&board);
        let ran = run(&mut target, &Counter::test(11..18));
        assert!(ran.passed <= 3);
        assert_interrupted(&ran.end, words);
        assert_eq!(board.journal().last(), Some(&Call::SafeState));
        assert_eq!(verdict(&mut target, &Counter::test(11..18)), (8, End::Done));
    }
}

#[test]
fn a_panic_that_happens_only_once_is_a_failure() {
    let board = unlucky_once(Hardware::default(), Event::Panics("race"));
    assert!(matches!(end_of_the_unlucky_test(&board), End::Crashed(_)));
}

#[test]
fn a_mismatch_on_a_replay_does_not_hide_the_restart_before_it() {
    let mut once = Some(Event::Restarts(Cause::BrownOut));
    let script = move |call| once.take_if(|_| call == Call::Add(13));
    let board = Board::new(Hardware::default(), Counter::miscounting(14), script);
    let ran = run(&mut connect(&board), &Counter::test(11..18));
    assert_eq!((ran.passed, ran.end), (4, End::Mismatch(Counter::encode(51))));
    assert_says(&ran.logs[0].text, "brown-out");
}

#[test]
fn restarts_at_different_steps_blame_none_of_them() {
    let mut unlucky = vec![15, 14, 13];
    let script = move |call| {
        let struck = unlucky.pop_if(|&mut amount| call == Call::Add(amount));
        struck.map(|_| Event::Restarts(Cause::BrownOut))
    };
    let board = Board::new(Hardware::default(), Counter::default(), script);
    assert_interrupted(&run(&mut connect(&board), &Counter::test(11..18)).end, "brown-out");
}

#[test]
fn a_step_that_always_browns_the_board_out_is_blamed() {
    let board = unlucky(Hardware::default(), Event::Restarts(Cause::BrownOut));
    let expected = End::Crashed("the target restarted (brown-out)".into());
    assert_eq!(end_of_the_unlucky_test(&board), expected);
}

#[test]
fn an_earlier_panic_is_not_held_against_a_later_test() {
    let (board, plug) = (unlucky(Hardware::default(), Event::Panics("old")), Plug::default());
    let mut target = open(Cable::usb(board).with_plug(&plug)).unwrap();
    assert!(matches!(run(&mut target, &Counter::test([13])).end, End::Crashed(_)));
    plug.pull_for(2 * SECOND);
    assert_interrupted(&run(&mut target, &[reset()]).end, "no answer");
}

#[test]
fn damage_does_not_move_the_blame() {
    let tests = [Counter::test(1..8), Counter::test(11..18), Counter::test(1..8)];
    for event in [Event::Hangs, Event::Panics("no")] {
        for hardware in [Hardware::default(), without_recorder()] {
            let verdicts = |share, seed| {
                let cable = Cable::usb(unlucky(hardware.clone(), event.clone()));
                let mut target = open(cable.damaging(share, &Damage::ALL, seed)).unwrap();
                let verdicts = run_tests(&mut target, &tests).unwrap().into_iter();
                // A crash's text quotes the last prints, and some of the damage is prints.
                verdicts.map(|(step, end)| (step, discriminant(&end))).collect::<Vec<_>>()
            };
            let clean = verdicts(0.0, 0);
            for seed in 0..50 {
                assert_eq!(verdicts(0.1, seed), clean, "{event:?}, seed {seed}");
            }
        }
    }
}
