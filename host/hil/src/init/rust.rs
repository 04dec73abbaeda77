//! The firmware of a project in Rust: the workspace in `boards/`, cut down to one model and board.

use hil_bind::rust::{binding, module_name, stub};
use indoc::formatdoc;
use itertools::Itertools;
use toml_edit::{Array, value};

use crate::init::embedded;
use crate::init::plan::{Files, Firmware, Plan};
use crate::init::subject::Subject;

pub fn add(plan: &Plan<'_>, files: &mut Files) -> Firmware {
    let (board, triple) = (plan.board.name, plan.board.triple);
    let module = module_name(plan.subject.machine(), &["bindings", "lib", "main"]);
    let glue = add_glue(&plan.subject, &module, files);
    let is_timed =
        matches!(&plan.subject, Subject::Own { interface, .. } if interface.demands.time.is_some());
    files.add("Cargo.toml", workspace(plan));
    files.add("Cargo.lock", embedded::text("boards/Cargo.lock"));
    files.add("boards/link.rs", embedded::text("boards/link.rs"));
    files.copy("boards/support/", "boards/support/");
    for name in ["native", board] {
        let folder = format!("boards/{name}/");
        files.copy(&folder, &folder);
        let mut manifest = embedded::toml(&format!("{folder}Cargo.toml"));
        manifest.remove("example");
        files.add(format!("{folder}Cargo.toml"), manifest.to_string());
        files.add(format!("{folder}examples/firmware.rs"), image(name, &module, glue, is_timed));
    }

    let cargo = |board, triple: Option<&str>| {
        let flags =
            format!("--release --target-dir=target --package=board-{board} --example=firmware");
        let mut build = format!("cargo build {flags}").split(' ').map(str::to_owned).collect_vec();
        build.extend(triple.map(|triple| format!("--target={triple}")));
        let folder = triple.map(|triple| format!("{triple}/")).unwrap_or_default();
        (format!("target/{folder}release/examples/firmware"), build)
    };
    let controllers = match plan.subject {
        Subject::Example(_) => {
            "| `controllers/` | The controller, which knows nothing of the model |\n"
        }
        Subject::Own { .. } => "",
    };
    Firmware {
        native: cargo("native", None),
        board: cargo(board, Some(triple)),
        layout: format!(
            "{controllers}| `glue/` | `src/{module}.rs`, which joins the controller to the model |\n\
             | `boards/` | The main loop for each board |"
        ),
        needs: format!("`rustup target add {triple}`"),
        bind: format!("--out glue/src/bindings/{module}.rs"),
    }
}

/// Returns the name of the glue's type.
fn add_glue(subject: &Subject<'_>, module: &str, files: &mut Files) -> &'static str {
    let library = formatdoc! {"
        //! Joins the model to the controller. `hil bind` writes what is in `bindings/`.

        #![no_std]

        pub mod {module};

        mod bindings {{
            pub mod {module};
        }}
    "};
    files.add("glue/src/lib.rs", library);
    let (glue, generated) =
        (format!("glue/src/{module}.rs"), format!("glue/src/bindings/{module}.rs"));
    let mut manifest = embedded::toml("boards/glue/Cargo.toml");
    manifest["package"]["description"] = value("Joins the model to the controller");
    let name = match subject {
        Subject::Example(example) => {
            let modules = example.modules.iter().map(|name| format!("pub mod {name};\n")).join("");
            files.add("controllers/src/lib.rs", format!("#![no_std]\n\n{modules}"));
            let sources = example.modules.iter().map(|name| format!("controllers/src/{name}.rs"));
            for path in sources.chain(["controllers/Cargo.toml".to_owned(), glue, generated]) {
                files.add(&path, embedded::text(&format!("boards/{path}")));
            }
            example.glue
        }
        Subject::Own { interface, .. } => {
            manifest["dependencies"].as_table_mut().map(|table| table.remove("controllers"));
            files.add(generated, binding(interface));
            files.add(glue, stub(interface, &format!("bindings::{module}")));
            "Glue"
        }
    };
    files.add("glue/Cargo.toml", manifest.to_string());
    name
}

fn workspace(plan: &Plan<'_>) -> String {
    let mut manifest = embedded::toml("boards/Cargo.toml");
    let workspace = manifest["workspace"].as_table_mut().expect("it is one");
    workspace
        .decor_mut()
        .set_prefix("# Each board builds for its own processor: hil.toml has the commands.\n");
    let board = format!("boards/{}", plan.board.name);
    workspace["members"] = value(Array::from_iter(["boards/native", &board]));
    workspace["default-members"] = value(Array::from_iter(["boards/native"]));
    workspace["exclude"] = value(Array::from_iter(["hil"]));
    let dependencies = workspace["dependencies"].as_table_mut().expect("it has some");
    dependencies.retain(|name, _| match name {
        "controllers" => matches!(plan.subject, Subject::Example(_)),
        _ => name == "board-support" || !name.starts_with("board-"),
    });
    dependencies["board-support"]["path"] = value("boards/support");
    dependencies["hil-harness"]["path"] = value("hil/harness");
    manifest.to_string()
}

fn image(board: &str, module: &str, glue: &str, is_timed: bool) -> String {
    let binding = format!("Adapter({glue}::default())");
    let binding = if is_timed { format!("hil_harness::Timed::new({binding})") } else { binding };
    let library = format!("board_{}", board.replace('-', "_"));
    let (attributes, entry) = match board {
        "native" => ("", String::new()),
        _ => ("#![no_std]\n#![no_main]\n\n", format!("#[{library}::entry]\n")),
    };
    formatdoc! {"
        //! The controller and the harness, on `{board}`.

        {attributes}use glue::{module}::{{Adapter, {glue}, Harness}};

        {entry}fn main() -> ! {{
            {library}::run(Harness::new, {binding})
        }}
    "}
}
