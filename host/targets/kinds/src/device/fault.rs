//! Why an exchange with a device has no result.

use std::fmt;

use hil_link::escaped;

/// Each has an account for the engineer. Whose fault it is, the device's target decides.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// No answer came in time.
    Silent(String),
    /// An answer came, but not one that the mapping knows.
    Unexpected(String),
    /// There is evidence against the rig, such as a wrong checksum.
    Disturbed(String),
    /// The port or the connection went away.
    Lost(String),
    /// The process or the emulator that the controller runs in has ended by its own doing.
    Crashed(String),
}

/// It is safe to show on a terminal.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Fault::{Crashed, Disturbed, Lost, Silent, Unexpected};
        let (Silent(account) | Unexpected(account) | Disturbed(account) | Lost(account)
        | Crashed(account)) = self;
        f.write_str(&account.lines().map(escaped).collect::<Vec<_>>().join("\n"))
    }
}
