//! Looks for the harness in a firmware image. It obeys whoever reaches its port, so it must not ship.

mod encoded;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use hil_bind::c::HIL_H;
use hil_harness::MARK;
use hil_model::Diagnostic;
use ihex::Record;
use itertools::Itertools;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol};

use crate::answer::Answer;
use crate::files::read_file;

/// Looks for the harness in an ELF, Intel HEX or .bin file. The exit status is 1 if it is there.
pub fn check_release(image: &Path) -> Result<Answer, crate::error::Error> {
    let traces = traces(image, &read_file(image)?)?;
    let name = hil_report::inert(&image.to_string_lossy());
    let text = match traces.is_empty() {
        true => format!("{name} holds none of the harness\n"),
        false => format!("{name} holds the harness, and must not ship: {}\n", traces.join("; ")),
    };
    let json = serde_json::json!({ "clean": traces.is_empty(), "traces": traces });
    Ok(Answer::new(text, json).failing_if(!traces.is_empty()))
}

/// The signs of the harness in the image at `path`, which holds `bytes`. Nothing, if it is clean.
///
/// A format that could hide the harness, by compressing or splitting it, is an error.
fn traces(path: &Path, bytes: &[u8]) -> Result<Vec<String>, Diagnostic> {
    let unfit = |why: String| {
        Diagnostic::error(format!("cannot examine {}: {why}", path.display()))
            .help("give the linked ELF file, an Intel HEX file, or raw flash contents named *.bin")
    };
    let (memory, symbols) = read(path, bytes).map_err(unfit)?;
    let mark = memchr::memmem::find(&memory, &MARK).map(|_| "the code that runs steps".to_owned());
    let symbols = symbols.first().map(|first| match symbols.len() {
        1 => format!("the symbol {first}"),
        count => format!("{count} symbols, such as {first}"),
    });
    Ok(mark.into_iter().chain(symbols).collect())
}

/// What is loaded, and the harness's symbols. The contents decide the format, since a name can
/// mislead. Only raw flash has nothing else to tell it by.
fn read(path: &Path, bytes: &[u8]) -> Result<(Vec<u8>, Vec<String>), String> {
    let is_named = |wanted| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted));
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let is_hex = text.starts_with(b":") && encoded::is_text(text);
    let (memory, symbols, encoding) = if bytes.starts_with(&object::elf::ELFMAG) {
        let (memory, symbols) = read_elf(bytes).map_err(|cause| cause.to_string())?;
        let encoding = encoded::noise(&memory);
        (memory, symbols, encoding)
    } else if is_hex || is_named("hex") || is_named("ihex") {
        let memory = read_hex(text).map_err(|cause| cause.to_string())?;
        let encoding = encoded::encoding(&memory);
        (memory, Vec::new(), encoding)
    } else if is_named("bin") {
        (bytes.to_vec(), Vec::new(), encoded::encoding(bytes))
    } else {
        return Err("its format is not known".to_owned());
    };
    match encoding {
        _ if memory.iter().all(encoded::is_padding) => Err("it has nothing to load".to_owned()),
        // A harness that is in plain view settles it, whatever else is there.
        Some(encoding) if memchr::memmem::find(&memory, &MARK).is_none() && symbols.is_empty() => {
            Err(format!("it holds {encoding}"))
        }
        _ => Ok((memory, symbols)),
    }
}

/// Only what is loaded counts: debug information may tell of code that was dropped.
fn read_elf(bytes: &[u8]) -> Result<(Vec<u8>, Vec<String>), Box<dyn Error>> {
    let file = object::File::parse(bytes)?;
    if file.section_by_name(".text").is_some_and(|code| code.file_range().is_none()) {
        return Err("it has only debug information, and not the code".into());
    }
    let segments: Vec<&[u8]> = file.segments().map(|segment| segment.data()).try_collect()?;
    let defined = file.symbols().filter(ObjectSymbol::is_definition);
    let ours = defined.filter_map(|symbol| symbol.name().ok()).filter(|name| {
        name.contains("hil_harness")
            || (name.starts_with("hil_") && HIL_H.contains(&format!(" {name}(")))
    });
    Ok((segments.concat(), ours.map(|name| format!("`{}`", name.escape_debug())).collect()))
}

/// The data in the order of its addresses.
fn read_hex(bytes: &[u8]) -> Result<Vec<u8>, Box<dyn Error>> {
    let text = String::from_utf8_lossy(bytes);
    let options = ihex::ReaderOptions { stop_after_first_error: true, stop_after_eof: false };
    let (mut base, mut data, mut has_ended) = (0, BTreeMap::<u64, u8>::new(), false);
    for record in ihex::Reader::new_with_options(&text, options) {
        let record = record?;
        has_ended = record == Record::EndOfFile;
        match record {
            Record::Data { offset, value } => {
                for (address, byte) in (base + u64::from(offset)..).zip(value) {
                    if data.insert(address, byte).is_some_and(|other| other != byte) {
                        return Err(
                            format!("it has two values for the address {address:#x}").into()
                        );
                    }
                }
            }
            Record::ExtendedSegmentAddress(segment) => base = u64::from(segment) << 4,
            Record::ExtendedLinearAddress(upper) => base = u64::from(upper) << 16,
            Record::EndOfFile => base = 0,
            _ => {}
        }
    }
    if !has_ended {
        return Err("it has no end record, so it may be cut short".into());
    }
    Ok(data.into_values().collect())
}
