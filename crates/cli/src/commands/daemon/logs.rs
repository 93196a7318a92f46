use std::fs::File;
use std::io::{BufRead, BufReader};

use anyhow::{Context, Result};

use crate::error::Problem;
use crate::output;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// Go on printing as the log grows
    #[arg(short, long)]
    follow: bool,
    /// How many of the last lines to print
    #[arg(short = 'n', long, value_name = "N", default_value_t = 50)]
    lines: usize,
}

pub fn run(args: Args, settings: &Settings) -> Result<()> {
    let mut log = open(settings)?;
    tail(&mut log, args.lines)?.into_iter().try_for_each(output::print)?;
    if !args.follow {
        return Ok(());
    }
    loop {
        std::thread::sleep(10 * super::POLL);
        tail(&mut log, usize::MAX)?.into_iter().try_for_each(output::print)?;
    }
}

pub fn last_lines(settings: &Settings, count: usize) -> Result<String> {
    Ok(tail(&mut open(settings)?, count)?.join("\n"))
}

fn open(settings: &Settings) -> Result<BufReader<File>> {
    let log = File::open(muster_daemon::log_path(&settings.home)).context(
        Problem::new("there is no daemon log")
            .hint("`muster up` and `muster daemon start --foreground` log to their terminal."),
    )?;
    Ok(BufReader::new(log))
}

/// Reads to the end, and gives the last `count` lines.
fn tail(log: &mut impl BufRead, count: usize) -> Result<Vec<String>> {
    let lines = log.split(b'\n').map(|line| Ok(String::from_utf8_lossy(&line?).into_owned()));
    let mut lines = lines.collect::<Result<Vec<_>>>()?;
    Ok(lines.split_off(lines.len().saturating_sub(count)))
}
