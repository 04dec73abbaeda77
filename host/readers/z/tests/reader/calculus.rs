//! What the operations of the schema calculus come to, as the generator will see them.

use crate::{bodies, model, zed};

const COUNTER: &str = r"C \defs [n : 0 \upto 9] \\ Init \defs [C' | n' = 0] \\";

fn check(paragraphs: &str, expected: &str) {
    assert_eq!(bodies(&model(&zed(paragraphs))).join("\n"), expected);
}

fn check_counter(predicate: &str, expected: &str) {
    check(&format!(r"{COUNTER} Op \defs {predicate}"), &format!("Op = {expected}"));
}

#[test]
fn the_precondition_has_what_the_invariant_adds_and_no_more() {
    check_counter(r"[\Delta C | n' = n + 1]", "PRE n + 1 : 0..9 THEN n := n + 1 END");
    check_counter(r"[\Delta C | n < 9 \land n' = n + 1]", "PRE n < 9 THEN n := n + 1 END");
    check_counter(r"[\Xi C; r! : \nat | r! = n \div 2]", "r! := n / 2");
    check(
        r"[K] \\ Q \defs [q : \seq K; f : K \pfun \nat | \# q \leq 3] \\
          Op \defs [\Delta Q; k? : K | f~k? > 0 \\ k? \in \dom f \\ \# q < 3 \\
            q' = q \cat \langle k? \rangle \\ f' = f \oplus \{ k? \mapsto f~k? - 1 \}]",
        "Op = PRE k? : dom(f) & card(q) < 3 & f(k?) > 0 THEN q := q ^ [k?] || f := f <+ {k? |-> f(k?) - 1} END",
    );
}

#[test]
fn cases_are_branches_if_they_exclude_each_other_and_choices_if_not() {
    let cases = |second| format!(r"[\Delta C | n < 5 \land n' = 9] \lor [\Xi C | {second}]");
    check_counter(&cases(r"n \geq 5"), "IF n < 5 THEN n := 9 ELSE skip END");
    check_counter(
        &cases("n = 7"),
        "PRE n < 5 or n = 7 THEN IF n < 5 THEN n := 9 ELSE skip END END",
    );
    check_counter(
        &cases("n > 3"),
        "CHOICE SELECT n < 5 THEN n := 9 END OR SELECT n > 3 THEN skip END END",
    );
    check_counter(
        r"[\Delta C | n = 0 \implies n' = 1 \\ n > 0 \implies n' = 0]",
        "IF n = 0 THEN n := 1 ELSE n := 0 END",
    );
}

#[test]
fn what_stays_open_is_chosen() {
    check_counter(
        r"[\Delta C | n' > n]",
        "PRE 9 >= n + 1 THEN ANY `n'` : 0..9 & `n'` > n THEN n := `n'` END END",
    );
    check_counter(r"[\Delta C | n' \leq n]", "ANY `n'` : 0..9 & `n'` <= n THEN n := `n'` END");
    check_counter(
        r"[\Xi C; s? : \power \num; r! : \num | r! \in s?]",
        "PRE s? /= {} THEN ANY r! : s? THEN r! := r! END END",
    );
}

#[test]
fn composition_piping_renaming_hiding_and_projection() {
    let add = r"[\Delta C; k? : \num | n' = n + k?]";
    check_counter(
        &format!(r"{add} \semi [\Delta C | n' = 9 - n]"),
        "PRE n + k? : 0..9 THEN n := 9 - (n + k?) END",
    );
    check_counter(
        &format!(r"[k! : \num | k! = 2] \pipe {add}"),
        "PRE n + 2 : 0..9 THEN n := n + 2 END",
    );
    check_counter(&format!(r"{add}[by?/k?]"), "PRE n + by? : 0..9 THEN n := n + by? END");
    for hidden in [r"\hide (k?)", r"\project \Delta C"] {
        check_counter(
            &format!(r"({add} \land [k? : \num | k? = -1]) {hidden}"),
            "PRE n + -1 : 0..9 THEN n := n + -1 END",
        );
    }
    check_counter(&format!(r"\exists k? : \{{ 0 \}} @ {add}"), "n := n + 0");
    check(
        &format!(
            r"{COUNTER} Up \defs [\Delta C | n' = n + 1] \\ Op \defs Up \lor (\lnot \pre Up \land \Xi C)"
        ),
        "Op = IF n + 1 : 0..9 THEN n := n + 1 ELSE skip END",
    );
}

#[test]
fn promotion_leaves_no_quantifier() {
    check(
        r"[ID] \\ C \defs [n : \nat] \\ InitC \defs [C' | n' = 0] \\ Up \defs [\Delta C | n' = n + 1] \\
          All \defs [cs : ID \pfun C] \\ InitAll \defs [All' | cs' = \emptyset] \\
          Frame \defs [\Delta All; \Delta C; id? : ID |
            id? \in \dom cs \\ \theta C = cs~id? \\ cs' = cs \oplus \{ id? \mapsto \theta C' \}] \\
          Op \defs \exists \Delta C @ Frame \land Up",
        "Op = PRE id? : dom(cs) THEN cs := cs <+ {id? |-> rec(n : cs(id?)'n + 1)} END",
    );
}

#[test]
fn a_delta_of_the_users_own_replaces_the_convention() {
    check(
        &format!(r"{COUNTER} \Delta C \defs [C; C' | n' \geq n] \\ Op \defs [\Delta C | n' = 5]"),
        "Op = PRE 5 >= n THEN n := 5 END",
    );
}
