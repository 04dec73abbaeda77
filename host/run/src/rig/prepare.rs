//! Checks the jobs, builds their firmware, and plans their tests.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use hil_link::{Image, RigError};
use hil_model::Diagnostic;

use crate::rig::{BoardSettings, Event, Job, Rig};
use crate::runner::Timetable;
use crate::store::{Board, Firmware, Plan, Problem, Setup, Shard};

/// A job whose firmware has been built.
pub struct Prepared {
    pub job: Job,
    /// The index in the suite of each of the shard's tests.
    pub tests: Vec<usize>,
    timetables: Mutex<Vec<(Setup, Timetable)>>,
}

impl Prepared {
    /// The one that all boards with this setup share.
    pub fn timetable(&self, setup: &Setup) -> Timetable {
        let mut all = self.timetables.lock().expect("nothing here panics");
        let index = all.iter().position(|(known, _)| known == setup).unwrap_or_else(|| {
            all.push((setup.clone(), Timetable::new(&self.job.instance.model)));
            all.len() - 1
        });
        all[index].1.clone()
    }
}

/// What became of each build command. Identical boards share one, and must not run it under each other.
type Builds = HashMap<Vec<String>, Option<Problem>>;

pub async fn prepare(
    rig: &Rig,
    jobs: Vec<Job>,
    shard: Shard,
    observer: &mut dyn FnMut(Event),
) -> Result<(Vec<Arc<Prepared>>, Vec<Plan>), Diagnostic> {
    // A slip in the last job should not wait for the builds of the others.
    for job in &jobs {
        job.filter.select(&job.instance.model, &job.suite)?;
        job.boards
            .iter()
            .try_for_each(|board| hil_target::check(&board.target, &job.link_to(board)))
            .map_err(|it| Problem::from(&it))?;
    }
    let (mut prepared, mut plans, mut builds) = (Vec::new(), Vec::new(), Builds::new());
    for mut job in jobs {
        job.link.stop = Arc::clone(&rig.stop);
        let mut boards = Vec::new();
        for board in &job.boards {
            boards.push(build(&job, board, &mut builds, observer).await);
        }
        for firmware in job.boards.iter_mut().flat_map(|board| board.target.firmware.values_mut()) {
            firmware.build = None;
        }
        let (runner, filter) = (job.runner(), &job.filter);
        let selected = filter.select(&job.instance.model, &job.suite)?;
        let mut plan = Plan::new(job.name.clone(), &runner, filter, &selected, shard, boards);
        plan.job.head.is_spread = job.is_spread;
        let missing = job.missing_operations.iter().filter(|name| filter.takes_in(name));
        plan.job.head.missing_operations = missing.cloned().collect();
        let indices: HashMap<_, _> = job.suite.tests.iter().map(|test| &test.id).zip(0..).collect();
        let tests = plan.job.tests.iter().map(|test| indices[&test.unrun.id]).collect();
        prepared.push(Arc::new(Prepared { job, tests, timetables: Mutex::default() }));
        plans.push(plan);
    }
    Ok((prepared, plans))
}

/// A board whose firmware does not build is set aside. No other stands in, so its tests end in errors.
async fn build(
    job: &Job,
    settings: &BoardSettings,
    builds: &mut Builds,
    observer: &mut dyn FnMut(Event),
) -> Board {
    let (target, link) = (&settings.target, job.link_to(settings));
    let mut board =
        Board { name: settings.name.clone(), rerun: settings.rerun.clone(), ..Board::default() };
    if let Some(command) = target.firmware.get(&link.machine).and_then(|it| it.build.as_ref()) {
        if !builds.contains_key(command) {
            observer(Event::Building { job: &job.name, board: &board.name });
            let (target, link) = (target.clone(), link.clone());
            let built = tokio::task::spawn_blocking(move || Image::build(&target, &link)).await;
            match built.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())) {
                Err(RigError::Stopped) => return board,
                Ok(_) | Err(RigError::Image { .. }) => {}
                Err(cause) => board.close(&cause.into()),
            }
            builds.insert(command.clone(), board.set_aside.take());
        }
        board.set_aside.clone_from(&builds[command]);
    }
    let firmware = match Firmware::read(target, &link.machine, &link.base_dir) {
        _ if board.set_aside.is_some() => Some(Firmware::Unbuilt),
        Ok(firmware) => firmware,
        Err(cause) => {
            board.close(&cause.into());
            Some(Firmware::Unbuilt)
        }
    };
    board.setup =
        firmware.map(|firmware| Setup::new(target, firmware).with_mapping(target, &link.base_dir));
    if board.set_aside.is_some() {
        observer(Event::SetAside { job: &job.name, board: &board });
    }
    board
}
