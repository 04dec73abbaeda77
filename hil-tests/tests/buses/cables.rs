//! Lines are lost, repeated, damaged and delayed, and the cable is cut. No verdict may be wrong.

use std::ops::Range;
use std::sync::Mutex;

use crate::{Peer, bench_with_replies};

/// Shorter than some of the cable's delays.
const TIMEOUT_MS: u32 = 500;
/// A run mostly waits.
const AT_ONCE: usize = 10;

/// Even seeds have the correct device. Returns how many runs had each exit status, for either.
fn runs(device: &str, mapping: &str, seeds: Range<u64>) -> [[usize; 4]; 2] {
    let (seeds, counts) = (Mutex::new(seeds), Mutex::new([[0; 4]; 2]));
    let next = || seeds.lock().unwrap().next();
    let run = |seed: u64| {
        let (folder, is_faulty) = (bench_with_replies(TIMEOUT_MS), seed % 2 == 1);
        let peer =
            Peer::start(&folder, device, if is_faulty { "generous" } else { "none" }, Some(seed));
        let run = peer.run(&folder, mapping, "--allow-invalid --json");
        let is_right = if is_faulty { run.status != 0 } else { run.json()["failed"] == 0 };
        assert!(is_right && run.status != 2, "seed {seed}:\n{}\n{}", run.stdout, run.stderr);
        counts.lock().unwrap()[usize::from(is_faulty)][run.status as usize] += 1;
    };
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| std::iter::from_fn(next).for_each(run));
        }
    });
    counts.into_inner().unwrap()
}

fn a_hundred_runs(device: &str, mapping: &str) {
    let [correct, faulty] = runs(device, mapping, 0..100);
    println!(
        "{mapping}: exit statuses 0 to 3 of the correct device {correct:?}, of the faulty {faulty:?}"
    );
    assert!(correct[0] > 0 && faulty[1] > 0, "the cable leaves no verdict at all");
    assert!(correct[3] > 0, "the cable does no harm");
}

#[test]
#[ignore = "slow: 100 runs"]
fn a_bad_cable_gives_no_wrong_verdict_over_can() {
    a_hundred_runs("tank", "tank.can.toml");
}

#[test]
#[ignore = "slow: 100 runs"]
fn a_bad_cable_gives_no_wrong_verdict_over_uds() {
    a_hundred_runs("server", "tank.uds.toml");
}
