//! Picks, arms and stops the target, and gives it to one user at a time.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use hil::interactive::KnownTarget;
use hil::{Cancel, Context, Error, Event, Target, Verdict};

use crate::shared::Shared;
use crate::status::{Notice, Purpose, Status, Usage};

const POLL: Duration = Duration::from_millis(10);

/// The right to use the picked target. The status shows it until this is dropped.
pub struct Claim {
    shared: Arc<Shared>,
    purpose: Purpose,
    pub name: String,
    pub target: Target,
    pub cancel: Cancel,
}

impl Claim {
    pub fn new(shared: &Arc<Shared>, purpose: Purpose) -> Result<Claim, Error> {
        let source = shared.source();
        shared.update(|status| {
            let KnownTarget { name, target, is_always_armed, .. } =
                known(&source.targets, status.target.as_deref())?.clone();
            check_free(status)?;
            if purpose != Purpose::Run {
                check_watched(status)?;
            }
            let cancel = Cancel::default();
            status.usage = Some(Usage {
                purpose,
                target: name.clone(),
                is_armed: status.is_armed || is_always_armed,
                is_stopping: false,
                done: 0,
                total: 0,
                failed: 0,
                cancel: cancel.clone(),
            });
            status.notice = None;
            status.log.clear();
            let target = Target { allow_invalid: status.is_armed, ..target };
            Ok(Claim { shared: Arc::clone(shared), purpose, name, target, cancel })
        })
    }

    /// The same, once an animation has let go of the target.
    pub fn taking_over(shared: &Arc<Shared>, purpose: Purpose) -> Result<Claim, Error> {
        disconnect(shared);
        Claim::new(shared, purpose)
    }

    /// It puts the progress and the target's output in the status.
    pub fn context(&self) -> Context {
        let shared = Arc::clone(&self.shared);
        self.shared.context(self.cancel.clone(), move |event: Event| {
            shared.update(|status| follow(status, event));
        })
    }

    pub fn end(self, text: String, exit_status: u8, run: Option<i64>) {
        let notice = Notice { purpose: self.purpose, text, exit_status, run };
        self.shared.update(|status| status.notice = Some(notice));
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.shared.update(|status| {
            status.usage = None;
        });
    }
}

fn follow(status: &mut Status, event: Event) {
    match (event, &mut status.usage) {
        (Event::Note(text) | Event::Output(text), _) => status.log(text),
        (Event::Diagnostics(all), _) => status.log(&all.to_string()),
        (Event::Progress { done, total }, Some(usage)) => (usage.done, usage.total) = (done, total),
        (Event::Tested { result, is_retry, .. }, Some(usage)) => {
            let has_failed = result.verdict == Verdict::Fail && !is_retry;
            usage.failed += usize::from(has_failed);
            result.logs.iter().for_each(|line| status.log(&format!("| {line}")));
            if has_failed {
                status.log(&format!("{} fails", result.id));
            }
        }
        _ => {}
    }
}

fn known<'t>(targets: &'t [KnownTarget], name: Option<&str>) -> Result<&'t KnownTarget, Error> {
    let help = "describe one in hil.toml, or start the workbench with `--port`";
    let found = targets.iter().find(|it| Some(&*it.name) == name);
    found.ok_or_else(|| Error::new("there is no such target for this model", help))
}

fn check_free(status: &Status) -> Result<(), Error> {
    match &status.usage {
        _ if status.is_ending => Err(Error::new("the workbench is ending", "start it again")),
        Some(usage) => Err(Error::new(format!("{} is in use", usage.target), "stop that first")),
        None => Ok(()),
    }
}

/// What a closed page undoes must not start without one.
fn check_watched(status: &Status) -> Result<(), Error> {
    let unwatched = || Error::new("no page of the workbench is open", "reload the page");
    (status.pages > 0).then_some(()).ok_or_else(unwatched)
}

/// Arming is for one target, so picking one takes it back unless `is_armed`.
pub fn pick(shared: &Shared, name: &str, is_armed: bool) -> Result<(), Error> {
    let is_physical = known(&shared.source().targets, Some(name))?.is_physical;
    disconnect(shared);
    shared.update(|status| {
        check_free(status)?;
        check_watched(status)?;
        (status.target, status.is_armed) = (Some(name.to_owned()), is_armed && is_physical);
        Ok(())
    })
}

fn cancel_if(status: &mut Status, is_meant: impl FnOnce(Purpose) -> bool) {
    if let Some(usage) = status.usage.as_mut().filter(|it| is_meant(it.purpose)) {
        usage.is_stopping = true;
        usage.cancel.cancel();
    }
}

/// Ends whatever uses the target, and disarms it. Returns at once.
pub fn stop(status: &mut Status) {
    cancel_if(status, |_| true);
    status.is_armed = false;
}

/// The same, but a run goes on as it was started.
pub fn stop_driving(status: &mut Status) {
    cancel_if(status, |purpose| purpose != Purpose::Run);
    status.is_armed = false;
}

/// Ends an animation on the target, and waits until that is safe.
pub fn disconnect(shared: &Shared) {
    let is_animation = |purpose| purpose == Purpose::Animation;
    shared.update(|status| cancel_if(status, is_animation));
    wait_while(shared, |usage| is_animation(usage.purpose) && usage.is_stopping);
}

/// Stops for good. If the target was in use, returns how that ended.
pub fn end(shared: &Shared) -> Option<Notice> {
    let was_used = shared.update(|status| {
        status.is_ending = true;
        stop(status);
        status.usage.is_some()
    });
    wait_while(shared, |_| true);
    shared.status.borrow().notice.clone().filter(|_| was_used)
}

fn wait_while(shared: &Shared, goes_on: impl Fn(&Usage) -> bool) {
    while shared.status.borrow().usage.as_ref().is_some_and(&goes_on) {
        thread::sleep(POLL);
    }
}

/// A page that follows the status. When any is closed or reloaded, nobody may be watching.
pub struct Page(Arc<Shared>);

impl Page {
    pub fn open(shared: Arc<Shared>) -> Page {
        shared.update(|status| status.pages += 1);
        Page(shared)
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.0.update(|status| {
            status.pages -= 1;
            stop_driving(status);
        });
    }
}
