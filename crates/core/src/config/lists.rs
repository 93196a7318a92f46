//! Statuses, labels and checks.

use muster_api::{
    CheckId, CheckSettings, CheckSpec, ConfigItem, ConfigKind, CreateLabel, CreateStatus, LabelId, LabelSpec,
    Status, StatusSpec, UpdateLabel, UpdateStatus,
};

use super::names::{Projects, fold};
use super::{Item, Job, Stored, given};
use crate::proof::checks::{self, DEFAULT_SECONDS};
use crate::{Db, Error, Result, Tx, input, labels, statuses};

impl Item for StatusSpec {
    const KIND: ConfigKind = ConfigKind::Status;
    /// Somebody has to say where its issues go.
    const IS_PRUNED: bool = false;
    type Id = String;

    fn name(&self) -> String {
        self.name.clone()
    }

    fn into_item(self) -> ConfigItem {
        ConfigItem::Status(self)
    }

    fn stored(db: &mut Db, job: &Job, _: Option<&String>) -> Result<Vec<Stored<Self>>> {
        let stored = |Status { key, name, category, color, description, position, .. }| {
            let (color, description, position) = (Some(color), given(description), Some(position));
            Stored::new(key.clone(), Self { name, key: Some(key), category, color, description, position })
        };
        Ok(statuses::all(db, job.actor)?.into_iter().filter(|status| !status.built_in).map(stored).collect())
    }

    fn put(&self, tx: &mut Tx, job: &mut Job, old: Option<&Stored<Self>>) -> Result<String> {
        let Self { name, key, category, color, description, position } = self.clone();
        let key = key.as_deref().map(fold);
        let key = match old {
            Some(old) if old.spec.category != category => {
                return Err(Error::invalid("category cannot be changed"));
            }
            Some(old) if key.as_ref().is_some_and(|key| *key != old.id) => {
                return Err(Error::invalid("key cannot be changed"));
            }
            Some(old) => old.id.clone(),
            None => {
                let new = CreateStatus { name: name.clone(), key, category, color: None, description: None };
                statuses::create(tx, job.actor, new)?.key
            }
        };
        let changes = UpdateStatus {
            name: Some(name),
            color,
            description: description.or(Some(String::new())),
            position,
        };
        Ok(statuses::update(tx, job.actor, &key, changes)?.key)
    }

    fn remove(_: &mut Tx, _: &Job, _: String) -> Result<()> {
        Err(Error::internal("statuses are not pruned"))
    }
}

impl Item for LabelSpec {
    const KIND: ConfigKind = ConfigKind::Label;
    type Id = LabelId;

    fn name(&self) -> String {
        self.name.clone()
    }

    fn into_item(self) -> ConfigItem {
        ConfigItem::Label(self)
    }

    fn stored(db: &mut Db, job: &Job, _: Option<&LabelId>) -> Result<Vec<Stored<Self>>> {
        let labels = labels::list(db, job.actor)?.labels.into_iter().map(|label| {
            let spec =
                Self { name: label.name, color: Some(label.color), description: given(label.description) };
            Stored::new(label.id, spec)
        });
        Ok(labels.collect())
    }

    fn put(&self, tx: &mut Tx, job: &mut Job, old: Option<&Stored<Self>>) -> Result<LabelId> {
        let Self { name, color, description } = self.clone();
        let (color, description) =
            (color.or(Some(input::GREY.to_owned())), description.or(Some(String::new())));
        let label = match old {
            Some(old) => {
                labels::update(tx, job.actor, old.id, UpdateLabel { name: Some(name), color, description })
            }
            None => labels::create(tx, job.actor, CreateLabel { name, color, description }),
        };
        Ok(label?.id)
    }

    fn remove(tx: &mut Tx, job: &Job, id: LabelId) -> Result<()> {
        labels::delete(tx, job.actor, id)
    }
}

/// Those of projects. An issue's own checks are part of the issue.
impl Item for CheckSpec {
    const KIND: ConfigKind = ConfigKind::Check;
    type Id = CheckId;

    fn name(&self) -> String {
        self.full_name()
    }

    fn into_item(self) -> ConfigItem {
        ConfigItem::Check(self)
    }

    fn stored(db: &mut Db, job: &Job, _: Option<&CheckId>) -> Result<Vec<Stored<Self>>> {
        let Projects(mut projects) = Projects::load(db, job.actor)?;
        projects.sort_by_cached_key(|(_, title)| fold(title));
        let mut stored = Vec::new();
        for (id, project) in projects {
            stored.extend(checks::of_project(db, job.actor, id)?.into_iter().map(|check| {
                let timeout_seconds =
                    Some(check.timeout_seconds).filter(|seconds| *seconds != DEFAULT_SECONDS);
                let spec = Self {
                    project: project.clone(),
                    name: check.name,
                    command: check.command,
                    timeout_seconds,
                    repository: check.repository_url,
                };
                Stored::new(check.id, spec)
            }));
        }
        Ok(stored)
    }

    fn put(&self, tx: &mut Tx, job: &mut Job, old: Option<&Stored<Self>>) -> Result<CheckId> {
        let settings = CheckSettings {
            name: Some(self.name.clone()),
            command: Some(self.command.clone()),
            timeout_seconds: self.timeout_seconds.or(Some(DEFAULT_SECONDS)),
            repository_url: Some(self.repository.clone().unwrap_or_default()),
        };
        if let Some(old) = old {
            return Ok(checks::update(tx, job.actor, old.id, settings)?.id);
        }
        let project = job.project(tx, &self.project)?;
        Ok(checks::add_to_project(tx, job.actor, project, settings)?.id)
    }

    fn remove(tx: &mut Tx, job: &Job, id: CheckId) -> Result<()> {
        checks::remove(tx, job.actor, id)
    }
}
