use anyhow::Result;
use clap::Subcommand;

use crate::settings::Settings;

#[derive(Subcommand)]
pub enum Command {}

pub async fn run(command: Command, _: &Settings) -> Result<()> {
    match command {}
}
