//! The library without a target: its stack, its errors and its log. Runs are tested in `hil-tests`.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use hil::{Context, Event, ExploreOptions, GenerateOptions, Level, Project};
use tempfile::TempDir;
use tracing::span::{Attributes, Id, Record};
use tracing::{Metadata, Subscriber};

fn machine(body: &str) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("m.mch");
    let head = "MACHINE m\nVARIABLES x\nINVARIANT x : 0..3\nINITIALISATION x := 0";
    std::fs::write(&path, format!("{head}\nOPERATIONS op = {body}\nEND")).unwrap();
    (folder, path)
}

#[test]
fn a_small_stack_is_enough_for_a_deeply_nested_model() {
    // Nearly as deep as the reader allows, so that even dropping it would overflow this stack.
    let (open, close) = ("SELECT x >= 0 THEN ".repeat(950), " END".repeat(950));
    let (folder, path) = machine(&format!("{open}x := 3 - x{close}"));
    let work = move || {
        let project = Project::new(path);
        let outline = project.load().unwrap();
        assert_eq!((outline.operations, outline.variables), (vec!["op".into()], vec!["x".into()]));
        assert_eq!(project.explore(&ExploreOptions::default()).unwrap().exit_status, 0);

        let options = GenerateOptions { level: Some(Level::Quick), ..GenerateOptions::default() };
        let suite = project.generate(&options).unwrap();
        let id = suite.tests().find(|id| id.starts_with("op-")).unwrap();
        assert!(project.explain(id, &options).unwrap().text().unwrap().contains(id));
        suite.write(folder.path()).unwrap();
        drop(suite);
        assert_eq!(project.check_suite(folder.path(), &options).unwrap().exit_status, 0);
    };
    std::thread::Builder::new().stack_size(16 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn an_error_prints_its_place() {
    let (_folder, path) = machine("x := nothing");
    let error = Project::new(&path).load().unwrap_err();
    assert_eq!(error.exit_status(), 2);
    let error: Box<dyn std::error::Error + Send + Sync> = error.into();
    let text = error.to_string();
    assert!(text.starts_with(&format!("{}:5: ", path.display())), "{text}");
    assert!(text.contains("nothing"), "{text}");
}

#[test]
fn warnings_reach_the_observer() {
    let (_folder, path) = machine("x := 4");
    let seen = Arc::new(Mutex::new(String::new()));
    let log = Arc::clone(&seen);
    let observer = Arc::new(move |event: Event| {
        if let Event::Diagnostics(diagnostics) = event {
            *log.lock().unwrap() += &diagnostics.to_string();
        }
    });
    let project = Project::with_context(path, Context { observer, ..Context::default() });
    project.generate(&GenerateOptions::default()).unwrap();
    let seen = seen.lock().unwrap();
    assert!(seen.contains("warning: ") && seen.contains("invariant"), "{seen}");
}

/// The names of the spans, in the order in which they were made.
#[derive(Default)]
struct Spans(Mutex<Vec<&'static str>>);

impl Subscriber for Spans {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes) -> Id {
        let mut names = self.0.lock().unwrap();
        names.push(span.metadata().name());
        Id::from_u64(names.len() as u64)
    }

    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &tracing::Event) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn the_stages_log_to_the_subscriber_of_the_calling_thread() {
    let ((_folder, path), spans) = (machine("x := 1"), Arc::new(Spans::default()));
    // With only one subscriber, `tracing` asks whichever thread comes to a span first whether it is
    // wanted, and the other tests' threads have none.
    let _second = tracing::Dispatch::new(Spans::default());
    let generate = || Project::new(path).generate(&GenerateOptions::default());
    tracing::subscriber::with_default(Arc::clone(&spans), generate).unwrap();
    assert_eq!(*spans.0.lock().unwrap(), ["load", "generate"]);
}

/// Makes a call that would go on for hours, and cancels it when it says that it is at work.
fn cancel_at_work<T>(call: impl FnOnce(Project) -> Result<T, hil::Error>) {
    let (_folder, path) = machine("skip");
    // The number is a product of two large primes, which the solver would have to find.
    let text = "MACHINE m VARIABLES n, found INVARIANT n : NATURAL & found : 0..0
        INITIALISATION n, found := 0, 0 OPERATIONS tick = n := n + 1;
        try = SELECT n > 10 ** 12 THEN ANY a, b WHERE a : 2..2 ** 60 & b : 2..2 ** 60 &
            a * b = 1000000000000000003 * 1000000000000000009 THEN found := 1 END END END";
    std::fs::write(&path, text).unwrap();
    let (cancel, has_ended) = (hil::Cancel::default(), Arc::new(Mutex::new(false)));
    let (to_cancel, to_end) = (cancel.clone(), has_ended.clone());
    let observer = Arc::new(move |event: Event| match event {
        Event::Working { .. } => to_cancel.cancel(),
        Event::Worked => *to_end.lock().unwrap() = true,
        _ => {}
    });
    let project = Project::with_context(path, Context { observer, cancel, ..Context::default() });
    assert!(call(project).is_err_and(|error| error.is_cancelled()));
    assert!(*has_ended.lock().unwrap());
}

#[test]
fn long_work_shows_progress_and_can_be_cancelled() {
    let (effort, most) = (Some(std::num::NonZeroU16::MAX), std::num::NonZeroU32::MAX);
    let explore = ExploreOptions { max_states: most, max_memory: most, ..Default::default() };
    cancel_at_work(|it| it.generate(&GenerateOptions { effort, ..Default::default() }));
    cancel_at_work(|it| it.prove(&hil::ProveOptions { effort, strict: None }));
    cancel_at_work(|it| it.explore(&explore));
}
