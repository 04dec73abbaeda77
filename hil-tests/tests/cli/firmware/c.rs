//! The C binding, its library, and the controllers in `boards/c`.

use hil_tests::boards::repository;
use hil_tests::command::hil;

use super::{LIBRARIES, Project, THUMB, check_fails, check_passes};

#[test]
fn the_door_passes_on_native_and_on_the_emulated_microbit() {
    let project = Project::in_c("--example door");
    for target in ["native", "microbit-qemu"] {
        check_passes(project.hil(&format!("run door.mch --json --target {target}")), 300);
    }
}

#[test]
fn a_native_run_leaves_the_counts_for_gcov() {
    let project = Project::in_c("--example tank");
    project.shell("make CFLAGS='-O0 --coverage'");
    check_passes(project.hil("run tank.mch --json --target native"), 10);
    project.shell("gcov --no-output build/native/firmware-tank.gcda | grep 'Lines executed:100'");
}

#[test]
fn the_checkout_runs_its_own_c_and_builds_the_library_for_it() {
    let command = "run models/tank.mch --config boards/c/hil.toml --target native --json";
    check_passes(hil(repository(), command), 10);
}

#[test]
fn the_doors_glue_is_about_a_line_for_each_variable_and_operation() {
    let counts = hil(repository(), "check models/door.mch --json").json();
    let items = ["variables", "operations"].map(|key| counts[key].as_u64().unwrap() as usize);
    let glue = std::fs::read_to_string(repository().join("boards/c/door/glue.c")).unwrap();
    let lines = glue.lines().filter(|line| !line.is_empty()).count();
    println!("{lines} lines for {items:?} variables and operations");
    assert!(lines <= items.iter().sum::<usize>() + 16);
}

#[test]
fn cmake_builds_the_same() {
    let project = Project::in_c("--example tank");
    project.shell(
        "cmake -B build/native && cmake --build build/native
         cmake -B build/microbit --toolchain ports/microbit/toolchain.cmake
         cmake --build build/microbit",
    );
    project.write("hil.toml", &project.read("hil.toml").replace("build = ", "# build = "));
    for target in ["native", "microbit-qemu"] {
        check_passes(project.hil(&format!("run tank.mch --json --target {target}")), 10);
    }
}

#[test]
fn the_library_exports_only_its_own_symbols_and_needs_no_heap_or_threads() {
    let symbols = |flags: &str, target: &str| {
        let library = LIBRARIES.join(target).join("libhil.a");
        let mut nm = std::process::Command::new("nm");
        super::succeed(nm.args(["--format=just-symbols", flags]).arg(library)).stdout
    };
    for (target, needed) in [("native", &["memcpy", "memmove", "memset"][..]), (THUMB, &[])] {
        let undefined = symbols("--undefined-only", target);
        assert!(undefined.lines().all(|name| needed.contains(&name)), "{undefined}");
        let global = symbols("--extern-only", target);
        assert!(global.lines().any(|name| name == "hil_poll"));
        assert!(
            global.lines().all(|it| it.starts_with("hil_") || needed.contains(&it)),
            "{global}"
        );
    }
}

#[test]
fn a_fault_an_assertion_and_a_hang_on_the_board_are_told_apart() {
    for (crash, words) in [
        (r#"__asm__("udf #0")"#, "hard fault at 0x"),
        (
            r#"{ hil_record_assertion(&record, "tank.c", 120, "dry"); reset_chip(); }"#,
            "tank.c:120: dry",
        ),
        ("for (;;) {}", "hung"),
    ] {
        let project = Project::in_c("--example tank");
        let board = "#include \"../ports/cortex-m/board.h\"\n#include \"tank.h\"";
        project.edit("src/tank.c", "#include \"tank.h\"", board);
        let line = "    return tank->litres < LOW";
        project.edit("src/tank.c", line, &format!("if (tank->litres == 0) {crash};\n{line}"));
        let command = "run tank.mch --json --target microbit-qemu --operation is_low --level quick";
        check_fails(project.hil(command), &[words]);
    }
}

/// It shows each set backwards, and with a repeat where there is room.
const AWKWARD_GLUE: &str = r#"
#define HIL_GLUE_IMPLEMENTATION
#include "binding.h"
const hil_binding_t glue_binding = {.model = &glue_model, .can_refuse = true};
static glue_state_t now;
#define MUDDLE(to, from) do { (to).count = 0; \
    for (uint32_t i = (from).count; i--;) HIL_ADD(to, (from).items[i]); \
    if ((from).count && (from).count < sizeof(to).items / sizeof(to).items[0]) HIL_ADD(to, (from).items[0]); \
} while (0)
void glue_reset(void) { now = (glue_state_t){.type = GLUE_ZULU, .self = 2, .where = {.fn = GLUE_OK}}; }
void glue_safe_state(void) {}
void glue_observe(glue_state_t *state) {
    *state = now;
    MUDDLE(state->match, now.match);
    MUDDLE(state->where.impl, now.where.impl);
    for (uint32_t at = 0; at < now.where.impl.count; at++)
        MUDDLE(state->where.impl.items[at], now.where.impl.items[now.where.impl.count - 1 - at]);
}
bool glue_reset_2(glue_state__t type, glue_option_t self, bool left_on, const glue_loop_t *loop,
                  const glue_match_t *match, const glue_where_t *where, int64_t big) {
    now = (glue_state_t){big, now.left_on_2, left_on, *loop, *match, self, type, *where};
    return true;
}
bool glue_observe_(glue_state__t *type, bool *left_on) { *type = now.type; *left_on = now.left_on; return true; }
bool glue_left_flip(void) { now.left_on_2 = !now.left_on_2; return true; }
bool glue_into(void) { return false; }
bool glue_new(void) { return true; }
bool glue_report(void) { return true; }
bool glue_reset_(void) { return true; }
"#;

#[test]
fn every_type_crosses_to_c_and_back() {
    let project = Project::empty();
    for name in ["awkward.mch", "Part.mch"] {
        let text = std::fs::read_to_string(
            repository().join("host/targets/bind/tests/awkward").join(name),
        );
        project.write(name, &text.unwrap());
    }
    let project = project.init_c("--model awkward.mch");
    let settings = "[models.awkward]\nset_sizes = { OPTION = 3 }\ninvalid = 'survive'";
    project.edit("hil.toml", "[models.awkward]", settings);
    project.write("src/glue.c", AWKWARD_GLUE);
    // An enum takes four bytes here, and one on the board.
    for target in ["native", "microbit-qemu"] {
        // Nothing can call `into`, which is there for its name.
        let command = format!("run awkward.mch --json --no-strict --target {target}");
        check_passes(project.hil(&command), 10);
    }

    let command = "run awkward.mch --json --operation new";
    for (fault, words) in [
        ("state->type = (glue_state__t)-1;", "`type` holds 127, which is outside STATE"),
        ("state->self = 0;", "`self` holds 0, which is outside OPTION"),
        ("state->loop.length = 4;", "`loop` has more elements than the model allows"),
    ] {
        let glue = AWKWARD_GLUE
            .replace("\n}\nbool glue_reset_2", &format!("{fault}}}\nbool glue_reset_2"));
        project.write("src/glue.c", &glue);
        check_fails(project.hil(command), &[words]);
    }
}

#[test]
fn names_that_c_has_a_use_for_still_compile() {
    let project = Project::empty();
    project.write(
        "int.mch",
        "MACHINE int SETS state = {NULL, EOF, null, true_}; model = {H, implementation}
         VARIABLES char, errno, linux, int32_t, count, class, glue_state_t, Char
         INVARIANT char : state & errno : model & linux : BOOL & int32_t : INT & class : INT &
             count <: state * model & glue_state_t : struct(default : BOOL, this : state) & Char : BOOL
         INITIALISATION char, errno, linux, int32_t, count, class := NULL, H, TRUE, 0, {}, 0 ||
             glue_state_t, Char := rec(default : TRUE, this : EOF), TRUE
         OPERATIONS
             return, Return <-- main(switch, uint32_t, hil_values, operation) =
                 PRE switch : BOOL & uint32_t : INT & hil_values <: model & operation : state
                 THEN return, Return := count, 1 END;
             binding = skip; state_t = skip; count_t = skip; safe_state = skip; while = skip
         END",
    );
    project.write("empty.mch", "MACHINE empty END");
    project.write(
        "Tür.mch",
        "MACHINE Tür SETS Maß = {größe, grösse, 開, 閉} VARIABLES 状態, 速度 INVARIANT 状態 : Maß & 速度 : BOOL
         INITIALISATION 状態, 速度 := 開, TRUE OPERATIONS Öffnen = skip; ffnen = skip; Открыть = skip END",
    );
    for model in ["int", "empty", "Tür"] {
        project.hil(&format!("bind {model}.mch --lang c --out {model}")).exits(0);
        project.shell(&format!(
            "flags='-fsyntax-only -Wall -Wextra -Wshadow -Wconversion -Werror -include errno.h -include stdio.h'
             cc -std=c99 -pedantic $flags {model}/glue.c; cc $flags {model}/glue.c
             c++ -std=c++11 $flags -DHIL_GLUE_IMPLEMENTATION -x c++ {model}/binding.h"
        ));
    }
    for name in ["glue_öffnen(", "glue_ffnen(", "glue_открыть(", "bool 速度;", "GLUE_閉,"]
    {
        assert!(project.read("Tür/binding.h").contains(name), "{name}");
    }
}

#[test]
fn bind_rewrites_what_it_wrote_and_nothing_else() {
    let project = Project::in_c("--example tank");
    let (bind, glue) = ("bind tank.mch --lang c --out", project.read("src/glue.c"));
    project.hil(&format!("{bind} src --check")).exits(0);
    project.edit("tank.mch", "is_low", "is_empty");
    project.hil(&format!("{bind} src/binding.h --check")).exits(1).says("out of date");
    project.hil(&format!("{bind} src/binding.h")).exits(0);
    assert!(project.read("src/binding.h").contains("bool glue_is_empty(bool *low);"));
    project.hil(&format!("{bind} src/tank.h")).exits(2).says("did not write it");
    project.hil(&format!("{bind} src/hil.h")).exits(2).says("needed for another file");
    assert_eq!(project.read("src/glue.c"), glue);
}

#[test]
fn the_bindings_that_have_settings_of_their_own_are_current() {
    for flags in [
        "models/door.mch --lang c --config boards/c/hil.toml --out boards/c/door/binding.h",
        "models/tank.mch --lang c --config boards/c/hil.toml --out boards/c/tank/binding.h",
        "models/door.mch --config boards/two-boards/hil.toml \
         --out boards/two-boards/examples/door-tester/binding.rs",
    ] {
        hil(repository(), &format!("bind {flags} --check")).exits(0);
    }
}
