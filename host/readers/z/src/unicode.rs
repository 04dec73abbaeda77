//! Z's symbols as characters, which may stand in place of their LaTeX markup.

/// A longer symbol comes before one that it starts with.
#[rustfmt::skip]
const SYMBOLS: &[(&str, &str)] = &[
    ("∧", r"\land"), ("∨", r"\lor"), ("¬", r"\lnot"), ("⇒", r"\implies"), ("⟹", r"\implies"),
    ("⇔", r"\iff"), ("⟺", r"\iff"), ("∀", r"\forall"), ("∃₁", r"\exists_1"), ("∃", r"\exists"),
    ("⦁", "@"), ("•", "@"), ("∙", "@"), ("·", "@"), ("∣", "|"), ("⊢?", r"\vdash"), ("⊢", r"\vdash"),
    ("≙", r"\defs"), ("≜", r"\defs"), ("⩴", "::="), ("λ", r"\lambda"),
    ("⧹", r"\hide"), ("⨡", r"\project"), ("⨟", r"\semi"), ("⨠", r"\pipe"),

    ("ℕ₁", r"\nat_1"), ("ℕ_1", r"\nat_1"), ("ℕ", r"\nat"), ("ℤ", r"\num"), ("𝔸", r"\num"),
    ("𝔹", r"\bool"), ("ℙ₁", r"\power_1"), ("ℙ_1", r"\power_1"), ("ℙ", r"\power"),
    ("𝔽₁", r"\finset_1"), ("𝔽_1", r"\finset_1"), ("𝔽", r"\finset"), ("×", r"\cross"),

    ("∈", r"\in"), ("∉", r"\notin"), ("≠", r"\neq"), ("≤", r"\leq"), ("⩽", r"\leq"),
    ("≥", r"\geq"), ("⩾", r"\geq"), ("−", "-"), ("∗", "*"), ("÷", r"\div"), ("‥", r"\upto"),
    ("∅", r"\emptyset"), ("⊆", r"\subseteq"), ("⊂", r"\subset"), ("⊇", r"\supseteq"),
    ("⊃", r"\supset"), ("∪", r"\cup"), ("∩", r"\cap"), ("∖", r"\setminus"), ("⊖", r"\symdiff"),
    ("⋃", r"\bigcup"), ("⋂", r"\bigcap"), ("#", r"\#"),

    ("↦", r"\mapsto"), ("↔", r"\rel"), ("⇸", r"\pfun"), ("→", r"\fun"), ("⤔", r"\pinj"),
    ("↣", r"\inj"), ("⤀", r"\psurj"), ("↠", r"\surj"), ("⤖", r"\bij"), ("⇻", r"\ffun"),
    ("⤕", r"\finj"), ("◁", r"\dres"), ("▷", r"\rres"), ("⩤", r"\ndres"), ("⩥", r"\nrres"),
    ("⊕", r"\oplus"), ("⨾", r"\comp"), ("∘", r"\circ"), ("∼", r"\inv"), ("⁻¹", r"\inv"),
    ("⁺", r"\plus"), ("⦇", r"\limg"), ("⦈", r"\rimg"),

    ("⟨", r"\langle"), ("⟩", r"\rangle"), ("〈", r"\langle"), ("〉", r"\rangle"), ("⁀/", r"\dcat"),
    ("⁀", r"\cat"), ("⌢", r"\cat"), ("↿", r"\extract"), ("↾", r"\filter"),
    ("⟦", r"\lbag"), ("⟧", r"\rbag"), ("⊎", r"\uplus"), ("⩁", r"\uminus"), ("⊗", r"\otimes"),
    ("♯", r"\bcount"), ("⋿", r"\inbag"), ("⊑", r"\subbageq"),
    ("⦉", r"\lblot"), ("⦊", r"\rblot"), ("⟪", r"\ldata"), ("⟫", r"\rdata"),
];

/// These are letters too, so `Δt` and `μs` are names, while `ΔTank` is `\Delta Tank`.
const LETTERS: &[(&str, &str)] =
    &[("Δ", r"\Delta"), ("Ξ", r"\Xi"), ("θ", r"\theta"), ("μ", r"\mu")];

/// The length and the markup of the symbol that `text` starts with.
pub fn symbol_at(text: &str) -> Option<(usize, &'static str)> {
    if text.starts_with(|first: char| first.is_ascii() && first != '#') {
        return None;
    }
    let goes_on = |rest: &str| rest.starts_with(|it: char| it.is_lowercase() || it.is_numeric());
    let symbol = SYMBOLS.iter().find(|(symbol, _)| text.starts_with(symbol));
    let letter =
        LETTERS.iter().find(|it| text.strip_prefix(it.0).is_some_and(|rest| !goes_on(rest)));
    symbol.or(letter).map(|&(symbol, markup)| (symbol.len(), markup))
}

/// Writes `x′` as `x'`, and both `x₁` and `x_{1}` as `x_1`.
pub fn with_plain_strokes(word: &str) -> String {
    let mut plain = String::new();
    for character in word.chars() {
        match character {
            '{' | '}' => {}
            '′' => plain.push('\''),
            '₀'..='₉' => plain += &format!("_{}", u32::from(character) - u32::from('₀')),
            _ => plain.push(character),
        }
    }
    plain
}
