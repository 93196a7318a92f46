//! The variables that an agent's runs get. They are encrypted at rest.

use std::collections::BTreeMap;

use muster_api::{Action, AgentEnv, AgentId, Secret, SetAgentEnv, SubjectType};

use super::AgentRow;
use super::edit::managed;
use crate::events::Change;
use crate::{Actor, Error, Key, Result, Tx, input};

type Env = BTreeMap<String, Secret>;

/// Stands for a value that is not being changed.
const MASK: &str = "****";
const RESERVED: &[&str] = &["PATH", "HOME", "USER", "SHELL", "TERM", "TMPDIR", "TMP", "TEMP", "CODEX_HOME"];
const RESERVED_PREFIXES: &[&str] = &["MUSTER_", "MULTICA_"];

/// A command, as reading secrets is put on record.
pub fn reveal(tx: &mut Tx, actor: &Actor, id: AgentId) -> Result<AgentEnv> {
    let agent = managed(tx.db, actor, id)?;
    Change::new(SubjectType::Agent, id, Action::SecretsRead).for_admins().record(tx, actor)?;
    Ok(AgentEnv { agent_id: id, custom_env: open(tx.key, &agent)? })
}

pub fn set(tx: &mut Tx, actor: &Actor, id: AgentId, env: SetAgentEnv) -> Result<AgentEnv> {
    let mut agent = managed(tx.db, actor, id)?;
    replace(tx.key, &mut agent, env.custom_env)?;
    agent.save(tx, actor)?;
    reveal(tx, actor, id)
}

pub(super) fn replace(key: &Key, agent: &mut AgentRow, mut env: Env) -> Result<()> {
    input::within("the number of variables in custom_env", env.len(), 0..=200)?;
    for (name, value) in &mut env {
        check_name(name)?;
        if value.expose() == MASK {
            let kept = open(key, agent)?.remove(name);
            *value = kept
                .ok_or_else(|| Error::invalid(format_args!("custom_env has no {name} for {MASK} to keep")))?;
        }
        input::text(name, value.expose().to_owned(), 30_000)?;
    }
    let plain: BTreeMap<_, _> = env.iter().map(|(name, value)| (name, value.expose())).collect();
    let plain = Secret::from(serde_json::to_string(&plain).map_err(Error::internal)?);
    agent.sealed_env = (!env.is_empty()).then(|| key.seal(&plain, agent.id.0.as_bytes())).transpose()?;
    agent.env_key_count = env.len() as i32;
    Ok(())
}

pub(crate) fn open(key: &Key, agent: &AgentRow) -> Result<Env> {
    let Some(sealed) = &agent.sealed_env else { return Ok(Env::new()) };
    serde_json::from_str(key.open(sealed, agent.id.0.as_bytes())?.expose()).map_err(Error::internal)
}

fn check_name(name: &str) -> Result<()> {
    let well_formed = name.len() <= 200
        && name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !well_formed {
        return Err(Error::invalid(format_args!(
            "custom_env: {:?} is not a variable's name",
            input::clip(name, 40)
        )));
    }
    let upper = name.to_uppercase();
    if RESERVED.contains(&upper.as_str()) || RESERVED_PREFIXES.iter().any(|prefix| upper.starts_with(prefix))
    {
        return Err(Error::invalid(format_args!(
            "custom_env: {name} is set by Muster and cannot be overridden"
        )));
    }
    Ok(())
}
