//! Pointing each CLI at the scripted model, the way that its user would.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::AgentCli;
use crate::{DUMMY_KEY, Home, Model, stdout_of, write};

impl Home {
    /// Puts the real CLI on `$PATH`, pointed at `model`, with no telemetry or updates, and with no
    /// retries where that can be chosen.
    pub fn install(&mut self, cli: AgentCli, model: &Model) {
        self.install_unconfigured(cli);
        self.point_at(cli, model.url());
    }

    pub fn install_unconfigured(&self, cli: AgentCli) {
        self.link_program(cli.command(), &cli.executable().unwrap());
        if let Some((name, interpreter)) = cli.interpreter().unwrap() {
            self.link_program(name, &interpreter);
        }
    }

    /// Where a CLI takes a list of models, it gets `scripted` and `chosen-model`.
    pub fn point_at(&mut self, cli: AgentCli, url: &str) {
        let v1 = &format!("{url}/v1");
        let openai =
            [("OPENAI_BASE_URL", v1.as_str()), ("OPENAI_API_KEY", DUMMY_KEY), ("OPENAI_MODEL", "scripted")];
        match cli {
            AgentCli::Claude => self.set_all(&[
                ("ANTHROPIC_BASE_URL", url),
                ("ANTHROPIC_API_KEY", DUMMY_KEY),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                ("CLAUDE_CODE_MAX_RETRIES", "0"),
            ]),
            AgentCli::Codex => {
                self.set_env("OPENAI_API_KEY", DUMMY_KEY);
                self.put(".codex/config.toml", codex_config(v1));
            }
            AgentCli::OpenCode => {
                self.set_all(&[
                    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
                    ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
                ]);
                let model = json!({"limit": {"context": 1_000_000, "output": 8000}});
                let provider = json!({
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"baseURL": v1},
                    "models": {"scripted": model, "chosen-model": model},
                });
                let config = json!({"model": "local/scripted", "enabled_providers": ["local"], "provider": {"local": provider}});
                self.put(".config/opencode/opencode.json", config);
                self.put(
                    ".local/share/opencode/auth.json",
                    json!({"local": {"type": "api", "key": DUMMY_KEY}}),
                );
            }
            AgentCli::Gemini => {
                self.set_all(&[("GEMINI_API_KEY", DUMMY_KEY), ("GOOGLE_GEMINI_BASE_URL", url)]);
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "model": {"name": "gemini-2.5-pro"},
                    "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1},
                    "privacy": {"usageStatisticsEnabled": false},
                });
                self.put(".gemini/settings.json", settings);
            }
            AgentCli::Pi => {
                self.set_all(&[("PI_OFFLINE", "1"), ("PI_TELEMETRY", "0")]);
                self.put(".pi/agent/models.json", pi_providers(v1));
                let settings = json!({"defaultProvider": "local", "defaultModel": "scripted", "retry": {"enabled": false}});
                self.put(".pi/agent/settings.json", settings);
            }
            AgentCli::Copilot => self.set_all(&[
                ("COPILOT_PROVIDER_BASE_URL", v1),
                ("COPILOT_PROVIDER_API_KEY", DUMMY_KEY),
                ("COPILOT_MODEL", "scripted"),
                ("COPILOT_OFFLINE", "true"),
            ]),
            AgentCli::Kimi => self.set_all(&[
                ("KIMI_MODEL_NAME", "scripted"),
                ("KIMI_MODEL_PROVIDER_TYPE", "openai"),
                ("KIMI_MODEL_BASE_URL", v1),
                ("KIMI_MODEL_API_KEY", DUMMY_KEY),
                ("KIMI_DISABLE_TELEMETRY", "1"),
                ("KIMI_CODE_NO_AUTO_UPDATE", "1"),
            ]),
            AgentCli::Qwen => {
                self.set_all(&openai);
                let settings = json!({
                    "security": {"auth": {"selectedType": "openai"}},
                    "general": {"enableAutoUpdate": false},
                    "privacy": {"usageStatisticsEnabled": false},
                });
                self.put(".qwen/settings.json", settings);
            }
            AgentCli::Grok => {
                self.set_all(&[("XAI_API_KEY", DUMMY_KEY), ("GROK_TELEMETRY_ENABLED", "0")]);
                let model = |name| {
                    format!("[model.{name}]\nmodel = '{name}'\nbase_url = '{v1}'\nenv_key = 'XAI_API_KEY'\n")
                };
                let models = model("scripted") + &model("chosen-model");
                self.put(".grok/config.toml", format!("[models]\ndefault = 'scripted'\n{models}"));
            }
            AgentCli::CodeBuddy => {
                self.set_all(&[("CODEBUDDY_API_KEY", DUMMY_KEY), ("CODEBUDDY_BASE_URL", v1)]);
                let model = |name| {
                    json!({
                        "id": name, "name": name, "vendor": "OpenAI", "apiKey": DUMMY_KEY, "supportsToolCall": true,
                        "url": format!("{v1}/chat/completions"), "maxInputTokens": 128_000, "maxOutputTokens": 8000,
                    })
                };
                self.put(
                    ".codebuddy/models.json",
                    json!({"models": [model("scripted"), model("chosen-model")]}),
                );
                let quiet = json!({"DISABLE_TELEMETRY": "1", "DISABLE_AUTOUPDATER": "1"});
                self.put(".codebuddy/settings.json", json!({"model": "scripted", "env": quiet}));
            }
            AgentCli::Hermes => {
                let model = json!({
                    "provider": "custom", "default": "scripted", "base_url": v1, "api_key": DUMMY_KEY,
                    "context_length": 128_000,
                });
                self.put(
                    ".hermes/config.yaml",
                    json!({"model": model, "security": {"tirith_enabled": false}}),
                );
            }
            AgentCli::OhMyPi => {
                self.put(".omp/agent/models.yml", pi_providers(v1));
                let settings =
                    json!({"modelRoles": {"default": "local/scripted"}, "startup": {"checkUpdate": false}});
                self.put(".omp/agent/config.yml", settings);
            }
            AgentCli::Reasonix => {
                self.set_env("DO_NOT_TRACK", "1");
                self.put(".reasonix/.env", format!("LOCAL_API_KEY={DUMMY_KEY}\n"));
                let provider = format!(
                    "name = 'local'\nkind = 'openai'\nbase_url = '{v1}'\napi_key_env = 'LOCAL_API_KEY'\n\
                     models = ['scripted', 'chosen-model']\n"
                );
                self.put(
                    ".reasonix/config.toml",
                    format!("default_model = 'local'\n[[providers]]\n{provider}"),
                );
            }
            AgentCli::MiniMax => {
                self.set_env("DO_NOT_TRACK", "1");
                let mut add = self.command(self.bin().join(cli.command()));
                add.args([
                    "provider",
                    "add",
                    "--name=local",
                    "--api-format=openai-completions",
                    "--base-url",
                    v1,
                ]);
                add.args(["--model=scripted", "--api-key-env=KEY", "--use"]).env("KEY", DUMMY_KEY);
                stdout_of(&mut add).unwrap();
            }
            AgentCli::QwenPaw => self.set_all(&openai),
            AgentCli::OpenClaw => {
                self.set_env("DO_NOT_TRACK", "1");
                let defaults = json!({"skipBootstrap": true, "model": {"primary": "local/scripted"}});
                let (agents, update) = (json!({"defaults": defaults}), json!({"checkOnStart": false}));
                self.put(
                    ".openclaw/openclaw.json",
                    json!({"models": pi_providers(v1), "agents": agents, "update": update}),
                );
            }
            AgentCli::Qoder => panic!("Qoder takes no other model"),
        }
    }

    /// Claude Code or Codex by itself, given one prompt and leave to run commands.
    pub fn bare(&self, cli: AgentCli, prompt: &str) -> Command {
        let mut command = self.command(self.bin().join(cli.command()));
        match cli {
            AgentCli::Claude => command.args(["--allowedTools=Bash", "--permission-mode=manual", "-p"]),
            AgentCli::Codex => command.args(["exec", "--dangerously-bypass-approvals-and-sandbox"]),
            _ => panic!("{cli:?} is started only through its driver"),
        };
        command.arg(prompt).stdin(Stdio::null());
        command
    }

    fn set_all(&mut self, variables: &[(&str, &str)]) {
        variables.iter().for_each(|(name, value)| self.set_env(name, value));
    }

    fn put(&self, in_home: &str, content: impl ToString) {
        write(&self.path().join(in_home), &content.to_string());
    }
}

impl AgentCli {
    /// What an agent must add for it to use the scripted model.
    pub fn custom_args(self) -> Vec<String> {
        if self == Self::QwenPaw { vec!["--runtime-provider=openai-env".to_owned()] } else { Vec::new() }
    }
}

fn pi_providers(v1: &str) -> Value {
    let models = json!([
        {"id": "scripted", "name": "scripted", "contextWindow": 1_000_000},
        {"id": "chosen-model", "name": "chosen-model", "reasoning": true},
    ]);
    json!({"providers": {"local": {"baseUrl": v1, "api": "openai-completions", "apiKey": DUMMY_KEY, "models": models}}})
}

fn codex_config(v1: &str) -> String {
    format!(
        r#"model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false

[model_providers.scripted]
name = "Scripted model"
base_url = "{v1}"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"#
    )
}
