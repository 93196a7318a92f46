//! Secrets that stay on this computer. An agent's settings name one as `${machine:NAME}`, and the
//! daemon puts it in only if the computer's owner has allowed that agent.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use muster_api::daemon::{Order, Transport, is_variable_name};
use muster_api::{AgentId, Failure, FailureReason, Secret};
use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::files::{open_to_append, read_json, state_dir, write_json_durably};

const MAX_BYTES: usize = 30_000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Secrets(BTreeMap<String, Kept>);

#[derive(Debug, Serialize, Deserialize)]
struct Kept {
    #[serde(serialize_with = "Secret::reveal")]
    value: Secret,
    agents: BTreeSet<AgentId>,
}

impl Secrets {
    pub fn load(home: &Path) -> Result<Self> {
        Ok(read_json(&path(home))?.unwrap_or_default())
    }

    pub fn edit(home: &Path, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let lock = open_to_append(&path(home).with_extension("lock"))?;
        lock.lock()?;
        let mut secrets = Self::load(home)?;
        change(&mut secrets)?;
        write_json_durably(&path(home), &secrets)
    }

    /// Each secret's name, and the agents that may use it.
    pub fn grants(&self) -> BTreeMap<&str, &BTreeSet<AgentId>> {
        self.0.iter().map(|(name, kept)| (name.as_str(), &kept.agents)).collect()
    }

    /// The agents that could use the old value can use the new one.
    pub fn set(&mut self, name: &str, value: Secret) -> Result<()> {
        ensure!(is_variable_name(name), "a secret's name has only letters, digits and underscores");
        let text = value.expose();
        ensure!(
            (1..=MAX_BYTES).contains(&text.len()) && !text.contains('\0'),
            "a secret is text of 1 to {MAX_BYTES} bytes"
        );
        let agents = self.0.remove(name).map(|old| old.agents).unwrap_or_default();
        self.0.insert(name.to_owned(), Kept { value, agents });
        Ok(())
    }

    pub fn remove(&mut self, name: &str) -> Result<()> {
        self.0.remove(name).map(drop).with_context(|| unknown(name))
    }

    /// The agents that may use the secret.
    pub fn users(&mut self, name: &str) -> Result<&mut BTreeSet<AgentId>> {
        Ok(&mut self.0.get_mut(name).with_context(|| unknown(name))?.agents)
    }
}

/// The order with this computer's secrets in place of their names. `conceal` is given each one.
pub(crate) fn resolve(settings: &Settings, order: &Order, conceal: impl Fn(&str)) -> Result<Order, Failure> {
    let machine = &settings.device_name;
    let failure = |message, advice: String| Failure {
        reason: FailureReason::SecretUnavailable,
        message,
        next_step: format!("{advice}, then run `{}`.", order.subject.retry_command(order.lease.run_id)),
    };
    let look_up = |name: &str| {
        let mut secrets = Secrets::load(&settings.home).map_err(|error| {
            failure(format!("{error:#}."), format!("Repair or delete that file on {machine}"))
        })?;
        // One message for both cases, so that an agent's owner learns nothing of what is kept here.
        let kept = secrets.0.remove(name).filter(|kept| kept.agents.contains(&order.agent_id));
        kept.map(|kept| kept.value).inspect(|value| conceal(value.expose())).ok_or_else(|| {
            let grant = format!("{name} --agent {}", order.agent_id);
            failure(
                format!("{machine} has no secret {name} that {} may use.", order.agent_name),
                format!(
                    "Have its owner run `muster machine secret set {grant}` there, or `allow` in place of `set`"
                ),
            )
        })
    };

    let mut resolved = order.clone();
    let mut values: Vec<&mut Secret> = resolved.env.values_mut().collect();
    for server in &mut resolved.mcp_servers {
        match &mut server.transport {
            Transport::Stdio { env, .. } => values.extend(env.values_mut()),
            Transport::Http { url, headers } => values.extend(headers.values_mut().chain([url])),
        }
    }
    for value in values {
        *value = fill(value.expose(), look_up)?.into();
    }
    Ok(resolved)
}

fn fill<E>(text: &str, look_up: impl Fn(&str) -> Result<Secret, E>) -> Result<String, E> {
    let mut parts = text.split(Secret::REFERENCE);
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('}').filter(|(name, _)| is_variable_name(name)) {
            Some((name, rest)) => filled.extend([look_up(name)?.expose(), rest]),
            None => filled.extend([Secret::REFERENCE, part]),
        }
    }
    Ok(filled)
}

fn path(home: &Path) -> PathBuf {
    state_dir(home).join("secrets.json")
}

fn unknown(name: &str) -> String {
    format!("this computer has no secret {name}")
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::{mutated, seeded};
    use muster_testkit::limit;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_whole_references_are_filled_and_a_value_is_not_read_again() {
        let look_up = |name: &str| Ok::<_, ()>(Secret::from(format!("<${{machine:{name}}}>")));
        let filled = fill("Bearer ${machine:A}${machine:B} ${HOME} ${machine:no good} ${machine:C", look_up);
        assert_eq!(
            filled.unwrap(),
            "Bearer <${machine:A}><${machine:B}> ${HOME} ${machine:no good} ${machine:C"
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn filling_changes_nothing_but_references(text in mutated(&["Bearer ${machine:A}${machine:B_2} ${HOME}"])) {
            let itself = |name: &str| Ok::<_, ()>(Secret::from(format!("${{machine:{name}}}")));
            prop_assert_eq!(&fill(&text, itself).unwrap(), &text);
        }
    }

    #[test]
    fn a_long_secret_is_refused() {
        let set = |bytes| Secrets::default().set("TOKEN", "a".repeat(bytes).into());
        let most = limit("A secret kept on a machine");
        set(most).unwrap();
        assert!(set(most + 1).unwrap_err().to_string().contains(&format!("{most} bytes")));
    }
}
