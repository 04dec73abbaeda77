//! A job object, whose processes end when `hil` does, however `hil` ends.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr;

use windows_sys::Win32::Foundation::{DuplicateHandle, HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_SUSPENDED, GetCurrentProcess, OpenThread, ResumeThread,
    THREAD_SUSPEND_RESUME,
};

use crate::os::Grace;

/// Neither Ctrl-C nor the closing of our console reaches it, so `hil` can make the target safe.
/// It is killed when this is dropped.
#[derive(Debug)]
pub(crate) struct Group {
    job: OwnedHandle,
}

impl Group {
    /// Starts `command` in a new job, with a hidden console of its own.
    pub fn spawn(mut command: Command, grace: Grace) -> io::Result<(Self, Child)> {
        let group = Self::new()?;
        // It must be in the job before it can start another process.
        let mut child = command.creation_flags(CREATE_SUSPENDED | CREATE_NO_WINDOW).spawn()?;
        let started = group.admit(&child, &grace).and_then(|()| resume(&child));
        started.inspect_err(|_| drop(child.kill()))?;
        Ok((group, child))
    }

    fn new() -> io::Result<Self> {
        // SAFETY: a job needs neither attributes nor a name.
        let job = owned(unsafe { CreateJobObjectW(ptr::null(), ptr::null()) })?;
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // Without the second, a crash would open a dialog, and look like a hang.
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the handle is open, and `limits` has the type and size of that class.
        check(unsafe {
            SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size)
        })?;
        Ok(Self { job })
    }

    fn admit(&self, child: &Child, grace: &Grace) -> io::Result<()> {
        let (job, process) = (self.job.as_raw_handle(), child.as_raw_handle());
        // SAFETY: both handles are open.
        check(unsafe { AssignProcessToJobObject(job, process) })?;
        if grace.output.is_none() {
            return Ok(());
        }
        // A job is killed with its last handle. A controller that holds one outlives a killed `hil`
        // until it has reached its safe state and ended, and then takes its own children with it.
        let mut copy = ptr::null_mut();
        // SAFETY: both handles are open, and the copy is the child's to close.
        check(unsafe { DuplicateHandle(GetCurrentProcess(), job, process, &mut copy, 0, 0, 0) })
    }

    /// Windows has no way to ask a program on another console to end.
    pub fn terminate(&self, member: &mut Child) {
        self.kill();
        // An error only says that it has gone already.
        let _ = member.wait();
    }

    fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

/// `std` keeps the handle of the first thread to itself, so that is looked up.
fn resume(child: &Child) -> io::Result<()> {
    // SAFETY: the call takes no pointer.
    let threads = owned(unsafe { CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0) })?;
    let mut entry = THREADENTRY32::default();
    entry.dwSize = size_of_val(&entry) as u32;
    // SAFETY: the snapshot is open, and the entry states its size.
    check(unsafe { Thread32First(threads.as_raw_handle(), &mut entry) })?;
    while entry.th32OwnerProcessID != child.id() {
        // SAFETY: as above.
        check(unsafe { Thread32Next(threads.as_raw_handle(), &mut entry) })?;
    }
    // SAFETY: the call takes no pointer.
    let thread = owned(unsafe { OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID) })?;
    // SAFETY: the handle is open.
    check((unsafe { ResumeThread(thread.as_raw_handle()) } != u32::MAX).into())
}

/// Takes what a call that opens something has just returned.
fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null() && handle != INVALID_HANDLE_VALUE).into())?;
    // SAFETY: it is open, and nothing else has it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
