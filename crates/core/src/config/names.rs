//! The names that a configuration has for things, and what they stand for here.

use std::collections::HashSet;

pub(super) use muster_api::fold_name as fold;
use muster_api::{AnyId, ConfigKind, CreateProject, Member, ProjectId, ProjectQuery, UserId};

use super::{Job, within};
use crate::mentions::Name;
use crate::{Actor, Db, Error, Result, Tx, input, projects, workspaces};

/// The code of an error that only follows from another item's.
pub(super) const ALREADY_REPORTED: &str = "already_reported";
const MAX_ADDRESSES: usize = 1_000;

/// Quoted and cut short, for an error.
pub(super) fn shown(name: &str) -> String {
    format!("{:?}", input::clip(name, 60))
}

impl Job<'_> {
    /// Something that the configuration or the workspace must have.
    pub(super) fn find<'n, Id>(
        &self,
        kind: ConfigKind,
        name: &str,
        known: impl IntoIterator<Item = (Id, &'n str)>,
    ) -> Result<Id> {
        let wanted = fold(name);
        let alike = known.into_iter().filter(|(_, known)| fold(known) == wanted);
        let found = alike.min_by_key(|(_, known)| *known != name);
        found.map(|(id, _)| id).ok_or_else(|| {
            if self.failed.contains(&(kind, wanted)) {
                return Error::conflict(ALREADY_REPORTED, "it names something that has a problem");
            }
            let error = Error::invalid(format_args!("there is no {kind} named {}", shown(name)));
            if self.prunes { error.hint("Pruning removes what the configuration lacks.") } else { error }
        })
    }

    /// An agent or a squad that is not archived.
    pub(super) fn teammate(&self, kind: ConfigKind, name: &str, all: &[Name]) -> Result<AnyId> {
        self.find(kind, name, all.iter().filter(|it| !it.is_retired).map(|it| (it.id, &*it.text)))
    }

    /// Those of the addresses that are members'. The others may join later, so they are only warned of.
    pub(super) fn people(&mut self, db: &mut Db, field: &str, addresses: &[String]) -> Result<Vec<UserId>> {
        input::at_most(&format!("addresses in {field}"), addresses.len(), MAX_ADDRESSES)?;
        let members = workspaces::members(db, self.actor)?;
        let mut people = Vec::new();
        for address in addresses {
            let mut holders = Vec::from_iter(
                members.iter().filter(|member| member.email.to_lowercase() == address.trim().to_lowercase()),
            );
            if holders.iter().any(|member| member.email_verified) {
                holders.retain(|member| member.email_verified);
            }
            match holders[..] {
                [member] => people.push(member.user_id),
                [] => self.warn(
                    format!("{field}: {} is no member's address, and is left out", shown(address)),
                    Some("Invite them, and apply again once they have joined."),
                ),
                _ => {
                    return Err(Error::invalid(format_args!(
                        "{field}: several members have {}",
                        shown(address)
                    )));
                }
            }
        }
        Ok(people)
    }

    /// Creates it if it is missing: a repository is the machines' business, and can be added afterwards.
    pub(super) fn project(&mut self, tx: &mut Tx, title: &str) -> Result<ProjectId> {
        let known =
            Projects::load(tx.db, self.actor)?.0.into_iter().find(|(_, known)| fold(known) == fold(title));
        if let Some((id, _)) = known {
            return Ok(id);
        }
        let new = CreateProject { title: title.to_owned(), ..CreateProject::default() };
        let project = projects::create(tx, self.actor, new, Vec::new()).map_err(within("project"))?;
        self.warn(
            format!("project: {} is a new project, with no repository", shown(title)),
            Some("Give it one with `muster project resource add`."),
        );
        Ok(project.id)
    }
}

/// Sorted.
pub(super) fn addresses(members: &[Member], people: impl IntoIterator<Item = AnyId>) -> Vec<String> {
    let address =
        |id| members.iter().find(|member| id == member.user_id.into()).map(|member| member.email.clone());
    let mut addresses = Vec::from_iter(people.into_iter().filter_map(address));
    addresses.sort();
    addresses
}

/// Projects may share a title. The later ones are then `Shop (2)` and so on.
pub(super) struct Projects(pub Vec<(ProjectId, String)>);

impl Projects {
    pub fn load(db: &mut Db, actor: &Actor) -> Result<Self> {
        let all = projects::list(db, actor, &ProjectQuery { status: None })?.projects;
        let (titles, mut used): (HashSet<_>, _) =
            (all.iter().map(|it| fold(&it.title)).collect(), HashSet::new());
        let named = all.into_iter().map(|project| {
            let numbered = (2..).map(|number| format!("{} ({number})", project.title));
            let numbered = numbered.filter(|name| !titles.contains(&fold(name)));
            let name =
                std::iter::once(project.title.clone()).chain(numbered).find(|name| used.insert(fold(name)));
            (project.id, name.unwrap_or_default())
        });
        Ok(Self(named.collect()))
    }

    pub fn name(&self, id: ProjectId) -> Option<String> {
        self.0.iter().find(|(known, _)| *known == id).map(|(_, name)| name.clone())
    }
}
