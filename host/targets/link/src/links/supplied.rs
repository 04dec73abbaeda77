//! A port that a command names, since it may be another each time: labgrid's are.

use std::io::{self, ErrorKind};
use std::time::Duration;

use super::serial::await_port;
use crate::recovery::COMMAND_LIMIT;
use crate::{Link, LinkOptions, Profile, RigError, TargetSettings, child};

pub(super) struct SuppliedLink {
    command: Vec<String>,
    settings: TargetSettings,
    options: LinkOptions,
    /// `None` while the port is away. A server may take only one client, so the old link goes first.
    link: Option<Box<dyn Link>>,
    /// Those of the last link.
    description: String,
    profile: Profile,
}

impl SuppliedLink {
    pub fn open(
        command: &[String],
        settings: &TargetSettings,
        options: &LinkOptions,
    ) -> Result<Self, RigError> {
        let mut link = Self {
            command: command.to_vec(),
            settings: TargetSettings { port_command: None, ..settings.clone() },
            options: options.clone(),
            link: None,
            description: String::new(),
            profile: Profile::default(),
        };
        link.connect()?;
        Ok(link)
    }

    fn connect(&mut self) -> Result<(), RigError> {
        let output = child::output_of(&self.command, COMMAND_LIMIT, &self.options)?;
        let unusable = |outcome: String| RigError::Command {
            command: self.command.join(" "),
            outcome,
            output: output.clone(),
        };
        let port = output.lines().map(str::trim).rfind(|line| !line.is_empty());
        self.settings.port = Some(port.ok_or_else(|| unusable("printed no port".into()))?.into());
        let checked = self.settings.kind(&self.options.name);
        checked
            .map_err(|problem| unusable(format!("printed a port that will not do: {problem}")))?;
        let link = self.link.insert(self.settings.connect(&self.options)?);
        (self.description, self.profile) = (link.description(), link.profile());
        Ok(())
    }
}

impl Link for SuppliedLink {
    fn description(&self) -> String {
        self.description.clone()
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.link.as_mut().ok_or(ErrorKind::NotConnected)?.send(bytes)
    }

    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        self.link.as_mut().ok_or(ErrorKind::NotConnected)?.receive(buffer, timeout)
    }

    fn profile(&self) -> Profile {
        self.profile
    }

    fn reconnect(&mut self) -> Result<(), RigError> {
        self.link = None;
        await_port(&self.options.clone(), || self.connect())
    }
}
