//! An agent's variables, own MCP servers, avatar and `runtime_config` are neither read nor written here.

use std::collections::BTreeSet;

use muster_api::{
    Agent, AgentId, AgentQuery, AgentSettings, AgentSpec, AgentVisibility, ConfigItem, ConfigKind,
    InvocationTarget, RuntimeId, TargetType, plain_prose,
};

use super::names::{addresses, fold, shown};
use super::runtimes::{Runtimes, with_absent};
use super::{Item, Job, Stored, given, within};
use crate::agents::{self, DEFAULT_CONCURRENCY};
use crate::mcp::{self, attached};
use crate::skills::{self, bindings};
use crate::{Db, Error, Result, Tx, workspaces};

impl Item for AgentSpec {
    const KIND: ConfigKind = ConfigKind::Agent;
    type Id = AgentId;

    fn name(&self) -> String {
        self.name.clone()
    }

    fn into_item(self) -> ConfigItem {
        ConfigItem::Agent(Box::new(self))
    }

    fn stored(db: &mut Db, job: &Job, only: Option<&AgentId>) -> Result<Vec<Stored<Self>>> {
        let mut all = match only {
            Some(&id) => vec![agents::get(db, job.actor, id)?],
            None => agents::list(db, job.actor, &AgentQuery::default())?,
        };
        all.sort_by_cached_key(|agent| fold(&agent.name));
        let (runtimes, members) = (Runtimes::load(db, job.actor)?, workspaces::members(db, job.actor)?);
        let stored = |agent: Agent| {
            let servers = attached::list(db, job.actor, agent.id)?;
            let servers =
                |enabled| sorted(servers.iter().filter(|it| it.enabled == enabled).map(|it| &it.name));
            let skills =
                |enabled| sorted(agent.skills.iter().filter(|it| it.enabled == enabled).map(|it| &it.name));
            let spec = Self {
                skills: skills(true),
                disabled_skills: skills(false),
                mcp_servers: servers(true),
                disabled_mcp_servers: servers(false),
                name: agent.name,
                description: given(agent.description),
                runtime: runtimes.name(agent.runtime_id),
                other_runtimes: agent.other_runtime_ids.iter().map(|&id| runtimes.name(id)).collect(),
                on_requesters_runtime: agent.on_requesters_runtime,
                model: given(agent.model),
                thinking_level: given(agent.thinking_level),
                service_tier: given(agent.service_tier),
                custom_args: agent.custom_args,
                max_concurrent_tasks: Some(agent.max_concurrent_tasks)
                    .filter(|limit| *limit != DEFAULT_CONCURRENCY),
                strict_sandbox: agent.strict_sandbox,
                requires_plan_approval: agent.requires_plan_approval,
                read_only: agent.read_only,
                allowed_paths: agent.allowed_paths,
                visibility: agent.visibility,
                shared_with: addresses(
                    &members,
                    agent.invocation_targets.iter().filter_map(|it| it.target_id),
                ),
                instructions: plain_prose(&agent.instructions),
            };
            Ok(Stored { id: agent.id, spec, is_dangling: !agent.runtime_bound })
        };
        all.into_iter().map(stored).collect()
    }

    fn put(&self, tx: &mut Tx, job: &mut Job, old: Option<&Stored<Self>>) -> Result<AgentId> {
        let current = match old {
            Some(old) => Some(agents::get(tx.db, job.actor, old.id)?),
            None => restored(tx, job, &self.name)?,
        };
        let mut settings = settings(self);
        settings.invocation_targets = targets(tx, job, self, current.as_ref())?;
        // Left alone, they keep the line ends and blank lines that a file does not.
        settings.instructions.take_if(|new| old.is_some_and(|old| old.spec.instructions == plain_prose(new)));
        place(tx, job, self, current.as_ref(), &mut settings)?;
        let actor = job.actor;
        let agent = match (current, settings.runtime_id) {
            (Some(current), _) => agents::update(tx, actor, current.id, settings)?,
            (None, Some(_)) => agents::create(tx, actor, settings)?,
            (None, None) => with_absent(tx, actor, &self.runtime, |tx, runtime| {
                agents::create(tx, actor, AgentSettings { runtime_id: Some(runtime), ..settings })
            })?,
        };
        bind_skills(tx, job, self, &agent)?;
        attach_servers(tx, job, self, agent.id)?;
        Ok(agent.id)
    }

    fn remove(tx: &mut Tx, job: &Job, id: AgentId) -> Result<()> {
        agents::archive(tx, job.actor, id).map(drop)
    }
}

fn sorted<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut names = Vec::from_iter(names.cloned());
    names.sort_by_cached_key(|name| fold(name));
    names
}

/// An archived agent keeps its name, so a configuration that has that name brings it back.
fn restored(tx: &mut Tx, job: &mut Job, name: &str) -> Result<Option<Agent>> {
    let mut all = agents::mentionable(tx.db, job.actor)?.into_iter();
    let Some(archived) = all.find(|it| it.is_retired && fold(&it.text) == fold(name)) else {
        return Ok(None);
    };
    job.warn(format!("name: {} is archived, and comes back with its secrets", shown(name)), None);
    agents::restore(tx, job.actor, AgentId(archived.id.0)).map(Some)
}

fn settings(spec: &AgentSpec) -> AgentSettings {
    let text = |text: &Option<String>| Some(text.clone().unwrap_or_default());
    AgentSettings {
        name: Some(spec.name.clone()),
        description: text(&spec.description),
        instructions: text(&spec.instructions),
        on_requesters_runtime: Some(spec.on_requesters_runtime),
        model: text(&spec.model),
        thinking_level: text(&spec.thinking_level),
        service_tier: text(&spec.service_tier),
        custom_args: Some(spec.custom_args.clone()),
        max_concurrent_tasks: spec.max_concurrent_tasks.or(Some(DEFAULT_CONCURRENCY)),
        strict_sandbox: Some(spec.strict_sandbox),
        requires_plan_approval: Some(spec.requires_plan_approval),
        read_only: Some(spec.read_only),
        allowed_paths: Some(spec.allowed_paths.clone()),
        ..AgentSettings::default()
    }
}

/// `None` if they are the ones that it has, which only its owner could set again in another order.
fn targets(
    tx: &mut Tx,
    job: &mut Job,
    spec: &AgentSpec,
    current: Option<&Agent>,
) -> Result<Option<Vec<InvocationTarget>>> {
    let everyone = InvocationTarget { target_type: TargetType::Workspace, target_id: None };
    let mut targets = Vec::from_iter((spec.visibility == AgentVisibility::Workspace).then_some(everyone));
    for person in job.people(tx.db, "shared_with", &spec.shared_with)? {
        targets.push(InvocationTarget { target_type: TargetType::Member, target_id: Some(person.into()) });
    }
    let set = |targets: &[InvocationTarget]| {
        BTreeSet::from_iter(targets.iter().map(|it| it.target_id.map(|id| id.0)))
    };
    let is_same = current.is_some_and(|current| set(&current.invocation_targets) == set(&targets));
    Ok((!is_same).then_some(targets))
}

/// Sets the runtimes. It leaves them unset if the agent's own is not to be had.
fn place(
    tx: &mut Tx,
    job: &mut Job,
    spec: &AgentSpec,
    current: Option<&Agent>,
    settings: &mut AgentSettings,
) -> Result<()> {
    let runtimes = Runtimes::load(tx.db, job.actor)?;
    let has = Vec::from_iter(current.map(|agent| agent.runtime_id));
    // Only its owner can move it, and an admin's other changes must not fail for that.
    let is_stranded =
        current.is_some_and(|agent| !agent.runtime_bound && job.actor.person() != Some(agent.owner_id));
    settings.runtime_id = if is_stranded { None } else { runtimes.nearest(job, &spec.runtime, &has) };
    if settings.runtime_id.is_none() {
        let missing = format!("runtime: you have no runtime named {}", shown(&spec.runtime));
        if is_stranded {
            job.warn("runtime: it has none that works, and only its owner can give it one".to_owned(), None);
        } else if current.is_some_and(|agent| agent.runtime_bound) {
            return Err(Error::invalid(missing).hint(runtimes.advice()));
        } else {
            job.warn(format!("{missing}, so the agent cannot run yet"), Some(&runtimes.advice()));
        }
        return Ok(());
    }
    let mut unclaimed = current.map(|agent| agent.other_runtime_ids.clone()).unwrap_or_default();
    let mut others = Vec::<RuntimeId>::new();
    for reference in &spec.other_runtimes {
        match runtimes.exactly(reference, &unclaimed) {
            Some(placed) => others.push(placed.runtime.id),
            None => {
                job.warn(format!("other_runtimes: {} is not here, and is left out", shown(reference)), None)
            }
        }
        // Two machines can have one name.
        unclaimed.retain(|id| !others.contains(id));
    }
    settings.other_runtime_ids = Some(others);
    Ok(())
}

/// Each name with its field, and whether it is enabled.
fn listed<'a>(fields: [(&'a str, &'a [String]); 2]) -> impl Iterator<Item = (&'a str, &'a String, bool)> {
    let lists = fields.into_iter().zip([true, false]);
    lists.flat_map(|((field, names), enabled)| names.iter().map(move |name| (field, name, enabled)))
}

fn bind_skills(tx: &mut Tx, job: &Job, spec: &AgentSpec, agent: &Agent) -> Result<()> {
    let all = skills::list(tx.db, job.actor)?;
    let mut wanted = Vec::new();
    for (field, name, enabled) in
        listed([("skills", &spec.skills), ("disabled_skills", &spec.disabled_skills)])
    {
        let id = job.find(ConfigKind::Skill, name, all.iter().map(|skill| (skill.id, &*skill.name)));
        wanted.push((id.map_err(within(field))?, enabled));
    }
    let ids = Vec::from_iter(wanted.iter().map(|(id, _)| *id));
    if BTreeSet::from_iter(&ids) != BTreeSet::from_iter(agent.skills.iter().map(|skill| &skill.id)) {
        bindings::set(tx, job.actor, agent.id, &ids).map_err(within("skills"))?;
    }
    for (id, enabled) in wanted {
        if enabled != agent.skills.iter().find(|had| had.id == id).is_none_or(|had| had.enabled) {
            bindings::enable(tx, job.actor, agent.id, id, enabled)?;
        }
    }
    Ok(())
}

/// The library holds secrets and so is not in a configuration. A server that it lacks is only warned of.
fn attach_servers(tx: &mut Tx, job: &mut Job, spec: &AgentSpec, agent: AgentId) -> Result<()> {
    let (library, mut unwanted) = (mcp::list(tx.db, job.actor)?, attached::list(tx.db, job.actor, agent)?);
    let fields =
        [("mcp_servers", &spec.mcp_servers[..]), ("disabled_mcp_servers", &spec.disabled_mcp_servers)];
    for (field, name, enabled) in listed(fields) {
        let exact = library.iter().find(|server| server.name == *name);
        let Some(server) = exact.or_else(|| library.iter().find(|server| fold(&server.name) == fold(name)))
        else {
            let hint = "Add it with `muster workspace mcp add`, and apply again.";
            job.warn(format!("{field}: the library has no {}, so it is left out", shown(name)), Some(hint));
            continue;
        };
        unwanted.retain(|had| had.id != server.id);
        let now = attached::add(tx, job.actor, agent, server.id).map_err(within(field))?;
        if now.iter().any(|had| had.id == server.id && had.enabled != enabled) {
            attached::enable(tx, job.actor, agent, server.id, enabled)?;
        }
    }
    unwanted.iter().try_for_each(|had| attached::remove(tx, job.actor, agent, had.id).map(drop))
}
