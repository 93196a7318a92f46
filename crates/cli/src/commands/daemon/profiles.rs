//! The owner's say over which runtime profiles this computer runs.

use anyhow::{Context, Result, ensure};
use muster_api::Profile;
use muster_daemon::Status;
use muster_daemon::profiles::{self, Choices};
use serde_json::json;

use crate::error::{Exit, Problem};
use crate::output::{self, Details, Table, TableByDefault};
use crate::settings::Settings;
use crate::{env, resolve};

#[derive(clap::Args)]
pub struct Target {
    /// The profile's name or id
    #[arg(value_name = "PROFILE")]
    reference: String,
}

#[derive(clap::Args)]
pub struct AcceptArgs {
    #[command(flatten)]
    target: Target,
    /// Do not ask
    #[arg(long)]
    yes: bool,
}

pub async fn list(format: TableByDefault, settings: &Settings) -> Result<()> {
    let (status, choices) = (running(settings)?, Choices::load(&settings.home)?);
    let mut table = Table::new(["ID", "NAME", "PROTOCOL", "STATE", "COMMAND"]);
    let mut rows = Vec::new();
    for link in &status.workspaces {
        for profile in &link.profiles {
            let is_offered =
                link.profile_runtimes.iter().any(|runtime| runtime.profile_id == Some(profile.id));
            let state = match (choices.accepts(profile), is_offered) {
                (false, _) => "not accepted",
                (true, false) => "accepted",
                (true, true) => "offered",
            };
            let command = choices.command_line(profile)?;
            rows.push(json!({"profile": profile, "state": state, "command": command}));
            let Profile { id, display_name, protocol_family, .. } = profile.clone();
            table.row([id.short(), display_name, protocol_family, state.to_owned(), command]);
        }
    }
    format.show(&rows, async { table.print_or("This computer's workspaces have no runtime profiles.") }).await
}

pub fn accept(args: AcceptArgs, settings: &Settings) -> Result<()> {
    let profile = args.target.find(settings)?;
    Details::default()
        .field("Profile", &profile.display_name)
        .field("Protocol", &profile.protocol_family)
        .field("Command", Choices::load(&settings.home)?.command_line(&profile)?)
        .print()?;
    if !args.yes {
        ensure!(
            output::confirm("Let this computer run that command, with the login of that protocol's CLI?")?,
            Problem::new("the profile was not accepted").hint("Answer `y`, or pass --yes.")
        );
    }
    profiles::accept(&settings.home, &profile)?;
    output::note("Accepted, until the command changes. The daemon offers it from its next heartbeat.");
    Ok(())
}

pub fn withdraw(target: Target, settings: &Settings) -> Result<()> {
    let profile = target.find(settings)?;
    profiles::withdraw(&settings.home, profile.id)?;
    output::note(format!("This computer starts no more runs on {}.", profile.display_name));
    Ok(())
}

impl Target {
    fn find(&self, settings: &Settings) -> Result<Profile> {
        let profiles = running(settings)?.workspaces.into_iter().flat_map(|link| link.profiles);
        resolve::pick_exactly(&self.reference, profiles.collect())
    }
}

/// The daemon knows the profiles, so a computer that has only a join token needs no sign-in.
fn running(settings: &Settings) -> Result<Status> {
    ensure!(
        !env::inside_run(),
        Problem::new("only the machine's owner can work with its profiles").exit(Exit::Denied)
    );
    muster_daemon::status(&settings.home)?
        .context(Problem::new("no daemon is running").hint("Start one with `muster daemon start`."))
}
