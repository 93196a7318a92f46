use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use muster_api::{Secret, TokenKind};

use crate::error::Problem;
use crate::profile::Profile;
use crate::settings::{Settings, connect, no_server};
use crate::text_flags::read_stdin;
use crate::{output, resolve};

#[derive(clap::Args)]
pub struct Args {
    /// A personal token. Without a value it is asked for, or read from stdin, and stays out of your history
    #[arg(long, value_name = "TOKEN")]
    token: Option<Option<String>>,
}

pub async fn run(args: Args, settings: &Settings) -> Result<()> {
    let profile = settings.effective_profile()?;
    let server = profile.server_url.clone().ok_or_else(no_server)?;
    let token = Secret::from(args.token.flatten().map_or_else(ask_for_token, Ok)?.trim());
    let prefix = TokenKind::Personal.prefix();
    ensure!(
        token.expose().starts_with(prefix),
        Problem::new(format!("that is not a personal token, which starts with `{prefix}`"))
            .hint("Make one with `muster token create` on a computer where you are signed in.")
    );

    let client = connect(server.clone(), token.clone())?;
    let (user, workspaces) = tokio::try_join!(client.me(), client.workspaces())?;
    let workspace = match settings.workspace_override() {
        Some(reference) => Some(resolve::pick(&reference, workspaces)?),
        None => profile.choose_workspace(workspaces),
    };
    let workspace_id = workspace.as_ref().map(|workspace| workspace.id);
    settings.save_profile(&Profile { token: Some(token), workspace_id, ..profile })?;

    let place = workspace.map(|workspace| format!(", in {}", workspace.name)).unwrap_or_default();
    output::note(format!("Signed in to {server} as {}{place}.", user.name));
    Ok(())
}

fn ask_for_token() -> Result<String> {
    if io::stdin().is_terminal() {
        rpassword::prompt_password("Token: ").context("cannot read the token")
    } else {
        read_stdin()
    }
}
