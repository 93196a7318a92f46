//! An autopilot's triggers. They are changed in place, so a webhook keeps its address and its secret.

use muster_api::{
    AutopilotId, AutopilotTrigger, AutopilotTriggerId, ConfigKind, CreateAutopilotTrigger, TriggerKind,
    TriggerMoment as Moment, TriggerSpec, UpdateAutopilotTrigger, WorkspaceEvent, WorkspaceEventKind,
};

use super::names::Projects;
use super::part::pair_by;
use super::{Job, within};
use crate::autopilots::{self, triggers};
use crate::{Db, Error, Result, Tx, labels, statuses};

type Known = (AutopilotTriggerId, TriggerSpec);

/// Sorted, and without those that can never fire because their label, status or project has been deleted.
pub(super) fn stored(
    db: &mut Db,
    job: &Job,
    autopilot: AutopilotId,
    projects: &Projects,
) -> Result<Vec<Known>> {
    let all = autopilots::without_addresses(db, job.actor, autopilot)?.triggers;
    let labels = all.iter().filter_map(|trigger| trigger.event.as_ref()?.label_id).collect();
    let (labels, statuses) = (labels::among(db, job.actor, &labels)?, statuses::all(db, job.actor)?);
    let known = |trigger: AutopilotTrigger| {
        let mut spec = TriggerSpec {
            when: if trigger.kind == TriggerKind::Webhook { Moment::Webhook } else { Moment::Schedule },
            name: trigger.label,
            cron: trigger.cron_expression,
            timezone: trigger.timezone,
            event_filters: trigger.event_filters,
            disabled: !trigger.enabled,
            ..TriggerSpec::default()
        };
        if let Some(event) = trigger.event {
            spec.when = event.kind.as_str().parse().ok()?;
            if let Some(key) = event.status {
                spec.status = Some(statuses.iter().find(|status| status.key == key)?.key.clone());
            }
            if let Some(id) = event.label_id {
                spec.label = Some(labels.iter().find(|label| label.id == id)?.name.clone());
            }
            if let Some(id) = event.project_id {
                spec.project = Some(projects.name(id)?);
            }
        }
        Some((trigger.id, spec))
    };
    let mut known = Vec::from_iter(all.into_iter().filter_map(known));
    known.sort_by(|a, b| a.1.cmp(&b.1));
    Ok(known)
}

/// Each wanted trigger, with the stored one that it stands for.
pub(super) struct Plan<'a> {
    autopilot: AutopilotId,
    pairs: Vec<(&'a TriggerSpec, Option<Known>)>,
}

impl<'a> Plan<'a> {
    /// Deletes those that are not wanted. A webhook's address cannot be had again, so that takes pruning.
    pub fn begin(
        tx: &mut Tx,
        job: &mut Job,
        autopilot: AutopilotId,
        wanted: &'a [TriggerSpec],
    ) -> Result<Self> {
        let projects = Projects::load(tx.db, job.actor)?;
        let stored = stored(tx.db, job, autopilot, &projects)?;
        let likenesses: [fn(&TriggerSpec, &Known) -> bool; 3] = [
            |spec, (_, old)| spec == old,
            |spec, (_, old)| (spec.when, &spec.name) == (old.when, &old.name),
            |spec, (_, old)| spec.when == old.when,
        ];
        let (olds, unwanted) = pair_by(wanted, &stored, &likenesses);
        for (id, spec) in unwanted {
            if spec.when == Moment::Webhook && !job.prunes {
                let text = "triggers: a webhook that is not listed here stays, with its address and secret";
                job.warn(text.to_owned(), Some("Pruning deletes it."));
            } else {
                triggers::delete(tx, job.actor, (autopilot, *id))?;
            }
        }
        Ok(Self {
            autopilot,
            pairs: wanted.iter().zip(olds.into_iter().map(Option::<&Known>::cloned)).collect(),
        })
    }

    pub fn finish(self, tx: &mut Tx, job: &mut Job) -> Result<()> {
        for (index, (spec, old)) in self.pairs.into_iter().enumerate() {
            if old.as_ref().is_none_or(|(_, old)| old != spec) {
                let old = old.map(|(id, _)| id);
                put(tx, job, self.autopilot, spec, old).map_err(within(format_args!("triggers[{index}]")))?;
            }
        }
        Ok(())
    }
}

fn put(
    tx: &mut Tx,
    job: &mut Job,
    autopilot: AutopilotId,
    spec: &TriggerSpec,
    old: Option<AutopilotTriggerId>,
) -> Result<()> {
    let new = resolved(tx, job, spec)?;
    let mut changes = UpdateAutopilotTrigger { enabled: Some(!spec.disabled), ..Default::default() };
    let id = match old {
        Some(id) => {
            let CreateAutopilotTrigger { label, cron_expression, timezone, event_filters, event, .. } = new;
            changes =
                UpdateAutopilotTrigger { label, cron_expression, timezone, event_filters, event, ..changes };
            id
        }
        None => triggers::add(tx, job.actor, autopilot, new, job.site)?.id,
    };
    triggers::update(tx, job.actor, (autopilot, id), changes, job.site).map(drop)
}

fn resolved(tx: &mut Tx, job: &mut Job, spec: &TriggerSpec) -> Result<CreateAutopilotTrigger> {
    let (when, event) = (spec.when, spec.when.as_str().parse::<WorkspaceEventKind>().ok());
    for (field, is_given, fits, is_needed) in [
        ("cron", spec.cron.is_some(), when == Moment::Schedule, true),
        ("timezone", spec.timezone.is_some(), when == Moment::Schedule, false),
        ("event_filters", !spec.event_filters.is_empty(), when == Moment::Webhook, false),
        ("status", spec.status.is_some(), when == Moment::StatusEntered, true),
        ("label", spec.label.is_some(), when == Moment::LabelAdded, true),
        ("project", spec.project.is_some(), event.is_some(), false),
    ] {
        if is_given && !fits {
            return Err(Error::invalid(format_args!("{field} does not go with `when: {when}`")));
        }
        if !is_given && fits && is_needed {
            return Err(Error::invalid(format_args!("`when: {when}` needs {field}")));
        }
    }
    let mut new =
        CreateAutopilotTrigger { label: Some(spec.name.clone().unwrap_or_default()), ..Default::default() };
    if let Some(kind) = event {
        let labels = labels::list(tx.db, job.actor)?.labels;
        let label =
            |name| job.find(ConfigKind::Label, name, labels.iter().map(|label| (label.id, &*label.name)));
        let label_id = spec.label.as_deref().map(label).transpose()?;
        let project_id = spec.project.as_deref().map(|title| job.project(tx, title)).transpose()?;
        new.kind = Some(TriggerKind::Event);
        new.event = Some(WorkspaceEvent { kind, status: spec.status.clone(), label_id, project_id });
    } else if when == Moment::Webhook {
        (new.kind, new.event_filters) = (Some(TriggerKind::Webhook), Some(spec.event_filters.clone()));
    } else {
        new.cron_expression.clone_from(&spec.cron);
        new.timezone = Some(spec.timezone.clone().unwrap_or_else(|| "UTC".to_owned()));
    }
    Ok(new)
}
