use anyhow::{Result, bail};

use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, _: &Settings) -> Result<()> {
    bail!("this command is not built yet")
}
