//! The manual says what the command does.

use std::path::{Path, PathBuf};
use std::process::Command;

use hil_tests::boards::repository;
use hil_tests::command::{Finished, HIL, hil};
use tempfile::TempDir;

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// The Markdown files in and below `folder`.
fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| if path.is_dir() { pages_in(&path) } else { vec![path] })
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .collect()
}

/// The paths are canonical, so that they compare equal to where a link with `../` leads.
fn pages() -> Vec<PathBuf> {
    let root = repository().canonicalize().unwrap();
    [pages_in(&root.join("docs")), vec![root.join("README.md"), root.join("CHANGELOG.md")]].concat()
}

/// A block is a file if it names one, commands if it is `sh`, and else what the last of those said.
#[test]
fn the_tutorial_works_as_it_is_written() {
    let (folder, page) = (
        TempDir::with_prefix("my heater ").unwrap(),
        read(&repository().join("docs/guide/tutorial.md")),
    );
    let path = format!("{}:{}", HIL.parent().unwrap().display(), env!("PATH"));
    let mut said = String::new();
    for block in page.split("```").skip(1).step_by(2) {
        let (heading, text) = block.split_once('\n').unwrap();
        match heading.split_once(' ') {
            Some((_, file)) => std::fs::write(folder.path().join(file), text).unwrap(),
            None if heading == "sh" => {
                for line in text.lines() {
                    let mut shell = Command::new("sh");
                    shell
                        .args(["-c", line])
                        .env("PATH", &path)
                        .env("USER", "model-labelled example");
                    let status =
                        line.split_once("# exits with ").map_or(0, |it| it.1.parse().unwrap());
                    said = Finished::from(shell.current_dir(&folder).output().unwrap())
                        .exits(status)
                        .stdout;
                }
            }
            None => text
                .lines()
                .for_each(|line| assert!(said.contains(line.trim_matches('…')), "{line}\n{said}")),
        }
    }
    assert!(read(&folder.path().join("report.html")).contains("HEAT-1"));
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_and_every_page_has_one_to_it() {
    let mut linked = vec![repository().join("README.md").canonicalize().unwrap()];
    for page in pages() {
        for link in read(&page).split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if link.starts_with("http") {
                continue;
            }
            assert!(target.exists(), "{link} in {}", page.display());
            let slug = |heading: &str| {
                let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
            };
            let has_it =
                || read(&target).lines().any(|line| line.starts_with('#') && slug(line) == anchor);
            assert!(anchor.is_empty() || has_it(), "{link} in {}", page.display());
            linked.push(target.canonicalize().unwrap());
        }
    }
    assert_eq!(pages().into_iter().find(|page| !linked.contains(page)), None);
}

#[test]
fn every_command_is_in_the_reference_and_every_flag_in_the_manual() {
    let (reference, manual) = (
        read(&repository().join("docs/reference/commands.md")),
        pages_in(&repository().join("docs")).iter().map(|it| read(it)).collect::<String>(),
    );
    let help = hil(repository(), "--help").exits(0).stdout;
    let listed =
        help.lines().skip_while(|it| *it != "Commands:").skip(1).take_while(|it| !it.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| !["", "help"].contains(name)) {
        assert!(reference.contains(&format!("`hil {name}`")), "{name}");
        let help = hil(repository(), &format!("{name} --help")).exits(0).stdout;
        let missing = help
            .split([' ', '\n', ']', ',', '`'])
            .filter(|it| it.starts_with("--") && !manual.contains(it));
        assert_eq!(missing.collect::<Vec<_>>(), [""; 0], "hil {name}");
    }
}
