mod config;
mod workspace;

use anyhow::Result;
use clap::Subcommand;

use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Write agents, skills, squads, autopilots, labels and checks as files for `muster apply`, without secrets
    Config(config::Args),
    /// Write the whole workspace to a ZIP file, without secrets or other people's chats
    Workspace(workspace::Args),
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    match command {
        Command::Config(args) => config::run(args, session).await,
        Command::Workspace(args) => workspace::run(args, session).await,
    }
}
