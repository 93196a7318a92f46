//! Every environment variable that the command line reads.

use anyhow::{Context, Result};

/// What Muster's variables start with.
const PREFIX: &str = "MUSTER_";

pub struct Variable {
    pub name: &'static str,
    /// Whether the `MULTICA_*` variable of the same name is read when this one is not set.
    pub has_twin: bool,
    pub about: &'static str,
}

macro_rules! variables {
    ($($constant:ident: $has_twin:expr, $about:literal;)*) => {
        $(
            #[doc = $about]
            pub const $constant: Variable = Variable {
                name: concat!("MUSTER_", stringify!($constant)),
                has_twin: $has_twin,
                about: $about,
            };
        )*
        pub const ALL: &[Variable] = &[$($constant),*];
    };
}

const TWINNED: bool = true;
const OURS: bool = false;

variables! {
    HOME: OURS, "Where profiles, the database, keys and checkouts are kept. `~/.muster` by default.";
    PROFILE: OURS, "The profile to use, as with `--profile`.";
    SERVER_URL: TWINNED, "The server to talk to, as with `--server-url`.";
    TOKEN: TWINNED, "The token to send instead of the profile's.";
    WORKSPACE_ID: TWINNED, "The workspace to work in, as with `--workspace-id`.";
    APP_URL: TWINNED, "Where printed links point, if not at the server's URL.";
    HTTP_TIMEOUT: TWINNED, "The limit for one request, in seconds or such as `2m`. 60 seconds by default.";
    DEBUG: TWINNED, "`1` or `true` logs details, as with `--debug`.";
    PORT: OURS, "For `up` and `server`, as with `--port`.";
    LISTEN: OURS, "For `up` and `server`, as with `--listen`.";
    PUBLIC_URL: OURS, "For `up` and `server`, as with `--public-url`.";
    DATABASE_URL: OURS, "For `up` and `server`, as with `--database-url`.";
    AGENT_ID: TWINNED, "Set inside a run, where the profile is ignored and the token must be the run's.";
    TASK_ID: TWINNED, "Set inside a run, with the same effect.";
}

impl Variable {
    /// An empty variable counts as not set.
    pub fn get(&self) -> Option<String> {
        let read = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        read(self.name).or_else(|| read(&self.twin()?))
    }

    pub fn parse<T>(&self, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        self.get().map(|value| parse(&value).context(self.name)).transpose()
    }

    pub fn twin(&self) -> Option<String> {
        self.has_twin.then(|| self.name.replacen(PREFIX, "MULTICA_", 1))
    }
}

pub fn system_user() -> Option<String> {
    std::env::var("USER").ok().filter(|name| !name.is_empty())
}

/// Whether an agent's run started this process.
pub fn inside_run() -> bool {
    TASK_ID.get().is_some() || AGENT_ID.get().is_some()
}
