//! Documents as people write them, and the role that each schema gets.

use itertools::Itertools;

use crate::{model, read, read_files, written, zed};

/// The variables, the initialisation, the operations, and any warnings.
fn roles(document: &str) -> String {
    let hil_b::Lowered { model, warnings, .. } = read(document).unwrap();
    let variables = model.variables.iter().map(|&it| &model[it].name).join(" ");
    let operations = model.operations.iter().map(|it| &it.name).join(" ");
    let parts = [variables, written(&model.printer(), &model.initialisation), operations];
    parts.into_iter().chain(warnings.into_iter().map(|it| it.message)).join("; ")
}

const STATE: &str = r"S \defs [n : \nat] \\ Up \defs [\Delta S | n' = n + 1] \\";

#[test]
fn an_initialisation_is_found_in_each_style() {
    for init in [
        r"Init \defs [S' | n' = 1]",
        r"Init \defs [S | n = 1]",
        r"SInit == [S | n = 1]",
        r"Start \defs [S~' | n' = 1]",
        r"InitS \defs [\Delta S | n' = 1]",
        r"INIT\_S \defs [S'; k? : \nat | k? = 1 \land n' = k?]",
    ] {
        assert_eq!(roles(&zed(&format!("{STATE} {init}"))), "n; n := 1; Up", "{init}");
    }
}

#[test]
fn an_operation_is_no_part_of_another() {
    let with = |more: &str| roles(&zed(&format!(r"{STATE} Init \defs [S' | n' = 1] \\ {more}")));
    assert_eq!(with(r"Stay \defs \Xi S \\ Either \defs Up \lor Stay"), "n; n := 1; Either");
    assert_eq!(with(r"CanUp \defs \pre Up"), "n; n := 1; Up");
    assert_eq!(
        with(r"Initiate \defs \Xi S \\ Reset \defs \Delta S \land Init"),
        "n; n := 1; Up Initiate Reset"
    );
    assert_eq!(
        with(r"Peek \defs [S; r! : \nat]"),
        "n; n := 1; Up; `Peek` is no operation, since it does not declare `n'`"
    );
}

#[test]
fn a_state_may_have_parts_with_their_own_initialisations() {
    let parts = r"A \defs [a : \nat] \\ B \defs [b : \nat] \\ S \defs A \land B \\
        InitA \defs [A' | a' = 1] \\ InitB \defs [B' | b' = 2] \\ Op \defs [\Delta S; \Xi A | b' = a]";
    assert_eq!(roles(&zed(parts)), "a b; a := 1 || b := 2; Op");
}

#[test]
fn comments_can_state_the_roles() {
    let schemas = format!(r"{STATE} Zero \defs [S | n = 0] \\ Twice \defs Up \semi Up");
    let stated = "% hil: init Zero\n% hil: operations Up, Twice\n% hil: state S\n";
    assert_eq!(roles(&(zed(&schemas) + stated)), "n; n := 0; Up Twice");
    assert_eq!(
        roles(&zed(&schemas)),
        "n; CHOICE  END; Twice; the state has no initialisation, so no test can reach it"
    );
}

#[test]
fn the_schema_named_invariant_is_checked_and_not_enforced() {
    let model =
        model(&zed(&format!(r"{STATE} Init \defs [S' | n' = 0] \\ Invariant \defs [S | n < 3]")));
    let invariant = model.invariant.iter().map(|it| model.printer().expr(it)).join(" & ");
    assert_eq!(
        (&*invariant, &*crate::bodies(&model)[0]),
        ("n : NATURAL & n < 3", "Up = n := n + 1")
    );
}

#[test]
fn layout_prose_and_encodings_make_no_difference() {
    let main = r"\documentclass{article} \usepackage{fuzz} \input{state}
        100\% of \verb|\begin{zed}| is prose. % \begin{zed} [Gone] \end{zed}
        \begin{verbatim} \begin{schema}{Shown} \end{verbatim}
%%unchecked
        \begin{zed} any \dots thing \end{zed}
%% \begin{zed}
%%   Init \defs [S' | n' = 1]
%% \end{zed}
        \begin{schema}{Up}\label{up}
            \Delta S \\[2pt]
        \ST
            n' = & n % one more
            \\ \t1 + \mathit{step}.
        \end{schema}
        \end{document} \begin{zed}";
    let state = r"\begin{zsection} \SECTION s \parents standard\_toolkit \end{zsection}
        \begin{zed} S == [n : \nat] \also step == 1 \end{zed} \input{main}";
    let crlf = format!("\u{feff}{}", main.replace('\n', "\r\n"));
    let latin1 = [b"Cristi\xe1 ", main.as_bytes()].concat();
    for bytes in [main.as_bytes(), crlf.as_bytes(), &latin1] {
        let lowered = read_files(&[("main.tex", bytes), ("state.tex", state.as_bytes())]).unwrap();
        assert_eq!(crate::bodies(&lowered.model), ["Up = n := n + step"]);
        assert_eq!(lowered.warnings, []);
    }
}

#[test]
fn a_clause_of_the_precondition_points_at_its_own_line() {
    let model = model(
        "\\begin{schema}{S} n : \\nat \\where\n n \\leq 5\n\\end{schema}
         \\begin{schema}{Add} \\Delta S \\\\\n k? : \\nat\n \\where\n k? \\neq 3 \\\\\n n' = n + k? \\end{schema}",
    );
    let clauses =
        model.operations[0].inputs.conjuncts().iter().map(|it| model.sources.text(it.span()));
    assert_eq!(clauses.collect_vec(), [r"k? : \nat", r"k? \neq 3", r"n \leq 5"]);
}
