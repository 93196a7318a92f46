//! Start-up, idle memory and a CLI command, on a board of 1,250 issues.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use muster_testkit::{AgentCli, Computer, DEADLINE, Model, Service, stdout_of};

use crate::connection::{Connection, parse};
use crate::corpus::{Corpus, ListReply};
use crate::report::{Row, Table, Target, Unit, median, milliseconds};

const ISSUES: usize = 1_250;
const STARTS: usize = 7;
const COMMANDS: usize = 201;
const IDLE: Duration = Duration::from_secs(5);

pub async fn measure(binary: &Path) -> Table {
    let (model, mut computer) = (Model::start(), Computer::new(binary));
    // The daemon has its usual CLIs to find while the server starts.
    for cli in AgentCli::CLAUDE_AND_CODEX {
        computer.home.install(cli, &model);
    }
    let mut up = computer.up(&[]).await;
    let corpus = Corpus::seed(&computer.profile(), ISSUES, 0).await;

    let mut starts = Vec::new();
    for _ in 0..STARTS {
        assert!(up.stop().await.success());
        let started = Instant::now();
        up = start_until_served(&computer).await;
        starts.push(milliseconds(started.elapsed()));
        up.next_line().await.expect("the daemon to be ready");
    }
    tokio::time::sleep(IDLE).await;
    let memory = proportional_set_size(up.pid()) / 1e6;

    let commands = (0..COMMANDS).map(|_| {
        let issue = corpus.any_issue();
        let mut command = computer.command(&["issue", "get", &issue.id, "--output", "json"]);
        let started = Instant::now();
        let printed = stdout_of(&mut command).unwrap();
        let took = started.elapsed();
        issue.check(printed.as_bytes());
        milliseconds(took)
    });
    let command = median(commands.collect());

    let rows = vec![
        Row::new(
            "Start-up, until the first page",
            median(starts),
            Unit::Milliseconds,
            900.,
            Target::Times(10.),
        ),
        Row::new("Idle memory (PSS)", memory, Unit::Megabytes, 258., Target::Times(8.)),
        Row::new("`issue get`, whole process", command, Unit::Milliseconds, 8.3, Target::Times(2.)),
    ];
    Table { title: "Footprint".into(), rows }
}

/// Starts `muster up` on its last port, and loads the page and its first issues.
async fn start_until_served(computer: &Computer) -> Service {
    let profile = computer.profile();
    let port = profile.server_url.port().unwrap().to_string();
    let (mut up, started) = (computer.spawn(&["up", "--no-open", "--port", &port]), Instant::now());
    let mut connection = loop {
        if let Ok(connection) = Connection::open(&profile).await {
            break connection;
        }
        assert!(up.is_running() && started.elapsed() < DEADLINE, "`muster up` did not start");
        tokio::time::sleep(Duration::from_millis(1)).await;
    };
    assert!(String::from_utf8_lossy(&connection.get("/").await).contains("<script"));
    assert_eq!(parse::<ListReply>(&connection.get("/api/issues?limit=50").await).total, ISSUES);
    up
}

/// In bytes, of a process and all below it.
fn proportional_set_size(pid: u32) -> f64 {
    let totals = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).expect("Linux's /proc");
    let kibibytes = totals.lines().find_map(|line| line.strip_prefix("Pss:")?.strip_suffix("kB")).unwrap();
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let children: String =
        threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    let below: f64 =
        children.split_whitespace().map(|child| proportional_set_size(child.parse().unwrap())).sum();
    kibibytes.trim().parse::<f64>().unwrap() * 1024. + below
}
