//! The boards that a project can be made for.

use hil_bind::Language;

/// A board that a project can be made for.
#[derive(Debug)]
pub struct Board {
    /// As `hil init --board` takes it.
    pub name: &'static str,
    /// The Rust target of its processor.
    pub(crate) triple: &'static str,
    has_c_port: bool,
    /// What follows the board's name in each target's, and the lines that say how it is reached,
    /// in which `{port}` stands for the usual name of a port.
    pub(crate) targets: &'static [(&'static str, &'static str)],
}

impl Board {
    /// Each has a port in Rust, and some have one in C.
    pub const ALL: &[Board] = &[
        Board {
            name: "microbit",
            triple: "thumbv6m-none-eabi",
            has_c_port: true,
            targets: &[
                (
                    "-qemu",
                    r#"qemu = ["qemu-system-arm", "-machine", "microbit", "-kernel", "{image}"]"#,
                ),
                (
                    "",
                    "# A micro:bit v1. For a v2, use `hil init --board microbit-v2`.\nprobe = { chip = \"nRF51822_xxAA\" }\nport = \"{port}\" # `hil doctor` lists yours",
                ),
            ],
        },
        Board {
            name: "hifive1",
            triple: "riscv32imc-unknown-none-elf",
            has_c_port: false,
            targets: &[
                (
                    "-qemu",
                    r#"qemu = ["qemu-system-riscv32", "-machine", "sifive_e,revb=true", "-kernel", "{image}"]"#,
                ),
                (
                    "",
                    "probe = { chip = \"fe310-g002\" }\nport = \"{port}\" # `hil doctor` lists yours",
                ),
            ],
        },
        Board {
            name: "nucleo-f401re",
            triple: "thumbv7em-none-eabihf",
            has_c_port: true,
            targets: &[(
                "",
                "probe = { chip = \"STM32F401RE\" }\nport = \"{port}\" # `hil doctor` lists yours",
            )],
        },
        Board {
            name: "nrf52840-dk",
            triple: "thumbv7em-none-eabihf",
            has_c_port: false,
            targets: &[("", r#"probe = { chip = "nRF52840_xxAA" }"#)],
        },
        Board {
            name: "microbit-v2",
            triple: "thumbv7em-none-eabihf",
            has_c_port: false,
            targets: &[("", r#"probe = { chip = "nRF52833_xxAA" }"#)],
        },
        Board {
            name: "pico",
            triple: "thumbv6m-none-eabi",
            has_c_port: false,
            targets: &[("", r#"probe = { chip = "RP2040" }"#)],
        },
    ];

    pub(crate) fn has_port_in(&self, language: Language) -> bool {
        language == Language::Rust || self.has_c_port
    }
}
