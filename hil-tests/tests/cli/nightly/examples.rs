//! The commands of the examples in `docs/ci`, run as their systems would run them.

use hil_tests::command::HIL;

use super::*;

fn example(name: &str) -> String {
    std::fs::read_to_string(repository().join("docs/ci").join(name)).unwrap()
}

fn checkout() -> Folder {
    project("tank", &[("a", native("tank", "tank"))], "")
}

fn shell(folder: &Folder, script: &str, variables: &[(&str, &str)]) -> Finished {
    let path = format!("{}:{}", HIL.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell
        .args(["-ec", script])
        .current_dir(folder.path())
        .env("PATH", path)
        .envs(variables.iter().copied());
    shell.output().unwrap().into()
}

/// Runs each shard in a checkout of its own, and hands its `artifacts` to the report's.
fn check_pipeline(
    shard: &str,
    count: usize,
    [index, total, id]: [&str; 3],
    artifacts: &str,
    report: &str,
) {
    let merger = checkout();
    for number in 1..=count {
        shell(&merger, report, &[(id, "77")]).exits(2);
        let (host, [number, count]) = (checkout(), [number, count].map(|it| it.to_string()));
        shell(&host, shard, &[(index, &number), (total, &count), (id, "77")]).exits(0);
        shell(&host, &format!("cp -r {artifacts} '{}'", merger.path().display()), &[]).exits(0);
    }
    shell(&merger, report, &[(id, "78")]).exits(2);
    shell(&merger, report, &[(id, "77")]).exits(0);
    check_junit(&merger, "junit.xml");
}

#[test]
fn github_actions() {
    let workflow: Value = yaml_serde::from_str(&example("github-actions.yml")).unwrap();
    let (shard, report) = (&workflow["jobs"]["shard"], &workflow["jobs"]["report"]);
    assert_eq!(shard["strategy"]["matrix"]["shard"], json!([1, 2]));
    assert_eq!(
        shard["env"],
        json!({ "SHARD": "${{ matrix.shard }}", "SHARDS": "${{ strategy.job-total }}" })
    );
    let artifacts = shard["steps"][2]["with"]["path"].as_str().unwrap();
    assert_eq!(report["steps"][1]["with"]["path"], artifacts);
    let [shard, report] =
        [&shard["steps"][1], &report["steps"][2]].map(|it| it["run"].as_str().unwrap());
    check_pipeline(shard, 2, ["SHARD", "SHARDS", "GITHUB_RUN_ID"], artifacts, report);
}

#[test]
fn gitlab_ci() {
    let pipeline: Value = yaml_serde::from_str(&example("gitlab-ci.yml")).unwrap();
    let script = |job: &str| pipeline[job]["script"][0].as_str().unwrap();
    let count = pipeline["shard"]["parallel"].as_u64().unwrap() as usize;
    let artifacts = pipeline["shard"]["artifacts"]["paths"][0].as_str().unwrap();
    let variables = ["CI_NODE_INDEX", "CI_NODE_TOTAL", "CI_PIPELINE_ID"];
    check_pipeline(script("shard"), count, variables, artifacts, script("report"));
    assert_eq!(pipeline["report"]["artifacts"]["reports"]["junit"], "junit.xml");
}

#[test]
fn systemd() {
    let (folder, service) = (checkout(), example("hil-rig.service"));
    let commands =
        service.lines().filter_map(|line| Some(line.split_once("/usr/local/bin/hil ")?.1));
    assert_eq!(commands.map(|arguments| folder.hil(arguments).status).collect::<Vec<_>>(), [0, 0]);
    check_junit(&folder, "results/junit.xml");
}

mod needs_systemd {
    use super::*;

    #[test]
    #[ignore = "needs systemd-analyze"]
    fn the_units_are_valid() {
        let (folder, service) = (Folder::with_models(), example("hil-rig.service"));
        folder.write("hil-rig.service", &service.replace("/usr/local/bin/hil", "/bin/true"));
        folder.write("hil-rig.timer", &example("hil-rig.timer"));
        let mut verify = Command::new("systemd-analyze");
        verify.args(["verify", "./hil-rig.service", "./hil-rig.timer"]).current_dir(folder.path());
        // It only warns of a key that it does not know.
        assert!(!Finished::from(verify.output().unwrap()).exits(0).stderr.contains("hil-rig"));
    }
}
