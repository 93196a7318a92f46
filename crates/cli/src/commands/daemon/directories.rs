use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use muster_daemon::Sandbox;

use crate::env;
use crate::error::{Exit, Problem};
use crate::output;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct AllowArgs {
    /// The directory
    path: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct DisallowArgs {
    /// The directory, as it was allowed
    path: PathBuf,
}

pub fn run(args: AllowArgs, settings: &Settings) -> Result<()> {
    if let Some(path) = args.path {
        let path = allow(&path, settings)?;
        output::note(format!("Runs may use {} once you link it to a project.", path.display()));
        return Ok(());
    }
    let allowed = sandbox(settings)?.allowed_directories()?;
    if allowed.is_empty() {
        output::note("No directory is allowed.");
    }
    allowed.iter().try_for_each(|path| output::print(path.display().to_string()))
}

/// Gives its real path.
pub fn allow(path: &Path, settings: &Settings) -> Result<PathBuf> {
    sandbox(settings)?.allow_directory(path)
}

pub fn disallow(args: &DisallowArgs, settings: &Settings) -> Result<()> {
    sandbox(settings)?.disallow_directory(&std::path::absolute(&args.path)?)?;
    output::note(format!("No new run gets {}.", args.path.display()));
    Ok(())
}

fn sandbox(settings: &Settings) -> Result<Sandbox> {
    ensure!(
        !env::inside_run(),
        Problem::new("only the computer's owner chooses its directories").exit(Exit::Denied)
    );
    Sandbox::new(&settings.daemon()?)
}
