//! The application's own prints share the line with the frames.

use hil_harness::wire::LOG_MARKER;

use super::*;

/// Three tests of three steps each, of which the second adds 13.
fn three_tests() -> Vec<Step> {
    [Counter::test([1, 2]), Counter::test([12, 13]), Counter::test([1, 2])].concat()
}

#[test]
fn banners_and_stray_nuls_do_no_harm() {
    let banner = b"\0\0\xff\xfeU-Boot 2024.01\r\n\0\x03door v1.2 ready\r\nno newline";
    let board =
        Board::new(Hardware { banner, ..Hardware::default() }, Counter::default(), |_| None);
    let ran = run(&mut connect(&board), &three_tests());
    assert_eq!((ran.passed, ran.end), (9, End::Done));
    assert!(ran.logs.iter().any(|log| log.text.ends_with("U-Boot 2024.01")), "{:?}", ran.logs);
}

#[test]
fn a_print_goes_to_its_test_and_cannot_steer_the_terminal() {
    let board = unlucky(Hardware::default(), Event::Prints(b"\x1b[2Jmotor stalled\r\n".to_vec()));
    let ran = run(&mut connect(&board), &three_tests());
    let [log] = &ran.logs[..] else { panic!("{:?}", ran.logs) };
    assert_eq!((log.step, log.text.as_str()), (3, r"\u{1b}[2Jmotor stalled"));
}

#[test]
fn logs_that_run_ahead_of_the_frames_are_sorted_by_their_markers() {
    let mut steps = 0..;
    let board = Board::new(Hardware::default(), Counter::default(), move |call| {
        let number = steps.next().unwrap();
        match call {
            Call::Reset => Some(Event::Logs(format!("{LOG_MARKER}{number}"))),
            _ => (call == Call::Add(13)).then(|| Event::Logs("WARN unlucky".to_owned())),
        }
    });
    let mut target = connect(&board);
    for _ in 0..2 {
        let ran = run(&mut target, &three_tests());
        let [log] = &ran.logs[..] else { panic!("{:?}", ran.logs) };
        assert_eq!((log.step, log.text.as_str()), (3, "WARN unlucky"));
    }
}

#[test]
fn a_flood_of_prints_changes_no_verdict_and_only_its_end_is_kept() {
    let flood = |_| Some(Event::Prints(b"tick\n".repeat(1000)));
    let board = Board::new(Hardware::default(), Counter::miscounting(50), flood);
    let ran = run(&mut open(board).unwrap(), &Counter::test(1..60));
    assert_eq!((ran.passed, ran.end), (50, End::Mismatch(Counter::encode(1276))));
    assert_eq!(ran.logs.len(), 20_001);
    assert_eq!(ran.logs[0].text, "(31000 earlier lines were dropped)");
}

#[test]
fn prints_that_fill_a_slow_line_are_not_taken_for_a_hang() {
    // Each step prints for 0.4 s, and a batch for several times the deadline.
    let flood = |_| Some(Event::Prints(b"tick\n".repeat(1000)));
    let board = Board::new(Hardware::default(), Counter::default(), flood);
    assert_eq!(verdict(&mut connect(&board), &Counter::test(1..20)), (20, End::Done));
}
