//! A stored run of very many tests.

use hil_run::runner::{TestResult, Verdict};
use hil_run::store::{
    Attempt, ClassEntry, Ending, JobHead, JobRecord, Link, Origin, Plan, RunHead, Shard, Snapshot,
    Store, TestRecord,
};

pub const TESTS: usize = 100_000;

/// Stores the tests of `real` again and again, under new ids, as further members of their classes.
pub fn repeat(real: &JobRecord, mut store: Store) {
    let rounds = TESTS.div_ceil(real.tests.len());
    let ids = |id: &str| (0..rounds).map(|round| format!("{id}.{round}")).collect::<Vec<_>>();
    let copy = |position: usize| {
        let result = &real.tests[position % real.tests.len()].attempts[0].result;
        TestResult {
            id: format!("{}.{}", result.id, position / real.tests.len()),
            ..result.clone()
        }
    };
    let planned = |position| {
        let unrun = TestResult {
            verdict: Verdict::Skipped,
            calls: Vec::new(),
            differences: Vec::new(),
            timeline: None,
            chain: None,
            ..copy(position)
        };
        TestRecord { position, unrun, attempts: Vec::new() }
    };
    let class = |class: &ClassEntry| ClassEntry {
        tests: class.tests.iter().flat_map(|it| ids(it)).collect(),
        ..class.clone()
    };
    let mut snapshot = Snapshot {
        classes: real.snapshot.classes.iter().map(class).collect(),
        ..real.snapshot.clone()
    };
    for requirement in &mut snapshot.requirements {
        let links = |Link { class, test }: Link| {
            test.into_iter().flat_map(|it| ids(&it)).map(move |it| Link { class, test: Some(it) })
        };
        requirement.links =
            std::mem::take(&mut requirement.links).into_iter().flat_map(links).collect();
    }
    let head = JobHead { selected: TESTS, ..real.head.clone() };
    let plan = Plan::of(head, real.boards.clone(), (0..TESTS).map(planned).collect(), snapshot);
    let mut run = RunHead::new(Origin::Rig, Shard::WHOLE, None, true);
    store.begin(&mut run, &[plan]).unwrap();
    let journal = store.journal(&run, None);
    (0..TESTS).for_each(|test| journal.attempt(0, test, Attempt { board: 0, result: copy(test) }));
    real.remarks.iter().for_each(|remark| journal.remark(0, remark.clone()));
    journal.finish(Ending::Finished).unwrap();
}
