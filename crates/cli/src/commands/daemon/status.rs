use anyhow::Result;
use muster_api::Timestamp;
use muster_daemon::Status;
use serde_json::json;

use crate::output::{self, Details, TableByDefault, human};
use crate::settings::Settings;

pub async fn run(format: TableByDefault, settings: &Settings) -> Result<()> {
    let Some(status) = muster_daemon::status(&settings.home)? else {
        let for_people = async { output::print("No daemon is running. `muster daemon start` starts one.") };
        return format.show(&json!({"status": "stopped"}), for_people).await;
    };
    let Status { offer, workspaces, .. } = &status;
    let uptime = human::duration(Timestamp::now().since(status.started_at));
    let links = workspaces.iter().map(|link| {
        let runtimes = link.runtimes.clone().unwrap_or_default();
        json!({
            "id": link.id,
            "runtimes": runtimes,
            "server_url": link.server,
            "error": link.error,
            "removed": link.removed,
        })
    });
    let report = json!({
        "status": "running",
        "pid": status.pid,
        "uptime": uptime,
        "daemon_id": status.daemon_id,
        "device_name": offer.device_name,
        "server_url": workspaces.first().map(|link| link.server.as_str().trim_end_matches('/')),
        "cli_version": offer.daemon_version,
        "active_task_count": status.active_runs,
        "agents": offer.runtimes.iter().map(|runtime| &runtime.key).collect::<Vec<_>>(),
        "workspaces": links.collect::<Vec<_>>(),
        "hold": offer.hold,
    });
    let for_people = async {
        let runtimes = offer
            .runtimes
            .iter()
            .map(|runtime| format!("{} {}", runtime.key, runtime.version).trim().to_owned())
            .chain(status.profile_runtimes().map(|profile| profile.name.clone()));
        let mut details = Details::default()
            .field("Daemon", format!("running for {uptime} (process {})", status.pid))
            .field("Machine", format!("{} ({})", offer.device_name, status.daemon_id))
            .field("Runs", format!("{} of {}", status.active_runs, offer.max_concurrent))
            .field("Runtimes", runtimes.collect::<Vec<_>>().join(", "));
        for link in workspaces {
            let state = match link.runtimes {
                Some(_) => "linked",
                None if link.removed => "removed",
                None => "not linked",
            };
            details = details.field("Workspace", format!("{} at {}, {state}", link.id.short(), link.server));
        }
        details.print()?;
        advise(&status);
        Ok(())
    };
    format.show(&report, for_people).await
}

/// Says what keeps the daemon from taking runs, if anything does.
pub fn advise(status: &Status) {
    for link in &status.workspaces {
        if let Some(error) = &link.error {
            output::warn(format!("no link to {}: {error}", link.server));
        }
        link.advice().into_iter().for_each(output::hint);
    }
    if let Some(hold) = &status.offer.hold {
        output::warn(format!("runs will wait. {hold}"));
    }
    for runtime in &status.offer.runtimes {
        runtime.notice.iter().for_each(|notice| output::warn(format!("{}: {notice}", runtime.name)));
    }
    if status.offer.runtimes.is_empty() && status.profile_runtimes().next().is_none() {
        output::warn("no agent CLI is on PATH");
        for (name, command) in muster_daemon::install_hints() {
            output::hint(format!("Install {name} with `{command}`."));
        }
    }
}
