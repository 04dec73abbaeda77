//! The archive for Windows, under Wine.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use hil_tests::boards::Board;
use hil_tests::command::{Finished, Folder};
use hil_tests::wine::{self, COMPILER, HIL_EXE, PREFIX, hil, succeed};

use crate::{REFUSE, tests};

/// Is killed when it is dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
fn await_file(path: &Path) {
    let started = Instant::now();
    while !path.exists() {
        assert!(started.elapsed() < Duration::from_secs(600), "no {}", path.display());
        thread::sleep(Duration::from_millis(10));
    }
}

/// Its settings name the program without `.exe`, as those written on Linux do.
fn with_door(package: &str, image: &str) -> Folder {
    let folder = Folder::with_models();
    fs::create_dir(folder.path().join("out")).unwrap();
    fs::copy(wine::image(package, image), folder.path().join("out/door.exe")).unwrap();
    let target = "[targets.pc]\r\nprocess = true\r\nfirmware.door.image = 'out/door'\r\n";
    folder.write("hil.toml", &format!("[models.door]\r\n{REFUSE}\r\n{target}"));
    folder
}

#[track_caller]
fn check_passes(run: Finished, at_least: usize) {
    let run = run.exits(0).json();
    assert!(tests(&run, "pass").len() >= at_least, "{run:#}");
}

/// A project in C that `hil.exe` has written. Wine has no compiler, so [`build`] stands in for it.
fn c_project() -> Folder {
    let folder = Folder::empty();
    hil(folder.path(), "init . --example tank --lang c").exits(0);
    folder.write(
        "mingw.cmake",
        &format!("set(CMAKE_SYSTEM_NAME Windows)\nset(CMAKE_C_COMPILER {COMPILER})\n"),
    );
    folder
}

/// Runs the very command that the settings have for `target`, and takes it out of them.
fn build(folder: &Folder, target: &str) {
    let mut settings: toml::Table = folder.read("hil.toml").parse().unwrap();
    let firmware = settings["targets"][target]["firmware"]["tank"].as_table_mut().unwrap();
    let words: Vec<String> = firmware.remove("build").unwrap().try_into().unwrap();
    assert_eq!(words[0], "cmake");
    let mut cmake = Command::new("cmake");
    cmake.env("CMAKE_TOOLCHAIN_FILE", folder.path().join("mingw.cmake"));
    succeed(cmake.args(&words[1..]).current_dir(folder.path()));
    folder.write("hil.toml", &settings.to_string());
}

#[test]
#[ignore = "slow: builds hil for Windows"]
fn it_needs_no_library_that_windows_lacks() {
    const OF_WINDOWS: &str = "advapi32 bcrypt bcryptprimitives cfgmgr32 combase gdi32 hid kernel32 msvcrt \
        ntdll ole32 oleaut32 setupapi shell32 shlwapi user32 userenv winusb ws2_32";
    let headers = succeed(Command::new("x86_64-w64-mingw32-objdump").arg("-p").arg(&*HIL_EXE));
    let headers = headers.stdout.to_lowercase();
    let names =
        headers.lines().filter_map(|it| it.trim().strip_prefix("dll name: ")?.strip_suffix(".dll"));
    let is_ours = |name: &&str| {
        !name.starts_with("api-ms-win-") && !OF_WINDOWS.split_whitespace().any(|it| it == *name)
    };
    assert!(names.clone().any(|name| name == "kernel32"));
    assert_eq!(names.filter(is_ours).collect::<Vec<_>>(), [""; 0]);
}

#[test]
#[ignore = "slow: builds hil for Windows"]
fn the_doors_suite_is_linuxs_byte_for_byte_and_passes_against_a_process() {
    let folder = with_door("board-native", "door");
    folder.hil("gen door.mch --out linux").exits(0);
    hil(folder.path(), "gen door.mch --out windows").exits(0);
    for name in ["suite.json", "door_valid.mch", "door_invalid.mch"] {
        assert!(
            folder.read(&format!("linux/{name}")) == folder.read(&format!("windows/{name}")),
            "{name}"
        );
    }
    check_passes(hil(folder.path(), r"run door.mch --suite 'windows\suite.json' --json"), 400);
}

#[test]
#[ignore = "slow: builds hil for Windows"]
fn a_faulty_controller_fails_and_the_report_and_the_store_say_so() {
    for (image, words) in [("forgets-interlock", "traction_enabled"), ("panics", "motor stalled")] {
        let folder = with_door("fixtures", image);
        let run =
            "run door.mch --level quick --shrink-time 5s --html report.html --junit junit.xml";
        hil(folder.path(), run).exits(1).says(words);
        assert!(
            folder.read("report.html").contains(words)
                && folder.read("junit.xml").contains("<failure")
        );
        hil(folder.path(), "report").exits(1).says("FAILED");
        folder.hil("report").exits(1).says("FAILED");
    }
}

#[test]
#[ignore = "slow: builds hil for Windows"]
fn the_door_passes_over_a_com_port_and_a_missing_one_is_called_so() {
    let (folder, port) = (Folder::with_models(), PREFIX.join("dosdevices/com9"));
    folder.write("hil.toml", &format!("[models.door]\n{REFUSE}"));
    hil(folder.path(), "run tank.mch --port COM77").exits(3).says("there is no serial port COM77");

    let _ = fs::remove_file(&port);
    let mut cable = Command::new("socat");
    cable.arg(format!("PTY,raw,echo=0,link={}", port.display())).arg("EXEC:./door");
    let _cable =
        Running(cable.current_dir(Board::Native.image("door").parent().unwrap()).spawn().unwrap());
    await_file(&port);
    check_passes(hil(folder.path(), "run door.mch --port com9 --allow-invalid --json"), 400);
}

#[test]
#[ignore = "slow: builds hil for Windows"]
fn a_new_project_in_c_builds_with_cmake_and_passes_as_a_process_and_in_qemu() {
    let folder = c_project();
    build(&folder, "native");
    check_passes(hil(folder.path(), "run tank.mch --json"), 10);

    build(&folder, "microbit-qemu");
    succeed(&mut wine::compile("qemu", &folder.path().join("qemu.exe")));
    folder.edit("hil.toml", "qemu-system-arm", "./qemu");
    let log = File::create(folder.path().join("qemu.log")).unwrap();
    thread::scope(|scope| {
        let run = scope.spawn(|| hil(folder.path(), "run tank.mch --json --target microbit-qemu"));
        await_file(&folder.path().join("qemu.args"));
        let on_linux = |word: &str| word.trim_start_matches("Z:").replace('\\', "/");
        let mut qemu = Command::new("qemu-system-arm");
        qemu.args(folder.read("qemu.args").lines().map(on_linux)).stderr(log);
        let _qemu = Running(qemu.spawn().unwrap());
        check_passes(run.join().unwrap(), 10);
    });
}

#[test]
#[ignore = "slow: builds hil for Windows"]
fn ctrl_c_a_closed_console_and_a_kill_each_reach_the_safe_state() {
    let folder = c_project();
    let mark = |name: &str| format!(r#"fclose(fopen("{name}", "w"));"#);
    folder.edit("src/glue.c", "#include", "#include <stdio.h>\n#include");
    folder.edit("src/glue.c", "/* Pump and valve", &(mark("safe") + " /*"));
    folder.edit("src/glue.c", "return tank_fill", &(mark("driven") + " return tank_fill"));
    build(&folder, "native");
    let (console, safe) = (folder.path().join("console.exe"), folder.path().join("safe"));
    succeed(&mut wine::compile("console", &console));

    for (event, status) in [("0", 3), ("2", 3), ("kill", 9)] {
        let soak = format!("\"Z:{}\" soak tank.mch --time 1h", HIL_EXE.display());
        let mut console = wine::wine(folder.path(), &console);
        let running =
            console.args([event, &soak]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn();
        let mut running = Running(running.unwrap());
        await_file(&folder.path().join("driven"));
        assert!(!safe.exists(), "{event}");
        assert_eq!(running.0.wait().unwrap().code(), Some(status), "{event}");
        await_file(&safe);
        ["driven", "safe"]
            .iter()
            .for_each(|name| fs::remove_file(folder.path().join(name)).unwrap());
    }
}

#[test]
#[ignore = "slow: builds hil for Windows"]
fn the_workbench_answers() {
    let folder = Folder::with_models();
    let mut serve = wine::command(folder.path(), "workbench tank.mch --no-open --json");
    let mut server = Running(serve.stdout(Stdio::piped()).spawn().unwrap());
    let line = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let said: serde_json::Value = serde_json::from_str(&line).unwrap();
    let (host, path) =
        said["url"].as_str().unwrap().trim_start_matches("http://").split_once('/').unwrap();
    let status = |path: &str| {
        let mut stream = TcpStream::connect(host).unwrap();
        write!(stream, "GET /{path} HTTP/1.1\r\nHost: {host}\r\n\r\n").unwrap();
        let line = BufReader::new(stream).lines().next().unwrap().unwrap();
        line.split(' ').nth(1).unwrap().parse::<u16>().unwrap()
    };
    assert!(status(path) < 400);
    assert!([401, 403].contains(&status("")));
}
