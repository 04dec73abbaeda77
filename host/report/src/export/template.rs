//! Templates, and the escaping that keeps a model's text from becoming part of a script's syntax.

use std::path::Path;

use hil_model::{Diagnostic, FileId, Rejected, Sources, Span};
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value};

/// The built-in ones, which a user's template may extend.
const BUILT_IN: [(&str, &str); 4] = [
    ("cunit.c", include_str!("../../templates/export/cunit.c.j2")),
    ("unity.c", include_str!("../../templates/export/unity.c.j2")),
    ("steps.csv", include_str!("../../templates/export/steps.csv.j2")),
    ("script.c", include_str!("../../templates/export/script.c.j2")),
];
/// Instructions that a template may run for each step. The built-in ones take some 20 per variable.
const FUEL_PER_STEP: u64 = 50_000;
const SPARE_STEPS: u64 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Cunit,
    Unity,
    Csv,
}

pub struct Template {
    /// Its extension says how to escape.
    name: String,
    sources: Sources,
    file: FileId,
}

impl Template {
    pub fn built_in(format: Format) -> Template {
        let (name, text) = BUILT_IN[format as usize];
        Template::new(Path::new(name), text.as_bytes())
    }

    pub fn new(path: &Path, bytes: &[u8]) -> Template {
        let mut sources = Sources::default();
        let file = sources.add(path, bytes);
        // No built-in name starts like this, so a `cunit.c` of the user's can extend ours.
        Template { name: format!("./{}", path.display()), sources, file }
    }

    pub(crate) fn render(&self, context: Value, steps: usize) -> Result<String, Rejected> {
        let text = &self.sources.file(self.file).text;
        let render = || {
            let mut environment = environment()?;
            environment.set_fuel(Some((steps as u64 + SPARE_STEPS) * FUEL_PER_STEP));
            environment.render_named_str(&self.name, text, context)
        };
        render().map_err(|error| self.sources.reject(self.explain(&error)))
    }

    fn explain(&self, outer: &Error) -> Diagnostic {
        let chain = std::iter::successors(Some(outer), |error| {
            std::error::Error::source(*error)?.downcast_ref()
        });
        let cause = chain.clone().last().unwrap_or(outer);
        let message = match (cause.kind(), cause.detail()) {
            (ErrorKind::InvalidOperation, Some(detail)) => detail.to_owned(),
            (ErrorKind::OutOfFuel, _) => "the template takes too many steps".to_owned(),
            (kind, Some(detail)) => format!("{kind}: {detail}"),
            (kind, None) => kind.to_string(),
        };
        let place =
            chain.filter(|error| error.name() == Some(&self.name)).filter_map(Error::range).last();
        let span =
            place.map(|it| Span { file: self.file, start: it.start as u32, end: it.end as u32 });
        let error = Diagnostic::error(message)
            .help("docs/reference/export.md lists what a template is given");
        span.into_iter().fold(error, Diagnostic::at)
    }
}

fn environment() -> Result<Environment<'static>, Error> {
    let mut environment = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    environment.set_syntax(
        syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?,
    );
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_debug(true);
    environment.set_auto_escape_callback(|name| {
        let name = name.to_lowercase();
        match name.trim_end_matches(".j2").trim_end_matches(".jinja").rsplit('.').next() {
            Some("c" | "h" | "cc" | "cpp" | "hpp") => AutoEscape::Custom("c".into()),
            Some("csv") => AutoEscape::Custom("csv".into()),
            _ => minijinja::default_auto_escape_callback(&name),
        }
    });
    environment.set_formatter(|out, state, value| match state.auto_escape() {
        AutoEscape::Custom(_) if value.is_safe() => Ok(write!(out, "{value}")?),
        AutoEscape::Custom(kind) if kind == "c" => Ok(out.write_str(&c_text(&value.to_string()))?),
        AutoEscape::Custom(_) => Ok(out.write_str(&csv_cell(&value.to_string()))?),
        _ => minijinja::escape_formatter(out, state, value),
    });
    environment.add_filter("c", |value: Value| Value::from_safe_string(c_text(&value.to_string())));
    environment
        .add_filter("csv", |value: Value| Value::from_safe_string(csv_cell(&value.to_string())));
    environment.add_function("fail", |why: String| {
        Err::<(), _>(Error::new(ErrorKind::InvalidOperation, why))
    });
    for (name, text) in BUILT_IN {
        environment.add_template(name, text)?;
    }
    Ok(environment)
}

/// Text that ends neither a string nor a comment of C, joins no lines and makes no trigraph.
fn c_text(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' | b'*' | ..b' ' | 0x7f.. => format!("\\{byte:03o}"),
        plain => char::from(plain).to_string(),
    };
    text.bytes().map(escape).collect()
}

/// One field of RFC 4180, which no spreadsheet takes for a formula.
pub fn csv_cell(text: &str) -> String {
    let is_formula =
        text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    let text = if is_formula { format!("'{text}") } else { text.to_owned() };
    match text.contains([',', ';', '"', '\n', '\r']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")),
        false => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(name: &str, text: &str) -> String {
        let template = Template::new(Path::new(name), b"{{ text }}");
        template.render(minijinja::context! { text }, 0).unwrap()
    }

    #[test]
    fn text_stays_text_in_each_kind_of_file() {
        assert_eq!(render("a.c.j2", "\"*/ ??/\\\né1"), r"\042\052/ \077\077/\134\012\303\2511");
        assert_eq!(render("a.CSV", "{1, \"2\"}"), r#""{1, ""2""}""#);
        assert_eq!([render("a.csv", "=1+2"), render("a.csv", "-12")], ["'=1+2", "-12"]);
        assert_eq!(render("a.xml.j2", "a < b"), "a &lt; b");
        assert_eq!(render("a.json", "\""), r#""\"""#);
    }
}
