//! What a command runs with. A flag beats the environment, which beats the profile.

use std::path::{self, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use muster_api::{Secret, TokenKind};
use muster_client::{Client, DEFAULT_TIMEOUT};
use url::Url;

use crate::env;
use crate::error::{Exit, Problem};
use crate::profile::Profile;

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Global options")]
pub struct GlobalFlags {
    /// The server to talk to
    #[arg(long, global = true, value_name = "URL", value_parser = parse_url)]
    pub server_url: Option<Url>,
    /// The workspace to work in
    #[arg(long, global = true, value_name = "WORKSPACE")]
    pub workspace_id: Option<String>,
    /// Use a separate set of saved settings
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// Log details to stderr
    #[arg(long, global = true)]
    pub debug: bool,
}

impl GlobalFlags {
    pub fn wants_details(&self) -> bool {
        self.debug || env::DEBUG.get().is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
    }
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub flags: GlobalFlags,
    /// `MUSTER_HOME`, absolute. It may not exist yet.
    pub home: PathBuf,
    /// The home itself, or `profiles/<name>` in it.
    pub profile_dir: PathBuf,
}

impl Settings {
    pub fn new(flags: GlobalFlags) -> Result<Self> {
        let home = match env::HOME.get() {
            Some(home) => path::absolute(home)?,
            None => std::env::home_dir()
                .context(Problem::new("this user has no home directory").hint("Set MUSTER_HOME."))?
                .join(".muster"),
        };
        let profile_dir = match flags.profile.clone().or_else(|| env::PROFILE.get()) {
            Some(name) => {
                let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
                ensure!(
                    name.starts_with(char::is_alphanumeric) && name.chars().all(is_plain),
                    Problem::new(format!("`{name}` cannot name a profile"))
                        .hint("Start with a letter or digit, and use only those, `-`, `_` and `.`.")
                );
                home.join("profiles").join(name)
            }
            None => home.clone(),
        };
        Ok(Self { flags, home, profile_dir })
    }

    pub fn profile_path(&self) -> PathBuf {
        self.profile_dir.join("config.json")
    }

    /// The saved profile. A run has none: it must never act as the person whose computer it is on.
    pub fn profile(&self) -> Result<Profile> {
        if env::inside_run() { Ok(Profile::default()) } else { Profile::load(&self.profile_path()) }
    }

    pub fn save_profile(&self, profile: &Profile) -> Result<()> {
        ensure!(!env::inside_run(), Problem::new("a run cannot change a profile").exit(Exit::Denied));
        profile.save(&self.profile_path())
    }

    /// The server that a flag or the environment names.
    pub fn server_override(&self) -> Result<Option<Url>> {
        match &self.flags.server_url {
            Some(url) => Ok(Some(url.clone())),
            None => env::SERVER_URL.parse(parse_url),
        }
    }

    /// The workspace that a flag or the environment names.
    pub fn workspace_override(&self) -> Option<String> {
        self.flags.workspace_id.clone().or_else(|| env::WORKSPACE_ID.get())
    }

    /// The profile, as it applies to the server that this command talks to.
    pub fn effective_profile(&self) -> Result<Profile> {
        let profile = self.profile()?;
        Ok(match self.server_override()? {
            Some(server) => profile.for_server(Some(server)),
            None => profile,
        })
    }

    /// The server and the token to send it.
    pub fn credentials(&self) -> Result<(Url, Secret)> {
        let profile = self.effective_profile()?;
        let token = env::TOKEN
            .get()
            .or_else(|| env::RUN_PASS.get())
            .map(|token| Secret::from(token.trim()))
            .or(profile.token);
        if env::inside_run() {
            ensure!(
                token.as_ref().is_some_and(|token| token.expose().starts_with(TokenKind::Run.prefix())),
                Problem::new("inside a run, MUSTER_TOKEN must be the run's own token")
                    .hint(match env::run_marker() {
                        Some(file) => format!("{} marks this folder as a run's.", file.display()),
                        None => "Leave the MUSTER_* variables as the run set them.".to_owned(),
                    })
                    .exit(Exit::Denied)
            );
        }
        let server = profile.server_url.ok_or_else(no_server)?;
        let Some(token) = token else {
            bail!(
                Problem::new(format!("you are not signed in to {server}"))
                    .hint(format!("Set MUSTER_TOKEN, or run `muster login --server-url {server}`."))
                    .exit(Exit::Denied)
            );
        };
        Ok((server, token))
    }

    /// This computer's daemon, as the profile sets it up.
    pub fn daemon(&self) -> Result<muster_daemon::Settings> {
        let profile = self.profile()?;
        let mut daemon = muster_daemon::Settings::new(&self.home);
        daemon.device_name = profile.device_name.unwrap_or(daemon.device_name);
        daemon.runtime_name = profile.runtime_name;
        daemon.workspaces_root = profile.workspaces_root.unwrap_or(daemon.workspaces_root);
        daemon.disk_limit = profile.disk_limit.as_deref().map_or(Ok(daemon.disk_limit), parse_size)?;
        daemon.max_concurrent = profile.max_concurrent_tasks.unwrap_or(daemon.max_concurrent);
        daemon.heartbeat =
            profile.heartbeat_interval.filter(|pause| !pause.is_zero()).unwrap_or(daemon.heartbeat);
        daemon.limits.whole_run = profile.agent_timeout.filter(|limit| !limit.is_zero());
        Ok(daemon)
    }

    /// A signed-in client that is in no workspace.
    pub fn client(&self) -> Result<Client> {
        let (server, token) = self.credentials()?;
        connect(server, token)
    }
}

pub fn connect(server: Url, token: Secret) -> Result<Client> {
    ensure!(
        token.expose().bytes().all(|byte| byte.is_ascii_graphic()),
        Problem::new("the token has characters that no token has").hint("Copy it again.").exit(Exit::Denied)
    );
    tracing::debug!(%server, "connecting");
    let timeout = env::HTTP_TIMEOUT.parse(parse_duration)?.unwrap_or(DEFAULT_TIMEOUT);
    let client = Client::new(server)?.with_token(token).with_timeout(timeout);
    Ok(if env::inside_run() { client.with_filter(muster_daemon::mask_in_run) } else { client })
}

pub fn no_server() -> Problem {
    Problem::new("no server is set up")
        .hint("Start your own with `muster up`, or sign in to one with `muster login --server-url URL`.")
}

/// The address of a server or web app. Equal addresses come out equal, with or without a final slash.
pub fn parse_url(text: &str) -> Result<Url> {
    let mut url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .with_context(|| format!("`{text}` is not a URL that starts with http:// or https://"))?;
    ensure!(
        url.username().is_empty() && url.password().is_none() && url.query().or(url.fragment()).is_none(),
        "a server's URL has no user name, password, `?` or `#`"
    );
    let path = url.path().trim_end_matches('/').to_owned();
    url.set_path(&path);
    Ok(url)
}

/// Seconds, or a length of time with its units, such as `1h30m`.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let length_of_time = crate::flags::length_of_time;
    length_of_time(text)
        .or_else(|| length_of_time(&format!("{}s", text.trim().parse::<u64>().ok()?)))
        .with_context(|| format!("`{text}` is not a length of time such as 30s, 5m or 2h"))
}

/// Bytes, or a size with its unit, such as `500MB` or `1.5 GiB`. A lone letter counts in 1,024s.
pub fn parse_size(text: &str) -> Result<u64> {
    let lower = text.trim().to_ascii_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let size = || {
        let power = ["k", "m", "g", "t"].iter().zip(1..).find(|(letter, _)| unit.starts_with(*letter));
        let factor = match power.map(|(letter, power)| (&unit[letter.len()..], power)) {
            None => matches!(unit, "" | "b").then_some(1.0)?,
            Some(("b", power)) => 1000_f64.powi(power),
            Some((rest, power)) => matches!(rest, "" | "i" | "ib").then(|| 1024_f64.powi(power))?,
        };
        Some((number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0)? * factor) as u64)
    };
    size().with_context(|| format!("`{text}` is not a size such as 500MB or 20GiB"))
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::mutated;

    use super::*;

    #[test]
    fn spellings_of_one_server_are_equal() {
        assert_eq!(parse_url("HTTP://Example.com:80").unwrap(), parse_url("http://example.com/").unwrap());
        assert_eq!(parse_url("https://a.test/muster/").unwrap(), parse_url("https://a.test/muster").unwrap());
        assert_ne!(parse_url("http://a.test:1").unwrap(), parse_url("http://a.test:2").unwrap());
    }

    #[test]
    fn only_plain_web_addresses_are_servers() {
        for text in ["localhost:7733", "ftp://a.test", "http://me:secret@a.test", "http://a.test/#code", ""] {
            assert!(parse_url(text).is_err(), "{text}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_printed_size_reads_back_and_no_text_panics(bytes in 0..1_u64 << 50, text in ".{0,12}") {
            let read = parse_size(&crate::output::human::size(bytes)).unwrap();
            proptest::prop_assert!(read.abs_diff(bytes) <= bytes / 19);
            let _ = parse_size(&text);
        }

        #[test]
        fn an_accepted_duration_makes_a_deadline(text in mutated(&["90", "1h30m", "2 days", "1.5s", "PT5M"])) {
            if let Ok(length) = parse_duration(&text) {
                proptest::prop_assert!(std::time::Instant::now().checked_add(length).is_some());
            }
        }

        #[test]
        fn a_servers_address_reads_back_as_itself(text in mutated(&["HTTP://Example.com:80/muster/", "https://[::1]"])) {
            if let Ok(url) = parse_url(&text) {
                proptest::prop_assert_eq!(parse_url(url.as_str()).unwrap(), url);
            }
        }
    }

    #[test]
    fn sizes_are_bytes_or_have_units() {
        let sizes = ["0", "12b", "500MB", " 1.5 GiB", "2g"].map(|text| parse_size(text).unwrap());
        assert_eq!(sizes, [0, 12, 500_000_000, 3 << 29, 2 << 30]);
        for text in ["", "GB", "-1GB", "5 gallons", "inf", "1e3"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn durations_are_seconds_or_have_units() {
        let seconds = ["90", "90s", "30m", "1h30m", "2 Hours", "1d"]
            .map(|text| parse_duration(text).unwrap().as_secs());
        assert_eq!(seconds, [90, 90, 1_800, 5_400, 7_200, 86_400]);
        for slip in ["", "soon", "-5m", "1 month", "18446744073709551615"] {
            assert!(parse_duration(slip).is_err(), "{slip}");
        }
    }
}
