//! No earlier pass stands in for a run that went wrong.

use hil_link::Child;
use hil_tests::boards::Board;

use super::*;
use crate::rig::eventually;

#[test]
fn a_run_that_is_rejected_is_the_latest_in_the_store() {
    let folder = pump(REFUSE);
    let edits =
        [("m.mch", "THEN", "THN", "m.mch:6"), ("hil.toml", "process", "proces", "hil.toml:4")];
    for words in ["rig", "run m.mch", "rig --resume"] {
        for (file, old, new, place) in edits {
            let sound = folder.read(file);
            folder.hil(words).exits(0);
            folder.edit(file, old, new);
            folder.hil(&format!("{words} --html r.html")).exits(2);
            assert!(folder.read("r.html").contains(place));
            folder.write(file, &sound);
            folder.hil("report --junit j.xml").exits(2).says("NO VERDICT").says(place);
            assert!(is_red(&folder.read("j.xml")));
        }
    }
}

#[test]
fn so_is_one_that_is_killed_before_its_first_test() {
    let folder = pump(REFUSE);
    folder.hil("rig").exits(0);
    folder.edit(
        "hil.toml",
        "process = true",
        "process = true\nfirmware.m.build = ['sh', '-c', 'kill -9 $PPID']",
    );
    assert_eq!(
        hil_tests::command::command(folder.path(), "rig").output().unwrap().status.code(),
        None
    );
    folder.hil("report").exits(3).says("was killed");
}

#[test]
fn a_resumed_run_is_the_latest_again() {
    let folder = pump(REFUSE);
    folder.hil("rig --budget 0s").exits(3);
    folder.edit("m.mch", "THEN", "THN");
    folder.hil("rig --resume").exits(2);
    folder.edit("m.mch", "THN", "THEN");
    folder.hil("rig --resume").exits(0).says("resuming run 1");
    folder.hil("report").exits(0);
}

#[test]
fn a_soak_or_a_replay_does_not_take_the_place_of_a_failed_run() {
    let folder = pump(REFUSE);
    folder.write("wrong", "");
    folder.hil("run m.mch").exits(1);
    folder.write("halt.prob2trace", &trace(&["halt"]));
    folder.hil("replay m.mch halt.prob2trace").exits(0);
    folder.hil("report").exits(1);
    folder.hil("report --run 2").exits(0).says("PASSED (a replay)");
}

#[test]
fn old_reports_are_gone_whatever_goes_wrong_first() {
    let folder = pump(REFUSE);
    let is_green = |name| {
        std::fs::read_to_string(folder.path().join(name)).is_ok_and(|text| match name {
            "j.xml" => !is_red(&text),
            _ => text.contains("PASSED"),
        })
    };
    let all = "--junit j.xml --html=r.html --matrix m.csv";
    for (wrong, gone) in [
        (format!("--levle quick {all}"), &["j.xml", "r.html", "m.csv"][..]),
        ("--junit m.mch/j.xml --html r.html --matrix m.csv".to_owned(), &["r.html", "m.csv"]),
    ] {
        folder.hil(&format!("run m.mch {all}")).exits(0);
        assert!(gone.iter().all(|name| is_green(name)));
        folder.hil(&format!("run m.mch {wrong}")).exits(2);
        assert!(!gone.iter().any(|name| is_green(name)), "{wrong}");
    }
    folder.hil("run --junit m.mch").exits(2);
    assert_eq!(folder.read("m.mch"), PUMP);
}

#[test]
fn a_port_for_which_the_settings_name_an_image_must_hold_it() {
    let folder = Folder::with_models();
    let qemu = "qemu-system-arm -machine microbit -display none -monitor none -serial pty -kernel";
    let image = Board::Microbit.image("forgets-interlock").display().to_string();
    let argv = Vec::from_iter(qemu.split(' ').map(str::to_owned).chain([image]));
    let board = Child::start(&argv, folder.path()).unwrap();
    let port = eventually(|| {
        board.output().split_whitespace().find(|word| word.starts_with("/dev/")).map(str::to_owned)
    });
    std::os::unix::fs::symlink(&port, folder.path().join("by-id")).unwrap();
    let run = |image: &str| {
        let image = Board::Microbit.image(image);
        folder.write(
            "hil.toml",
            &format!("[targets.bench]\nport = 'by-id'\nfirmware.door.image = {image:?}"),
        );
        folder.hil(&format!("run door.mch --port {port} --level quick --operation set_evacuation"))
    };
    run("door").exits(3).says("is another build");
    run("forgets-interlock").exits(1).says("traction_enabled is wrong");
}

#[test]
fn a_deadline_in_the_current_folder_is_not_lost_for_a_model_elsewhere() {
    let (here, there) = (Folder::with_machine(PUMP, "deadline_ms = 50"), Folder::empty());
    there.write("m.mch", PUMP);
    let run = format!("run '{}/m.mch' --port ./ttyNONE", there.path().display());
    here.hil(&run).exits(2).says("`--config`");
    here.hil(&format!("{run} --config hil.toml")).exits(3).says("there is no serial port");
}

#[test]
fn a_run_says_why_it_has_no_firmware() {
    let folder = Folder::with_machine(PUMP, REFUSE);
    folder.hil("run m.mch").exits(3).says("cannot use the image");
    let build = "firmware.m.build = ['sh', '-c', 'echo no such header; false']";
    folder.edit("hil.toml", "process = true", &format!("process = true\n{build}"));
    folder.hil("run m.mch").exits(3).says("no such header");
}
