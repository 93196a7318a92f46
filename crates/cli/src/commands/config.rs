use std::num::NonZeroU16;
use std::path;

use anyhow::{Context, Result};
use clap::{Subcommand, ValueEnum};
use serde_json::Value;

use crate::output::{self, Text, style};
use crate::profile::Profile;
use crate::settings::{Settings, parse_duration, parse_size, parse_url};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print the profile, without its token
    Show,
    /// Change a setting
    Set {
        /// The setting
        key: Key,
        /// Its new value; an empty one removes it
        value: String,
    },
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Key {
    /// The server to talk to
    ServerUrl,
    /// Where printed links point, if not at the server
    AppUrl,
    /// The workspace to work in
    WorkspaceId,
    /// What people see this computer as
    DeviceName,
    /// Put before the names of its runtimes
    RuntimeName,
    /// Where the daemon keeps mirrors, checkouts and caches
    WorkspacesRoot,
    /// The size above which it cleans up there
    DiskLimit,
    /// How many runs it carries out at once
    MaxConcurrentTasks,
    /// Kept for Multica's scripts; the daemon does not poll
    PollInterval,
    /// How often it tells the server that it is alive
    HeartbeatInterval,
    /// How long a run may last
    AgentTimeout,
    /// Multica's keys that mean nothing here. They are accepted so that its set-up scripts run.
    #[value(hide = true, name = "no_auto_update", aliases = [
        "no_auto_reload",
        "disable_auto_update",
        "disable_auto_reload",
        "auto_update_interval",
        "auto_update_check_interval",
        "codex_handshake_timeout",
        "codex_semantic_inactivity_timeout",
    ])]
    Unused,
}

pub fn run(command: Command, settings: &Settings) -> Result<()> {
    match command {
        Command::Show => show(settings),
        Command::Set { key, value } => set(key, &value, settings),
    }
}

fn show(settings: &Settings) -> Result<()> {
    let mut fields = settings.profile()?.fields()?;
    fields.shift_remove("own_server");
    fields.entry("token").and_modify(|token| *token = "(set)".into());
    fields.shift_insert(0, "home".to_owned(), settings.home.to_string_lossy().into());
    fields.shift_insert(1, "file".to_owned(), settings.profile_path().to_string_lossy().into());
    for (key, value) in fields {
        let value = if let Value::String(text) = value { text } else { value.to_string() };
        output::print(Text::styled(style::STRONG, format!("{key}: ")) + value)?;
    }
    Ok(())
}

fn set(key: Key, value: &str, settings: &Settings) -> Result<()> {
    let value = Some(value).filter(|value| !value.is_empty());
    let mut profile = settings.profile()?;
    let had_token = profile.token.is_some();
    match key {
        Key::ServerUrl => {
            let server = value.map(parse_url).transpose()?;
            // Settings made before the first server are meant for it.
            profile = match profile.server_url {
                None if !had_token => Profile { server_url: server, ..profile },
                _ => profile.for_server(server),
            };
        }
        Key::AppUrl => profile.app_url = value.map(parse_url).transpose()?,
        Key::WorkspaceId => {
            profile.workspace_id = value
                .map(str::parse)
                .transpose()
                .ok()
                .context("workspace_id is a whole id; `muster workspace switch` also takes a slug")?;
        }
        Key::DeviceName => profile.device_name = value.map(str::to_owned),
        Key::RuntimeName => profile.runtime_name = value.map(str::to_owned),
        Key::WorkspacesRoot => profile.workspaces_root = value.map(path::absolute).transpose()?,
        Key::DiskLimit => {
            value.map(parse_size).transpose()?;
            profile.disk_limit = value.map(str::to_owned);
        }
        Key::MaxConcurrentTasks => {
            let limit = value.map(str::parse::<NonZeroU16>).transpose().ok();
            profile.max_concurrent_tasks =
                limit.context("max_concurrent_tasks is a number from 1 to 65535")?.map(NonZeroU16::get);
        }
        Key::PollInterval => profile.poll_interval = value.map(parse_duration).transpose()?,
        Key::HeartbeatInterval => profile.heartbeat_interval = value.map(parse_duration).transpose()?,
        Key::AgentTimeout => profile.agent_timeout = value.map(parse_duration).transpose()?,
        Key::Unused => {
            output::note("That setting has no effect in Muster, so nothing was saved.");
            return Ok(());
        }
    }
    settings.save_profile(&profile)?;
    output::note(format!("Saved in {}.", settings.profile_path().display()));
    if had_token && profile.token.is_none() {
        output::note("The token was for the previous server and is forgotten. Run `muster login`.");
    }
    Ok(())
}
