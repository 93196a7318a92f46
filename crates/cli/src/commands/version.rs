use std::env::consts::{ARCH, OS};

use anyhow::Result;
use clap::ValueEnum;
use serde_json::json;

use crate::output;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Args {
    /// How to print it
    #[arg(long, value_name = "FORMAT", ignore_case = true, default_value = "text")]
    output: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: Args) -> Result<()> {
    match args.output {
        Format::Text => output::print(format!("muster {VERSION} ({OS} {ARCH})")),
        // A packager sets these two when building.
        Format::Json => output::print_json(&json!({
            "version": VERSION,
            "commit": option_env!("MUSTER_BUILD_COMMIT").unwrap_or("unknown"),
            "date": option_env!("MUSTER_BUILD_DATE").unwrap_or("unknown"),
            "os": OS,
            "arch": ARCH,
        })),
    }
}
