//! The memory that one more link, stream or run takes. A new server has freed none that could hide it.

use muster_testkit::Computer;
use serde_json::json;

use super::Wide;
use super::crowds::open_streams;
use super::played::Played;
use crate::connection::{items, text};
use crate::footprint::{family, memory_of};
use crate::product::{Product, Site};
use crate::report::Unit;

const LINKS: usize = 200;
const STREAMS: usize = 500;
const RUNS: usize = 16;

impl Wide<'_> {
    pub async fn memory(&self) {
        let database = self.setup.database(Product::Muster(self.binary));
        let site = Product::Muster(self.binary).server(database.as_ref()).await;
        let (server, client) = (site.service.as_ref().unwrap().pid(), site.computer.client());
        let links = async || Played::join_many(&client, LINKS, 1).await;
        let _links = self.growth("Server memory per daemon link", server, LINKS, links).await;
        let streams = async || open_streams(&client, STREAMS).await;
        let _streams = self.growth("Server memory per live stream", server, STREAMS, streams).await;
        self.memory_of_runs(&site).await;
    }

    async fn memory_of_runs(&self, Site { api, computer: host, .. }: &Site) {
        let computer = Computer::new(self.binary);
        computer.add_script("waiter", "echo Waiting; exec sleep 600");
        let (server, token) = (host.profile().server_url, api.post("/api/join-tokens", json!({})).await);
        let slots = (2 * RUNS).to_string();
        let daemon = computer.daemon(&[
            "--server-url",
            server.as_str(),
            "--join",
            text(&token["token"]),
            "--max-concurrent-tasks",
            &slots,
        ]);
        let agent = json!({"name": "Waiter", "runtime_id": api.runtime("waiter").await["id"], "max_concurrent_tasks": 2 * RUNS});
        let agent = api.post("/api/agents", agent).await;
        let runs = async || {
            for _ in 0..RUNS {
                api.issue(json!({"title": "Wait", "assignee_type": "agent", "assignee_id": agent["id"]}))
                    .await;
            }
            api.poll("/api/tasks", |runs| items(runs).iter().all(|run| run["step"] == "Waiting")).await
        };
        self.growth("Daemon memory per run, with its supervisor", daemon.pid(), RUNS, runs).await;
    }

    /// `add` makes `count` more. Its first call is not counted, as it also pays for what they all share.
    async fn growth<T>(&self, name: &str, pid: u32, count: usize, add: impl AsyncFn() -> T) -> [T; 2] {
        let memory = || family(pid).into_iter().map(|pid| memory_of(pid, "Pss_Anon:")).sum::<f64>();
        let first = add().await;
        let before = memory();
        let second = add().await;
        self.record_figure(name, (memory() - before) / count as f64 / 1e3, Unit::Kilobytes);
        [first, second]
    }
}
