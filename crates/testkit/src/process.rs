use std::net::{Ipv4Addr, TcpListener};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The user and group that stand in for root where root will not do.
pub const NOBODY: u32 = 65534;

/// Runs a command to its end. If it fails, the error holds all that it printed.
pub fn stdout_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start {program}"))?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    ensure!(
        output.status.success(),
        "{program} {:?} ended with {}\n{stdout}{}",
        command.get_args().collect::<Vec<_>>(),
        output.status,
        String::from_utf8_lossy(&output.stderr),
    );
    Ok(stdout.into_owned())
}

/// For a program that cannot pick a port itself.
pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
