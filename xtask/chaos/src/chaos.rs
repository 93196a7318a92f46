//! Pushes runs through a real installation while breaking it. `docs/faults.md` has the method.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use muster_chaos::{Database, Plan};

/// Kills servers, daemons and agent CLIs and cuts links, then counts what was lost. Fails unless that is nothing.
#[derive(Parser)]
#[command(name = "cargo xtask chaos", bin_name = "cargo xtask chaos")]
struct Options {
    /// The databases to try; both if absent
    databases: Vec<Database>,
    /// How many runs to push through on each, at least
    #[arg(long, default_value_t = 1_000)]
    runs: usize,
    /// Chooses the faults and the work; a random one if absent
    #[arg(long)]
    seed: Option<u64>,
    /// The `muster` to test; a release build of this checkout if absent
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Delete each killed daemon's outbox, to see the checks fail
    #[arg(long)]
    without_outbox: bool,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Options { databases, runs, seed, binary, without_outbox } = Options::parse();
    let binary = binary.unwrap_or_else(|| std::env::current_exe().unwrap().with_file_name("../muster"));
    let seed = seed.unwrap_or_else(rand::random);
    let mut code = ExitCode::SUCCESS;
    for &database in
        if databases.is_empty() { &[Database::Sqlite, Database::Postgres][..] } else { &databases }
    {
        eprintln!("{runs} runs on {database:?}, with seed {seed}");
        let report = Plan { binary: binary.clone(), database, runs, seed, without_outbox }.carry_out().await;
        println!("{report}");
        if !report.findings.is_empty() {
            code = ExitCode::FAILURE;
        }
    }
    code
}
