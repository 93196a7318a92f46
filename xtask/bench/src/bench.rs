//! Measures the real binary against its targets. `docs/performance.md` has the method.
//!
//! A wrong reply is a panic: a figure that was not checked is never printed.

mod api;
mod burst;
mod connection;
mod corpus;
mod footprint;
mod report;
mod runs;
mod sandbox;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, ValueEnum};

/// Prints a Markdown table for each group. A missed target is reported; a wrong reply is an error.
#[derive(Parser)]
#[command(name = "cargo xtask bench", bin_name = "cargo xtask bench")]
struct Options {
    /// What to measure; everything if absent
    groups: Vec<Group>,
    /// The `muster` to measure; a release build of this checkout if absent
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Give the API group 100,000 issues and 100,000 comments, not 1,200 issues
    #[arg(long)]
    large: bool,
    /// Run the API group on PostgreSQL, not SQLite
    #[arg(long)]
    postgres: bool,
    /// The length of each of an API row's three rounds
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u64).range(1..=60))]
    seconds: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Group {
    /// What a run costs, with real Claude Code and Codex
    Runs,
    /// What the sandbox adds to the start of a run
    Sandbox,
    /// Start-up, idle memory and a CLI command
    Footprint,
    /// Replies a second
    Api,
}

/// One thread, as the load shares the machine with what it measures.
#[tokio::main(flavor = "current_thread")]
async fn main() {
    let Options { groups, binary, large, postgres, seconds } = Options::parse();
    let built_with_this = || std::env::current_exe().unwrap().with_file_name("../muster");
    let binary = binary.unwrap_or_else(built_with_this);
    for group in if groups.is_empty() { Group::value_variants() } else { &groups } {
        let table = match group {
            Group::Runs => runs::measure(&binary).await,
            Group::Sandbox => sandbox::measure(&binary).await,
            Group::Footprint => footprint::measure(&binary).await,
            Group::Api => {
                api::measure(&binary, api::Setup { large, postgres, round: Duration::from_secs(seconds) })
                    .await
            }
        };
        println!("{table}");
    }
}
