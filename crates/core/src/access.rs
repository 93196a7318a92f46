//! Turns a token into the right to act. Nothing else can make the types here.

use diesel::prelude::*;
use muster_api::{
    ActorType, AgentId, AnyId, IssueId, MachineId, Role, RunId, Secret, TokenKind, UserId, WorkspaceId,
};

use crate::error::Found;
use crate::store::schema::{members, runs, workspaces};
use crate::tokens::{self, TokenRow};
use crate::{Db, Error, Lock, Result};

/// How a request names its workspace.
#[derive(Debug, Clone)]
pub enum Selector {
    Id(WorkspaceId),
    Slug(String),
}

/// A person or a run, before any workspace is chosen.
#[derive(Debug, Clone)]
pub struct Identity(TokenRow);

/// A person, outside any workspace.
#[derive(Debug, Clone)]
pub struct Account(TokenRow);

/// Someone acting in one workspace. Every query of a workspace's data filters by it.
#[derive(Debug, Clone)]
pub struct Actor {
    workspace: WorkspaceId,
    prefix: String,
    who: Who,
    is_importing: bool,
}

#[derive(Debug, Clone, Copy)]
enum Who {
    Member {
        user: UserId,
        role: Role,
    },
    Run(ActingRun),
    /// Muster itself, or Muster doing an agent's bookkeeping.
    System(Option<AgentId>),
}

#[derive(Debug, Clone, Copy, Queryable)]
pub(crate) struct ActingRun {
    pub id: RunId,
    pub agent: AgentId,
    pub issue: Option<IssueId>,
    pub on_behalf_of: UserId,
}

/// A machine's daemon. It can do a daemon's work and is not an [`Actor`] to anyone outside core.
#[derive(Debug, Clone)]
pub struct Daemon {
    pub(crate) actor: Actor,
    machine: MachineId,
}

impl Identity {
    pub fn authenticate(db: &mut Db, token: &Secret) -> Result<Self> {
        let token = tokens::find(db, token)?;
        match token.kind {
            TokenKind::Personal | TokenKind::Session | TokenKind::Run => Ok(Self(token)),
            TokenKind::Daemon => Err(Error::forbidden("a daemon's credential can only do a daemon's work")),
            TokenKind::SignIn | TokenKind::Join | TokenKind::ReusableJoin => Err(tokens::rejected()),
        }
    }

    pub fn account(self) -> Result<Account> {
        if self.0.kind == TokenKind::Run { Err(only_people()) } else { Ok(Account(self.0)) }
    }

    /// A workspace that exists but is someone else's looks the same as one that does not.
    pub fn enter(&self, db: &mut Db, selector: Option<Selector>) -> Result<Actor> {
        let token = &self.0;
        let selector = selector.or(token.workspace_id.map(Selector::Id)).ok_or_else(|| {
            Error::invalid("no workspace was named")
                .hint("Send X-Workspace-ID, or run `muster workspace switch`.")
        })?;
        let workspace = match selector {
            Selector::Id(id) => id,
            Selector::Slug(slug) => workspaces::table
                .filter(workspaces::slug.eq(crate::input::clip(&slug, 100).to_lowercase()))
                .select(workspaces::id)
                .first(db)
                .or_not_found("workspace")?,
        };
        if token.workspace_id.is_some_and(|own| own != workspace) {
            return Err(Error::not_found("workspace"));
        }
        let (role, prefix) = membership(db, workspace, token.user_id).or_not_found("workspace")?;
        let who = match token.holder_id {
            None => Who::Member { user: token.user_id, role },
            Some(run) => Who::Run(
                runs::table
                    .find(run)
                    .select((runs::id, runs::agent_id, runs::issue_id, runs::requested_by))
                    .get_result(db)?,
            ),
        };
        Ok(Actor::new(workspace, prefix, who))
    }

    pub(crate) fn user(&self) -> UserId {
        self.0.user_id
    }

    /// The one workspace that a run can see.
    pub(crate) fn confined_to(&self) -> Option<WorkspaceId> {
        self.0.workspace_id
    }
}

impl Account {
    pub(crate) fn user(&self) -> UserId {
        self.0.user_id
    }

    pub(crate) fn token(&self) -> &TokenRow {
        &self.0
    }
}

impl Daemon {
    pub fn authenticate(db: &mut Db, credential: &Secret) -> Result<Self> {
        let token = tokens::live(db, credential)?.ok_or_else(crate::machines::removed)?;
        let (TokenKind::Daemon, Some(workspace), Some(machine)) =
            (token.kind, token.workspace_id, token.holder_id)
        else {
            return Err(Error::forbidden("only a daemon's credential opens the link"));
        };
        let (_, prefix) =
            membership(db, workspace, token.user_id).optional()?.ok_or_else(crate::machines::removed)?;
        Ok(Self { actor: Actor::new(workspace, prefix, Who::System(None)), machine: MachineId(machine.0) })
    }

    pub fn machine(&self) -> MachineId {
        self.machine
    }

    pub fn lock(&self) -> Lock {
        self.actor.lock()
    }
}

impl Actor {
    fn new(workspace: WorkspaceId, prefix: String, who: Who) -> Self {
        Self { workspace, prefix, who, is_importing: false }
    }

    /// Muster acting on its own.
    pub(crate) fn system(db: &mut Db, workspace: WorkspaceId) -> Result<Self> {
        let prefix = workspaces::table.find(workspace).select(workspaces::issue_prefix).get_result(db)?;
        Ok(Self::new(workspace, prefix, Who::System(None)))
    }

    /// Muster doing for an agent what the agent would otherwise have to be told to do.
    pub(crate) fn keeping_books_for(&self, agent: AgentId) -> Self {
        Self { who: Who::System(Some(agent)), ..self.clone() }
    }

    /// For the record of what a person did outside the workspace, or on their way into it.
    pub(crate) fn in_the_name_of(&self, user: UserId) -> Self {
        Self { who: Who::Member { user, role: Role::Member }, ..self.clone() }
    }

    /// A member who has nothing of their own, for reading what every member may see.
    pub(crate) fn as_anyone(&self) -> Self {
        self.in_the_name_of(UserId(uuid::Uuid::nil()))
    }

    /// An owner who is replaying what happened elsewhere. That was allowed there, so it may name people
    /// who have not joined and agents that cannot run, and its events are no news.
    pub(crate) fn importing(&self) -> Self {
        Self { is_importing: true, ..self.clone() }
    }

    /// The same importer, with their role, writing as someone else; as Muster if nobody is known.
    pub(crate) fn standing_for(&self, author: Option<(ActorType, AnyId)>) -> Self {
        let who = match author {
            Some((ActorType::Member, id)) => Who::Member { user: UserId(id.0), role: self.role() },
            Some((ActorType::Agent, id)) => Who::System(Some(AgentId(id.0))),
            _ => Who::System(None),
        };
        Self { who, ..self.importing() }
    }

    pub(crate) fn is_importing(&self) -> bool {
        self.is_importing
    }

    pub fn workspace(&self) -> WorkspaceId {
        self.workspace
    }

    pub fn lock(&self) -> Lock {
        Lock::Workspace(self.workspace)
    }

    pub(crate) fn prefix(&self) -> &str {
        &self.prefix
    }

    pub(crate) fn issue_key(&self, number: i64) -> String {
        format!("{}-{number}", self.prefix)
    }

    /// Who the record shows.
    pub(crate) fn author(&self) -> (ActorType, Option<AnyId>) {
        match self.who {
            Who::Member { user, .. } => (ActorType::Member, Some(user.into())),
            Who::Run(ActingRun { agent, .. }) | Who::System(Some(agent)) => {
                (ActorType::Agent, Some(agent.into()))
            }
            Who::System(None) => (ActorType::System, None),
        }
    }

    /// The same, for rows that always have an author. Muster signs with the workspace's id.
    pub(crate) fn signature(&self) -> (ActorType, AnyId) {
        let (kind, id) = self.author();
        (kind, id.unwrap_or(self.workspace.into()))
    }

    /// The person whose rights apply: the caller, or whoever caused the calling run.
    pub(crate) fn person(&self) -> Option<UserId> {
        match self.who {
            Who::Member { user, .. } | Who::Run(ActingRun { on_behalf_of: user, .. }) => Some(user),
            Who::System(_) => None,
        }
    }

    /// That person themselves, and not a run on their behalf.
    pub(crate) fn is_person(&self, person: UserId) -> bool {
        matches!(self.who, Who::Member { user, .. } if user == person)
    }

    pub(crate) fn run(&self) -> Option<ActingRun> {
        if let Who::Run(run) = self.who { Some(run) } else { None }
    }

    /// A run never has more than a plain member's role.
    pub(crate) fn role(&self) -> Role {
        if let Who::Member { role, .. } = self.who { role } else { Role::Member }
    }

    /// For everything that a run may not do.
    pub(crate) fn require_person(&self) -> Result<UserId> {
        if let Who::Member { user, .. } = self.who { Ok(user) } else { Err(only_people()) }
    }

    pub(crate) fn require_admin(&self, act: &str) -> Result<UserId> {
        let user = self.require_person()?;
        if self.role() < Role::Admin {
            return Err(Error::forbidden(format_args!("only the workspace's owners and admins may {act}")));
        }
        Ok(user)
    }

    pub(crate) fn require_owner_or_admin(&self, owner: UserId, act: &str) -> Result<UserId> {
        let user = self.require_person()?;
        if user != owner && self.role() < Role::Admin {
            return Err(Error::forbidden(format_args!(
                "only its owner and the workspace's admins may {act}"
            )));
        }
        Ok(user)
    }
}

fn membership(db: &mut Db, workspace: WorkspaceId, user: UserId) -> QueryResult<(Role, String)> {
    members::table
        .inner_join(workspaces::table.on(workspaces::id.eq(members::workspace_id)))
        .filter(members::user_id.eq(user).and(members::workspace_id.eq(workspace)))
        .select((members::role, workspaces::issue_prefix))
        .get_result(db)
}

fn only_people() -> Error {
    Error::forbidden("a run may not do this; it is for a person").hint("Ask for it with `muster ask`.")
}
