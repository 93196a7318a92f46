use muster_api::{
    ActorType, AnyId, Autopilot, AutopilotId, AutopilotQuery, AutopilotSpec, AutopilotStatus,
    AutopilotSubscriber, ConfigItem, ConfigKind, CreateAutopilot, UpdateAutopilot, plain_prose,
};

use super::names::{Projects, addresses, fold};
use super::triggers::{self, Plan};
use super::{Item, Job, Stored, within};
use crate::{Db, Error, Result, Tx, agents, autopilots, squads, workspaces};

impl Item for AutopilotSpec {
    const KIND: ConfigKind = ConfigKind::Autopilot;
    type Id = AutopilotId;

    fn name(&self) -> String {
        self.title.clone()
    }

    fn into_item(self) -> ConfigItem {
        ConfigItem::Autopilot(self)
    }

    fn stored(db: &mut Db, job: &Job, only: Option<&AutopilotId>) -> Result<Vec<Stored<Self>>> {
        let all = match only {
            Some(&id) => vec![autopilots::without_addresses(db, job.actor, id)?.autopilot],
            None => autopilots::list(db, job.actor, &AutopilotQuery::default())?.autopilots,
        };
        let mut assignees = agents::mentionable(db, job.actor)?;
        assignees.extend(squads::mentionable(db, job.actor)?);
        let (projects, members) = (Projects::load(db, job.actor)?, workspaces::members(db, job.actor)?);
        let stored = |autopilot: Autopilot| {
            let assignee = assignees.iter().find(|it| it.id == autopilot.assignee_id);
            let assignee = assignee.ok_or_else(|| Error::internal("an autopilot has no assignee"))?;
            let name = |kind| (assignee.kind == kind).then(|| assignee.text.clone());
            let triggers = triggers::stored(db, job, autopilot.id, &projects)?;
            let spec = Self {
                title: autopilot.title,
                agent: name(ActorType::Agent),
                squad: name(ActorType::Squad),
                project: autopilot.project_id.and_then(|id| projects.name(id)),
                execution_mode: autopilot.execution_mode,
                priority: autopilot.priority,
                issue_title_template: autopilot.issue_title_template,
                paused: autopilot.status == AutopilotStatus::Paused && autopilot.pause_reason.is_none(),
                subscribers: addresses(&members, autopilot.subscribers.iter().map(|it| it.user_id.into())),
                triggers: triggers.into_iter().map(|(_, spec)| spec).collect(),
                runbook: autopilot.description.as_deref().and_then(plain_prose),
            };
            Ok(Stored { id: autopilot.id, spec, is_dangling: assignee.is_retired })
        };
        let mut all = all.into_iter().map(stored).collect::<Result<Vec<_>>>()?;
        // Namesakes are to come in one order in every workspace.
        all.sort_by_cached_key(|it| (fold(&it.spec.title), serde_json::json!(it.spec).to_string()));
        Ok(all)
    }

    fn put(&self, tx: &mut Tx, job: &mut Job, old: Option<&Stored<Self>>) -> Result<AutopilotId> {
        let project_id = self.project.as_deref().map(|title| job.project(tx, title)).transpose()?;
        let subscribers = job.people(tx.db, "subscribers", &self.subscribers)?.into_iter();
        let subscribers = subscribers
            .map(|user_id| AutopilotSubscriber { user_type: ActorType::Member, user_id })
            .collect();
        let status = if self.paused { AutopilotStatus::Paused } else { AutopilotStatus::Active };
        let Some(Stored { id, spec: old, .. }) = old else {
            let (assignee_type, assignee_id) = assignee(tx, job, self)?;
            let new = CreateAutopilot {
                title: self.title.clone(),
                description: self.runbook.clone(),
                assignee_type: Some(assignee_type),
                assignee_id,
                execution_mode: Some(self.execution_mode),
                priority: Some(self.priority),
                project_id,
                issue_title_template: self.issue_title_template.clone(),
                subscribers: Some(subscribers),
                triggers: None,
            };
            let id = autopilots::create(tx, job.actor, new)?.id;
            Plan::begin(tx, job, id, &self.triggers)?.finish(tx, job)?;
            if self.paused {
                autopilots::update(
                    tx,
                    job.actor,
                    id,
                    UpdateAutopilot { status: Some(status), ..Default::default() },
                )?;
            }
            return Ok(id);
        };

        // What is unchanged is not sent: that takes fewer rights, and leaves it acting as whom it did.
        let is_reassigned = (&old.agent, &old.squad) != (&self.agent, &self.squad);
        let assignee = (is_reassigned || job.prunes).then(|| assignee(tx, job, self)).transpose()?;
        let (assignee_type, assignee_id) = assignee.filter(|_| is_reassigned).unzip();
        let changes = UpdateAutopilot {
            title: Some(self.title.clone()),
            description: (old.runbook != self.runbook).then(|| self.runbook.clone()),
            assignee_type,
            assignee_id,
            execution_mode: Some(self.execution_mode),
            priority: Some(self.priority),
            project_id: (old.project != self.project).then_some(project_id),
            issue_title_template: Some(self.issue_title_template.clone()),
            subscribers: Some(subscribers),
            status: (old.paused != self.paused).then_some(status),
        };
        // A mode allows only some triggers, so the old ones go before it changes and the new ones come after.
        let plan = Plan::begin(tx, job, *id, &self.triggers)?;
        autopilots::update(tx, job.actor, *id, changes)?;
        plan.finish(tx, job).map(|()| *id)
    }

    fn remove(tx: &mut Tx, job: &Job, id: AutopilotId) -> Result<()> {
        autopilots::archive(tx, job.actor, id)
    }
}

fn assignee(tx: &mut Tx, job: &Job, spec: &AutopilotSpec) -> Result<(ActorType, AnyId)> {
    let (actor, kind, name, all) = match (&spec.agent, &spec.squad) {
        (Some(name), None) => {
            (ActorType::Agent, ConfigKind::Agent, name, agents::mentionable(tx.db, job.actor)?)
        }
        (None, Some(name)) => {
            (ActorType::Squad, ConfigKind::Squad, name, squads::mentionable(tx.db, job.actor)?)
        }
        _ => return Err(Error::invalid("an autopilot needs either an agent or a squad")),
    };
    Ok((actor, job.teammate(kind, name, &all).map_err(within(kind))?))
}
