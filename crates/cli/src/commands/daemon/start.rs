use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use muster_api::DaemonId;
use muster_daemon::{Daemon, JobSettings, Status};
use muster_platform::{StopSignals, apart_from_terminal};
use tokio_util::sync::CancellationToken;

use super::POLL;
use crate::commands::{block_on, sandbox};
use crate::error::Problem;
use crate::output;
use crate::profile::Profile;
use crate::session::current_workspace;
use crate::settings::{Settings, parse_duration, parse_size};

#[derive(clap::Args)]
pub struct Args {
    /// Enrol this computer with a join token, at --server-url
    #[arg(long, value_name = "TOKEN")]
    pub join: Option<String>,
    /// The same with the token in this file, which is read only if the computer is not enrolled yet
    #[arg(long, value_name = "FILE", conflicts_with = "join")]
    join_file: Option<PathBuf>,
    /// Stay in this terminal, and log to stderr
    #[arg(long)]
    pub foreground: bool,
    /// This computer's id; it can be chosen only before the first enrolment
    #[arg(long, value_name = "UUID")]
    daemon_id: Option<DaemonId>,
    /// What people see this computer as [default: its host name]
    #[arg(long, value_name = "NAME")]
    device_name: Option<String>,
    /// Put this before the names of its runtimes
    #[arg(long, value_name = "NAME")]
    runtime_name: Option<String>,
    /// Where to keep mirrors, checkouts and caches, from now on [default: workspaces in MUSTER_HOME]
    #[arg(long, value_name = "DIR")]
    workspaces_root: Option<PathBuf>,
    /// Clean up there above this size [default: 20GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    disk_limit: Option<u64>,
    /// How many runs to carry out at once [default: 20]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_concurrent_tasks: Option<u16>,
    /// How often to tell the server that it is alive, and look for new CLIs [default: 15s]
    #[arg(long, value_name = "TIME", value_parser = parse_positive)]
    heartbeat_interval: Option<Duration>,
    /// End a run that has lasted this long; 0 for never [default: 0]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    agent_timeout: Option<Duration>,
    /// End a run whose CLI has been silent this long while waiting for its model [default: 15m]
    #[arg(long, value_name = "TIME", value_parser = parse_positive)]
    stall_timeout: Option<Duration>,
    /// End a run whose tool, script or set-up command has been silent this long [default: 2h]
    #[arg(long, value_name = "TIME", value_parser = parse_positive)]
    tool_timeout: Option<Duration>,
    /// Give each run a Kubernetes Job, as this file describes. The daemon must be in a pod
    #[arg(long, value_name = "FILE", requires_all = ["pod_ip", "foreground"], conflicts_with = "mode")]
    kubernetes_jobs: Option<PathBuf>,
    /// The address at which those Jobs reach this daemon
    #[arg(long, value_name = "IP", requires = "kubernetes_jobs")]
    pod_ip: Option<IpAddr>,
    #[command(flatten)]
    sandbox: sandbox::Choice,
    #[command(flatten)]
    _ignored: Ignored,
}

// Multica's flags for things that Muster does not do.
#[derive(clap::Args)]
struct Ignored {
    #[arg(long, hide = true)]
    no_auto_update: bool,
    #[arg(long, hide = true)]
    no_auto_reload: bool,
    #[arg(long, hide = true)]
    auto_update_interval: Option<String>,
    #[arg(long, hide = true)]
    poll_interval: Option<String>,
    #[arg(long, hide = true)]
    codex_handshake_timeout: Option<String>,
    #[arg(long, hide = true)]
    codex_semantic_inactivity_timeout: Option<String>,
}

fn parse_positive(text: &str) -> Result<Duration> {
    Some(parse_duration(text)?).filter(|time| !time.is_zero()).context("it must be more than zero")
}

/// `before` is what a daemon that is being restarted ran with.
pub fn run(args: Args, settings: &Settings, before: Option<muster_daemon::Settings>) -> Result<()> {
    muster_daemon::ensure_supported()?;
    let mut daemon = before.map_or_else(|| settings.daemon(), Ok)?;
    let names_a_root = args.workspaces_root.is_some();
    daemon.standalone = true;
    daemon.sandbox = args.sandbox.mode.or(daemon.sandbox);
    daemon.device_name = args.device_name.unwrap_or(daemon.device_name);
    daemon.runtime_name = args.runtime_name.or(daemon.runtime_name);
    daemon.workspaces_root = std::path::absolute(args.workspaces_root.unwrap_or(daemon.workspaces_root))?;
    daemon.disk_limit = args.disk_limit.unwrap_or(daemon.disk_limit);
    daemon.max_concurrent = args.max_concurrent_tasks.unwrap_or(daemon.max_concurrent);
    daemon.heartbeat = args.heartbeat_interval.unwrap_or(daemon.heartbeat);
    daemon.limits.whole_run = args.agent_timeout.or(daemon.limits.whole_run).filter(|limit| !limit.is_zero());
    daemon.limits.silence = args.stall_timeout.unwrap_or(daemon.limits.silence);
    daemon.limits.tool_silence = args.tool_timeout.unwrap_or(daemon.limits.tool_silence);
    let jobs = args.kubernetes_jobs.zip(args.pod_ip).map(|(file, address)| JobSettings { file, address });
    daemon.jobs = jobs.or(daemon.jobs);

    let running = muster_daemon::status(&settings.home)?;
    if let Some(id) = args.daemon_id {
        muster_daemon::set_daemon_id(&settings.home, id)?;
    }
    match &args.join_file {
        Some(file) => block_on(enrol_once(file, settings, &daemon))?,
        None => block_on(enrol(args.join.as_deref(), settings, &daemon))?,
    }
    if names_a_root && running.is_none() {
        // Unpushed branches live there, so every later start must find it.
        let workspaces_root = Some(daemon.workspaces_root.clone());
        settings.save_profile(&Profile { workspaces_root, ..settings.profile()? })?;
    }
    match running {
        Some(Status { pid, .. }) if args.join.is_some() && !args.foreground => {
            output::note(format!(
                "Enrolled. The running daemon (process {pid}) will link at its next heartbeat."
            ));
            Ok(())
        }
        Some(Status { pid, .. }) if !args.foreground => bail!(
            Problem::new(format!("a daemon is already running (process {pid})"))
                .hint("`muster daemon restart` starts it with new flags.")
        ),
        _ if args.foreground => serve(daemon),
        _ => detach(&daemon, settings),
    }
}

/// For a container, which has the same arguments at every start. Its volume keeps who it is, so the token may
/// have expired since, and a machine that was removed does not come back by itself.
async fn enrol_once(file: &Path, settings: &Settings, daemon: &muster_daemon::Settings) -> Result<()> {
    match (&muster_daemon::enrolments(&settings.home)?[..], settings.server_override()?) {
        ([], _) => {
            let text = std::fs::read_to_string(file);
            let text = text.with_context(|| format!("cannot read the join token in {}", file.display()))?;
            enrol(Some(text.trim_start_matches('\u{feff}')), settings, daemon).await
        }
        ([only], Some(server)) => muster_daemon::repoint(&settings.home, &only.server, &server),
        _ => Ok(()),
    }
}

pub async fn enrol(
    join_token: Option<&str>,
    settings: &Settings,
    daemon: &muster_daemon::Settings,
) -> Result<()> {
    if let Some(token) = join_token {
        let server = settings
            .effective_profile()?
            .server_url
            .context(Problem::new("--join needs the server's address").hint("Add --server-url URL."))?;
        return muster_daemon::enrol(daemon, server, token.trim().into())
            .await
            .context("cannot enrol this computer");
    }
    let is_enrolled = !muster_daemon::enrolments(&settings.home)?.is_empty();
    let Ok(client) = settings.client() else {
        ensure!(
            is_enrolled,
            Problem::new("this computer is not enrolled in any workspace")
                .hint("Sign in with `muster login`, or pass --join TOKEN and --server-url URL.")
        );
        return Ok(());
    };
    let enrolled = async {
        let workspace = current_workspace(&client, settings).await?;
        muster_daemon::enrol_self(daemon, &client.clone().in_workspace(workspace)).await
    };
    match enrolled.await {
        // The daemon has its own credential, and waits for a server that is away.
        Err(error) if is_enrolled => output::warn(format!("cannot check this computer's enrolment: {error}")),
        other => other.context("cannot enrol this computer")?,
    }
    Ok(())
}

#[tokio::main]
pub async fn serve(settings: muster_daemon::Settings) -> Result<()> {
    let mut signals = StopSignals::catch()?;
    let daemon = Daemon::new(settings)?;
    let shutdown = CancellationToken::new();
    let stop = shutdown.clone();
    tokio::spawn(async move {
        signals.next().await;
        tracing::info!("stopping");
        stop.cancel();
    });
    tracing::info!("the daemon has started (process {})", std::process::id());
    daemon.run(shutdown).await
}

fn detach(daemon: &muster_daemon::Settings, settings: &Settings) -> Result<()> {
    let mut child = apart_from_terminal(&mut Command::new(std::env::current_exe()?))
        .args(["daemon", "serve"])
        .args(settings.flags.wants_details().then_some("--debug"))
        .current_dir("/")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(muster_daemon::open_log(&settings.home)?)
        .spawn()?;
    serde_json::to_writer(child.stdin.take().context("the daemon has no stdin")?, daemon)?;

    let status = first_contact(&mut child, settings)?;
    output::note(format!("The daemon is running (process {}).", status.pid));
    super::status::advise(&status);
    Ok(())
}

/// Waits until each link has been made, or has failed once.
fn first_contact(daemon: &mut Child, settings: &Settings) -> Result<Status> {
    loop {
        if let Some(ending) = daemon.try_wait()? {
            let said = super::logs::last_lines(settings, 1)?;
            bail!(
                Problem::new(format!("the daemon ended with {ending}: {}", said.trim()))
                    .hint("See `muster daemon logs`.")
            );
        }
        let status = muster_daemon::status(&settings.home)?.filter(|status| status.pid == daemon.id());
        match status {
            Some(status)
                if !status.workspaces.is_empty()
                    && status.workspaces.iter().all(|link| link.is_settled()) =>
            {
                return Ok(status);
            }
            _ => std::thread::sleep(POLL),
        }
    }
}
