//! The files of this repository that go into projects.

macro_rules! embed {
    ($($folder:literal: [$($name:literal),* $(,)?]),* $(,)?) => {
        &[$($((concat!($folder, $name), include_str!(concat!("../../../../", $folder, $name)))),*),*]
    };
}

const FILES: &[(&str, &str)] = embed! {
    "models/": ["door.mch", "Closing.mch", "Emergency.mch", "Opening.mch", "Sets.mch", "tank.mch"],

    "firmware-harness/": ["Cargo.toml"],
    "firmware-harness/src/": [
        "array.rs", "float.rs",
        "binding.rs", "buffer.rs", "harness.rs", "lib.rs", "pins.rs", "port.rs", "readings.rs",
        "recorder.rs", "self_test.rs", "session.rs", "set.rs", "silence.rs", "observations.rs", "stdio.rs",
        "timed.rs", "control_loop.rs", "recording.rs", "wire/recording.rs",
        "wire/edits.rs", "wire/frame.rs", "wire/mod.rs", "wire/shared.rs", "wire/tolerance.rs",
    ],
    "firmware-harness/c/": [
        "Cargo.lock", "Cargo.toml", "build.sh", "hil.h", "src/field.rs", "src/glue.rs", "src/lib.rs",
        "src/events.rs",
    ],

    "boards/": ["Cargo.lock", "Cargo.toml", "link.rs"],
    "boards/controllers/": ["Cargo.toml", "src/door.rs", "src/door_unit.rs", "src/tank.rs"],
    "boards/glue/": [
        "Cargo.toml", "src/bindings/door.rs", "src/bindings/tank.rs", "src/door.rs", "src/tank.rs",
    ],
    "boards/support/": [
        "Cargo.toml", "hil.x", "src/clock.rs", "src/cortex_m_crashes.rs", "src/inbox.rs",
        "src/lib.rs", "src/nrf52.rs", "src/polled.rs", "src/register.rs", "src/rtt.rs",
    ],
    "boards/native/": ["Cargo.toml", "src/lib.rs"],
    "boards/microbit/": ["Cargo.toml", "src/lib.rs", "src/uart.rs"],
    "boards/hifive1/": ["Cargo.toml", "src/lib.rs"],
    "boards/nucleo-f401re/": ["Cargo.toml", "memory.x", "src/lib.rs"],
    "boards/nrf52840-dk/": ["Cargo.toml", "memory.x", "src/lib.rs"],
    "boards/microbit-v2/": ["Cargo.toml", "memory.x", "src/lib.rs"],
    "boards/pico/": ["Cargo.toml", "memory.x", "src/lib.rs"],
    "boards/check/": ["board_check.mch", "glue.rs"],

    "boards/c/": ["CMakeLists.txt", "Makefile", "build.cmake", "hil.toml"],
    "boards/c/door/": ["binding.h", "door.c", "door.h", "glue.c"],
    "boards/c/tank/": ["binding.h", "glue.c", "tank.c", "tank.h"],
    "boards/c/existing/": ["CMakeLists.txt", "build-id.ld", "hil.mk", "target.h"],
    "boards/c/ports/native/": ["main.c", "port.mk"],
    "boards/c/ports/cortex-m/": [
        "board.h", "cortex-m.cmake", "cortex-m.mk", "libc.c", "main.c", "sections.ld", "startup.c",
    ],
    "boards/c/ports/microbit/": ["board.c", "memory.ld", "port.mk", "toolchain.cmake"],
    "boards/c/ports/nucleo-f401re/": ["board.c", "memory.ld", "port.mk", "toolchain.cmake"],
};

/// The files in `folder`, which ends in a slash, by their paths from there.
pub fn under(folder: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().filter_map(move |&(path, text)| Some((path.strip_prefix(folder)?, text)))
}

pub fn text(path: &str) -> &'static str {
    FILES.iter().find(|(known, _)| *known == path).expect("it is listed above").1
}

pub fn toml(path: &str) -> toml_edit::DocumentMut {
    text(path).parse().expect("our own files are valid")
}
