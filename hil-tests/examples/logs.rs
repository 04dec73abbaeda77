//! Shows that a million rows of a log are checked in seconds, in memory that does not grow.

use std::fs::File;
use std::io::BufWriter;
use std::process::Stdio;
use std::time::Instant;

use hil_tests::command::{Folder, command};
use hil_tests::recording::{instance, names, walk, write_csv};
use wait4::Wait4;

const MEGABYTE: f64 = 1e6;
const ROWS: [usize; 2] = [100_000, 1_000_000];

fn main() -> std::io::Result<()> {
    let folder = Folder::with_models();
    let log = folder.path().join("log.csv");
    for machine in ["tank", "door"] {
        let instance = instance(&folder.path().join(format!("{machine}.mch")));
        let [variables, of_calls] = names(&instance);
        let all = [&["operation"], &of_calls[..], &variables[..]].concat();
        for (label, columns) in [("with calls", &all), ("states only", &variables)] {
            for rows in ROWS {
                // A child starts with the memory of this process, so no walk is kept in it.
                let steps = walk(&instance, 1).take(rows);
                write_csv(&instance, steps, columns, BufWriter::new(File::create(&log)?))?;
                let mut command =
                    command(folder.path(), &format!("check-log {machine}.mch log.csv"));
                let started = Instant::now();
                let used = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
                assert!(used.status.success(), "{machine}, {label}: {}", used.status);
                println!(
                    "{machine:<5} {label:<12} {rows:>8} rows of {:>2} columns {:>5.1} s {:>4.0} MB",
                    columns.len(),
                    started.elapsed().as_secs_f64(),
                    used.rusage.maxrss as f64 / MEGABYTE
                );
            }
        }
    }
    Ok(())
}
