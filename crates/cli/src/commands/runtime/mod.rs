mod profile;
mod usage;

use anyhow::Result;
use clap::Subcommand;
use muster_api::{LoginState, Runtime, RuntimeVisibility, UnbindAgents, UpdateRuntime};
use serde_json::json;

use crate::output::{self, IdStyle, Table, TableByDefault, human};
use crate::resolve::{pick_exactly, runtime_name};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the runtimes
    List {
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Give a runtime a name of your own
    Rename {
        #[command(flatten)]
        target: Target,
        /// The new name; an empty one restores the original
        name: String,
        /// Rename every runtime of its machine
        #[arg(long)]
        machine: bool,
    },
    /// Let the workspace's members put their agents on your runtime
    Share {
        #[command(flatten)]
        target: Target,
        /// Make it yours alone again
        #[arg(long)]
        private: bool,
        /// Only for the runs that you ask for, of agents that run on their requester's own runtime
        #[arg(long, conflicts_with = "private")]
        own_requests: bool,
    },
    /// Have a runtime that is held for its quota or its login try a run now
    Resume(Target),
    /// List the models and thinking levels that a runtime offers
    Models(Target),
    /// Show a runtime's tokens and cost, by day and model
    Usage(usage::Args),
    /// Count a runtime's runs by hour of the day, in UTC
    Activity(usage::Args),
    /// Delete a runtime; a daemon that still has the CLI will offer it anew
    Delete {
        #[command(flatten)]
        target: Target,
        /// Even if agents use it: cancel its runs, and leave them without a runtime
        #[arg(long)]
        cascade: bool,
    },
    /// Runtimes that the workspace defines: wrappers, ACP agents and scripts
    #[command(subcommand)]
    Profile(profile::Command),
}

#[derive(clap::Args)]
pub struct Target {
    /// Its key, name or id
    runtime: String,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let (target, changes) = match command {
        Command::List { ids, output } => {
            let runtimes = session.client.runtimes().await?;
            return output.show(&runtimes, table(&runtimes, ids)).await;
        }
        Command::Profile(command) => return profile::run(command, session).await,
        Command::Usage(args) => return usage::by_day(args, session).await,
        Command::Activity(args) => return usage::by_hour(args, session).await,
        Command::Models(target) => return models(target, session).await,
        Command::Delete { target, cascade } => return delete(target, cascade, session).await,
        Command::Rename { target, name, machine } => {
            (target, UpdateRuntime { custom_name: Some(name), apply_to_machine: machine, visibility: None })
        }
        Command::Resume(target) => {
            let runtime = session.client.resume_runtime(session.runtime_id(&target.runtime).await?).await?;
            let outcome = if runtime.holds.is_empty() { "is not held" } else { "will try its next run now" };
            let sentence = format!("{} {outcome}.", runtime_name(&runtime));
            return target.output.show(&runtime, async { output::print(sentence) }).await;
        }
        Command::Share { target, private, own_requests } => {
            let visibility = match (private, own_requests) {
                (true, _) => RuntimeVisibility::Private,
                (_, true) => RuntimeVisibility::OwnRequests,
                _ => RuntimeVisibility::Public,
            };
            (target, UpdateRuntime { visibility: Some(visibility), ..UpdateRuntime::default() })
        }
    };
    let runtime = session.client.update_runtime(session.runtime_id(&target.runtime).await?, &changes).await?;
    target.output.show(&runtime, table(std::slice::from_ref(&runtime), IdStyle::default())).await
}

async fn models(target: Target, session: &Session<'_>) -> Result<()> {
    let id = session.runtime_id(&target.runtime).await?;
    let models = pick_exactly(&id.to_string(), session.client.runtimes().await?)?.models;
    let mut table = Table::new(["MODEL", "NAME", "THINKING LEVELS"]);
    for model in &models {
        table.row([model.id.clone(), model.name.clone(), model.efforts.join(", ")]);
    }
    let if_empty = "It lists no models. An agent can name any that its CLI takes.";
    target.output.show(&models, async { table.print_or(if_empty) }).await
}

async fn delete(target: Target, cascade: bool, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let runtime = pick_exactly(&target.runtime, client.runtimes().await?)?;
    let deletion = if cascade {
        let users = session.agents().await?.into_iter().filter(|agent| agent.runtime_id == runtime.id);
        let unbind = UnbindAgents { expected_active_agent_ids: users.map(|agent| agent.id).collect() };
        client.unbind_agents_and_delete_runtime(runtime.id, &unbind).await?
    } else {
        client.delete_runtime(runtime.id).await?
    };
    let mut shown = json!(deletion);
    (shown["id"], shown["deleted"]) = (json!(runtime.id), json!(true));
    let sentence = format!(
        "Deleted {}, leaving {} without a runtime and cancelling {}.",
        runtime_name(&runtime),
        human::count(deletion.agents_unbound, "agent"),
        human::count(deletion.tasks_cancelled, "run"),
    );
    target.output.show(&shown, async { output::print(sentence) }).await
}

async fn table(runtimes: &[Runtime], ids: IdStyle) -> Result<()> {
    let mut table = Table::new(["ID", "KEY", "NAME", "VERSION", "STATUS", "VISIBILITY"]);
    for runtime in runtimes {
        table.row([
            ids.of(runtime.id),
            runtime.key.clone(),
            runtime_name(runtime).to_owned(),
            runtime.metadata.version.clone(),
            runtime.status.to_string(),
            runtime.visibility.to_string(),
        ]);
    }
    table.print_or(
        "No runtimes yet. Install an agent CLI on a machine of `muster machine list`, or add one with \
         `muster machine add`.",
    )?;
    for runtime in runtimes {
        let signed_out = (runtime.login == LoginState::SignedOut).then_some("it is not signed in");
        if let Some(notice) = runtime.notice.as_deref().or(signed_out) {
            output::warn(format!("{}: {notice}", runtime_name(runtime)));
        }
        for hold in &runtime.holds {
            output::warn(format!("{}. {}", hold.message.trim_end_matches('.'), hold.next_step));
        }
    }
    Ok(())
}
