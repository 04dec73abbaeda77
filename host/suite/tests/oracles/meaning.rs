//! Which calls an entry speaks about, as the model changes.

use std::collections::BTreeMap;

use hil_model::digest;
use hil_suite::oracle::{Decision, Oracles, Policy, Review, Selector, Signature, Standing};

use crate::{Folder, Lift, REFUSE, clause, set};

const SHUT: &str = "open = {} or service = TRUE";

/// The decisions on the cases whose call or broken clause has these words. `?` is none, `!` a stale one.
fn decisions(review: &Review, words: &str) -> Vec<String> {
    let cases = review.cases().into_iter();
    let cases = cases.filter(|case| {
        case.call.call == words || matches!(&case.call.broken[..], [only] if only.contains(words))
    });
    let mut all: Vec<String> = cases
        .map(|case| match case.standing() {
            Standing::Undecided => "?".to_owned(),
            Standing::Stale => "!".to_owned(),
            Standing::Decided => case.applicable.oracles[0].entry.decision.to_string(),
        })
        .collect();
    all.dedup();
    all
}

fn decided() -> Folder {
    let (folder, lift) = (Folder::new(), Lift::edited(&[]));
    for text in ["to : 0..top", SHUT, "sum <= rated"] {
        set(&mut lift.review(&folder), &clause(text), REFUSE, false).unwrap();
    }
    folder
}

fn class_of(review: &Review, call: &str) -> Selector {
    let cases = review.cases();
    let case = cases.iter().find(|case| case.call.call == call && case.call.broken.len() == 1);
    Selector::Class(case.unwrap().class.id.clone())
}

#[test]
fn entries_survive_edits_that_leave_their_clauses_as_they_mean() {
    let folder = decided();
    let edits: [&[(&str, &str)]; 5] = [
        &[("floor := to", "floor := to || /* emptied */ load := 0")],
        &[("to : 0..top & SHUT", "SHUT & to : 0..top & load < 20")],
        &[(SHUT, "service = TRUE or open = {}")],
        &[("{front, rear}", "{front, rear, hatch}"), ("n : 1..3", "n : 1..4")],
        &[("SHUT", "CLOSED"), ("top = 5", "top = 2 + 3")],
    ];
    for edits in edits {
        let lift = Lift::edited(edits);
        let review = lift.review(&folder);
        assert_eq!(review.oracles.warnings(), [""; 0], "{edits:?}");
        assert_eq!(
            ["0..top", "service", "rated"].map(|it| decisions(&review, it)),
            [["refuse"]; 3],
            "{edits:?}"
        );
    }
}

#[test]
fn an_entry_goes_stale_with_its_clause_a_constant_a_definition_or_a_local() {
    let folder = decided();
    let changes = [
        (("to : 0..top &", "to : 1..top &"), "..top", "has no clause `to : 0..top`"),
        (("top = 5", "top = 6"), "0..top", "`top` was 5, and is 6"),
        (
            ("service = TRUE)", "service = FALSE)"),
            "service",
            "has no clause `open = {} or service = TRUE`",
        ),
        (
            ("load + n IN", "load + 2 * n IN"),
            "rated",
            "`sum` was sum = load + n, and is sum = load + 2 * n",
        ),
        (("board(n)", "enter(n)"), "rated", "has no operation `board`"),
    ];
    for (edit, changed, why) in changes {
        let lift = Lift::edited(&[edit]);
        let review = lift.review(&folder);
        assert!(
            matches!(&review.oracles.warnings()[..], [only] if only.ends_with(why)),
            "{:?}",
            review.oracles.warnings()
        );
        for words in ["..top", "service", "rated"] {
            assert_eq!(
                decisions(&review, words),
                [if changed.ends_with(words) { "!" } else { "refuse" }],
                "{edit:?}"
            );
        }
    }
}

#[test]
fn a_class_entry_comes_first_and_follows_its_class_when_a_sibling_clause_changes_the_id() {
    let (folder, lift) = (decided(), Lift::edited(&[]));
    let mut review = lift.review(&folder);
    let above = class_of(&review, "go(6)");
    set(&mut review, &above, Decision::Waive, false).unwrap();
    let sibling = Lift::edited(&[("to : 0..top & SHUT", "to : 0..top & SHUT & load < 20")]);
    assert!(review.subjects(&above).is_ok() && sibling.review(&folder).subjects(&above).is_err());
    for review in [review, sibling.review(&folder)] {
        assert_eq!(
            ["go(6)", "go(-1)"].map(|it| decisions(&review, it)[0].clone()),
            ["waive", "refuse"]
        );
    }
}

#[test]
fn renewing_signs_the_decision_for_the_clause_as_it_is_now() {
    let (folder, lift) =
        (decided(), Lift::edited(&[("top = 5", "top = 6"), ("sum <= rated", "sum < rated")]));
    let (mut review, signature) =
        (lift.review(&folder), Signature::today("model-labelled", "still so"));
    assert!(
        review.renewing(&clause(SHUT), None, &signature).unwrap_err().message.contains("not stale")
    );
    assert!(
        review
            .renewing(&clause("sum <= rated"), None, &signature)
            .unwrap_err()
            .help
            .unwrap()
            .contains("--to")
    );
    for (text, successor) in [("to : 0..top", None), ("sum <= rated", Some("sum < rated"))] {
        review.commit(&review.renewing(&clause(text), successor, &signature).unwrap()).unwrap();
    }
    assert_eq!((review.oracles.warnings().len(), review.oracles.all().len()), (0, 3));
    assert_eq!(["0..top", "rated"].map(|it| decisions(&review, it)), [["refuse"]; 2]);
}

#[test]
fn a_decision_that_does_not_fit_the_model_is_not_written() {
    let (folder, lift, hidden) = (Folder::new(), Lift::edited(&[]), ["load".to_owned()]);
    let mut review =
        Review::new(folder.file().unwrap(), &lift.instance, &lift.suite, &hidden).unwrap();
    let holds = |text: &str| Decision::Predicate { holds: text.to_owned(), reply: None };
    let value = |name: &str, text: &str| Decision::Values {
        values: [(name.to_owned(), text.to_owned())].into(),
        reply: None,
    };
    let mistakes = [
        (holds("flor = floor$0"), "`flor` is not declared"),
        (holds("floor ="), "in `floor =`"),
        (holds("load = 0"), "`load` is hidden"),
        (value("floor", "TRUE"), "in `floor := TRUE`"),
        (value("to", "1"), "neither a variable nor a result"),
    ];
    for (decision, why) in mistakes {
        let rejected = set(&mut review, &clause(SHUT), decision, false).unwrap_err();
        assert!(rejected.diagnostics[0].message.contains(why), "{rejected:?}");
    }
    assert!(!folder.path().exists());
    set(&mut review, &clause(SHUT), holds("floor <= load$0 + to"), false).unwrap();
    set(&mut review, &clause(SHUT), Decision::Policy(Policy::Safe), true).unwrap();
    assert_eq!(decisions(&review, "service"), ["safe"]);
}

/// Stored runs carry it, so the text that is hashed is pinned.
#[test]
fn the_fingerprint_is_a_hash_of_the_policies_and_the_entries() {
    let folder = Folder::new();
    let fingerprint = |edits: &[(&str, &str)], policies: &[(usize, Policy)]| {
        let lift = Lift::edited(edits);
        let oracles = Oracles::new(&folder.file().unwrap(), &lift.instance, &lift.suite, &[]);
        oracles.unwrap().fingerprint(&BTreeMap::from_iter(policies.iter().copied()))
    };
    assert_eq!(fingerprint(&[], &[]), digest("{} []"));
    assert_eq!(fingerprint(&[], &[(1, Policy::Safe)]), digest(r#"{"1":"safe"} []"#));

    set(&mut Lift::edited(&[]).review(&folder), &clause("to : 0..top"), REFUSE, false).unwrap();
    let entry = concat!(
        r#"{"subject":{"operation":"go","clause":"to : 0..top","given":{"top":"5"},"class":null},"#,
        r#""decision":{"Policy":"refuse"},"#,
        r#""signature":{"author":"model-labelled","date":"DATE","rationale":"a test"}}"#,
    );
    let date = folder.file().unwrap().entries().next().unwrap().signature.date.clone();
    let hash = |is_stale| digest(&format!("{{}} [[{},{is_stale}]]", entry.replace("DATE", &date)));
    assert_eq!(fingerprint(&[], &[]), hash(false));
    assert_eq!(fingerprint(&[("top = 5", "top = 6")], &[]), hash(true));
}
