//! What ProB and Atelier B accept beyond the core of B, and what is refused by name.

use std::path::Path;

use hil_b::FormulaReader;

use crate::formulas::evaluate;
use crate::{machines, mistakes};

/// As it is written, and as it is printed.
#[track_caller]
fn holds(predicate: &str) {
    let (value, printed) = evaluate(&format!("bool({predicate})"));
    assert_eq!((&*value, &*evaluate(&printed).0), ("TRUE", "TRUE"), "{printed}");
}

#[test]
fn closures_are_reflexive_on_the_whole_type() {
    holds("closure({a |-> b}) = id(S) \\/ {a |-> b} & iterate({a |-> b}, 0) = id(S)");
    holds("closure({1 |-> 2})[{1, 7}] = {1, 2, 7} & 5 |-> 5 : closure({1 |-> 2})");
    assert_eq!(evaluate("bool(closure({}) /= {})").0, "TRUE");
    machines::check(
        &["MACHINE M INVARIANT !n.(n : 0..1 => iterate({1 |-> 2}, n)[{1}] = {1 + n}) END"],
        (1, 0),
    );
}

#[test]
fn trees() {
    let on_tree = |predicate: &str| {
        holds(&format!("LET t BE t = bin(bin(bin(1), 2, bin(3)), 4, bin(5)) IN {predicate} END"));
    };
    on_tree(
        "infix(t) = [1, 2, 3, 4, 5] & prefix(t) = [4, 2, 1, 3, 5] & postfix(t) = [1, 3, 2, 5, 4]",
    );
    on_tree("infix(mirror(t)) = [5, 4, 3, 2, 1] & sizet(t) = 5 & top(left(t)) = 2");
    on_tree("const(top(t), sons(t)) = t & right(t) = bin(5) & arity(t, [1]) = 2");
    on_tree("father(t, son(t, [1], 2)) = [1] & rank(t, [1, 2]) = 2 & subtree(t, [1, 2]) = bin(3)");
    on_tree(
        "t : btree(NAT) & const(0, [t]) : tree(NAT) - btree(NAT) & {[2]} <<| {[2] |-> 1} /: tree(NAT)",
    );
    holds("{[] |-> 1, [2] |-> 1} /: tree(NAT)");
}

#[test]
fn the_library_of_prob() {
    holds("[BAND(12, 10), BOR(12, 10), BXOR(12, 10), BNOT(5)] = [8, 14, 6, -6]");
    holds("BAND(2 ** 40 + 1, 2 ** 40) = 2 ** 40 & BLSHIFT(16, 2) = 64 & BRSHIFT(-3, 1) = -2");
    holds(
        "FDIV(-7, 2) = -4 & FDIV(7, 2) = 3 & FDIV(-7, -2) = 3 & CDIV(7, 2) = 4 & CDIV(-7, 2) = -3",
    );
    holds("ABS(ABS(ABS(ABS(-3) - 9))) = 6 & FACTORIAL(4) = 24 & printf(\"x\", 1)");
    holds("SORT({5, 3}) = [3, 5] & SQUASH({9 |-> a, 4 |-> c}) = [c, a]");
    let own = "MACHINE M DEFINITIONS \"LibraryMath.def\"; ABS(x) == 0; EXTERNAL_FUNCTION_ABS == INTEGER --> INTEGER
        INVARIANT ABS(-2) = 2 END";
    machines::check(&[own], (1, 0));
}

#[test]
fn forms_from_event_b_and_unicode() {
    holds("{x · x : 1..3 | x * x} = {1, 4, 9} & {(x, y).x = 1 & y = 2 | x + y} = {3}");
    holds("S ⊇ {a} ∧ S ∋ b ∧ ⊤ ∧ ¬(⊥) ∧ {2 ↦ 3} ∘ {1 ↦ 2} = {1 ↦ 3} ∧ < > = []");
    holds("∀ α₁, größe, `card`·(α₁ = 1 ∧ größe = 2 ∧ card = 3 ⟹ α₁ + größe = card)");
    holds(
        "prj1(1 |-> a) = 1 & prj2(1 |-> a) = a & rec((f : 1))'f = 1 & {{1 |-> 2} ; {2 |-> 3}} = {{1 |-> 3}}",
    );
    holds("!x.(x = 1 => [x := x + 1] x = 2)");
}

#[test]
fn definitions_may_stand_for_lists() {
    let machine = "MACHINE M DEFINITIONS COLOURS == {red, green}; BOTH == p, q;; PREDICATES ok == p = red
        SETS C = COLOURS VARIABLES BOTH INVARIANT (BOTH) : C * C & ok & {BOTH | p : C & q = p} = id(C)
        INITIALISATION p := red || q :: C END";
    machines::check(&[machine], (2, 0));
}

#[test]
fn parallel_binds_tighter_than_sequence_with_a_warning() {
    let machine = "MACHINE M VARIABLES x, y INVARIANT x = 2 & y = 1 INITIALISATION x := 1; x := 2 || y := x END";
    machines::check(&[machine], (1, 0));
    assert!(crate::read(&[machine]).unwrap().warnings[0].message.contains("binds tighter"));
}

#[test]
fn what_is_not_supported_is_named_with_its_line() {
    for (clause, what) in [
        ("PROPERTIES 1.5 > 1", "a real number"),
        ("PROPERTIES 1 : REAL", "`REAL`, as real arithmetic,"),
        ("FREETYPES List = nil", "`FREETYPES`"),
        ("PROPERTIES rec(1, 2) = rec(1, 2)", "a field without its name"),
        ("OPERATIONS a ref b = skip", "refining an event of another name"),
        (
            "DEFINITIONS STRING_LENGTH(s) == 0; EXTERNAL_FUNCTION_STRING_LENGTH == STRING --> INTEGER PROPERTIES STRING_LENGTH(\"a\") = 1",
            "`STRING_LENGTH`, as an external function of ProB,",
        ),
    ] {
        let found = mistakes::errors(&[&format!("MACHINE M\n{clause} END")]);
        assert!(found[0].starts_with(&format!("2: {what} is valid B that")), "{found:?}");
    }
}

#[test]
fn a_requirement_is_a_label_that_other_tools_read_as_a_comment() {
    let machine = r#"MACHINE M VARIABLES x INVARIANT /* @label "off" */ x : NAT
        /* @requirement R1 */ INITIALISATION x := 0
        OPERATIONS /* @requirement "R 2" */ up = BEGIN /* @requirement "R3" */ x := 1 END END"#;
    let model = crate::read(&[machine]).unwrap().model;
    let covered = |it: &hil_model::Label| format!("{}: {}", it.text, model.sources.text(it.span));
    assert_eq!(
        model.labels.iter().map(covered).collect::<Vec<_>>(),
        [
            "R1: INITIALISATION x := 0",
            r#"R 2: up = BEGIN /* @requirement "R3" */ x := 1 END"#,
            "R3: x := 1"
        ]
    );
}

#[test]
fn a_label_covers_what_follows_it() {
    let machine = r#"MACHINE M DEFINITIONS small == x < 9 VARIABLES x
        INVARIANT /*@label "R 1" */ x : NAT & /*@label R2*/ /*@ label R3 */ (x = 1 or x = 0) & /*@label R4 */ small
        INITIALISATION x := 0
        OPERATIONS /*@label R5 */ up = PRE /*@label R6 */ x = 0 THEN /*@label R7 */ x := 1 || skip END END"#;
    let model = crate::read(&[machine]).unwrap().model;
    let covered = |it: &hil_model::Label| format!("{}: {}", it.text, model.sources.text(it.span));
    assert_eq!(
        model.labels.iter().map(covered).collect::<Vec<_>>(),
        [
            "R4: x < 9",
            "R 1: x : NAT",
            "R2: (x = 1 or x = 0)",
            "R3: (x = 1 or x = 0)",
            "R5: up = PRE /*@label R6 */ x = 0 THEN /*@label R7 */ x := 1 || skip END",
            "R6: x = 0",
            "R7: x := 1"
        ]
    );
    assert_eq!(model.labels_over(model.operations[0].inputs.conjuncts()[0].span()).count(), 2);
}

#[test]
fn a_machine_is_found_by_its_extension_or_a_pragma() {
    let read_file = |path: &Path| {
        Ok(Vec::from(match path.to_str().unwrap() {
            "top/A.imp" => "IMPLEMENTATION A REFINES B SEES C /*@file \"../lib/c.mch\" */ END",
            "top/B.ref" => "REFINEMENT B REFINES D END",
            "top/D.mch" | "top/../lib/c.mch" => "MACHINE D END",
            _ => return Err(std::io::ErrorKind::NotFound.into()),
        }))
    };
    let project = hil_b::parse(Path::new("top/A.imp"), &read_file).unwrap();
    assert_eq!(project.lower(&Default::default()).unwrap().model.abstractions.len(), 2);
}

#[test]
fn steps_are_read_against_the_header() {
    let machine =
        "MACHINE M OPERATIONS stop = skip; go(n, on) = PRE n : NAT & on : BOOL THEN skip END END";
    let mut model = crate::read(&[machine]).unwrap().model;
    let mut reader = FormulaReader::new(&mut model);
    let mut step = |text| {
        let (operation, arguments) =
            reader.step("step", text).map_err(|error| error.help.unwrap())?;
        Ok::<_, String>((operation, arguments.len()))
    };
    assert_eq!((step("stop"), step("go(1 + 2, TRUE)")), (Ok((0, 0)), Ok((1, 2))));
    assert_eq!(step("go(1)").unwrap_err(), "write `go(n, on)`");
    assert_eq!(step("stpo").unwrap_err(), "did you mean `stop`?");
    assert!(step("go(TRUE, 1)").is_err() && step("stop stop").is_err());
}
