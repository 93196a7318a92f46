//! Running a command by hand under the policy that runs get.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use muster_api::{SandboxMode, SandboxReport};
use muster_drivers::CLIS;

use super::{Sandbox, Site};
use crate::discovery;
use crate::process::{git_identity, temporary_env};

impl Sandbox {
    /// Runs `program` on this terminal, in `directory`, and gives its exit status. The enclosing
    /// repository, or else the directory, takes the place of a checkout.
    pub async fn try_out(
        &self,
        directory: &Path,
        is_strict: bool,
        program: &str,
        args: &[OsString],
    ) -> Result<(u8, SandboxReport)> {
        let directory =
            self.guard.grantable(directory).context("this directory cannot stand in for a checkout")?;
        ensure!(
            !self.guard.is_private(&directory),
            "{} holds keys, and cannot stand in for a checkout",
            directory.display()
        );
        let mut enclosing = directory.ancestors().map_while(|above| self.guard.harmless(above));
        let work = enclosing.find(|above| above.join(".git").exists()).unwrap_or_else(|| directory.clone());
        let root = self.settings.workspaces_root.join("by-hand");
        let temporary = tempfile::Builder::new().prefix("muster-").tempdir()?;
        let runtime = CLIS
            .iter()
            .find(|cli| cli.command == program)
            .and_then(|cli| discovery::installed(&self.settings, cli));
        let site = Site {
            work,
            home: root.join("home"),
            temporary: temporary.path(),
            cache: root.join("cache"),
            mirror: None,
            runtime: runtime.as_ref(),
            server: None,
            is_strict,
        };
        let enclosure = self.enclose(site).await?;
        ensure!(
            enclosure.report().mode != SandboxMode::Off,
            "the sandbox is off, so there is no policy to try"
        );

        let mut cell = enclosure.cell.clone();
        cell.directory = directory;
        cell.env.extend(git_identity("Muster sandbox", "sandbox"));
        cell.env.extend(enclosure.agent_env.clone());
        cell.env.extend(temporary_env(temporary.path()));
        let running = cell.job("/usr/bin/env", [&program.into()].into_iter().chain(args)).attached();
        let code = match &enclosure.lending {
            None => running.await?,
            Some(lending) => {
                lending.renew(&|_| ()).await?;
                tokio::select! {
                    code = running => code?,
                    () = lending.keep_renewing(&|_| ()) => 1,
                }
            }
        };
        self.settle().await;
        Ok((code, enclosure.report()))
    }
}
