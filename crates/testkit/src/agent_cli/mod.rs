//! The real agent CLIs, pinned and installed from their makers' packages on first use.

mod install;
mod set_up;

use muster_api::Tokens;

use self::install::Source;
use crate::TOKENS_PER_REPLY;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AgentCli {
    Claude,
    Codex,
    OpenCode,
    Gemini,
    Pi,
    Copilot,
    Kimi,
    Qwen,
    Grok,
    CodeBuddy,
    Hermes,
    OhMyPi,
    Reasonix,
    MiniMax,
    QwenPaw,
    OpenClaw,
    /// It takes no other model than its maker's, and so gets no further than asking for a login.
    Qoder,
}

/// Makes a test of each case for each CLI. `cargo xtask conformance` adds those that a plain run leaves out.
#[macro_export]
macro_rules! for_each_cli {
    ($($case:ident),* $(,)?) => {
        $crate::for_each_cli!(@each [], [$($case)*], claude Claude codex Codex opencode OpenCode gemini Gemini pi Pi);
        $crate::for_each_cli!(
            @each [#[ignore = "`cargo xtask conformance` runs it"]], [$($case)*],
            copilot Copilot kimi Kimi qwen Qwen grok Grok codebuddy CodeBuddy hermes Hermes omp OhMyPi
            reasonix Reasonix mcode MiniMax qwenpaw QwenPaw openclaw OpenClaw
        );
    };
    (@each $marks:tt, $cases:tt, $($module:ident $cli:ident)*) => {
        $(mod $module { $crate::for_each_cli!(@cases $marks, $cli, $cases); })*
    };
    (@cases $marks:tt, $cli:ident, [$($case:ident)*]) => {
        $($crate::for_each_cli!(@case $marks, $cli, $case);)*
    };
    (@case [$(#[$mark:meta])*], $cli:ident, $case:ident) => {
        #[tokio::test]
        $(#[$mark])*
        async fn $case() {
            super::$case($crate::AgentCli::$cli).await;
        }
    };
}

impl AgentCli {
    /// Those that a plain test run covers.
    pub const ALL: [Self; 5] = [Self::Claude, Self::Codex, Self::OpenCode, Self::Gemini, Self::Pi];
    /// They start quickly, and their logins are lent.
    pub const CLAUDE_AND_CODEX: [Self; 2] = [Self::Claude, Self::Codex];

    /// Its runtime's key.
    pub fn name(self) -> &'static str {
        self.release().0
    }

    pub fn command(self) -> &'static str {
        if self == Self::Qoder { "qodercli" } else { self.name() }
    }

    pub fn version(self) -> &'static str {
        self.release().2
    }

    fn release(self) -> (&'static str, Source, &'static str) {
        use Source::{Native, Node, Python};
        match self {
            Self::Claude => ("claude", Native("@anthropic-ai/claude-code"), "2.1.358"),
            Self::Codex => ("codex", Native("@openai/codex"), "0.177.4"),
            Self::OpenCode => ("opencode", Native("opencode-ai"), "1.19.5"),
            Self::Gemini => ("gemini", Node("@google/gemini-cli"), "0.72.0"),
            Self::Pi => ("pi", Node("@earendil-works/pi-coding-agent"), "1.11.0"),
            Self::Copilot => ("copilot", Node("@github/copilot"), "1.0.102"),
            Self::Kimi => ("kimi", Node("@moonshot-ai/kimi-code"), "2.11.1"),
            Self::Qwen => ("qwen", Node("@qwen-code/qwen-code"), "0.24.4"),
            Self::Grok => ("grok", Node("@xai-official/grok"), "1.0.41"),
            Self::CodeBuddy => ("codebuddy", Node("@tencent-ai/codebuddy-code"), "2.192.0"),
            Self::Hermes => ("hermes", Python("hermes-agent[acp,mcp]"), "0.19.0"),
            Self::OhMyPi => ("omp", Node("@oh-my-pi/pi-coding-agent"), "18.2.3"),
            Self::Reasonix => ("reasonix", Node("reasonix"), "1.38.11"),
            Self::MiniMax => ("mcode", Node("@minimax-ai/code"), "0.6.0"),
            Self::QwenPaw => ("qwenpaw", Python("qwenpaw"), "2.2.2"),
            Self::OpenClaw => ("openclaw", Node("openclaw"), "2026.9.6"),
            Self::Qoder => ("qoder", Node("@qoder-ai/qodercli"), "1.1.112"),
        }
    }

    /// What this CLI has spent after so many of the scripted model's replies.
    pub fn tokens(self, replies: usize) -> Tokens {
        let per_reply = match self {
            Self::Claude => TOKENS_PER_REPLY,
            _ => Tokens { cache_write_tokens: 0, ..TOKENS_PER_REPLY },
        };
        let mut sum = Tokens::default();
        (0..replies).for_each(|_| sum += per_reply);
        sum
    }

    /// What Muster learns of a finished turn of so many replies, if anything.
    pub fn reported_tokens(self, replies: usize) -> Option<Tokens> {
        let all = self.tokens(replies);
        match self {
            Self::Kimi | Self::MiniMax => None,
            Self::OpenCode if replies > 1 => None,
            // It does not say how much of the input was cached.
            Self::QwenPaw => Some(Tokens {
                input_tokens: all.input_tokens + all.cache_read_tokens,
                cache_read_tokens: 0,
                ..all
            }),
            _ => Some(all),
        }
    }
}
