//! Agents as teammates: who is woken, and what they wait for.

mod chains;
mod comments;
mod dependencies;
mod questions;
mod random;
mod squads;

use muster_api::daemon::{Order, Outcome};
use muster_api::*;
use muster_client::Client;

use crate::daemon::{Daemon, finished};
use crate::world::World;

fn mention(agent: &Agent) -> String {
    format!("[@{}](mention://agent/{})", agent.name, agent.id)
}

async fn say(author: &Client, key: &str, content: &str) -> Comment {
    author.add_comment(key, &saying(content)).await.unwrap()
}

async fn reply(author: &Client, key: &str, to: &Comment, content: &str) -> Comment {
    author.add_comment(key, &CreateComment { parent_id: Some(to.id), ..saying(content) }).await.unwrap()
}

fn saying(content: &str) -> CreateComment {
    CreateComment { content: content.into(), ..Default::default() }
}

fn outcomes(wakes: &[Wake]) -> Vec<(&str, WakeOutcome)> {
    wakes.iter().map(|wake| (&*wake.name, wake.outcome)).collect()
}

fn assignment(to: Option<(ActorType, AnyId)>) -> UpdateIssue {
    let (kind, id) = to.unzip();
    UpdateIssue { assignee_type: Some(kind), assignee_id: Some(id), ..Default::default() }
}

fn to_agent(agent: &Agent) -> UpdateIssue {
    assignment(Some((ActorType::Agent, agent.id.into())))
}

/// What the agent's conversation is sent.
fn heard(order: &Order) -> &str {
    order.resume.as_ref().map_or(&order.prompt, |resume| &resume.prompt)
}

async fn fail(daemon: &mut Daemon, order: &Order, message: &str) {
    let failure =
        Failure { reason: FailureReason::AgentError, message: message.into(), next_step: "Retry".into() };
    daemon.report(order.lease, [finished(Outcome::Failed(failure))]).await;
}

impl World {
    async fn change_agent(&self, agent: &Agent, change: impl FnOnce(&mut AgentSettings)) {
        let mut settings = AgentSettings::default();
        change(&mut settings);
        self.owner.update_agent(agent.id, &settings).await.unwrap();
    }

    async fn share(&self, agent: &Agent) {
        self.change_agent(agent, |settings| settings.visibility = Some(AgentVisibility::Workspace)).await;
    }

    async fn limit_chains(&self, limit: i32) {
        let settings = UpdateWorkspaceSettings { chain_limit: Some(limit), ..Default::default() };
        let changes = UpdateWorkspace { settings: Some(settings), ..Default::default() };
        self.owner.update_workspace(self.workspace, &changes).await.unwrap();
    }

    async fn squad(&self, leader: &Agent, members: &[&Agent]) -> Squad {
        let settings = SquadSettings {
            name: Some("Web".into()),
            leader_id: Some(leader.id),
            instructions: Some("Schema changes go to API.".into()),
            ..Default::default()
        };
        let squad = self.owner.create_squad(&settings).await.unwrap();
        for member in members {
            let new =
                SquadMembership { member_type: ActorType::Agent, member_id: member.id.into(), role: None };
            self.owner.add_squad_member(squad.id, &new).await.unwrap();
        }
        squad
    }

    /// The owner's entry for the issue.
    async fn entry(&self, key: &str) -> InboxEntry {
        let query = InboxQuery { issue: Some(key.into()), ..Default::default() };
        self.owner.inbox(&query).await.unwrap().entries.remove(0)
    }

    async fn last_comment(&self, key: &str) -> Comment {
        self.owner.comments(key).await.unwrap().items.pop().unwrap()
    }

    /// The details of each time that it happened.
    async fn happenings(&self, key: &str, wanted: Action) -> Vec<JsonObject> {
        let details = |entry: TimelineEntry| match entry.body {
            TimelineBody::Activity { action, details } if action == wanted => Some(details),
            _ => None,
        };
        self.owner.timeline(key).await.unwrap().items.into_iter().filter_map(details).collect()
    }
}
