//! Keeping a run's copy of a login fresh. The copy has no refresh token and is never copied back:
//! the user's own CLI refreshes, outside the sandbox and one at a time.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use muster_drivers::{LentLogin, Login};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use super::home::Furnished;
use crate::discovery::Runtime;
use crate::process::Cell;

const CHECK_EVERY: Duration = Duration::from_secs(2);
/// For the CLI to save a new token.
const REFRESH_WAIT: Duration = Duration::from_secs(20);
const DEADLINE: Duration = Duration::from_secs(60);
/// After a refresh that changed nothing.
const REST: Duration = Duration::from_secs(30);
/// Claude Code asks for its key again after five minutes.
const KEY_LIFE: Duration = Duration::from_mins(4);

#[derive(Default)]
pub struct Lender {
    /// The logins whose last refresh failed, and when. Held for the length of a refresh.
    failures: Mutex<std::collections::HashMap<PathBuf, Instant>>,
}

/// One run's borrowed credentials. Dropping it takes them back.
pub struct Lending {
    pub(super) lender: Arc<Lender>,
    /// The user's own CLI. A profile's command is never started outside the sandbox.
    pub(super) refresher: Option<Runtime>,
    pub(super) home: Furnished,
    pub(super) login: Option<Login>,
    pub(super) key_command: Option<(String, PathBuf)>,
    pub(super) lent: Mutex<Lent>,
}

#[derive(Default)]
pub struct Lent {
    login: Option<LentLogin>,
    key_made: Option<Instant>,
}

/// Is told each secret before the run can read it.
pub type Witness<'a> = &'a (dyn Fn(&str) + Sync);

impl Lender {
    pub async fn settle(&self) {
        drop(self.failures.lock().await);
    }

    /// Does nothing if the login is no longer `stale`, as after another run's refresh.
    async fn refresh(self: Arc<Self>, runtime: Runtime, login: Login, stale: LentLogin) -> Result<()> {
        let mut failures = self.failures.lock().await;
        let is_stale = || login.lend().is_some_and(|now| now.secrets == stale.secrets);
        if !is_stale() || failures.get(&login.original).is_some_and(|failed| failed.elapsed() < REST) {
            return Ok(());
        }
        failures.insert(login.original.clone(), Instant::now());
        let (empty, launch) = (tempfile::tempdir()?, runtime.cli.driver.launch_to_refresh());
        let (mut process, stdin) =
            Cell::outside(empty.path()).job(&runtime.program, launch.args).spawn().await?;
        let saved = async {
            let began = Instant::now();
            while is_stale() && began.elapsed() < REFRESH_WAIT {
                sleep(Duration::from_millis(20)).await;
            }
        };
        let _ = timeout(DEADLINE, runtime.cli.driver.refresh_login(process.pipes(stdin), saved)).await;
        process.end().await;
        ensure!(!is_stale(), "{} did not refresh its login", runtime.cli.name);
        failures.remove(&login.original);
        Ok(())
    }
}

impl Lending {
    /// Brings the copies up to date.
    pub async fn renew(&self, witness: Witness<'_>) -> Result<()> {
        self.renew_key(witness).await?;
        let is_due = |login: &Login, lent: &LentLogin| {
            lent.expires.is_some_and(|end| end < SystemTime::now() + login.refresh_window)
        };
        self.renew_login(is_due, witness).await.map(drop)
    }

    /// For a CLI that will call no model, and so needs no refresh.
    pub async fn lend_as_it_is(&self) -> Result<()> {
        self.renew_login(|_, _| false, &|_| ()).await
    }

    /// Never returns.
    pub async fn keep_renewing(&self, witness: Witness<'_>) {
        loop {
            sleep(CHECK_EVERY).await;
            if let Err(error) = self.renew(witness).await {
                tracing::warn!("{error:#}");
                sleep(REST).await;
            }
        }
    }

    /// The secrets of the login as the run has it now.
    pub async fn current(&self) -> Option<Vec<String>> {
        Some(self.lent.lock().await.login.as_ref()?.secrets.clone())
    }

    /// After the provider has rejected a turn that began with `used`: true if there is a newer login to try.
    pub async fn replace(&self, used: &[String], witness: Witness<'_>) -> bool {
        let renewed =
            self.renew_login(|_, lent| lent.expires.is_some() && lent.secrets == used, witness).await;
        renewed.is_ok() && self.current().await.is_some_and(|now| now != used)
    }

    async fn renew_login(
        &self,
        is_due: impl Fn(&Login, &LentLogin) -> bool,
        witness: Witness<'_>,
    ) -> Result<()> {
        let Some(login) = &self.login else { return Ok(()) };
        if let Some((stale, cli)) =
            login.lend().filter(|lent| is_due(login, lent)).zip(self.refresher.clone())
        {
            // A task of its own, so that no cancel falls between spending a token and saving the next.
            let refresh = tokio::spawn(self.lender.clone().refresh(cli, login.clone(), stale));
            if let Err(error) = refresh.await? {
                tracing::warn!("{error:#}");
            }
        }
        let mut lent = self.lent.lock().await;
        // Codex saves two tokens in one refresh, and another run's may be between them.
        self.lender.settle().await;
        if let Some(now) = login.lend().filter(|now| lent.login.as_ref() != Some(now)) {
            now.secrets.iter().for_each(|secret| witness(secret));
            self.home.write(&login.copy, &now.content)?;
            lent.login = Some(now);
        }
        Ok(())
    }

    async fn renew_key(&self, witness: Witness<'_>) -> Result<()> {
        let mut lent = self.lent.lock().await;
        let is_due = lent.key_made.is_none_or(|made| made.elapsed() > KEY_LIFE);
        if let Some((command, file)) = self.key_command.as_ref().filter(|_| is_due) {
            let key = printed_secret("/bin/sh", &["-c", command])
                .await
                .context("the CLI's API key helper failed")?;
            witness(&key);
            self.home.write(file, &key)?;
            lent.key_made = Some(Instant::now());
        }
        Ok(())
    }
}

impl Drop for Lending {
    fn drop(&mut self) {
        let copies =
            self.login.iter().map(|login| &login.copy).chain(self.key_command.iter().map(|(_, file)| file));
        copies.for_each(|copy| self.home.remove(copy));
    }
}

/// What one of the user's own commands prints, outside the sandbox.
pub async fn printed_secret(program: &str, args: &[&str]) -> Result<String> {
    let output = Cell::outside("/").job(program, args).output(&[], DEADLINE).await?;
    ensure!(output.status.success(), "it ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use muster_drivers::{Account, Cli};
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn a_login_is_not_lent_between_the_two_saves_of_a_refresh() {
        let (user, run) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let account = Account { home: user.path(), env: &Default::default() };
        let login = Cli::named("codex").unwrap().loan(account).unwrap().login.unwrap();
        std::fs::create_dir(login.original.parent().unwrap()).unwrap();
        let save = |token: &str| {
            std::fs::write(&login.original, json!({"tokens": {"access_token": token}}).to_string()).unwrap();
        };
        let lending = Lending {
            lender: Arc::default(),
            refresher: None,
            home: Furnished::open(run.path()).unwrap(),
            login: Some(login.clone()),
            key_command: None,
            lent: Mutex::default(),
        };

        let another_runs_refresh = lending.lender.failures.lock().await;
        save("halfway");
        let finish_refresh = async {
            save("final");
            drop(another_runs_refresh);
        };
        // The run goes as far as it can before the refresh goes on.
        let (renewed, ()) = tokio::join!(biased; lending.renew(&|_| ()), finish_refresh);
        renewed.unwrap();
        assert_eq!(lending.current().await.unwrap(), ["final"]);
        assert!(std::fs::read_to_string(run.path().join(&login.copy)).unwrap().contains("final"));
    }
}
