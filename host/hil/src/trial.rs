//! Tries a mapping against its device, for `hil doctor`.

use hil_link::{LinkOptions, TargetSettings};
use hil_run::runner::{Closed, Session, TestResult, Verdict};
use hil_suite::{Kind, Level, Test};
use hil_target::doctor::{Finding, Status, question, target_topic};

use crate::context::Context;
use crate::error::Error;
use crate::generate::options::{GenerateOptions, SuiteSource};
use crate::job::Job;
use crate::load::Loaded;

/// Reads the device. If that goes well, it makes one valid call of each operation, from a reset.
pub fn try_mapping(
    loaded: Loaded,
    target: &TargetSettings,
    link: LinkOptions,
    context: &Context,
) -> Result<Vec<Finding>, Error> {
    let quick = GenerateOptions { level: Some(Level::Quick), ..GenerateOptions::default() };
    let mut job = Job::new(loaded, &SuiteSource::Generated(quick), context)?;
    job.options.is_chained = false;
    let link = LinkOptions { is_trial: true, stop: context.connecting(), ..job.link(link) };
    let (topic, Job { instance, interface, .. }) = (target_topic(&link.name), &job);
    let mut findings = question(target, link.clone(), instance, interface);
    if findings.iter().any(|finding| finding.status == Status::Problem) {
        return Ok(findings);
    }
    let mut report = |result| findings.push(of_result(&topic, result));
    let closed =
        Session::open(target, link, instance, interface).map_or_else(Closed::from, |session| {
            session
                .run(|session| job.runner().run(session, &shortest_tests(&job), None, &mut report))
        });
    findings.push(match closed.cause.or(closed.unconfirmed) {
        Some(error) => Finding::of_error(&topic, &error),
        None => Finding::new(&topic, Status::Ok, "it has taken its safe state", None),
    });
    Ok(findings)
}

/// A valid one for each operation that has any.
fn shortest_tests(job: &Job) -> Vec<&Test> {
    let of_operation = |operation: usize| {
        let is_wanted = |test: &&Test| {
            let class = &job.suite.classes[test.class];
            class.operation == operation && class.kind == Kind::Valid && !test.is_injected
        };
        job.suite.tests.iter().filter(is_wanted).min_by_key(|test| test.steps())
    };
    (0..job.instance.model.operations.len()).filter_map(of_operation).collect()
}

fn of_result(topic: &str, result: TestResult) -> Finding {
    let (status, fix) = match result.verdict {
        Verdict::Pass => (Status::Ok, None),
        Verdict::Fail | Verdict::Error => (
            Status::Problem,
            Some("correct the mapping; if that is right, `hil run` finds the device's fault"),
        ),
        _ => (Status::Note, None),
    };
    let call = result.calls.last().map_or("reset", String::as_str);
    let differences = result.differences.iter();
    let differences = differences
        .map(|it| format!("; {}: expected {}, observed {}", it.name, it.expected, it.observed));
    let outcome =
        result.message.unwrap_or("as the model says".to_owned()) + &differences.collect::<String>();
    Finding::new(topic, status, &format!("{call}: {outcome}"), fix).with_exchanges(result.logs)
}
