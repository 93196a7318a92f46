//! Measures the real binary against its targets. `docs/performance.md` has the method.
//!
//! A wrong reply is a panic: a figure that was not checked is never printed.

mod api;
mod burst;
mod connection;
mod corpus;
mod footprint;
mod multica;
mod product;
mod report;
mod runs;
mod sandbox;
mod web;
mod wide;
mod words;
mod work;

use std::path::{Path, PathBuf};

use clap::{Args, Parser, ValueEnum};
use muster_testkit::{Postgres, TestDatabase};

use crate::multica::Multica;
use crate::product::Product;
use crate::report::Table;

/// Prints a Markdown table for each group. A missed target is reported; a wrong reply is an error.
#[derive(Parser)]
#[command(name = "cargo xtask bench", bin_name = "cargo xtask bench")]
struct Options {
    /// What to measure; everything if absent
    groups: Vec<Group>,
    /// The `muster` to measure; a release build of this checkout if absent
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    #[command(flatten)]
    setup: Setup,
    #[command(flatten)]
    multica: Option<Multica>,
}

#[derive(Clone, Copy, Args)]
struct Setup {
    /// Run the api, pages and wide groups at ten times a large team's size, with 100,000 issues
    #[arg(long)]
    large: bool,
    /// Run the api and wide groups on PostgreSQL, not SQLite
    #[arg(long)]
    postgres: bool,
    /// The length of each of an api row's three rounds
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u64).range(1..=60))]
    seconds: u64,
    /// Another number gives other data
    #[arg(long, default_value_t = 1)]
    seed: u64,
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
    /// The board in a browser
    Web,
    /// Search, lists, the inbox, usage and long pages in a browser
    Pages,
    /// Feature by feature, through the API and the CLI
    Wide,
}

impl Setup {
    /// An empty one, if Muster is to run on PostgreSQL.
    fn database(self, product: Product<'_>) -> Option<TestDatabase> {
        (self.postgres && product.is_muster()).then(|| Postgres::durable_database().unwrap())
    }

    fn engine(self) -> &'static str {
        if self.postgres { "PostgreSQL" } else { "SQLite" }
    }
}

/// One thread, as the load shares the machine with what it measures.
#[tokio::main(flavor = "current_thread")]
async fn main() {
    let Options { groups, binary, setup, multica } = Options::parse();
    let built_with_this = || std::env::current_exe().unwrap().with_file_name("../muster");
    let (binary, multica) = (&binary.unwrap_or_else(built_with_this), multica.as_ref());
    if let Some(multica) = multica {
        // A wrong address or token shows now, not after Muster's turn.
        multica.clear().await;
    }
    for group in if groups.is_empty() { Group::value_variants() } else { &groups } {
        let table = match group {
            Group::Runs => compare(binary, multica, runs::measure).await,
            Group::Sandbox => sandbox::measure(binary).await,
            Group::Footprint => {
                compare(binary, multica, |product| footprint::measure(product, setup.seed)).await
            }
            Group::Api => compare(binary, multica, |product| api::measure(product, setup)).await,
            Group::Web => web::board(binary),
            Group::Pages => web::pages(binary, setup.large),
            Group::Wide => wide::measure(binary, setup).await,
        };
        println!("{table}");
    }
}

/// Aims `work` at Muster, and then at Multica if there is one.
async fn compare<'a, Work: Future<Output = Table>>(
    binary: &'a Path,
    multica: Option<&'a Multica>,
    work: impl Fn(Product<'a>) -> Work,
) -> Table {
    let mut table = work(Product::Muster(binary)).await;
    if let Some(multica) = multica {
        eprintln!("The same on Multica");
        table.set_beside(work(Product::Multica(multica)).await);
        multica.clear().await;
    }
    table
}
