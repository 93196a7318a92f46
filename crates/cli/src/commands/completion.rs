use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// For example, add `source <(muster completion bash)` to ~/.bashrc
    shell: Shell,
}

pub fn run(args: Args) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), super::program_name(), &mut script);
    output::print(String::from_utf8(script)?.trim_end())
}
