//! Nobody but the workbench's own page is answered, and no file outside the project is shown.

use std::net::TcpListener;

use hil_tests::command::Folder;

use super::*;

/// Each would change a file or the animation.
fn changes() -> [(&'static str, String); 3] {
    [
        ("animation", json!({ "execute": "fill(5)" })),
        ("scenario", json!({ "name": "mine" })),
        ("edits", json!({ "key": ["models", "tank", "level"], "value": "quick" })),
    ]
    .map(|(path, body)| (path, body.to_string()))
}

#[test]
fn a_request_without_the_token_or_from_elsewhere_changes_nothing() {
    let folder = Folder::with_models();
    let workbench = Workbench::start(folder.path(), "tank.mch");
    let (Workbench { host, token, .. }, own) = (&workbench, workbench.headers());
    assert!(host.starts_with("127.0.0.1:") && token.len() == 32);
    execute(&workbench, "fill(1)");

    let other_token = format!("{}{}", if token.starts_with('0') { 1 } else { 0 }, &token[1..]);
    let (origin, port) = (format!("Origin: http://{host}"), host.split(':').nth(1).unwrap());
    let from = |other: &str| own.replace(&origin, &format!("Origin: {other}"));
    let strangers = [
        (&other_token[..], own.clone()),
        (&token[..31], own.clone()),
        ("", own.clone()),
        (token, from("http://site.example")),
        (token, from("null")),
        (token, from(&format!("http://{host}0"))),
        (token, from(&format!("https://{host}"))),
        (token, own.replace(host, &format!("site.example:{port}"))),
        (token, own.replace(host, &format!("127.0.0.1.site.example:{port}"))),
        (token, own.replace(&format!("Host: {host}\r\n"), "")),
    ];
    for (token, headers) in &strangers {
        let reads = [
            format!("/?token={token}"),
            format!("/{token}/main.js"),
            format!("/{token}/api/source"),
        ];
        for path in reads {
            assert_eq!(
                workbench.send(&format!("GET {path}"), headers, "").status,
                403,
                "{path} {headers}"
            );
        }
        for (path, body) in changes() {
            let response = workbench.send(&format!("POST /{token}/api/{path}"), headers, &body);
            assert_eq!(response.status, 403, "{path} {headers}");
        }
    }
    for path in ["/", "/api/source", "/main.js", "/favicon.ico", "/?launch="] {
        assert_eq!(workbench.send(&format!("GET {path}"), &own, "").status, 403, "{path}");
    }
    // A form can send text without asking first, and a link can only `GET`.
    let as_form = own.replace("application/json", "text/plain");
    assert_eq!(
        workbench.send(&format!("POST /{token}/api/scenario"), &as_form, &changes()[1].1).status,
        415
    );
    assert_eq!(
        workbench.send(&format!("GET /{token}/api/scenario?name=mine"), &own, "").status,
        405
    );
    let state = || {
        (
            workbench.get("animation")["position"].take(),
            workbench.get("edits") != json!([]),
            folder.path().join("hil.toml").exists(),
        )
    };
    assert_eq!(state(), (json!(1), false, false));

    for (path, body) in changes() {
        assert_eq!(workbench.send(&format!("POST /{token}/api/{path}"), &own, &body).status, 200);
    }
    assert_eq!(state(), (json!(2), true, true));
    let page =
        workbench.send(&format!("GET /?token={token}"), &own.replace("127.0.0.1", "localhost"), "");
    assert!(page.status == 200 && page.head.contains("default-src 'none'; script-src 'self';"));
}

#[test]
fn every_script_is_served_and_no_other_file() {
    let folder = Folder::with_models();
    let workbench = Workbench::start(folder.path(), "tank.mch");
    let get = |path: &str| {
        workbench.send(&format!("GET /{}/{path}", workbench.token), &workbench.headers(), "")
    };
    let web = hil_tests::boards::repository().join("host/workbench/web");
    let mut waiting = vec![web.clone()];
    while let Some(path) = waiting.pop() {
        waiting.extend(path.read_dir().into_iter().flatten().map(|it| it.unwrap().path()));
        if path.extension().is_some_and(|it| it == "js" || it == "css") {
            let served = get(path.strip_prefix(&web).unwrap().to_str().unwrap()).body;
            assert_eq!(served, std::fs::read_to_string(&path).unwrap(), "{path:?}");
        }
    }
    let absolute = folder.path().join("tank.mch").display().to_string().replace(' ', "%20");
    for path in ["tank.mch", "../tank.mch", "%2e%2e/tank.mch", "..%2ftank.mch", &absolute] {
        assert_eq!(get(path).status, 404, "{path}");
    }
}

#[test]
fn a_model_or_a_picture_that_names_a_file_outside_the_project_does_not_show_it() {
    const SECRET: &str = "kept from the page";
    let folder = Folder::empty();
    let project = folder.path().join("project");
    std::fs::create_dir(&project).unwrap();
    folder.write("outside.def", &format!("/* {SECRET} */ DEFINITIONS TOP == 9"));
    folder.write("outside.svg", &format!("<svg><text>{SECRET}</text></svg>"));
    folder.write("outside.json", &json!({ "items": [{ "id": SECRET, "x": "1" }] }).to_string());
    std::os::unix::fs::symlink("../outside.svg", project.join("link.svg")).unwrap();
    folder.write("project/m.mch", "MACHINE m DEFINITIONS \"../outside.def\" VARIABLES x INVARIANT x : 0..TOP INITIALISATION x := 0 END");
    for visb in [
        json!({ "svg": "../outside.svg" }),
        json!({ "svg": folder.path().join("outside.svg") }),
        json!({ "svg": "link.svg" }),
        json!({ "include": "../outside.json" }),
    ] {
        folder.write("project/m.visb.json", &visb.to_string());
        let workbench = Workbench::start(&project, "m.mch");
        let [animator, animation, source] =
            ["animator", "animation", "source"].map(|it| workbench.until(it, is_there));
        assert!(animator["picture"]["error"].as_str().unwrap().contains("no file of the project"));
        assert_eq!((&source["name"], &source["files"][1]["text"]), (&json!("m"), &Value::Null));
        assert!(source["files"][1]["path"].as_str().unwrap().ends_with("outside.def"));
        assert!(!format!("{animator}{animation}{source}").contains(SECRET));
    }
}

#[test]
fn the_page_can_set_nothing_but_the_choice_of_tests() {
    let folder = Folder::with_models();
    let workbench = Workbench::start(folder.path(), "tank.mch");
    for (key, value) in [
        (json!(["targets", "bench", "allow_invalid"]), json!(true)),
        (json!(["strict"]), json!(false)),
        (json!(["models", "tank", "invalid"]), json!("survive")),
    ] {
        workbench.refuses("edits", json!({ "key": key, "value": value }), "chooses no tests");
    }
    assert_eq!(execute(&workbench, "fill(1); save steps.json")["message"]["blame"], "command");
    assert!(!folder.path().join("steps.json").exists());
}

#[test]
fn what_cannot_be_served_is_said_at_once() {
    let (folder, taken) = (Folder::with_models(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port();
    folder.hil(&format!("workbench tank.mch --no-open --listen {port}")).exits(2).says("free port");
    folder.hil("workbench tang.mch --no-open").exits(2).says("cannot read tang.mch");
    folder.hil("workbench tank.mch --no-open --target bench").exits(2).says("describes a target");
    let ended = Workbench::start(folder.path(), "tank.mch").interrupt().exits(0);
    assert_eq!(ended.stdout, "");
}
