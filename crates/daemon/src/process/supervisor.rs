//! The supervisor: it starts one job, adopts whatever that leaves behind, and exits only when all of
//! it has gone. Its stdin is a socket to the daemon, and the job ends when that closes.

use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, setsid, wait};

use super::{Job, channel};

/// Between SIGTERM and SIGKILL: enough for git to remove its locks.
const GRACE: Duration = Duration::from_secs(1);

pub fn supervise() -> Result<ExitCode> {
    // Away from the terminal, nothing below can prompt, and Ctrl-C reaches only the daemon.
    setsid()?;
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;

    let mut control = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (job, mut held) = channel::receive::<Job>(&control)?;
    let started = start(job, held.remove(0));
    let report = started.as_ref().map(drop).map_err(|error| format!("{error:#}"));
    // If the daemon has gone, the closed socket says so below.
    let _ = channel::send(&control, &report, &[]);
    let Ok(job) = started else { return Ok(ExitCode::FAILURE) };

    std::thread::spawn(move || {
        let _ = control.read_to_end(&mut Vec::new());
        let _ = kill_process_group(job, Signal::TERM);
        std::thread::sleep(GRACE);
        let _ = kill_process(job, Signal::KILL);
    });
    let status = loop {
        match retry_on_intr(|| wait(WaitOptions::empty()))? {
            Some((pid, status)) if pid == job => break status,
            _ => {}
        }
    };
    let _ = kill_process_group(job, Signal::KILL);
    end_orphans()?;
    let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
    Ok(code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}

fn start(Job { cell, program, args }: Job, stdin: OwnedFd) -> Result<Pid> {
    let mut command = Command::new(&program);
    command.args(args).envs(&cell.env).current_dir(&cell.directory).stdin(stdin).process_group(0);
    let child = command.spawn().with_context(|| format!("cannot start {}", program.display()))?;
    Ok(Pid::from_child(&child))
}

/// Killing a child hands its own children to this process, so this goes on until there are none.
fn end_orphans() -> Result<()> {
    loop {
        match wait(WaitOptions::NOHANG) {
            Err(Errno::CHILD) => return Ok(()),
            Ok(Some(_)) | Err(Errno::INTR) => continue,
            Ok(None) => {}
            Err(error) => return Err(error.into()),
        }
        for (child, group) in children()? {
            let _ = kill_process(child, Signal::KILL);
            // This catches a process that keeps forking to change its id.
            if group != rustix::process::getpgrp() {
                let _ = kill_process_group(group, Signal::KILL);
            }
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Each child of this process, with its process group.
fn children() -> io::Result<Vec<(Pid, Pid)>> {
    let pid = |text: &str| Pid::from_raw(text.parse().ok()?);
    let child = |entry: std::fs::DirEntry| {
        let id = pid(entry.file_name().to_str()?)?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The command's name comes first, in brackets, and may hold anything.
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace().skip(1);
        (pid(fields.next()?)? == rustix::process::getpid()).then_some((id, pid(fields.next()?)?))
    };
    Ok(std::fs::read_dir("/proc")?.flatten().filter_map(child).collect())
}
