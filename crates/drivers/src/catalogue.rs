//! The agent CLIs that Muster knows.

use muster_api::{Failure, FailureReason};

use crate::{Driver, Fault};

#[derive(Debug)]
pub struct Cli {
    pub provider: &'static str,
    pub name: &'static str,
    /// The program to look for on PATH.
    pub command: &'static str,
    pub driver: Driver,
    pub install_command: &'static str,
    pub login_command: &'static str,
    /// Its directory in a home, and the variable that moves it.
    pub config_name: &'static str,
    pub config_variable: &'static str,
    /// What a sandboxed run may read in that directory or, after `~/`, in the home.
    pub shared: &'static [&'static str],
    /// What no run may read there.
    pub private: &'static [&'static str],
    /// The variables that set it up. One that ends in `*` stands for all that begin so.
    pub variables: &'static [&'static str],
    /// Its vendor's model service.
    pub hosts: &'static [&'static str],
}

pub static CLIS: &[Cli] = &[
    Cli {
        provider: "claude",
        name: "Claude Code",
        command: "claude",
        driver: Driver::ClaudeStream,
        install_command: "npm install -g @anthropic-ai/claude-code",
        login_command: "claude auth login",
        config_name: ".claude",
        config_variable: "CLAUDE_CONFIG_DIR",
        shared: &["CLAUDE.md", "skills", "agents", "commands", "rules", "output-styles", "plugins"],
        private: &[".credentials.json", "projects"],
        variables: &[
            "ANTHROPIC_*",
            "CLAUDE_CODE_*",
            "DISABLE_*",
            "MAX_THINKING_TOKENS",
            "BASH_DEFAULT_TIMEOUT_MS",
            "BASH_MAX_*",
            "API_TIMEOUT_MS",
        ],
        hosts: &["api.anthropic.com"],
    },
    Cli {
        provider: "codex",
        name: "Codex",
        command: "codex",
        driver: Driver::CodexAppServer,
        install_command: "npm install -g @openai/codex",
        login_command: "codex login",
        config_name: ".codex",
        config_variable: "CODEX_HOME",
        shared: &["AGENTS.md", "AGENTS.override.md", "skills", "prompts", "~/.agents/skills"],
        private: &["auth.json", "sessions"],
        variables: &["OPENAI_*", "CODEX_*"],
        hosts: &["api.openai.com", "chatgpt.com"],
    },
];

/// Stands for each of the user's own executables.
pub static SCRIPT: Cli = Cli {
    provider: "script",
    name: "The script",
    command: "",
    driver: Driver::Command,
    install_command: "",
    login_command: "",
    config_name: "",
    config_variable: "",
    shared: &[],
    private: &[],
    variables: &[],
    hosts: &[],
};

impl Cli {
    /// Says what went wrong, and what to do on which machine. `retry` is the command that tries again.
    pub fn explain(&self, fault: &Fault, machine: &str, retry: &str) -> Failure {
        let Self { name, command, login_command, .. } = self;
        let (what, advice) = match fault.reason {
            FailureReason::LoginRejected => (
                format!("{name} on {machine} is not signed in, or its login was rejected"),
                format!("Run `{login_command}` on {machine}, or correct its API key"),
            ),
            FailureReason::QuotaExceeded => (
                format!("The account that {name} uses on {machine} has reached its limit"),
                format!(
                    "Wait for the limit to reset, or run `{login_command}` on {machine} with another account"
                ),
            ),
            FailureReason::ProviderError => (
                format!("{name} could not get an answer from its model provider"),
                format!("Check that `{command}` works on {machine} and that the provider is up"),
            ),
            _ if self.driver == Driver::Command => {
                (format!("{name} failed"), format!("Read the transcript and fix the cause on {machine}"))
            }
            _ => (
                format!("{name} stopped with an error"),
                format!("Read the transcript, and check that `{command}` works on {machine}"),
            ),
        };
        Failure {
            reason: fault.reason,
            message: format!("{what}: {}", fault.detail),
            next_step: format!("{advice}, then run `{retry}`."),
        }
    }
}
