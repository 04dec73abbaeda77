//! The model, its tests and the board in a browser: a front end on the library `hil`.
//!
//! The page in `web/` sends requests to `api`, which `guard` has let through, and follows one
//! stream of the `status`. Whatever takes long has a thread: `files` watches the project,
//! `generation` makes its suites, `animation` holds the animator, and `running` runs tests. The
//! last two come to a board only through a claim from `target`.

mod animation;
mod api;
mod assets;
mod drawing;
mod files;
mod generation;
mod guard;
mod running;
mod shared;
mod status;
mod target;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use hil::{Error, Event, Project};

use crate::guard::Guard;
pub use crate::shared::Options;
use crate::shared::Shared;

/// How soon a cancellation is noticed.
const POLL: Duration = Duration::from_millis(20);

/// A server that has its port, and does not answer yet.
pub struct Workbench {
    options: Options,
    listener: TcpListener,
    guard: Arc<Guard>,
}

impl Workbench {
    /// A model with mistakes is no error here, since the page shows them.
    pub fn bind(options: Options) -> Result<Workbench, Error> {
        Project::with_context(&options.model, options.context.clone())
            .check_names(&options.target)?;
        let listen = || -> io::Result<_> {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port.unwrap_or(0)))?;
            listener.set_nonblocking(true)?;
            Ok((Arc::new(Guard::new(listener.local_addr()?.port())?), listener))
        };
        let (guard, listener) = listen().map_err(cannot_serve)?;
        Ok(Workbench { options, listener, guard })
    }

    /// The page's address, with the token.
    pub fn url(&self) -> String {
        self.guard.url()
    }

    /// An address that leads there once. Other users can read the command line of a browser.
    pub fn launch_url(&self) -> String {
        self.guard.launch_url()
    }

    /// Serves until the context is cancelled, and then waits until no target is in use. The exit
    /// status is that of what was cut short, and otherwise 0.
    pub fn serve(self) -> Result<u8, Error> {
        let Workbench { options, listener, guard } = self;
        let (requests, inbox) = mpsc::channel();
        let shared = Arc::new(Shared::new(options, requests));
        files::reload(&shared);
        thread::spawn({
            let shared = Arc::clone(&shared);
            move || animation::serve(&shared, inbox)
        });
        thread::spawn({
            let shared = Arc::clone(&shared);
            move || files::watch(&shared)
        });

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(cannot_serve)?;
        let served = runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            tokio::select! {
                served = axum::serve(listener, api::router(&shared, guard)) => served,
                () = cancelled(&shared) => Ok(()),
            }
        });
        let last = target::end(&shared);
        runtime.shutdown_background();
        served.map_err(cannot_serve)?;
        Ok(last.map_or(0, |notice| {
            let line = hil_report::inert(&notice.text) + "\n";
            shared.options.context.observer.notify(Event::Note(&line));
            notice.exit_status
        }))
    }
}

async fn cancelled(shared: &Shared) {
    while !shared.options.context.cancel.is_cancelled() {
        tokio::time::sleep(POLL).await;
    }
}

fn cannot_serve(cause: io::Error) -> Error {
    Error::new(
        format!("cannot serve the workbench: {cause}"),
        "give `--listen` a free port, or leave it out",
    )
}
