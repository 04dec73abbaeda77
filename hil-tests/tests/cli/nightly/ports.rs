//! An emulated board behind Debian's `ser2net`, and commands that flash and power one.

use std::net::{TcpListener, TcpStream};

use hil_tests::ports::DeadPort;

use super::*;

/// A board that is on whether or not anybody tests it, and the path of its port.
fn board(folder: &Folder) -> (hil_link::Child, String) {
    let qemu = "qemu-system-arm -machine microbit -display none -monitor none -serial pty -kernel";
    let image = Board::Microbit.image("tank").display().to_string();
    let argv: Vec<String> = qemu.split(' ').map(str::to_owned).chain([image]).collect();
    let board = hil_link::Child::start(&argv, folder.path()).unwrap();
    let path =
        || board.output().split_whitespace().find(|it| it.starts_with("/dev/")).map(str::to_owned);
    let path = eventually(path);
    (board, path)
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Serves `device` on loopback, and returns the address.
fn ser2net(folder: &Folder, accepter: &str, device: &str) -> (hil_link::Child, String) {
    let port = free_port();
    let settings = format!(
        "connection: &board\n  accepter: {accepter},127.0.0.1,{port}\n  connector: serialdev,{device},9600n81,local\n"
    );
    folder.write("ser2net.yaml", &settings);
    let argv = ["/usr/sbin/ser2net", "-n", "-u", "-c", "ser2net.yaml"].map(str::to_owned);
    let server =
        hil_link::Child::start(&argv, folder.path()).expect("scripts/setup installs ser2net");
    // To connect would take the port, which serves one client at a time.
    let listening = format!("0100007F:{port:04X} 00000000:0000 0A");
    eventually(|| {
        std::fs::read_to_string("/proc/net/tcp").unwrap().contains(&listening).then_some(())
    });
    (server, format!("127.0.0.1:{port}"))
}

fn run(folder: &Folder, flags: &str) -> Finished {
    Running::start(folder, &format!("run tank.mch {flags}")).finish()
}

#[track_caller]
fn check_served(accepter: &str, scheme: &str) {
    let folder = Folder::with_models();
    folder.write("hil.toml", &format!("[models.tank]\n{}", crate::REFUSE));
    let (_board, device) = board(&folder);
    let (_server, address) = ser2net(&folder, accepter, &device);
    run(&folder, &format!("--port {scheme}://{address} --baud 57600 --allow-invalid --strict"))
        .exits(0);
}

#[test]
fn a_raw_port_of_ser2net() {
    check_served("tcp", "tcp");
}

#[test]
fn a_telnet_port_of_ser2net() {
    check_served("telnet,tcp", "telnet");
}

#[test]
fn an_rfc_2217_port_of_ser2net() {
    check_served("telnet(rfc2217),tcp", "rfc2217");
}

#[test]
fn what_is_wrong_with_a_server_is_said() {
    let folder = Folder::with_models();
    run(&folder, "--port tcp://127.0.0.1").exits(2).says("HOST:PORT");
    let (server, address) = ser2net(&folder, "tcp", "/dev/ttyNONE");
    run(&folder, &format!("--port tcp://{address}")).exits(3).says("Device open failure");
    drop(server);
    run(&folder, &format!("--port tcp://{address}")).exits(3).says("cannot reach");

    let port = DeadPort::silent();
    let (_server, address) = ser2net(&folder, "telnet,tcp", &port.path);
    run(&folder, &format!("--port rfc2217://{address}"))
        .exits(3)
        .says("does not agree to RFC 2217");
    let port = DeadPort::silent();
    let (_server, address) = ser2net(&folder, "tcp", &port.path);
    let _other = TcpStream::connect(&address).unwrap();
    run(&folder, &format!("--port tcp://{address}")).exits(3).says("already in use");
}

#[test]
fn commands_power_and_flash_a_board_whose_port_is_away() {
    let folder = Folder::with_models();
    let (_board, device) = board(&folder);
    let keys = format!(
        "port = 'tty'\nemulated = true\npower_cycle = ['ln', '-s', {device:?}, 'tty']\nfirmware.tank.image = {:?}\n",
        Board::Microbit.image("tank")
    );
    folder.write("hil.toml", &format!("strict = false\n[targets.a]\n{keys}"));
    run(&folder, "").exits(0);

    std::fs::remove_file(folder.path().join("tty")).unwrap();
    let flash = "flash = ['sh', '-c', '[ -e tty ] && cp \"$0\" flashed', '{image}']";
    folder.write("hil.toml", &format!("strict = false\n[targets.a]\n{keys}{flash}"));
    run(&folder, "").exits(0);
    let read = |path| std::fs::read(path).unwrap();
    assert!(read(folder.path().join("flashed")) == read(Board::Microbit.image("tank")));
}
