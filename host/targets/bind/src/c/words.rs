//! The model's text as C: identifiers, comments and strings.

use itertools::Itertools;

use crate::Field;
use crate::names::{Case, identifiers, quoted};

/// The keywords of C23, GNU C and C++23, and the lower-case macros of compilers and C libraries.
const RESERVED: &str = "alignas alignof and and_eq asm assert auto bitand bitor bool break case \
    catch char class co_await co_return co_yield compl complex concept const const_cast consteval \
    constexpr constinit continue decltype default delete do double dynamic_cast else enum errno \
    explicit export extern false float for friend goto i386 if imaginary inline int interface \
    interrupt linux long math_errhandling mips mutable namespace new noexcept noreturn not not_eq \
    nullptr offsetof operator or or_eq private protected public register reinterpret_cast requires \
    restrict return short signed sizeof sparc static static_assert static_cast stderr stdin stdout \
    struct switch template this thread_local throw true try typedef typeid typename typeof \
    typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq";

/// A name for each of `fields`, as a member of a struct or a parameter. `_t` is left to types.
pub fn members<'a>(fields: impl IntoIterator<Item = &'a Field>) -> Vec<String> {
    let is_reserved = |name: &str| {
        name.ends_with("_t") || name == "hil_values" || RESERVED.split(' ').contains(&name)
    };
    identifiers(fields.into_iter().map(|field| &*field.name), Case::Snake, is_reserved)
}

/// A comment of our own `words` and the model's `text`, which can neither end it nor make a trigraph.
pub fn comment(words: &str, text: &str) -> String {
    let text = quoted(text).replace('/', "∕").replace("??", "? ? ");
    format!("/* {words}{text} */")
}

pub fn string(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_' | b'-' | b'.' => {
            char::from(byte).to_string()
        }
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.format(""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_models_text_stays_text() {
        assert_eq!(comment("", "a*/b/*c???/\n"), r"/* `a*∕b∕*c? ? ?∕\n` */");
        assert_eq!(string("a\"\\??/é1"), r#""a\042\134\077\077\057\303\2511""#);
    }
}
