//! A profile: the server, workspace and token that commands use, and the daemon's settings.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::fmt::serde::unsigned_duration::friendly::compact::optional as friendly;
use muster_api::{JsonObject, Secret, Workspace, WorkspaceId};
use serde::{Deserialize, Serialize, Serializer};
use url::Url;

use crate::error::Problem;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    pub server_url: Option<Url>,
    pub app_url: Option<Url>,
    pub workspace_id: Option<WorkspaceId>,
    #[serde(serialize_with = "reveal")]
    pub token: Option<Secret>,
    /// The server is the one whose data is in this home, whatever port it listens on next.
    pub own_server: bool,
    pub device_name: Option<String>,
    pub runtime_name: Option<String>,
    pub workspaces_root: Option<PathBuf>,
    /// As it was typed.
    pub disk_limit: Option<String>,
    pub max_concurrent_tasks: Option<u16>,
    #[serde(with = "friendly")]
    pub poll_interval: Option<Duration>,
    #[serde(with = "friendly")]
    pub heartbeat_interval: Option<Duration>,
    #[serde(with = "friendly")]
    pub agent_timeout: Option<Duration>,
    /// Kept as it is when the profile is saved.
    #[serde(flatten)]
    pub other: JsonObject,
}

fn reveal<S: Serializer>(token: &Option<Secret>, serializer: S) -> Result<S::Ok, S::Error> {
    token.as_ref().map(Secret::expose).serialize(serializer)
}

impl Profile {
    /// A profile that was never saved is empty.
    pub fn load(path: &Path) -> Result<Self> {
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            text => text.with_context(|| format!("cannot read {}", path.display()))?,
        };
        serde_json::from_str(text.trim_start_matches('\u{feff}')).with_context(|| {
            Problem::new(format!("{} is not a valid profile", path.display()))
                .hint("Correct the file, or remove it and sign in again.")
        })
    }

    /// Replaces the file in one step, readable by its owner alone.
    pub fn save(&self, path: &Path) -> Result<()> {
        let text = format!("{:#}\n", serde_json::Value::Object(self.fields()?));
        muster_platform::replace_private_file(path, text.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// The fields that are set, token included.
    pub fn fields(&self) -> Result<JsonObject> {
        let mut fields: JsonObject = serde_json::from_value(serde_json::to_value(self)?)?;
        fields.retain(|_, value| !value.is_null());
        Ok(fields)
    }

    /// The profile's workspace if it is one of these, else the first.
    pub fn choose_workspace(&self, workspaces: Vec<Workspace>) -> Option<Workspace> {
        workspaces.into_iter().min_by_key(|workspace| Some(workspace.id) != self.workspace_id)
    }

    /// The profile as it applies to `server`: what belongs to another server is left out, so that a token
    /// never reaches a server that did not issue it.
    pub fn for_server(self, server: Option<Url>) -> Self {
        if self.server_url == server {
            return self;
        }
        Self { server_url: server, app_url: None, workspace_id: None, token: None, own_server: false, ..self }
    }
}
