//! A port that a command names.

use std::io::Write;
use std::net::TcpListener;
use std::time::Duration;

use hil_link::{LinkOptions, TargetSettings};

fn supplied_by(script: &str) -> TargetSettings {
    let command = ["sh", "-c", script].map(String::from).into();
    TargetSettings { port_command: Some(command), ..TargetSettings::default() }
}

#[test]
fn the_command_is_asked_again_when_the_port_has_moved() {
    let folder = tempfile::tempdir().unwrap();
    let options = LinkOptions { base_dir: folder.path().to_owned(), ..LinkOptions::default() };
    let export = || {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let said = format!("acquired\r\ntcp://{}\r\n\r\n", server.local_addr().unwrap());
        std::fs::write(folder.path().join("place"), said).unwrap();
        server
    };
    let first = export();
    let mut link = supplied_by("cat place").open_port(&options).unwrap();
    assert_eq!(link.description(), format!("tcp://{}", first.local_addr().unwrap()));

    let second = export();
    link.reconnect().unwrap();
    assert_eq!(link.description(), format!("tcp://{}", second.local_addr().unwrap()));
    second.accept().unwrap().0.write_all(b"!").unwrap();
    assert_eq!(link.receive(&mut [0; 8], Duration::from_secs(60)).unwrap(), 1);
}

#[test]
fn a_command_that_gives_no_port_is_quoted() {
    for (script, words) in [
        ("true", "printed no port"),
        ("echo ssh://lab:22", "printed a port that will not do"),
        ("echo place is not acquired; false", "| place is not acquired"),
    ] {
        let error = supplied_by(script).open_port(&LinkOptions::default()).err().unwrap();
        assert!(error.to_string().contains(words), "{error}");
    }
}
