//! Splitting a suite, and putting it together again.

use hil_run::store::{Choice, Outcome};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn shards_are_disjoint_complete_and_balanced(
        steps in prop::collection::vec(prop_oneof![9 => 1..10usize, 1 => 1..1_000usize], 0..200),
        count in 1..20usize,
    ) {
        let shards: Vec<_> = (1..=count).map(|index| Shard { index, count }.positions(&steps)).collect();
        let mut all = shards.concat();
        all.sort_unstable();
        prop_assert!(all.into_iter().eq(0..steps.len()));
        prop_assert!(shards.iter().all(|shard| shard.is_sorted()));
        // No shard could be evened out by handing its shortest test to the lightest one.
        let load = |shard: &Vec<usize>| shard.iter().map(|&test| steps[test]).sum::<usize>();
        let lightest = shards.iter().map(load).min().unwrap();
        for shard in &shards {
            prop_assert!(load(shard) - lightest <= shard.iter().map(|&it| steps[it]).min().unwrap_or(0));
        }
    }
}

/// Hosts with different builds of one release must agree.
#[test]
fn the_split_is_pinned() {
    let shard = |index| Shard { index, count: 3 }.positions(&[2, 9, 2, 4, 4, 1, 3]);
    assert_eq!([1, 2, 3].map(shard), [vec![1], vec![3, 5, 6], vec![0, 2, 4]]);
}

#[test]
fn slips_in_a_shard_are_explained() {
    let slips = [
        ("0/4", "from 1"),
        ("5/4", "1 to 4"),
        ("1/0", "at least"),
        ("2", "I/N"),
        ("1/99999", "most"),
    ];
    for (text, words) in slips {
        assert!(text.parse::<Shard>().unwrap_err().contains(words), "{text}");
    }
}

fn shard(text: &str, script: &'static str) -> Night {
    let mut night = night("a", script);
    night.head.shard = text.parse().unwrap();
    night
}

fn merged(shelves: &[Shelf]) -> Result<Outcome, String> {
    let paths: Vec<_> = shelves.iter().map(|shelf| shelf.path.clone()).collect();
    Choice::default().outcome(&paths).map_err(|error| error.message)
}

#[track_caller]
fn check_refused(change: impl FnOnce(&mut Night), words: &str) {
    let mut second = shard("2/2", "p p");
    change(&mut second);
    let error = merged(&[Shelf::with([shard("1/2", "p p")]), Shelf::with([second])]).unwrap_err();
    assert!(error.contains(words), "{error}");
}

#[test]
fn shards_that_do_not_belong_together_are_refused() {
    check_refused(|it| it.head.shard.index = 1, "twice");
    check_refused(|it| it.head.shard.count = 3, "numbers of shards");
    check_refused(|it| it.head.label = Some("7".into()), "labels");
    check_refused(|it| it.head.tool = "9.9.9".into(), "releases");
    check_refused(|it| it.job.name = "other".into(), "jobs");
    check_refused(|it| it.job.model_hash = "other".into(), "model");
    check_refused(|it| it.job.suite_hash = "other".into(), "suite");
    check_refused(|it| it.job.oracle_hash = "other".into(), "oracles");
    check_refused(|it| it.job.selection_hash = "other".into(), "selection");
    check_refused(|it| it.build = "b", "firmware");
    check_refused(|it| it.script = "p", "each test once");
}

#[test]
fn with_more_shards_than_tests_the_empty_ones_fail_alone_and_pass_together() {
    let shelves = ["3/3", "1/3", "2/3"].map(|text| Shelf::with([shard(text, "p p")]));
    assert_eq!(Outcome::of(shelves[0].open().run(1).unwrap()).conclusion().exit_status(), 3);
    let results = merged(&shelves).unwrap();
    assert_eq!((results.count(Verdict::Pass), results.conclusion().exit_status()), (2, 0));
}

#[test]
fn an_unfinished_shard_keeps_the_whole_from_passing() {
    let mut killed = shard("2/2", "p -");
    killed.head.ending = Ending::Open;
    assert_eq!(
        merged(&[Shelf::with([shard("1/2", "p p"), killed])]).unwrap().conclusion().exit_status(),
        3
    );
}

#[test]
fn an_older_shard_does_not_fill_in_for_a_missing_one() {
    let shelf = Shelf::with(["1/2", "2/2", "1/2"].map(|text| shard(text, "p p")));
    assert_eq!(merged(&[shelf]).unwrap_err(), "shard 2 of 2 is missing");
}

#[test]
fn under_a_label_a_shard_may_be_run_again() {
    let labelled = |(text, script)| {
        let mut night = shard(text, script);
        night.head.label = Some("pipeline 7".to_owned());
        night
    };
    let shelf = Shelf::with([("1/2", "e e"), ("2/2", "p p"), ("1/2", "p p")].map(labelled));
    assert_eq!(merged(&[shelf]).unwrap().conclusion().exit_status(), 0);
}
