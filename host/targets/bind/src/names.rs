//! Turns the model's names, which may hold any character, into distinct identifiers.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};
use unicode_ident::{is_xid_continue, is_xid_start};

#[derive(Clone, Copy)]
pub enum Case {
    Snake,
    UpperCamel,
}

/// One identifier for each of `names`, none of them reserved.
pub fn identifiers<'a>(
    names: impl IntoIterator<Item = &'a str>,
    case: Case,
    is_reserved: impl Fn(&str) -> bool,
) -> Vec<String> {
    let mut spelt: Vec<_> = names.into_iter().map(|name| (name, spell(name, case))).collect();
    for (_, identifier) in &mut spelt {
        if is_reserved(identifier) {
            identifier.push('_');
        }
    }
    // A name that needs no change keeps its spelling: our `a_b` must not mean the B `a.b`.
    let unchanged = spelt.iter().filter(|(name, identifier)| name == identifier);
    let owned: HashSet<String> = unchanged.map(|(_, identifier)| identifier.clone()).collect();
    let mut taken = HashSet::new();
    let mut claim = |name: &str, identifier: &String| {
        (identifier == name || !owned.contains(identifier)) && taken.insert(identifier.clone())
    };
    let distinct = |(name, identifier): (&str, String)| {
        let mut candidate = identifier.clone();
        let stem = identifier.trim_end_matches('_');
        let mut number = 1;
        while !claim(name, &candidate) {
            number += 1;
            candidate = match case {
                Case::Snake => format!("{stem}_{number}"),
                Case::UpperCamel => format!("{stem}{number}"),
            };
        }
        candidate
    };
    spelt.into_iter().map(distinct).collect()
}

fn spell(name: &str, case: Case) -> String {
    // Letters of any script are kept: Rust and C99 both take them.
    let mut words = name.replace(|c: char| !(c.is_alphanumeric() && is_xid_continue(c)), " ");
    if !words.trim_start().starts_with(is_xid_start) {
        words.insert_str(0, "n ");
    }
    match case {
        Case::Snake => words.to_snake_case(),
        Case::UpperCamel => words.to_upper_camel_case(),
    }
}

/// The model's text as a code span that cannot end a comment's line, or the span.
pub fn quoted(text: &str) -> String {
    format!("`{}`", text.escape_debug().to_string().replace('`', "'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(names: &str, case: Case, expected: &str) {
        let is_reserved = crate::rust::reserving(&["reset", "State"]);
        assert_eq!(identifiers(names.split(' '), case, is_reserved).join(" "), expected);
    }

    #[test]
    fn names_take_the_case_of_their_kind() {
        check("doorOpen left.is_open größe 状態", Case::Snake, "door_open left_is_open größe 状態");
        check("Öffnen Offnen ОткрытьДверь x²", Case::Snake, "öffnen offnen открыть_дверь x");
        check("TRAIN_MODE no_platform 2nd", Case::UpperCamel, "TrainMode NoPlatform N2nd");
    }

    #[test]
    fn keywords_and_reserved_names_get_an_underscore() {
        check("type self reset", Case::Snake, "type_ self_ reset_");
        check("SELF STATE", Case::UpperCamel, "Self_ State_");
    }

    #[test]
    fn in_a_clash_the_name_that_is_already_an_identifier_wins() {
        check("a.b aB a_b a_b_2", Case::Snake, "a_b_3 a_b_4 a_b a_b_2");
        check("on ON On", Case::UpperCamel, "On2 On3 On");
        check("Type type", Case::Snake, "type_ type_2");
    }

    #[test]
    fn a_quoted_name_stays_inside_its_comment() {
        assert_eq!(quoted("a`\nfn b\u{202e}"), r"`a'\nfn b\u{202e}`");
    }
}
