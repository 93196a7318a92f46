//! Changes to who may give an agent work.

use anyhow::{Result, ensure};
use muster_api::{Agent, AgentSettings, AnyId, InvocationTarget, PermissionMode, TargetType};

use crate::error::Problem;
use crate::output;
use crate::session::Session;

const REPLACING: [&str; 4] = ["visibility", "permission_mode", "public_to_workspace", "public_to_member"];

#[derive(clap::Args)]
pub struct Amendments {
    /// Let this member give it work, besides those who already may; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with_all = REPLACING)]
    add_member: Vec<String>,
    /// Take that right from this member only; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with_all = REPLACING)]
    remove_member: Vec<String>,
}

impl Amendments {
    pub fn is_empty(&self) -> bool {
        self.add_member.is_empty() && self.remove_member.is_empty()
    }

    pub async fn apply(
        &self,
        agent: &Agent,
        settings: &mut AgentSettings,
        session: &Session<'_>,
    ) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        ensure!(
            self.remove_member.is_empty() || !is_open_to_all(agent),
            Problem::new(format!("every member may give {} work, so one cannot be left out", agent.name))
                .hint("Name all who should keep the right with --public-to-member.")
        );
        let (actors, mut targets) = (session.actors().await?, agent.invocation_targets.clone());
        for name in &self.add_member {
            let target = member(actors.member(name)?.id);
            if !targets.contains(&target) {
                targets.push(target);
            }
        }
        for name in &self.remove_member {
            let id = actors.member(name)?.id;
            ensure!(id != agent.owner_id.into(), "`{name}` owns {}, and can always give it work", agent.name);
            targets.retain(|target| *target != member(id));
        }
        settings.permission_mode =
            Some(if targets.is_empty() { PermissionMode::Private } else { PermissionMode::PublicTo });
        settings.invocation_targets = Some(targets);
        Ok(())
    }
}

pub fn member(id: AnyId) -> InvocationTarget {
    InvocationTarget { target_type: TargetType::Member, target_id: Some(id) }
}

fn is_open_to_all(agent: &Agent) -> bool {
    agent.invocation_targets.iter().any(|target| target.target_type == TargetType::Workspace)
}

/// Says on stderr who could give the agent work before, and no longer can.
pub async fn report_losses(before: &Agent, after: &Agent, session: &Session<'_>) {
    let admits = |agent: &Agent, id: AnyId| {
        is_open_to_all(agent) || id == agent.owner_id.into() || agent.invocation_targets.contains(&member(id))
    };
    // The change is made, so failing to describe it must not make a script repeat it.
    let members = session.client.members(session.workspace_id).await.unwrap_or_default();
    let lost =
        members.iter().filter(|one| admits(before, one.user_id.into()) && !admits(after, one.user_id.into()));
    let names: Vec<_> = lost.map(|one| one.name.as_str()).collect();
    if !names.is_empty() {
        output::note(format!(
            "{} can no longer give {} work. --add-member NAME adds to those who can.",
            names.join(", "),
            after.name
        ));
    }
}
