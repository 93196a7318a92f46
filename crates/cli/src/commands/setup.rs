use std::process;

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use muster_client::Client;
use url::Url;

use super::login;
use crate::error::{Exit, Problem, Silent};
use crate::host::DEFAULT_PORT;
use crate::profile::Profile;
use crate::settings::{Settings, parse_url};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Check the server, sign in and start this computer's daemon
    SelfHost(SelfHost),
}

#[derive(clap::Args)]
pub struct SelfHost {
    /// Where the web app is, if not at the server's URL
    #[arg(long, value_name = "URL", value_parser = parse_url)]
    app_url: Option<Url>,
    /// The port of a server on this computer, in place of --server-url
    #[arg(long)]
    port: Option<u16>,
    /// The port of the web app on this computer, in place of --app-url
    #[arg(long, value_name = "PORT")]
    frontend_port: Option<u16>,
    #[command(flatten)]
    login: login::Args,
}

pub async fn run(Command::SelfHost(args): Command, settings: &Settings) -> Result<()> {
    let local = |port: u16| parse_url(&format!("http://127.0.0.1:{port}"));
    let profile = settings.profile()?;
    let server = match (settings.server_override()?, args.port, &profile.server_url) {
        (Some(server), _, _) => server,
        (None, None, Some(server)) => server.clone(),
        (None, port, _) => local(port.unwrap_or(DEFAULT_PORT))?,
    };
    Client::new(server.clone())?.check_health().await.with_context(|| {
        Problem::new(format!("no Muster server answers at {server}"))
            .hint("Name it with --server-url, or start one with `muster server`.")
            .exit(Exit::Network)
    })?;

    let profile = profile.for_server(Some(server.clone()));
    let app_url = args.app_url.or(args.frontend_port.map(local).transpose()?).or(profile.app_url);
    login::sign_in(args.login, Profile { app_url, ..profile }, settings).await?;

    let mut start = process::Command::new(std::env::current_exe()?);
    start.args(["daemon", "start", "--server-url", server.as_str()]);
    start.args(settings.flags.profile.iter().flat_map(|name| ["--profile", name]));
    let status = start.status().context("cannot start the daemon")?;
    ensure!(status.success(), Silent(status.code().map_or(Exit::Failure as u8, |code| code as u8)));
    Ok(())
}
