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
}

pub static CLIS: &[Cli] = &[
    Cli {
        provider: "claude",
        name: "Claude Code",
        command: "claude",
        driver: Driver::ClaudeStream,
        install_command: "npm install -g @anthropic-ai/claude-code",
        login_command: "claude auth login",
    },
    Cli {
        provider: "codex",
        name: "Codex",
        command: "codex",
        driver: Driver::CodexAppServer,
        install_command: "npm install -g @openai/codex",
        login_command: "codex login",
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
