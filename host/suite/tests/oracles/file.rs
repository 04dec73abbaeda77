//! What people have written stays, whoever else writes.

use std::os::unix::fs::PermissionsExt;

use hil_suite::oracle::{Change, Decision, Entry, Signature, Subject};

use crate::{Folder, Lift, REFUSE, clause, set};

const BY_HAND: &str = "# Reviewed on the test tower.
format = 1

# ---- travel ----

# See hazard 12.
[[oracle]]
operation = 'go'
clause    = 'to:0..top'   # both ends
given     = { top = 5 }
decision  = 'survive'     # for now
author    = 'model-labelled'
date      = 2026-01-31
rationale = '''
Two lines,
of reasons.'''
# The end.
";

fn entry(clause: &str, rationale: &str) -> Entry {
    let subject = Subject {
        operation: "go".to_owned(),
        clause: clause.to_owned(),
        given: Default::default(),
        class: None,
    };
    Entry { subject, decision: REFUSE, signature: Signature::today("model-labelled", rationale) }
}

#[test]
fn comments_layout_line_ends_and_permissions_survive() {
    let lift = Lift::edited(&[]);
    for line_end in ["\n", "\r\n"] {
        let (folder, text) = (Folder::new(), BY_HAND.replace('\n', line_end));
        folder.write(format!("\u{feff}{text}"));
        std::fs::set_permissions(folder.path(), std::fs::Permissions::from_mode(0o664)).unwrap();
        let mut review = lift.review(&folder);
        assert_eq!(review.oracles.warnings(), [""; 0]);
        set(&mut review, &clause("n : 1..3"), Decision::Waive, false).unwrap();
        assert!(folder.text().starts_with(&text), "{}", folder.text());
        assert_eq!(folder.path().metadata().unwrap().permissions().mode() & 0o777, 0o664);

        set(&mut review, &clause("to : 0..top"), REFUSE, true).unwrap();
        assert!(
            ["# See hazard 12.", "# both ends", "decision  = \"refuse\"     # for now"]
                .iter()
                .all(|it| folder.text().contains(it))
        );

        review.file.remove(&clause("to : 0..top")).unwrap();
        assert!(
            ["test tower", "- travel -", "n : 1..3"].iter().all(|it| folder.text().contains(it)),
            "{}",
            folder.text()
        );
        assert!(!folder.text().contains("hazard") && folder.file().unwrap().entries().count() == 1);
    }
}

#[test]
fn any_text_comes_back_as_it_was_entered() {
    let folder = Folder::new();
    let new = entry("a \\/ b = \"c\"", "\"\"\"\n[[oracle]] ''' \u{1b}[2J é");
    folder.file().unwrap().change(&[Change { old: None, new: Some(new.clone()) }]).unwrap();
    assert_eq!(folder.file().unwrap().entries().collect::<Vec<_>>(), [&new]);
}

#[test]
fn writers_at_once_lose_nothing_and_a_reader_never_sees_half() {
    let (folder, writers, each) = (&Folder::new(), 4, 12);
    let before = &folder.file().unwrap();
    std::thread::scope(|scope| {
        for writer in 0..writers {
            scope.spawn(move || {
                for number in 0..each {
                    before
                        .change(&[Change {
                            old: None,
                            new: Some(entry(&format!("{writer} < {number}"), "so")),
                        }])
                        .unwrap();
                    assert!(folder.file().unwrap().entries().count() > number);
                }
            });
        }
    });
    assert_eq!(folder.file().unwrap().entries().count(), writers * each);
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 1);
}

#[test]
fn of_two_who_decide_the_same_the_second_is_told() {
    let (folder, lift, which) = (Folder::new(), Lift::edited(&[]), clause("n : 1..3"));
    let (mut first, mut second) = (lift.review(&folder), lift.review(&folder));
    set(&mut first, &which, Decision::Waive, false).unwrap();
    let refusal = |review: &mut _| {
        set(review, &which, REFUSE, true).unwrap_err().diagnostics.remove(0).message
    };
    assert!(refusal(&mut second).contains("has already decided"));

    let mut second = lift.review(&folder);
    set(&mut first, &which, Decision::Reset, true).unwrap();
    assert!(refusal(&mut second).contains("changed meanwhile"));
    assert!(folder.text().contains("\"reset\"") && !folder.text().contains("\"refuse\""));
}

#[test]
fn a_mistake_has_its_line_and_the_file_is_left_alone() {
    let folder = Folder::new();
    let before = folder.file().unwrap();
    let mistakes = [
        (("format = 1", "format = 2\nnew_key = 1"), 2, "of format 1"),
        (("'survive'", "'ignore'"), 11, "unknown variant"),
        (("'survive'", "'values'"), 7, "needs `values`"),
        (("given ", "gvien "), 10, "unknown field `gvien`"),
        (("'model-labelled'", "' '"), 7, "needs an author"),
        (("date      = 2026-01-31", ""), 7, "missing field `date`"),
        (("# The end.", "<<<<<<< HEAD"), 17, "finish the merge"),
    ];
    for ((old, new), line, why) in mistakes {
        let text = BY_HAND.replace(old, new);
        folder.write(&text);
        let rejected = folder.file().unwrap_err();
        let error = &rejected.diagnostics[0];
        assert!(format!("{error:?}").contains(why), "{error:?}");
        assert_eq!(rejected.sources.place(error.labels[0].span).line, line, "{why}");
        assert!(before.change(&[Change { old: None, new: Some(entry("a", "so")) }]).is_err());
        assert_eq!(folder.text(), text);
    }
    folder.write(b"# r\xe9vision\n");
    let refusal = before.change(&[Change { old: None, new: Some(entry("a", "so")) }]).unwrap_err();
    assert!(refusal.diagnostics[0].message.contains("not UTF-8"));
}
