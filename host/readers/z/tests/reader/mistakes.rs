//! Each mistake gets a message with its place. Nothing panics, however it is damaged or however big.

use itertools::Itertools;

use crate::{read, with_stack, zed};

/// Each error's message, and the text that it points at.
fn errors(document: &str) -> Vec<(String, String)> {
    let rejected = read(document).err().unwrap_or_else(|| panic!("accepted: {document:.200}"));
    let error = |it: &hil_model::Diagnostic| {
        assert!(it.help.is_some(), "{it:?}");
        (it.message.clone(), rejected.sources.text(it.labels[0].span).to_owned())
    };
    rejected.diagnostics.iter().map(error).collect()
}

fn check(document: &str, message: &str, place: &str) {
    let errors = errors(document);
    assert!(
        matches!(&errors[..], [(found, at)] if found.contains(message) && at == place),
        "{document}\n{errors:?}"
    );
}

#[test]
fn mistakes_in_paragraphs() {
    for (paragraphs, message, place) in [
        (r"x == (1 + 2", "expected `)`", r"\end{zed}"),
        (r"x == \{ 1, \}", "expected an expression", r"\}"),
        (r"x == 1 € 2", "found `€`", "€"),
        (r"limit == 3 \\ x == limt", "`limt` is not declared", "limt"),
        (r"x == 1 \frobnicate 2", "applies `\\num` as a function", r"1 \frobnicate"),
        (r"[A] \\ S \defs [a : A | a < 1]", r"expected `\num`, found `A`", "a"),
        (r"S \defs [n : \nat | n + 1]", "expected a predicate", "n + 1"),
        (r"x == \{ 1 < 2 \}", "expected a value", "1 < 2"),
        (r"S \defs [n : \nat | n' = n]", "`n'` is not declared", "n'"),
        (
            r"[A] \\ T \defs [n : \nat] \land [n : A]",
            r"`n` is `\num` in one place and `A`",
            "[n : A]",
        ),
        (r"T \defs [n : \nat] \hide (m)", "no component `m`", "m"),
        (r"x == \lblot a == 1 \rblot.b", "no component `b`", "b"),
        (r"[A] \\ A ::= a", "`A` is declared twice", "A"),
        (r"P[X] == X \\ x == P[\nat, \nat]", "given 2 sets", r"P[\nat, \nat]"),
        (r"a == b \\ b == a", "used in its own definition", "a"),
        (
            r"T ::= leaf | node \ldata T \cross T \rdata",
            "recursive free types are not supported",
            "T",
        ),
        (r"\function (\open \_ \shut)", "of this form are not supported", r"(\open \_"),
        (r"Op \defs [\Delta Stat]", "`Stat` is not declared", r"\Delta Stat"),
    ] {
        check(&zed(paragraphs), message, place);
    }
}

#[test]
fn mistakes_in_documents() {
    check(r"\begin{schema}{S} n : \nat", "never ends", r"\begin{schema}");
    check(r"\begin{axdef} n : \nat \end{zed}", "never ends", r"\begin{axdef}");
    check(r"\begin{class}{C} \end{class}", "Object-Z", r"\begin{class}");
    check("%%inop \\op 9\n", "no priority", r"%%inop \op 9");
    check(&(zed("[A]") + "% hil: state B"), "no schema `B`", "B");
    check("\\begin{schema}{S} a : \\nat\n b : \\nat \\end{schema}", "found `:`", ":");
    check(r"\begin{zsection} \SECTION a \parents b \end{zsection}", "only toolkits", "b");
    assert!(read("Only prose.").unwrap_err().diagnostics[0].message.contains("has no Z"));
}

#[test]
fn one_run_reports_each_paragraph_and_no_mistake_twice() {
    let errors =
        errors(&zed(r"S \defs [n : NAT] \\ Op \defs [\Delta S | n' = n] \\ T \defs S' \\ x == y"));
    assert_eq!(errors.into_iter().map(|(_, at)| at).collect_vec(), ["NAT", "y"]);
}

#[test]
fn what_is_too_deep_or_too_big_is_refused() {
    with_stack(|| {
        let doubling = |first: &str, next: &str| {
            let line = |n: usize| {
                next.replace("NEW", &format!("d{}", n + 1)).replace("OLD", &format!("d{n}"))
            };
            zed(&format!(r"{first} \\ {}", (0..200).map(line).join(r" \\ ")))
        };
        let nested = |open: &str, close: &str| {
            zed(&format!("x == {}1{}", open.repeat(100_000), close.repeat(100_000)))
        };
        for (document, message) in [
            (nested("(", ")"), "nested more than"),
            (nested(r"\{", r"\}"), "nested more than"),
            (nested(r"\lnot ", ""), "nested more than"),
            (nested("", " + 1"), "nested more than"),
            (nested("", " 1"), "nested more than"),
            (nested("", r" \cross 1"), "tuple has"),
            (nested("", "1"), "digits"),
            (
                zed(&format!(r"\vdash {}1{}", "1 < (".repeat(60), ") < 1".repeat(60))),
                "so long an operand",
            ),
            (zed(&format!(r"x == \lambda n : \num @ n{}", r" \div n".repeat(60))), "too big"),
            (doubling(r"d0 == \{ 1 \}", r"NEW == OLD \cup OLD"), "too big"),
            (doubling(r"d0 == 1", r"NEW == (OLD, OLD)"), "too big"),
            (doubling(r"d0 \defs [n : \nat]", r"NEW \defs OLD \iff \lnot OLD"), "too big"),
            (
                doubling(r"d0 \defs [n, n' : \num | n' = n + n]", r"NEW \defs OLD \semi OLD"),
                "too big",
            ),
            (doubling(r"d0[X] == X", r"NEW[X] == OLD[X] \cup OLD[X]"), "too big"),
        ] {
            let errors = errors(&document);
            assert!(errors[0].0.contains(message), "{document:.80}: {}", errors[0].0);
        }
    });
}

#[test]
fn a_damaged_specification_is_read_or_refused() {
    let words = include_str!("../../../../../models/triangle_z.tex")
        .split_inclusive([' ', '\n'])
        .collect_vec();
    let mut refused = 0;
    for (place, step) in itertools::iproduct!(0..words.len(), [0, 1, 7, 31]) {
        let mut damaged = words.clone();
        damaged[place] = if step == 0 { "" } else { words[(place + step) % words.len()] };
        refused += usize::from(read(&damaged.concat()).is_err());
    }
    assert!(refused > words.len(), "{refused}");
}
