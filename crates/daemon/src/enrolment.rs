//! Who this computer is, and which workspaces it serves.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use muster_api::daemon::{Enrolment, Join};
use muster_api::{DaemonId, Secret};
use muster_client::{Client, Url};
use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::files::{blocking, open_to_append, read_json, state_dir, write_json_durably};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Enrolled {
    pub server: Url,
    #[serde(flatten)]
    pub enrolment: Enrolment,
}

#[derive(Default, Serialize, Deserialize)]
struct Identity {
    daemon_id: Option<DaemonId>,
    enrolments: Vec<Enrolled>,
}

/// This computer's id, made on first use.
pub fn daemon_id(home: &Path) -> Result<DaemonId> {
    match read(home)?.daemon_id {
        Some(id) => Ok(id),
        None => edit(home, |identity| *identity.daemon_id.get_or_insert_with(DaemonId::random)),
    }
}

/// Chooses the id. The servers know an enrolled computer by its id, so that one cannot change.
pub fn set_daemon_id(home: &Path, id: DaemonId) -> Result<()> {
    edit(home, |identity| match identity.daemon_id {
        Some(old) if old != id && !identity.enrolments.is_empty() => {
            anyhow::bail!("this computer is already enrolled with the daemon id {old}")
        }
        _ => {
            identity.daemon_id = Some(id);
            Ok(())
        }
    })?
}

pub fn enrolments(home: &Path) -> Result<Vec<Enrolled>> {
    Ok(read(home)?.enrolments)
}

/// Trades a join token for this computer's credential in the token's workspace.
pub async fn enrol(settings: &Settings, server: Url, token: Secret) -> Result<()> {
    crate::ensure_supported()?;
    let join =
        Join { token, daemon_id: daemon_id(&settings.home)?, device_name: settings.device_name.clone() };
    let home = settings.home.clone();
    let lock = blocking(move || lock(&home)).await?;
    let enrolment = Client::new(server.clone())?.join(&join).await?;
    rewrite(&settings.home, lock, |identity| {
        identity.enrolments.retain(|old| old.enrolment.workspace_id != enrolment.workspace_id);
        identity.enrolments.push(Enrolled { server, enrolment });
    })
}

/// Joining again ends the old credential before the new one is saved, so this waits for that.
pub async fn is_current(home: PathBuf, credential: Secret) -> Result<bool> {
    blocking(move || {
        let _lock = lock(&home)?;
        Ok(enrolments(&home)?.iter().any(|saved| saved.enrolment.credential.expose() == credential.expose()))
    })
    .await
}

/// Makes sure that this computer serves the workspace that `client` is signed in to, at that address.
pub async fn enrol_self(settings: &Settings, client: &Client) -> Result<()> {
    let workspace = client.workspace_id().context("no workspace is selected")?;
    let known = enrolments(&settings.home)?.into_iter().find(|old| old.enrolment.workspace_id == workspace);
    if let Some(known) = known
        && client.machines().await?.iter().any(|machine| machine.id == known.enrolment.machine_id)
    {
        return repoint(&settings.home, &known.server, client.server());
    }
    enrol(settings, client.server().clone(), client.create_join_token().await?.token).await
}

/// Follows a server that has moved, with all of its workspaces.
pub fn repoint(home: &Path, from: &Url, to: &Url) -> Result<()> {
    if from == to {
        return Ok(());
    }
    edit(home, |identity| {
        for enrolled in identity.enrolments.iter_mut().filter(|enrolled| enrolled.server == *from) {
            enrolled.server = to.clone();
        }
    })
}

fn path(home: &Path) -> PathBuf {
    state_dir(home).join("identity.json")
}

fn read(home: &Path) -> Result<Identity> {
    Ok(read_json(&path(home))?.unwrap_or_default())
}

fn lock(home: &Path) -> Result<File> {
    let lock = open_to_append(&path(home).with_extension("lock"))?;
    lock.lock()?;
    Ok(lock)
}

fn edit<T>(home: &Path, change: impl FnOnce(&mut Identity) -> T) -> Result<T> {
    rewrite(home, lock(home)?, change)
}

fn rewrite<T>(home: &Path, _lock: File, change: impl FnOnce(&mut Identity) -> T) -> Result<T> {
    let mut identity = read(home)?;
    let result = change(&mut identity);
    write_json_durably(&path(home), &identity)?;
    Ok(result)
}
