//! The variables that a run is given.

use std::path::Path;

use super::Run;
use crate::process::{Env, VARIABLE_PREFIXES, is_ours};

/// An agent's own settings cannot replace these.
const RESERVED: [&str; 10] =
    ["PATH", "HOME", "USER", "SHELL", "TERM", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "TMPDIR", "TMP", "TEMP"];

impl Run<'_> {
    /// For every process in the work directory, the daemon's git included.
    pub(super) fn common_env(&self, inherited_path: Option<&String>, temporary: &Path) -> Env {
        let bin = self.workspace.machine.settings.bin_dir().to_string_lossy().into_owned();
        let path = inherited_path.map_or_else(|| bin.clone(), |rest| format!("{bin}:{rest}"));
        let mut env = Env::from([("PATH".to_owned(), path)]);
        env.extend(
            ["TMPDIR", "TMP", "TEMP"].map(|name| (name.to_owned(), temporary.to_string_lossy().into_owned())),
        );
        // Git refuses a name that is only punctuation.
        let has_letters = self.order.agent_name.contains(char::is_alphanumeric);
        let name = if has_letters { &self.order.agent_name } else { "Agent" };
        for role in ["AUTHOR", "COMMITTER"] {
            env.insert(format!("GIT_{role}_NAME"), name.to_owned());
            env.insert(
                format!("GIT_{role}_EMAIL"),
                format!("{}@agents.muster.invalid", self.order.agent_id.short()),
            );
        }
        env.insert("GIT_TERMINAL_PROMPT".to_owned(), "0".to_owned());
        env
    }

    /// For the agent and the set-up command.
    pub(super) fn agent_env(&self, slot: u16, temporary: &Path) -> Env {
        let order = self.order;
        let settings =
            order.env.iter().filter(|(name, _)| !is_ours(name) && !RESERVED.contains(&name.as_str()));
        let mut env: Env = settings.map(|(name, value)| (name.clone(), value.expose().to_owned())).collect();
        let ours = [
            ("SERVER_URL", self.server.as_str().trim_end_matches('/').to_owned()),
            ("TOKEN", order.token.expose().to_owned()),
            ("WORKSPACE_ID", self.workspace.id.to_string()),
            ("AGENT_ID", order.agent_id.to_string()),
            ("AGENT_NAME", order.agent_name.clone()),
            ("TASK_ID", order.lease.run_id.to_string()),
            ("TASK_SLOT", slot.to_string()),
            ("TASK_CONFIG_ROOT", temporary.to_string_lossy().into_owned()),
        ];
        for prefix in VARIABLE_PREFIXES {
            env.extend(ours.iter().map(|(name, value)| (format!("{prefix}{name}"), value.clone())));
        }
        env
    }
}
