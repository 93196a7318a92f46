//! What a machine offers, and how each agent CLI fares in its sandbox.

mod conformance;
mod discovery;
mod logins;
mod profiles;

use muster_api::Runtime;
use muster_testkit::{Computer, Service, Team, eventually};

/// A server, and a daemon that looks for changes often.
async fn watchful(computer: &Computer) -> [Service; 2] {
    let server = computer.server(&[]).await;
    [computer.daemon(&["--heartbeat-interval", "200ms"]), server]
}

async fn runtime_where(team: &Team, key: &str, wanted: impl Fn(&Runtime) -> bool) -> Runtime {
    eventually(&format!("the runtime {key} to be as expected"), async || {
        team.client.runtimes().await.ok()?.into_iter().find(|runtime| runtime.key == key && wanted(runtime))
    })
    .await
}
