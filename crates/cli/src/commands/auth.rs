use anyhow::Result;
use clap::Subcommand;

use crate::profile::Profile;
use crate::settings::Settings;
use crate::{env, output};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Say who you are signed in as, and where
    Status,
    /// Print the token that commands use, for scripts
    Token,
    /// Forget the profile's token on this computer
    Logout,
}

pub async fn run(command: Command, settings: &Settings) -> Result<()> {
    match command {
        Command::Status => status(settings).await,
        Command::Token => output::print(settings.credentials()?.1.expose()),
        Command::Logout => logout(settings),
    }
}

async fn status(settings: &Settings) -> Result<()> {
    let client = settings.client()?;
    let user = client.me().await?;
    let role = if env::inside_run() { "a run on behalf of " } else { "" };
    output::note(format!("Signed in to {} as {role}{} <{}>.", client.server(), user.name, user.email));
    Ok(())
}

fn logout(settings: &Settings) -> Result<()> {
    let profile = settings.profile()?;
    if profile.token.is_some() {
        settings.save_profile(&Profile { token: None, ..profile })?;
        output::note("Signed out. The token itself works until it expires or is revoked.");
    } else {
        output::note("This profile was not signed in.");
    }
    if env::TOKEN.get().is_some() {
        output::warn("commands still use the token in the environment");
    }
    Ok(())
}
