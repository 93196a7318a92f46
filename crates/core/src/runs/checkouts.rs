//! The code that a run is given to work on.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use diesel::prelude::*;
use muster_api::daemon::{Access, Checkout, Lease, Order, Request};
use muster_api::{Branch, CheckOut, DirectoryMode, IssueId, MachineId, Publish, ResourceRef, RunStatus};

use super::conversation::{Conversation, successor};
use super::gate::Gate;
use super::{Claim, RunRow, branches, load};
use crate::projects::ProjectRow;
use crate::store::Json;
use crate::store::schema::runs;
use crate::{Actor, Db, Error, Result, input, machines, proof, repositories, workspaces};

pub(super) fn for_run(
    db: &mut Db,
    issue: IssueId,
    code: (&ProjectRow, &ResourceRef),
    conversation: &Conversation,
    access: Access,
) -> Result<Checkout> {
    let checkout = fresh(code, conversation.branch.clone(), access);
    Ok(Checkout {
        branch_is_new: !conversation.branch_used,
        branches: in_repository(&branches::of_issue(db, issue)?, &checkout.url),
        ..checkout
    })
}

/// On a branch that no run has used, and with no others to read.
pub(super) fn fresh(
    (project, repository): (&ProjectRow, &ResourceRef),
    branch: String,
    access: Access,
) -> Checkout {
    let directory = repository.directory_mode();
    // What a person's own directory needs is theirs to install.
    let is_ours_to_set_up = access == Access::Write && directory != Some(DirectoryMode::InPlace);
    Checkout {
        url: repository.url.clone(),
        base: repository.base.clone(),
        branch,
        branch_is_new: true,
        setup_command: project.setup_command.clone().filter(|_| is_ours_to_set_up),
        publish: project.publish == Publish::AfterRun,
        branches: Vec::new(),
        access,
        directory,
    }
}

/// The project's repositories after its first, then the workspace's. Without a `branch` they are only read.
pub(super) fn others(
    db: &mut Db,
    actor: &Actor,
    gate: &Gate,
    run: &RunRow,
    project: Option<&ProjectRow>,
    branch: Option<&str>,
) -> Result<Vec<Checkout>> {
    let linked = gate.resources(project.map(|project| project.id)).iter().map(|it| it.resource_ref.clone());
    let listed = workspaces::get(db, actor)?.repos.into_iter();
    let mut repositories: Vec<_> = linked
        .chain(listed.map(|listed| ResourceRef { url: listed.url, ..ResourceRef::default() }))
        .collect();
    let mut seen = HashSet::new();
    repositories.retain(|repository| seen.insert(repository.url.clone()));
    repositories.drain(..usize::from(gate.repository(project.map(|project| project.id)).is_some()));
    if repositories.is_empty() {
        return Ok(Vec::new());
    }
    let here = machines::load(db, actor, run.machine_id)?.daemon_id;
    repositories.retain(|repository| repository.daemon_id.is_none_or(|home| home == here));

    let left = run.issue_id.map(|issue| branches::of_issue(db, issue)).transpose()?.unwrap_or_default();
    let checkout = |repository: ResourceRef| {
        let branches = in_repository(&left, &repository.url);
        let own = branches.iter().find(|own| own.agent_id == run.agent_id && branch.is_some());
        let (name, branch_is_new) = match own.zip(run.issue_id) {
            Some((own, issue)) if proof::is_merged(db, issue, own)? => (successor(&own.name), true),
            Some((own, _)) => (own.name.clone(), false),
            None => (branch.unwrap_or_default().to_owned(), true),
        };
        Ok(Checkout {
            branch_is_new,
            branch: name,
            access: if branch.is_some() { Access::Write } else { Access::ReadOnly { commit: None } },
            directory: repository.directory_mode().and(Some(DirectoryMode::Worktree)),
            publish: project.is_some_and(|project| project.publish == Publish::AfterRun),
            setup_command: None,
            url: repository.url,
            base: repository.base,
            branches,
        })
    };
    repositories.into_iter().map(checkout).collect()
}

fn in_repository(all: &[branches::Located], url: &str) -> Vec<Branch> {
    all.iter().map(|located| &located.branch).filter(|branch| branch.repository_url == url).cloned().collect()
}

/// What to ask of the calling run's machine, which knows what the run may have.
pub fn request(db: &mut Db, actor: &Actor, wanted: CheckOut) -> Result<(MachineId, Request)> {
    let calling = actor.run().ok_or_else(|| {
        Error::forbidden("only an agent can do this, from inside its run")
            .hint("`muster issue checkout KEY` gets you an agent's branch.")
    })?;
    let url = input::line("url", &wanted.url, input::URL_CHARS)?;
    let base = repositories::base_ref(wanted.base)?;
    let run = load(db, actor, calling.id)?;
    machines::load(db, actor, run.machine_id)?.require_online()?;
    Ok((
        run.machine_id,
        Request::CheckOut { lease: Lease { run_id: run.id, attempt: run.attempt }, url, base },
    ))
}

/// For the standing instructions.
pub(super) fn describe(checkout: Option<&Checkout>, is_read_only: bool) -> &'static str {
    match checkout {
        None if is_read_only => "This directory is read-only.",
        None => "Files that you leave in this directory are handed over.",
        Some(Checkout { access: Access::ReadOnly { .. }, .. }) => "This checkout is read-only.",
        Some(checkout) if checkout.is_in_place() => {
            "This is a person's own directory. Keep their edits; do not commit, reset or switch branch."
        }
        Some(_) => {
            "This checkout and its branch are yours; Muster commits what you leave. Do not push or switch branch."
        }
    }
}

/// People's directories in which a run is working.
#[derive(Default)]
pub(super) struct Directories(Vec<(MachineId, PathBuf)>);

impl Directories {
    pub fn load<'a>(
        db: &mut Db,
        actor: &Actor,
        mut linked: impl Iterator<Item = &'a ResourceRef>,
    ) -> Result<Self> {
        if !linked.any(|resource| resource.directory_mode() == Some(DirectoryMode::InPlace)) {
            return Ok(Self::default());
        }
        let claims: Vec<(MachineId, Option<Json<Claim>>)> = runs::table
            .filter(runs::workspace_id.eq(actor.workspace()).and(runs::status.eq_any(RunStatus::LEASED)))
            .select((runs::machine_id, runs::claim))
            .load(db)?;
        let taken = |(machine, claim): (_, Option<Json<Claim>>)| {
            Some((machine, claim.filter(|claim| claim.in_place)?.into_inner().repository_url?.into()))
        };
        Ok(Self(claims.into_iter().filter_map(taken).collect()))
    }

    pub fn take(&mut self, machine: MachineId, order: &Order) {
        let in_place = order.checkout.iter().filter(|checkout| checkout.is_in_place());
        self.0.extend(in_place.map(|checkout| (machine, PathBuf::from(&checkout.url))));
    }

    /// The path of `resource`, if a run in it must wait for one that is there, above it or below it.
    pub fn in_use<'a>(&self, machine: MachineId, resource: &'a ResourceRef) -> Option<&'a str> {
        let path = Path::new(&resource.url);
        let overlaps = |(on, taken): &(MachineId, PathBuf)| {
            *on == machine && (taken.starts_with(path) || path.starts_with(taken))
        };
        (resource.directory_mode() == Some(DirectoryMode::InPlace) && self.0.iter().any(overlaps))
            .then_some(&resource.url)
    }
}
