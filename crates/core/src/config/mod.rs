//! A workspace's configuration as one value, and making the workspace equal to one.
//!
//! Applying runs the commands that a person would, in one transaction, so it has their rules and their
//! rights. A problem or a dry run undoes it all. The difference is what an export gives before and after.

mod agents;
mod autopilots;
mod lists;
mod names;
mod part;
mod runtimes;
mod skills;
mod squads;
mod triggers;

use muster_api::{
    AgentQuery, ApplyConfig, AutopilotQuery, ConfigItem, ConfigKind, ConfigOutcome, ConfigRemark,
    Configuration, ExportedConfig,
};
use url::Url;

use self::part::{Part, Stage};
use crate::{Actor, Db, Error, ErrorKind, Result, Tx};

/// One kind of thing in a configuration.
trait Item: Clone + PartialEq + Sized {
    const KIND: ConfigKind;
    const IS_PRUNED: bool = true;
    type Id: Clone + PartialEq;

    /// What ties it to a stored one, in any case.
    fn name(&self) -> String;

    fn into_item(self) -> ConfigItem;

    /// All that are in use. With `only`, the others may be left out.
    fn stored(db: &mut Db, job: &Job, only: Option<&Self::Id>) -> Result<Vec<Stored<Self>>>;

    /// Creates it, or makes `old` equal to it.
    fn put(&self, tx: &mut Tx, job: &mut Job, old: Option<&Stored<Self>>) -> Result<Self::Id>;

    fn remove(tx: &mut Tx, job: &Job, id: Self::Id) -> Result<()>;
}

#[derive(Clone, PartialEq)]
struct Stored<T: Item> {
    id: T::Id,
    spec: T,
    /// It names a runtime, an agent or a squad that is gone.
    is_dangling: bool,
}

impl<T: Item> Stored<T> {
    fn new(id: T::Id, spec: T) -> Self {
        Self { id, spec, is_dangling: false }
    }

    fn dangling(&self) -> String {
        let lack = match T::KIND {
            ConfigKind::Agent => "has no runtime that works",
            _ => "needs an archived agent, so it cannot run here or be applied elsewhere",
        };
        format!("the {} {} {lack}", T::KIND, self.spec.name())
    }
}

struct Job<'a> {
    actor: &'a Actor,
    site: &'a Url,
    prunes: bool,
    /// The item in hand.
    place: (ConfigKind, Option<usize>),
    /// The items that could not be put, by their folded names.
    failed: Vec<(ConfigKind, String)>,
    outcome: ConfigOutcome,
}

impl<'a> Job<'a> {
    fn new(actor: &'a Actor, site: &'a Url, prunes: bool) -> Self {
        let place = (ConfigKind::Status, None);
        Self { actor, site, prunes, place, failed: Vec::new(), outcome: ConfigOutcome::default() }
    }

    fn warn(&mut self, text: String, hint: Option<&str>) {
        let (kind, index) = self.place;
        self.outcome.warnings.push(ConfigRemark { kind, index, text, hint: hint.map(str::to_owned) });
    }

    /// Notes what is the configuration's fault, so that one attempt finds all of that.
    fn note(&mut self, error: Error) -> Result<()> {
        if error.kind == ErrorKind::Internal {
            return Err(error);
        }
        let (kind, index) = self.place;
        if error.body.code.as_deref() != Some(names::ALREADY_REPORTED) {
            self.outcome.problems.push(ConfigRemark {
                kind,
                index,
                text: error.body.error,
                hint: error.body.hint,
            });
        }
        Ok(())
    }
}

/// It is of one moment, and no writer waits for it.
pub fn export(db: &mut Db, actor: &Actor, site: &Url) -> Result<ExportedConfig> {
    actor.require_person()?;
    let job = Job::new(actor, site, false);
    db.snapshot(|db| {
        let (mut configuration, mut omissions) = (Configuration::default(), secrets(db, &job)?);
        for stage in stages(db, &job, Configuration::default())? {
            stage.export(&mut configuration, &mut omissions);
        }
        Ok(ExportedConfig { configuration, omissions })
    })
}

pub fn apply(tx: &mut Tx, actor: &Actor, request: ApplyConfig, site: &Url) -> Result<ConfigOutcome> {
    actor.require_admin("apply a configuration")?;
    let mut job = Job::new(actor, site, request.prune);
    tentatively(tx, |tx| {
        let mut stages = stages(tx.db, &job, request.configuration)?;
        // Removals come first, so that a reference to something removed is a problem like any other.
        stages.iter().rev().try_for_each(|stage| stage.prune(tx, &mut job))?;
        stages.iter_mut().try_for_each(|stage| stage.put_all(tx, &mut job))?;
        if !job.outcome.problems.is_empty() {
            return Ok(false);
        }
        stages.iter().try_for_each(|stage| stage.compare(tx, &mut job))?;
        Ok(!request.dry_run)
    })?;
    Ok(job.outcome)
}

fn stages(db: &mut Db, job: &Job, wanted: Configuration) -> Result<[Box<dyn Stage>; 7]> {
    let skills = wanted.skills.map(|all| all.into_iter().map(skills::named).collect());
    Ok([
        Box::new(Part::new(db, job, wanted.statuses)?),
        Box::new(Part::new(db, job, wanted.labels)?),
        Box::new(Part::new(db, job, wanted.checks)?),
        Box::new(Part::new(db, job, skills)?),
        Box::new(Part::new(db, job, wanted.agents)?),
        Box::new(Part::new(db, job, wanted.squads)?),
        Box::new(Part::new(db, job, wanted.autopilots)?),
    ])
}

/// Keeps what `work` did only if it returns true.
fn tentatively(tx: &mut Tx, work: impl FnOnce(&mut Tx) -> Result<bool>) -> Result<()> {
    let mut is_undone = false;
    let outcome = tx.savepoint(|tx| {
        is_undone = !work(tx)?;
        if is_undone { Err(Error::invalid("undone")) } else { Ok(()) }
    });
    match outcome {
        Err(error) if is_undone && error.kind != ErrorKind::Internal => Ok(()),
        outcome => outcome,
    }
}

/// Says where there are secrets, which no export holds.
fn secrets(db: &mut Db, job: &Job) -> Result<Vec<String>> {
    let mut sentences = Vec::new();
    for agent in crate::agents::list(db, job.actor, &AgentQuery::default())? {
        let name = agent.name;
        sentences
            .extend(agent.has_custom_env.then(|| format!("the variables of the agent {name} are left out")));
        sentences.extend(
            agent.mcp_config_redacted.then(|| format!("the agent {name}'s own MCP servers are left out")),
        );
    }
    for autopilot in crate::autopilots::list(db, job.actor, &AutopilotQuery::default())?.autopilots {
        let triggers = crate::autopilots::without_addresses(db, job.actor, autopilot.id)?.triggers;
        if triggers.iter().any(|trigger| trigger.has_signing_secret) {
            sentences.push(format!("the signing secret of the autopilot {} is left out", autopilot.title));
        }
    }
    Ok(sentences)
}

/// `None` for text that is empty.
fn given(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}

/// Has an error name the field that it is about.
fn within(field: impl std::fmt::Display) -> impl FnOnce(Error) -> Error {
    move |mut error| {
        error.body.error = format!("{field}: {error}");
        error
    }
}
