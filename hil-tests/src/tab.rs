//! One tab of a headless Chromium, used as a person uses it: with the pointer and the keyboard.
//!
//! It speaks the DevTools protocol over a pipe, and can reach nothing but 127.0.0.1.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use base64::Engine;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Only a hang takes this long, however busy the machine.
const HANG: Duration = Duration::from_secs(120);
/// What every script may use. `find` gives the innermost element that matches, and has these words.
const PRELUDE: &str = "const $ = (selector) => document.querySelector(selector);
    const all = (selector) => [...document.querySelectorAll(selector)];
    const find = (selector, words) => all(selector).find((it) => it.checkVisibility() && !it.disabled && it.textContent.includes(words));
    const picture = (id, which = 0) => all('.picture > div')[which]?.shadowRoot.getElementById(id);";

pub struct Tab {
    chromium: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    session: Value,
    count: u64,
    /// What the page has thrown, or has been kept from doing by its policy.
    pub complaints: Vec<String>,
    _profile: TempDir,
}

impl Tab {
    /// Blank, at 1280 by 720.
    pub fn new() -> Tab {
        let profile = TempDir::new().expect("there is a temporary folder");
        let mut chromium = Command::new("sh")
            // It reads the protocol from descriptor 3, and writes it to 4.
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"])
            .args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"])
            .args(["--disable-background-networking", "--remote-debugging-pipe"])
            .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("there is a shell");
        let requests = chromium.stdin.take().expect("it is piped");
        let replies = BufReader::new(chromium.stdout.take().expect("it is piped"));
        let (session, complaints) = (Value::Null, Vec::new());
        let mut tab =
            Tab { chromium, requests, replies, session, count: 0, complaints, _profile: profile };
        let target =
            tab.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        let attached =
            tab.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }));
        tab.session = attached["sessionId"].clone();
        tab.call("Runtime.enable", json!({}));
        tab.call("Log.enable", json!({}));
        let size = json!({ "width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": false });
        tab.call("Emulation.setDeviceMetricsOverride", size);
        tab.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        tab
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.count += 1;
        let mut request = json!({ "id": self.count, "method": method, "params": parameters });
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        self.requests
            .write_all(format!("{request}\0").as_bytes())
            .expect("chromium is there: run scripts/setup-tests");
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).expect("chromium answers");
            bytes.pop();
            let mut reply: Value =
                serde_json::from_slice(&bytes).expect("chromium is there: run scripts/setup-tests");
            let news = &reply["params"];
            match reply["method"].as_str() {
                None if reply["id"] == self.count => return reply["result"].take(),
                Some("Runtime.exceptionThrown") => {
                    self.complaints.push(news["exceptionDetails"].to_string())
                }
                Some("Log.entryAdded") if news["entry"]["source"] == "security" => {
                    self.complaints.push(news["entry"]["text"].to_string());
                }
                _ => {}
            }
        }
    }

    pub fn open(&mut self, url: &str) -> &mut Tab {
        self.call("Page.navigate", json!({ "url": url }));
        self
    }

    /// Returns once the new page has started.
    pub fn reload(&mut self) -> &mut Tab {
        self.ask("window.isOld = true");
        self.call("Page.reload", json!({}));
        self.until("!window.isOld")
    }

    fn evaluate(&mut self, expression: &str) -> Value {
        let expression = format!("(async () => {{ {PRELUDE} return ({expression}); }})()");
        self.call(
            "Runtime.evaluate",
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true }),
        )
    }

    /// The value of an expression of JavaScript, which may `await`.
    #[track_caller]
    pub fn ask(&mut self, expression: &str) -> Value {
        let mut answer = self.evaluate(expression);
        assert!(
            answer["exceptionDetails"].is_null(),
            "{expression}: {}",
            answer["exceptionDetails"]
        );
        answer["result"]["value"].take()
    }

    #[track_caller]
    pub fn until(&mut self, condition: &str) -> &mut Tab {
        let started = Instant::now();
        while self.evaluate(&format!("Boolean({condition})"))["result"]["value"] != true {
            if started.elapsed() > HANG {
                let shown = self.ask("document.body.innerText");
                panic!(
                    "never: {condition}\n{:?}\n{}",
                    self.complaints,
                    shown.as_str().unwrap_or_default()
                );
            }
            std::thread::sleep(Duration::from_millis(30));
        }
        self
    }

    /// Waits until an element that matches `selector` has these words.
    #[track_caller]
    pub fn shows(&mut self, selector: &str, words: &str) -> &mut Tab {
        self.until(&format!("find({}, {})", json!(selector), json!(words)))
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str, words: &str) -> &mut Tab {
        self.click_on(&format!("find({}, {})", json!(selector), json!(words)))
    }

    /// Clicks the middle of the element that an expression gives, once it does and nothing is busy.
    /// If the page has moved meanwhile, the click is held back and made again.
    #[track_caller]
    pub fn click_on(&mut self, element: &str) -> &mut Tab {
        let aim = format!(
            "!$('[aria-busy=true]') && ((it) => {{
                it.scrollIntoView({{ block: 'nearest' }});
                const box = it.getBoundingClientRect();
                window.aim = {{ x: box.x + box.width / 2, y: box.y + box.height / 2, isHit: false }};
                window.clickGuard?.abort();
                addEventListener('click', (event) => {{
                    aim.isHit = event.composedPath().includes({element});
                    if (!aim.isHit) {{ event.preventDefault(); event.stopPropagation(); }}
                }}, {{ capture: true, once: true, signal: (window.clickGuard = new AbortController()).signal }});
                return true;
            }})({element})"
        );
        for _ in 0..20 {
            let at = self.until(&aim).ask("aim");
            for kind in ["mousePressed", "mouseReleased"] {
                let event = json!({ "type": kind, "x": at["x"], "y": at["y"], "button": "left", "clickCount": 1 });
                self.call("Input.dispatchMouseEvent", event);
            }
            if self.ask("aim.isHit") == true {
                return self;
            }
        }
        panic!("something is in front of {element}");
    }

    /// `key` is a character, or a name such as `Enter`.
    pub fn press(&mut self, key: &str) -> &mut Tab {
        let (text, code) = match key {
            "Enter" => ("\r", 13),
            "Escape" => ("", 27),
            _ if key.chars().count() == 1 => (key, 0),
            _ => ("", 0),
        };
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code });
            self.call("Input.dispatchKeyEvent", event);
        }
        self
    }

    /// Into whatever has the focus.
    pub fn write(&mut self, text: &str) -> &mut Tab {
        self.call("Input.insertText", json!({ "text": text }));
        self
    }

    /// Types a line into a field, and sends it.
    #[track_caller]
    pub fn enter(&mut self, selector: &str, text: &str) -> &mut Tab {
        self.click(selector, "").ask("document.activeElement.select()");
        self.write(text).press("Enter")
    }

    pub fn prefer(&mut self, scheme: &str) -> &mut Tab {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        self.call("Emulation.setEmulatedMedia", json!({ "features": features }));
        self
    }

    /// As PNG, once nothing moves any more.
    pub fn photograph(&mut self, path: &Path) {
        self.ask("new Promise((resolve) => setTimeout(resolve, 400))");
        let data = self.call("Page.captureScreenshot", json!({}))["data"].take();
        let bytes =
            base64::engine::general_purpose::STANDARD.decode(data.as_str().unwrap_or_default());
        std::fs::write(path, bytes.expect("it is Base64")).expect("the folder is writable");
    }
}

impl Default for Tab {
    fn default() -> Tab {
        Tab::new()
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        let _ = self.requests.write_all(b"{\"id\":0,\"method\":\"Browser.close\"}\0");
        let _ = std::io::copy(&mut self.replies, &mut std::io::sink());
        let _ = self.chromium.wait();
    }
}
