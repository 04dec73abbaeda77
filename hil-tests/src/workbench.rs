//! A running `hil workbench`, and requests to it as its page makes them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::command::{Finished, command};
use crate::tab::Tab;

/// Only a hang takes this long, however busy the machine.
const HANG: Duration = Duration::from_secs(120);

pub struct Workbench {
    hil: Option<Child>,
    pub url: String,
    /// `127.0.0.1:PORT`
    pub host: String,
    pub token: String,
}

pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: String,
}

/// The stream of the status. To `hil` it is an open page.
pub struct Page(BufReader<TcpStream>, Value);

impl Workbench {
    pub fn start(folder: &Path, arguments: &str) -> Workbench {
        let flags = "--no-open --json --author model-labelled";
        let mut hil = command(folder, &format!("workbench {arguments} {flags}"))
            .arg0("hil")
            .spawn()
            .expect("hil starts");
        let mut line = String::new();
        BufReader::new(hil.stdout.as_mut().expect("it is piped"))
            .read_line(&mut line)
            .expect("it is text");
        let answer: Value = serde_json::from_str(&line).expect("the first line is JSON");
        let url = answer["url"].as_str().expect("it has the address").to_owned();
        let (host, token) = url["http://".len()..].split_once("/?token=").expect("it has a token");
        Workbench { hil: Some(hil), host: host.to_owned(), token: token.to_owned(), url }
    }

    /// A browser at `view`, which is what follows `#/`.
    pub fn tab(&self, view: &str) -> Tab {
        let mut tab = Tab::new();
        tab.open(&format!("{}#/{view}", self.url)).shows("nav a", "Model");
        tab
    }

    fn connect(&self, line: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).expect("it listens");
        stream.set_read_timeout(Some(HANG)).expect("it is a socket");
        // In HTTP 1.0 an answer is not cut into chunks.
        let request =
            format!("{line} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).expect("it reads");
        stream
    }

    /// `line` is the method and the path. Each of the `headers` ends its line.
    pub fn send(&self, line: &str, headers: &str, body: &str) -> Response {
        let mut text = String::new();
        self.connect(line, headers, body).read_to_string(&mut text).expect("it answers");
        let (head, body) = text.split_once("\r\n\r\n").expect("it is HTTP");
        Response {
            status: head[9..12].parse().expect("it is HTTP"),
            head: head.to_owned(),
            body: body.to_owned(),
        }
    }

    /// Those that the page sends.
    pub fn headers(&self) -> String {
        format!("Host: {0}\r\nOrigin: http://{0}\r\nContent-Type: application/json\r\n", self.host)
    }

    #[track_caller]
    fn json(&self, method: &str, path: &str, body: &str, status: u16) -> Value {
        let response =
            self.send(&format!("{method} /{}/api/{path}", self.token), &self.headers(), body);
        assert_eq!(response.status, status, "{path}: {}", response.body);
        serde_json::from_str(&response.body).expect("it is JSON")
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.json("GET", path, "", 200)
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        self.json("POST", path, &body.to_string(), 200)
    }

    /// For what `hil` must refuse with these words.
    #[track_caller]
    pub fn refuses(&self, path: &str, body: Value, words: &str) {
        let error = self.json("POST", path, &body.to_string(), 422)["error"].take();
        assert!(error.as_str().is_some_and(|it| it.contains(words)), "{error}");
    }

    /// Asks until the answer is as wanted.
    #[track_caller]
    pub fn until(&self, path: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let started = Instant::now();
        loop {
            let answer = self.get(path);
            if is_wanted(&answer) {
                return answer;
            }
            assert!(started.elapsed() < HANG, "{path}: {answer}");
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    pub fn page(&self) -> Page {
        let stream = self.connect(&format!("GET /{}/api/status", self.token), &self.headers(), "");
        let mut page = Page(BufReader::new(stream), Value::Null);
        page.until(|status| !status.is_null());
        page
    }

    /// Presses Ctrl-C.
    pub fn interrupt(mut self) -> Finished {
        let hil = self.hil.take().expect("it runs");
        signal(&hil, "INT");
        hil.wait_with_output().expect("it is ours").into()
    }
}

fn signal(child: &Child, name: &str) {
    let _ = Command::new("kill")
        .args(["-s", name, &child.id().to_string()])
        .stderr(Stdio::null())
        .status();
}

impl Drop for Workbench {
    fn drop(&mut self) {
        if let Some(mut hil) = self.hil.take() {
            signal(&hil, "TERM");
            let _ = hil.wait();
        }
    }
}

impl Page {
    /// The first status that is as wanted, from the last one that was read on.
    #[track_caller]
    pub fn until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let started = Instant::now();
        while !is_wanted(&self.1) {
            let mut line = String::new();
            let read = self.0.read_line(&mut line);
            assert!(read.is_ok_and(|it| it > 0) && started.elapsed() < HANG, "{}", self.1);
            if let Some(data) = line.strip_prefix("data: ") {
                self.1 = serde_json::from_str(data).expect("it is JSON");
            }
        }
        self.1.clone()
    }
}
