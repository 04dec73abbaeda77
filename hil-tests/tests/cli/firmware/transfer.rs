//! The segmented transfer in `boards/c/transfer`: bytes, timeouts, and frames that it sends by itself.

use std::sync::LazyLock;

use hil_tests::boards::repository;
use hil_tests::command::{Finished, Folder, command, hil};

use super::{Project, check_fails, check_passes};

const RUN: &str = "run transfer.mch --suite suite.json --json";
const SETTINGS: &str = "--config boards/c/hil.toml";

/// Each is a file, and a change to it.
const FAULTS: [(&str, &str, &str); 8] = [
    // A timeout that is 10% short, and one that never fires.
    ("link.h", "TIMEOUT_MS = 200", "TIMEOUT_MS = 180"),
    ("link.c", "if (now_ms - link->active_at_ms", "if (0 && now_ms - link->active_at_ms"),
    // A clock that is compared in 16 bits.
    (
        "link.c",
        "now_ms - link->active_at_ms >=",
        "(uint16_t)now_ms - (uint16_t)link->active_at_ms >=",
    ),
    // An offset that is kept in 8 bits.
    ("link.h", "uint16_t size, offset;", "uint16_t size; uint8_t offset;"),
    // A sequence that wraps to 1.
    (
        "link.c",
        "(link->sequence + 1) & SEQUENCE_MASK",
        "link->sequence == 15 ? 1 : link->sequence + 1",
    ),
    // No flow control after a block.
    ("link.c", "in_block = 0;\n        link->owes_control = true;", "in_block = 0;"),
    // A count that is left over from the last transfer.
    ("link.c", "in_block = 0;\n    return true;", "allowed = 0;\n    return true;"),
    // The last frame is sent twice.
    (
        "link.c",
        "link->allowed--;",
        "link->allowed--; if (link->offset == link->size) transmit(link, frame, now_ms);",
    ),
];

/// The default suite.
static SUITE: LazyLock<String> = LazyLock::new(|| {
    let folder = Folder::empty();
    let generate =
        format!("gen models/transfer.mch {SETTINGS} --out '{}'", folder.path().display());
    hil(repository(), &generate).exits(0);
    folder.read("suite.json")
});

fn source(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

fn project() -> Project {
    let model = repository().join("models/transfer.mch");
    let settings = repository().join("boards/c/hil.toml");
    let project =
        Project::in_c(&format!("--model '{}' --config '{}'", model.display(), settings.display()));
    for name in ["glue.c", "link.c", "link.h"] {
        project.write(&format!("src/{name}"), &source(&format!("boards/c/transfer/{name}")));
    }
    project.edit(
        "hil.toml",
        r#""PORT=microbit""#,
        r#""PORT=microbit", "CPPFLAGS=-DINBOX_SIZE=32""#,
    );
    project
}

fn with_suite() -> Project {
    let project = project();
    project.write("suite.json", &SUITE);
    project
}

#[test]
fn it_takes_2_kb_of_ram_and_40_lines_of_glue() {
    let project = project();
    project.shell("make PORT=microbit CPPFLAGS=-DINBOX_SIZE=32");
    let number = |script: &str| project.shell(script).stdout.trim().parse::<usize>().unwrap();
    let all =
        number("arm-none-eabi-size build/microbit/firmware | awk 'NR == 2 { print $2 + $3 }'");
    let own = number(
        "arm-none-eabi-nm -S -t d build/microbit/firmware | awk '$4 == \"link\" { print $2 + 0 }'",
    );
    println!("{} bytes of RAM beyond the controller's {own}", all - own);
    assert!(own > 300 && all - own <= 2048);
    assert!(project.read("src/glue.c").lines().count() <= 40);
    let bind =
        format!("bind models/transfer.mch --lang c {SETTINGS} --out boards/c/transfer --check");
    hil(repository(), &bind).exits(0);
}

#[test]
fn a_count_that_is_left_over_shows_in_the_next_transfer() {
    let project = project();
    project.write(
        "calls",
        "receive([1, 0, 7, 0, 0, 0, 0, 0])\ntransmit\nreceive([16, 1, 2, 3, 4, 5, 6, 7])
         receive([1, 0, 99, 0, 0, 0, 0, 0])\ntransmit\nreceive([16, 1, 2, 3, 4, 5, 6, 7])
         receive([17, 1, 2, 3, 4, 5, 6, 7])\nreceive([18, 1, 2, 3, 4, 5, 6, 7])\ngive_up\n",
    );
    let animate = || {
        let calls = std::fs::File::open(project.path().join("calls")).unwrap();
        let mut hil = command(project.path(), "animate transfer.mch --target native");
        Finished::from(hil.stdin(calls).output().unwrap())
    };
    animate().exits(0);
    project.edit("src/link.c", "in_block = 0;\n    return true;", "allowed = 0;\n    return true;");
    animate().exits(1).says("which the model does not allow here");
}

#[test]
#[ignore = "slow: generates for messages of 300 bytes"]
fn it_passes_with_300_bytes_on_native_and_on_the_emulated_microbit() {
    let project = with_suite();
    assert!(
        SUITE.lines().any(|line| line.contains("\"payload\"") && line.matches("0x").count() == 300)
    );
    for target in ["native", "microbit-qemu"] {
        check_passes(project.hil(&format!("{RUN} --target {target}")), 30);
    }
}

#[test]
#[ignore = "slow: generates for messages of 300 bytes"]
fn the_default_suite_catches_these_faults() {
    for (file, old, new) in FAULTS {
        println!("{new}");
        let project = with_suite();
        project.edit(&format!("src/{file}"), old, new);
        check_fails(project.hil(RUN), &[]);
    }
}

#[test]
#[ignore = "slow: 200 runs in real time"]
fn two_hundred_runs_by_the_boards_clock_under_load_give_no_false_failure() {
    let clock = "#include <time.h>
        static uint32_t now_us(void) {
            struct timespec now;
            clock_gettime(CLOCK_MONOTONIC, &now);
            return (uint32_t)now.tv_sec * 1000000u + (uint32_t)(now.tv_nsec / 1000000) * 1000u;
        }
        static struct link link;";
    let runs = || {
        let project = with_suite();
        project.edit("src/glue.c", "static struct link link;", clock);
        project.edit("src/glue.c", ".period_us = 1000", ".now_us = now_us");
        project.write(
            "src/glue.c",
            &format!("#define _POSIX_C_SOURCE 200809L\n{}", project.read("src/glue.c")),
        );
        for _ in 0..10 {
            let run = project.hil(RUN).exits(0).json();
            assert!(run["failed"] == 0 && run["errors"] == 0, "{run:#}");
        }
    };
    // They load the machine for one another.
    std::thread::scope(|scope| (0..20).for_each(|_| drop(scope.spawn(runs))));
}
