//! What is stored comes back, and what is not a store is left alone.

use hil_run::store::{Outcome, last_results};
use rusqlite::Connection;

use super::*;

fn count(shelf: &Shelf, table: &str) -> i64 {
    let query = format!("SELECT count(*) FROM {table}");
    Connection::open(&shelf.path).unwrap().query_row(&query, [], |row| row.get(0)).unwrap()
}

#[test]
fn every_planned_test_has_one_verdict_and_a_killed_run_cannot_pass() {
    use Verdict::{Error, Fail, Pass, Skipped};
    let killed = |script| {
        let mut night = night("a", script);
        night.head.ending = Ending::Open;
        Outcome::of(Shelf::with([night]).open().run(1).unwrap())
    };
    let results = killed("p fp ep ee fe -");
    let verdicts: Vec<_> = results.jobs[0].results.iter().map(|it| it.verdict).collect();
    assert_eq!(verdicts, [Pass, Fail, Pass, Error, Fail, Skipped]);
    assert_eq!((results.jobs[0].flaky(), results.jobs[0].not_run()), (1, 1));
    assert_eq!(killed("p p").conclusion().exit_status(), 3);
}

#[test]
fn a_finished_run_that_has_lost_a_row_cannot_pass() {
    let shelf = Shelf::with([night("a", "p f")]);
    Connection::open(&shelf.path)
        .unwrap()
        .execute("DELETE FROM attempts WHERE test = 't1'", [])
        .unwrap();
    assert_eq!(Outcome::of(shelf.open().run(1).unwrap()).conclusion().exit_status(), 3);
}

#[test]
fn a_later_format_is_refused() {
    let shelf = Shelf::with([night("a", "p")]);
    Connection::open(&shelf.path).unwrap().pragma_update(None, "user_version", 2).unwrap();
    for refused in [Store::open(&shelf.path), Store::create(&shelf.path)] {
        assert!(refused.err().unwrap().to_string().contains("it has format 2"));
    }
}

#[test]
fn another_file_is_neither_read_nor_written() {
    let (database, text) = (Shelf::with([]), Shelf::with([]));
    Connection::open(&database.path).unwrap().execute("CREATE TABLE own (x)", []).unwrap();
    std::fs::write(&text.path, "<testsuites/>").unwrap();
    for path in [&database.path, &text.path] {
        let before = std::fs::read(path).unwrap();
        assert!(Store::create(path).err().unwrap().to_string().contains("not a store"));
        assert_eq!(std::fs::read(path).unwrap(), before);
    }
}

#[test]
fn a_truncated_store_is_called_damaged() {
    let shelf = Shelf::with([night("a", "p")]);
    let bytes = std::fs::read(&shelf.path).unwrap();
    std::fs::write(&shelf.path, &bytes[..bytes.len() / 2]).unwrap();
    let error = Store::open(&shelf.path).and_then(|store| store.run(1)).err().unwrap();
    assert!(error.to_string().contains("damaged"), "{error}");
}

#[test]
fn runs_that_start_at_once_lose_nothing_and_share_their_documents() {
    let shelf = Shelf::with([]);
    std::thread::scope(|scope| {
        (0..8).for_each(|_| drop(scope.spawn(|| shelf.add(night("a", "p p f")))))
    });
    assert_eq!(["runs", "attempts", "documents"].map(|table| count(&shelf, table)), [8, 24, 2]);
}

#[test]
fn forgetting_keeps_the_newest_runs_whole() {
    let shelf = Shelf::with([night("a", "p"), night("a", "p f"), night("a", "f f")]);
    assert_eq!(shelf.open().forget(1).unwrap(), 2);
    assert_eq!(
        ["runs", "boards", "results", "documents"].map(|it| count(&shelf, it)),
        [1, 1, 2, 2]
    );
    assert_eq!(Outcome::of(shelf.open().run(3).unwrap()).count(Verdict::Fail), 2);
}

#[test]
fn the_last_result_is_the_newest_that_says_something() {
    let shelf = Shelf::with([]);
    assert!(last_results(&shelf.path, "door", None).unwrap().is_empty());
    [night("a", "f f f"), night("b", "p e -")].into_iter().for_each(|night| shelf.add(night));
    let mut last = last_results(&shelf.path, "door", Some("bench")).unwrap();
    last.sort_by_key(|last| last.result.id.clone());
    let verdicts: Vec<_> = last.iter().map(|last| last.result.verdict).collect();
    assert_eq!(verdicts, [Verdict::Pass, Verdict::Fail, Verdict::Fail]);
    assert!(last_results(&shelf.path, "door", Some("other")).unwrap().is_empty());
}
