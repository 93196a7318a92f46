use anyhow::Result;
use clap::Subcommand;

use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {}

pub async fn run(command: Command, _: &Session<'_>) -> Result<()> {
    match command {}
}
