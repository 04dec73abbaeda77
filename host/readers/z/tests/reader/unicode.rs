//! Symbols written as characters.

use crate::{model, read};

#[track_caller]
fn check(characters: &str, markup: &str) {
    let fingerprint = |predicate: &str| {
        let declared = r"x, Δt, y_1 : \num; s : \power \num; f : \num \rel \num; q : \seq \num";
        model(&format!(r"\begin{{axdef}} {declared} \where {predicate} \end{{axdef}}"))
            .fingerprint()
    };
    assert_eq!(fingerprint(characters), fingerprint(markup), "{characters}");
}

#[test]
fn a_character_means_what_its_markup_does() {
    check("x∈ℕ₁ ∧ ¬ x ∉ s ∨ y₁ ≠ −1", r"x \in \nat_1 \land \lnot x \notin s \lor y_1 \neq -1");
    check("x ≤ 1 ⇒ Δt ≥ 2 ⇔ #s = 4 ÷ 2", r"x \leq 1 \implies Δt \geq 2 \iff \# s = 4 \div 2");
    check("∀ a : 1‥3 ⦁ ∃₁ b : s • a < b", r"\forall a : 1 \upto 3 @ \exists_1 b : s @ a < b");
    check("s ∪ s ∩ s ∖ ∅ ⊆ s ⊂ ℤ", r"s \cup s \cap s \setminus \emptyset \subseteq s \subset \num");
    check("s ∈ ℙℕ ∧ f ∈ ℕ ⇸ ℤ", r"s \in \power \nat \land f \in \nat \pfun \num");
    check("s ◁ f ⊕ f ⩥ s = f∼ ⨾ f", r"s \dres f \oplus f \nrres s = f \inv \comp f");
    check("f ⦇ s ⦈ = s ∧ x ↦ 1 ∈ s × s", r"f \limg s \rimg = s \land x \mapsto 1 \in s \cross s");
    check("q ⁀ ⟨1⟩ = q ↾ s", r"q \cat \langle 1 \rangle = q \filter s");
    check("f = (λa : s • a) ∧ x = (μ a : s)", r"f = (\lambda a : s @ a) \land x = (\mu a : s)");
}

#[test]
fn an_operation_may_be_written_in_characters() {
    let tank = |delta: &str, stroke: &str, defs: &str| {
        model(&format!(
            r"\begin{{zed}} Tank {defs} [n : 0 \upto 9] \\ Init {defs} [Tank{stroke} | n{stroke} = 0] \\
            Fill {defs} [{delta}Tank; l? : 1 \upto 3 | n{stroke} = n + l?] \end{{zed}}"
        ))
    };
    assert_eq!(tank("Δ", "′", "≙").operations.len(), 1);
    assert_eq!(tank("Δ", "′", "≙").fingerprint(), tank(r"\Delta ", "'", r"\defs").fingerprint());
}

#[test]
fn drawn_boxes_are_named_as_what_is_not_read() {
    let errors = read("┌ Tank\n n : ℕ\n└\n").err().unwrap().diagnostics;
    assert!(format!("{errors:?}").contains("boxes drawn"), "{errors:?}");
}
