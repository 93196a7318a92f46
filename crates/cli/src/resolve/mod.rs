//! Turns what people type into ids, and ids back into names. A whole id costs no request.

mod actors;
mod fields;
mod matching;

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use muster_api::*;
use muster_client::Client;
use muster_daemon::profiles::Choices;

pub use self::actors::{Actor, Actors, Among};

pub use self::fields::{Pair, infer, pair};
pub use self::matching::{Named, best, choose, pick, pick_exactly};
use crate::error::Problem;
use crate::output;
use crate::session::Session;

const REGISTRATION_GRACE: Duration = Duration::from_secs(15);
const REGISTRATION_POLL: Duration = Duration::from_millis(250);

pub async fn workspace(client: &Client, reference: &str) -> Result<WorkspaceId> {
    match reference.parse() {
        Ok(id) => Ok(id),
        Err(_) => Ok(pick(reference, client.workspaces().await?)?.id),
    }
}

impl Session<'_> {
    pub async fn projects(&self) -> Result<Vec<Project>> {
        Ok(self.client.projects(&ProjectQuery::default()).await?.projects)
    }

    pub async fn project_id(&self, reference: &str) -> Result<ProjectId> {
        match reference.parse() {
            Ok(id) => Ok(id),
            Err(_) => Ok(pick(reference, self.projects().await?)?.id),
        }
    }

    /// Archived ones included.
    pub async fn agents(&self) -> Result<Vec<Agent>> {
        Ok(self.client.agents(&AgentQuery { include_archived: Some(true) }).await?)
    }

    /// Of the agents that fit equally well, one in use beats an archived one.
    pub async fn agent_id(&self, reference: &str) -> Result<AgentId> {
        if let Ok(id) = reference.parse() {
            return Ok(id);
        }
        let matches = matching::best(reference, self.agents().await?);
        Ok(matching::choose(reference, prefer(matches, |agent| agent.archived_at.is_none()))?.id)
    }

    /// Archived ones included.
    pub async fn squads(&self) -> Result<Vec<Squad>> {
        Ok(self.client.squads(&SquadQuery { include_archived: Some(true) }).await?)
    }

    pub async fn squad_id(&self, reference: &str) -> Result<SquadId> {
        if let Ok(id) = reference.parse() {
            return Ok(id);
        }
        let matches = matching::best(reference, self.squads().await?);
        Ok(matching::choose(reference, prefer(matches, |squad| squad.archived_at.is_none()))?.id)
    }

    /// The agent that a mention of this name would wake.
    pub async fn agent_or_leader(&self, reference: &str) -> Result<AgentId> {
        let actor = self.assignee(Among::Present, reference).await?;
        match actor.kind {
            ActorType::Squad => Ok(self.client.squad(SquadId(actor.id.0)).await?.leader_id),
            ActorType::Agent => Ok(AgentId(actor.id.0)),
            _ => self.agent_id(reference).await,
        }
    }

    /// Of the runtimes that fit equally well, this computer's beats the others, then one that is online.
    pub async fn runtime_id(&self, reference: &str) -> Result<RuntimeId> {
        if let Ok(id) = reference.parse() {
            return Ok(id);
        }
        let runtimes = self.runtimes_awaiting(reference).await?;
        let (mut matches, others): (Vec<_>, _) = runtimes.into_iter().partition(|runtime| {
            runtime.key.eq_ignore_ascii_case(reference) || runtime.provider.eq_ignore_ascii_case(reference)
        });
        if matches.is_empty() {
            matches = matching::best(reference, others);
        }
        if matches.is_empty() {
            matches = self.runtimes_of_profile(reference).await?;
        }
        if matches.is_empty() {
            bail!(Problem::new(format!("no runtime matches `{reference}`")).hint(
                "A running daemon must find the agent CLI on its PATH, or the script, executable, in \
                 ~/.muster/scripts. `muster runtime list` shows what was found."
            ));
        }
        let here = self.this_computer();
        let matches = prefer(matches, |runtime| Some(runtime.daemon_id) == here);
        Ok(matching::choose(reference, prefer(matches, |runtime| runtime.status == Presence::Online))?.id)
    }

    /// A script that was just written here is registered only at the daemon's next heartbeat.
    async fn runtimes_awaiting(&self, script: &str) -> Result<Vec<Runtime>> {
        match self.daemon_with_script(script) {
            Some(daemon) => self.runtimes_once_offered(&daemon, script, "script").await,
            None => Ok(self.client.runtimes().await?),
        }
    }

    /// So is a profile that was just accepted here. Empty if no profile has that name or command.
    async fn runtimes_of_profile(&self, reference: &str) -> Result<Vec<Runtime>> {
        let profiles = self.client.profiles(self.workspace_id).await?.runtime_profiles;
        let (mut matches, others): (Vec<_>, _) =
            profiles.into_iter().partition(|profile| profile.command_name == reference);
        if matches.is_empty() {
            matches = matching::best(reference, others);
        }
        if matches.is_empty() {
            return Ok(Vec::new());
        }
        let profile = matching::choose(reference, matches)?;
        let is_accepted = profile.enabled
            && Choices::load(&self.settings.home).is_ok_and(|choices| choices.accepts(&profile));
        let mut runtimes = match self.daemon().filter(|_| is_accepted) {
            Some(daemon) => self.runtimes_once_offered(&daemon, &profile.id.to_string(), "profile").await?,
            None => self.client.runtimes().await?,
        };
        runtimes.retain(|runtime| runtime.profile_id == Some(profile.id));
        if runtimes.is_empty() {
            let hint = match (profile.enabled, is_accepted) {
                (false, _) => format!(
                    "Enable it with `muster runtime profile update {} --enabled`.",
                    profile.id.short()
                ),
                (_, false) => {
                    format!("A machine's owner must run `muster daemon accept {}`.", profile.id.short())
                }
                (_, true) => format!(
                    "A running daemon must find `{}`. See `muster daemon profiles`.",
                    profile.command_name
                ),
            };
            bail!(Problem::new(format!("no machine offers the profile {}", profile.display_name)).hint(hint));
        }
        Ok(runtimes)
    }

    /// All runtimes, once the daemon has registered the one with this key or has had the time to.
    async fn runtimes_once_offered(
        &self,
        daemon: &muster_daemon::Status,
        key: &str,
        kind: &str,
    ) -> Result<Vec<Runtime>> {
        let mut runtimes = self.client.runtimes().await?;
        let is_it = |runtime: &Runtime| runtime.key == key && runtime.daemon_id == daemon.daemon_id;
        if !runtimes.iter().any(is_it) {
            output::note(format!("Waiting for the daemon to find the new {kind}…"));
        }
        let deadline = Instant::now() + daemon.settings.heartbeat + REGISTRATION_GRACE;
        while !runtimes.iter().any(is_it) && Instant::now() < deadline {
            tokio::time::sleep(REGISTRATION_POLL).await;
            runtimes = self.client.runtimes().await?;
        }
        Ok(runtimes)
    }

    pub async fn issue_id(&self, reference: &str) -> Result<IssueId> {
        match reference.parse() {
            Ok(id) => Ok(id),
            Err(_) => Ok(self.client.issue(reference).await?.id),
        }
    }

    /// None if there are none.
    pub async fn issue_ids(&self, references: &[String]) -> Result<Option<Vec<IssueId>>> {
        let mut ids = Vec::new();
        for reference in references {
            ids.push(self.issue_id(reference.trim()).await?);
        }
        Ok((!ids.is_empty()).then_some(ids))
    }

    pub async fn run_id(&self, reference: &str, issue: Option<&str>) -> Result<RunId> {
        if let Some(issue) = issue {
            return Ok(pick(reference, self.client.issue_runs(issue).await?)?.id);
        }
        if let Ok(id) = reference.parse() {
            return Ok(id);
        }
        let latest = RunQuery { status: Some(RunStatus::NAMES.join(",")), limit: None };
        let mut runs = self.client.runs(&latest).await?.items;
        // Fewer digits than a table shows could fit a newer run than the one that is meant.
        runs.retain(|run| run.id.short().eq_ignore_ascii_case(reference.trim()));
        ensure!(
            !runs.is_empty(),
            Problem::new(format!("no recent run has the id `{reference}`"))
                .hint("For an older run, or fewer than 8 digits, add --issue KEY. `muster issue runs KEY` lists them.")
        );
        Ok(choose(reference, runs)?.id)
    }
}

/// Only the preferred items, if there are any.
pub fn prefer<T>(mut items: Vec<T>, is_preferred: impl Fn(&T) -> bool) -> Vec<T> {
    if items.iter().any(&is_preferred) {
        items.retain(is_preferred);
    }
    items
}

pub fn runtime_name(runtime: &Runtime) -> &str {
    runtime.custom_name.as_ref().unwrap_or(&runtime.name)
}

macro_rules! named {
    ($type:ty, $kind:literal, $list:literal, |$item:ident| $name:expr $(, $handle:expr)?) => {
        impl Named for $type {
            const KIND: &str = $kind;
            const LIST: &str = concat!("`muster ", $list, "`");

            fn id(&self) -> AnyId {
                self.id.into()
            }

            fn name(&self) -> &str {
                let $item = self;
                $name
            }

            $(fn handle(&self) -> Option<&str> {
                let $item = self;
                Some($handle)
            })?
        }
    };
}

named!(Agent, "agent", "agent list", |agent| &agent.name);
named!(Autopilot, "autopilot", "autopilot list", |autopilot| &autopilot.title);
named!(AutopilotTrigger, "trigger", "autopilot get AUTOPILOT", |it| it.label.as_deref().unwrap_or_default());
named!(Chat, "chat", "chat list", |chat| &chat.title);
named!(Delivery, "delivery", "webhook deliveries WEBHOOK", |_delivery| "");
named!(Label, "label", "label list", |label| &label.name);
named!(Invitation, "invitation", "workspace invitation list", |invitation| &invitation.invitee_email);
named!(Machine, "machine", "machine list", |machine| &machine.name);
named!(Project, "project", "project list", |project| &project.title);
named!(Property, "property", "property list", |property| &property.name);
named!(Resource, "resource", "project resource list PROJECT", |resource| &resource.resource_ref.url);
named!(Run, "run", "issue runs KEY", |_run| "");
named!(Runtime, "runtime", "runtime list", |runtime| runtime_name(runtime));
named!(SavedAction, "saved action", "action list", |action| &action.name);
named!(Squad, "squad", "squad list", |squad| &squad.name);
named!(Token, "token", "token list", |token| &token.name);
named!(View, "view", "view list", |view| &view.name);
named!(Webhook, "webhook", "webhook list", |webhook| &webhook.name);
named!(WebhookDelivery, "delivery", "autopilot deliveries AUTOPILOT", |_delivery| "");
named!(Workspace, "workspace", "workspace list", |workspace| &workspace.name, &workspace.slug);
