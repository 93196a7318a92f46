//! The members and agents that an issue or a project can belong to.

use anyhow::Result;
use muster_api::{ActorType, AnyId};

use super::matching::{Named, best, choose, pick};
use super::prefer;
use crate::session::Session;

#[derive(Debug, Clone)]
pub struct Actor {
    pub kind: ActorType,
    /// For a member, the user's id.
    pub id: AnyId,
    name: String,
    email: Option<String>,
    is_archived: bool,
}

impl Named for Actor {
    const KIND: &str = "member or agent";
    const LIST: &str = "`muster agent list` and `muster workspace member list`";
    const SHORTEST_ID: usize = 8;

    fn id(&self) -> AnyId {
        self.id
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn handle(&self) -> Option<&str> {
        self.email.as_deref()
    }
}

pub struct Actors(Vec<Actor>);

impl Actors {
    /// Empty for nobody. Someone who has left is shown by their short id.
    pub fn name(&self, kind: Option<ActorType>, id: Option<AnyId>) -> String {
        match (kind, id) {
            (Some(ActorType::System), _) => "Muster".to_owned(),
            (_, None) => String::new(),
            (_, Some(id)) => match self.0.iter().find(|actor| actor.id == id) {
                Some(actor) => actor.name.clone(),
                None => format!("{:.8}", id.to_string()),
            },
        }
    }

    pub fn member(&self, reference: &str) -> Result<Actor> {
        pick(reference, self.0.iter().filter(|actor| actor.kind == ActorType::Member).cloned().collect())
    }
}

impl Session<'_> {
    pub async fn actors(&self) -> Result<Actors> {
        let (members, agents) = tokio::join!(self.client.members(self.workspace_id), self.agents());
        let members = members?.into_iter().map(|member| Actor {
            kind: ActorType::Member,
            id: member.user_id.into(),
            name: member.name,
            email: Some(member.email),
            is_archived: false,
        });
        let agents = agents?.into_iter().map(|agent| Actor {
            kind: ActorType::Agent,
            id: agent.id.into(),
            name: agent.name,
            email: None,
            is_archived: agent.archived_at.is_some(),
        });
        Ok(Actors(members.chain(agents).collect()))
    }

    pub async fn actor(&self, reference: &str) -> Result<Actor> {
        let matches = best(reference, self.actors().await?.0);
        choose(reference, prefer(matches, |actor| !actor.is_archived))
    }
}
