//! Firmware that was there before `hil`: its C library, its build, and its settings.

use std::os::unix::fs::symlink;

use hil_tests::boards::repository;

use super::{LIBRARIES, Project, check_fails, check_passes};

const RUN: &str = "run tank.mch --json --target microbit-qemu --level quick";

#[test]
fn a_controller_on_the_board_has_a_c_library() {
    let project = Project::in_c("--example tank");
    let uses = r#"
        char *text = malloc(16);
        snprintf(text, 16, "%d", (int)sqrt(tank->litres + 49.0));
        printf("root %s of %u\n", text, (unsigned)strlen(text));
        free(text);
        assert(tank->litres != LIMIT);
        return tank->litres < LOW"#;
    let headers =
        ["assert", "math", "stdio", "stdlib", "string"].map(|it| format!("#include <{it}.h>\n"));
    project.edit("src/tank.c", "    return tank->litres < LOW", uses);
    project.write(
        "src/tank.c",
        &(headers.concat() + "#define LIMIT 255\n" + &project.read("src/tank.c")),
    );
    let built = project.shell("make --silent PORT=microbit LDFLAGS=-Wl,--fatal-warnings");
    assert_eq!(built.stderr, "");
    check_passes(project.hil(RUN), 5);

    project.edit("src/tank.c", "LIMIT 255", "LIMIT 0");
    check_fails(
        project.hil(&format!("{RUN} --operation is_low")),
        &["tank->litres != LIMIT", "root 7 of 1"],
    );
}

/// As vendors write them: RAM comes first, and nothing is said of notes.
const SCRIPT: &str = "
MEMORY { SRAM (xrw) : ORIGIN = 0x20000000, LENGTH = 16K  ROM (rx) : ORIGIN = 0, LENGTH = 256K }
SECTIONS {
  .isr_vector : { KEEP(*(.isr_vector)) } > ROM
  .text : { *(.text*) *(.rodata*) . = ALIGN(4); } > ROM
  .ARM.exidx : { *(.ARM.exidx*) } > ROM
  .data : { _sdata = .; *(.data*) . = ALIGN(4); _edata = .; } > SRAM AT > ROM
  _sidata = LOADADDR(.data);
  .bss : { _sbss = .; *(.bss*) . = ALIGN(4); _ebss = .; } > SRAM
}";

const MAIN: &str = r#"
#include <string.h>
#include "cortex-m/board.h"
extern char _sidata[], _sdata[], _edata[], _sbss[], _ebss[];
static volatile uint32_t now_ms = 7, written, taken;
static volatile uint8_t inbox[512];
void on_byte(uint8_t byte) { inbox[written % 512] = byte; written++; }
void on_tick(void) { now_ms += TICK_MS; }
static void start(void) {
    memcpy(_sdata, _sidata, _edata - _sdata);
    memset(_sbss, 0, _ebss - _sbss);
    board_start();
    hil_firmware_t firmware = {.build_id = hil_build_id, .build_id_size = sizeof hil_build_id};
    hil_start(&glue_binding, &firmware);
    for (;;) {
        const uint8_t *reply;
        for (; taken != written; taken++) hil_receive(&(uint8_t){inbox[taken % 512]}, 1);
        bool busy = hil_poll(now_ms);
        while (hil_outgoing(&reply) && board_send(*reply)) hil_sent(1);
        if (!busy && taken == written) __asm__("wfi");
    }
}
__attribute__((used, section(".isr_vector"))) static void (*const vectors[32])(void) =
    {(void (*)(void))0x20004000, start, [18] = board_interrupt, [24] = board_interrupt};
"#;

const MAKEFILE: &str = "
CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m0 -mthumb -Os -I.
SOURCES = main.c microbit/board.c tank.c
include hil/hil.mk
firmware: FORCE
\t$(CC) $(CFLAGS) $(HIL_CFLAGS) $(SOURCES) $(HIL_SOURCES) -nostartfiles -Tvendor.ld \
        -Wl,--fatal-warnings,-e,0 $(HIL_LDFLAGS) -o $@
FORCE:
";

const CMAKE: &str = "
cmake_minimum_required(VERSION 3.21)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(theirs C)
add_compile_options(-mcpu=cortex-m0 -mthumb -Os)
add_executable(firmware main.c microbit/board.c tank.c)
target_include_directories(firmware PRIVATE .)
target_link_options(firmware PRIVATE -mcpu=cortex-m0 -mthumb -nostartfiles -Wl,--fatal-warnings,-e,0
    \"-T${CMAKE_SOURCE_DIR}/vendor.ld\")
add_subdirectory(hil)
target_link_libraries(firmware PRIVATE hil)
";

#[test]
fn one_include_or_one_subdirectory_adds_the_harness_and_a_misplaced_build_id_is_refused() {
    let project = Project::empty();
    let copy = |from: &str, to: &str| {
        project.write(to, &std::fs::read_to_string(repository().join(from)).unwrap())
    };
    copy("models/tank.mch", "tank.mch");
    for name in ["ports/cortex-m/board.h", "ports/microbit/board.c", "tank/tank.c", "tank/tank.h"] {
        copy(&format!("boards/c/{name}"), name.split_once('/').unwrap().1);
    }
    let settings =
        "models.tank.invalid = 'refuse'\n[targets.microbit-qemu]\nfirmware.tank.image = 'firmware'
        qemu = ['qemu-system-arm', '-machine', 'microbit', '-kernel', '{image}']";
    let theirs = [
        ("vendor.ld", SCRIPT),
        ("main.c", MAIN),
        ("Makefile", MAKEFILE),
        ("CMakeLists.txt", CMAKE),
        ("hil.toml", settings),
    ];
    theirs.iter().for_each(|(name, text)| project.write(name, text));
    project.hil("init . --existing --model tank.mch").exits(0).says("add_subdirectory(hil)");
    assert!(theirs.iter().all(|(name, text)| project.read(name) == *text));
    symlink(&*LIBRARIES, project.path().join("hil/lib")).unwrap();
    copy("boards/c/tank/glue.c", "hil/glue.c");

    for build in
        ["make", "rm firmware; cmake -B build && cmake --build build && cp build/firmware ."]
    {
        project.shell(build);
        check_passes(project.hil(RUN), 5);
    }
    // Left to itself, the linker takes the first memory that can be read.
    for attributes in ["SRAM (xrw)", "SRAM (w!r)"] {
        project.edit("vendor.ld", "SRAM (xrw)", attributes);
        project.shell("make HIL_BUILD_ID_SCRIPT= HIL_CFLAGS='-Ihil -Wl,--defsym=hil_build_id=16'");
        project.hil("run tank.mch").exits(3).says("has its build id first").says("build-id.ld");
    }
}

#[test]
fn the_flags_choose_the_library() {
    // The macros of the RISC-V C API stand in for a compiler.
    const RV32: &str = "cc -undef -D__riscv -D__riscv_xlen=32 -D__riscv_compressed -D__riscv_mul -D__riscv_float_abi_soft";
    let project = Project::empty();
    let target = repository().join("boards/c/existing/target.h");
    for (compiler, library) in [
        ("cc", "native"),
        ("arm-none-eabi-gcc -mcpu=cortex-m3", "thumbv6m-none-eabi"),
        ("arm-none-eabi-gcc -mcpu=cortex-m33 -mfloat-abi=softfp", "thumbv7em-none-eabi"),
        ("arm-none-eabi-gcc -mcpu=cortex-m7 -mfloat-abi=hard", "thumbv7em-none-eabihf"),
        (&format!("{RV32} -D__riscv_atomic"), "riscv32imac-unknown-none-elf"),
        (RV32, "riscv32imc-unknown-none-elf"),
    ] {
        let printed =
            project.shell(&format!("{compiler} -E -P -x c '{}'", target.display())).stdout;
        assert_eq!(printed.trim(), format!("\"{library}\""));
    }
}

#[test]
fn init_adds_to_the_settings_that_are_there_and_loses_nothing() {
    let project = Project::empty();
    let theirs = "# My bench\r\n[models.tank]\r\ninvalid = 'refuse' # agreed\r\n\r\n[targets.native]\r\nport = 'COM3'";
    project.write("hil.toml", &format!("\u{feff}{theirs}"));
    project.write("README.md", "mine");
    project.write(".gitignore", "*.o\nbuild/");
    let project = project.init_c("--example tank");
    let merged = project.read("hil.toml");
    assert!(
        merged.starts_with(&format!("\u{feff}default_target = \"native\"\r\n{theirs}\r\n")),
        "{merged}"
    );
    assert_eq!(merged.matches('\n').count(), merged.matches("\r\n").count());
    assert_eq!(project.read("README.md"), "mine");
    assert_eq!(project.read(".gitignore"), "*.o\nbuild/\n.hil/\ntarget/\n");
    assert!(project.read("hil/README.md").contains("hil run tank.mch --target native-2"));
    check_passes(project.hil("run tank.mch --json --level quick --target native-2"), 5);

    project.hil("init . --lang c --example tank").exits(0);
    assert_eq!(project.read("hil.toml"), merged);

    for unfit in ["targets = { mine = { port = 'COM3' } }", "[models"] {
        let project = Project::empty();
        project.write("hil.toml", unfit);
        project.hil("init . --lang c").exits(2).says("cannot add to ./hil.toml");
        assert_eq!(project.path().read_dir().unwrap().count(), 1);
    }
}
