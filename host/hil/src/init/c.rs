//! The firmware of a project in C.

use std::fs;
use std::path::Path;

use hil_bind::Interface;
use hil_bind::c::{HIL_H, header, stub};
use hil_model::Diagnostic;

use crate::files::unreadable;
use crate::init::embedded;
use crate::init::plan::{Files, Firmware, Plan};
use crate::init::subject::Subject;

pub fn add(plan: &Plan<'_>, files: &mut Files) -> Result<Firmware, Diagnostic> {
    let board = plan.board.name;
    for name in ["Makefile", "CMakeLists.txt", "build.cmake"] {
        files.add(name, embedded::text(&format!("boards/c/{name}")));
    }
    for port in ["native", "cortex-m", board] {
        files.copy(&format!("boards/c/ports/{port}/"), &format!("ports/{port}/"));
    }
    files.add("src/hil.h", HIL_H);
    match plan.subject {
        Subject::Example(example) => files.copy(&format!("boards/c/{}/", example.name), "src/"),
        Subject::Own { interface, .. } => {
            files.add("src/binding.h", header(interface));
            files.add("src/glue.c", stub(interface, "binding.h"));
        }
    }
    for target in ["native", plan.board.triple] {
        add_library(&plan.libraries, target, files)?;
    }
    let make = |port| (format!("build/{port}/firmware"), build(port));
    Ok(Firmware {
        native: make("native"),
        board: make(board),
        layout: "| `src/` | The controller, `glue.c` which joins it to the model, and the generated headers |\n\
                 | `ports/` | The main loop for each board |\n\
                 | `Makefile`, `CMakeLists.txt` | Either builds the firmware |"
            .to_owned(),
        needs: "`arm-none-eabi-gcc` with newlib".to_owned(),
        bind: "--lang c --out src/binding.h".to_owned(),
    })
}

/// The folder `hil/`, with every library that is installed, as the firmware's flags choose one.
pub fn for_existing_firmware(interface: &Interface, libraries: &Path) -> Result<Files, Diagnostic> {
    let mut files = Files::default();
    files.copy("firmware-harness/", "hil/harness/");
    files.copy("boards/c/existing/", "hil/");
    files.add("hil/hil.h", HIL_H);
    files.add("hil/binding.h", header(interface));
    files.add("hil/glue.c", stub(interface, "binding.h"));
    for target in fs::read_dir(libraries).into_iter().flatten().flatten() {
        add_library(libraries, &target.file_name().to_string_lossy(), &mut files)?;
    }
    Ok(files)
}

fn add_library(libraries: &Path, target: &str, files: &mut Files) -> Result<(), Diagnostic> {
    let library = libraries.join(target).join("libhil.a");
    if library.exists() {
        let bytes = fs::read(&library).map_err(|cause| unreadable(&library, &cause))?;
        files.add(format!("hil/lib/{target}/libhil.a"), bytes);
    }
    Ok(())
}

/// The Makefile needs a Unix shell.
fn build(port: &str) -> Vec<String> {
    match cfg!(windows) {
        true => vec!["cmake".into(), format!("-DPORT={port}"), "-P".into(), "build.cmake".into()],
        false => vec!["make".into(), format!("PORT={port}")],
    }
}
