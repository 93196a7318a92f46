//! The members, agents and squads that an issue or a project can belong to.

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
    /// An archived agent, or a member who has left.
    is_retired: bool,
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

    fn is_retired(&self) -> bool {
        self.is_retired
    }
}

/// Whom a name can mean.
#[derive(Clone, Copy)]
pub enum Among {
    /// For giving someone something.
    Present,
    /// For finding what someone did or had, which outlasts their membership.
    PastAndPresent,
}

pub struct Actors(Vec<Actor>);

impl Actors {
    /// Empty for nobody. Someone unknown is shown by their short id.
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
            is_retired: false,
        });
        let agents = agents?.into_iter().map(|agent| Actor {
            kind: ActorType::Agent,
            id: agent.id.into(),
            name: agent.name,
            email: None,
            is_retired: agent.archived_at.is_some(),
        });
        Ok(Actors(members.chain(agents).collect()))
    }

    /// For showing these ids. Squads and former members cost a request only if one of the ids needs them.
    pub async fn names(&self, ids: impl IntoIterator<Item = impl Into<AnyId>>) -> Result<Actors> {
        let Actors(mut actors) = self.actors().await?;
        // Muster itself signs with the workspace's id.
        let is_unknown = |id: AnyId| id.0 != self.workspace_id.0 && actors.iter().all(|actor| actor.id != id);
        if ids.into_iter().map(Into::into).any(is_unknown) {
            let (squads, former) = tokio::try_join!(self.squad_actors(), self.former_members())?;
            actors.extend(squads.into_iter().chain(former));
        }
        Ok(Actors(actors))
    }

    pub async fn actor(&self, reference: &str) -> Result<Actor> {
        self.actor_among(Among::Present, reference).await
    }

    pub async fn actor_among(&self, among: Among, reference: &str) -> Result<Actor> {
        self.find_actor(among, reference, async { Ok(Vec::new()) }).await
    }

    /// It can be a squad too.
    pub async fn assignee(&self, among: Among, reference: &str) -> Result<Actor> {
        self.find_actor(among, reference, self.squad_actors()).await
    }

    async fn find_actor(
        &self,
        among: Among,
        reference: &str,
        others: impl Future<Output = Result<Vec<Actor>>>,
    ) -> Result<Actor> {
        let former = async {
            match among {
                Among::Present => Ok(Vec::new()),
                Among::PastAndPresent => self.former_members().await,
            }
        };
        let (Actors(present), former, others) = tokio::try_join!(self.actors(), former, others)?;
        let matches = best(reference, [present, former, others].concat());
        choose(reference, prefer(matches, |actor| !actor.is_retired))
    }

    async fn squad_actors(&self) -> Result<Vec<Actor>> {
        let squads = self.squads().await?.into_iter().map(|squad| Actor {
            kind: ActorType::Squad,
            id: squad.id.into(),
            name: squad.name,
            email: None,
            is_retired: squad.archived_at.is_some(),
        });
        Ok(squads.collect())
    }

    async fn former_members(&self) -> Result<Vec<Actor>> {
        let former = self.client.former_members(self.workspace_id).await?.into_iter().map(|member| Actor {
            kind: ActorType::Member,
            id: member.user_id.into(),
            name: member.name,
            email: member.email,
            is_retired: true,
        });
        Ok(former.collect())
    }
}
