mod adopt;
mod rotate_key;

use anyhow::Result;
use clap::Subcommand;
use muster_server::Operator;

use crate::host::ServerFlags;
use crate::output;
use crate::settings::Settings;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// End someone's password, sessions, personal tokens and chat links, and print a link that lets them in again
    ///
    /// Their machines stay connected. It opens the database itself, so give it the server's MUSTER_* variables.
    /// The server may be running.
    ResetAccess {
        /// Their email address, or their user id
        email: String,
    },
    /// Encrypt the stored secrets with a new key
    ///
    /// Give it the server's MUSTER_* variables. If the key is in secret.key, stop every server first.
    RotateKey,
    /// Go on with this server's key, or its place for attachments, when the database's own is lost
    ///
    /// Give it the MUSTER_* variables of the server that refuses to start.
    Adopt {
        /// What was lost
        part: adopt::Part,
    },
}

pub async fn run(command: Command, settings: &Settings) -> Result<()> {
    match command {
        Command::ResetAccess { email } => reset_access(email, settings).await,
        Command::RotateKey => rotate_key::run(settings),
        Command::Adopt { part } => adopt::run(part, settings).await,
    }
}

async fn reset_access(email: String, settings: &Settings) -> Result<()> {
    let mut config = ServerFlags::default().or_environment()?.config(&settings.home);
    let profile = settings.profile()?;
    config.public_url = config.public_url.or(profile.app_url.filter(|_| profile.own_server));
    let link = Operator::open(config).await?.reset_access(email).await?;
    output::note(
        "Their password, sessions, personal tokens and chat links have ended; their machines stay connected.",
    );
    output::note("This link signs them in once, within a day. They can then set a password in Settings.");
    output::print(link.url.expose())
}
