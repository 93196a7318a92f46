//! Start-up, idle memory and a CLI command, on a board of 1,250 issues.

use std::collections::BTreeSet;
use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use muster_testkit::{AgentCli, DEADLINE, Model, stdout_of};

use crate::connection::{Api, Connection, parse};
use crate::corpus::{Corpus, ListReply};
use crate::multica::{Multica, shell};
use crate::product::{Product, Site};
use crate::report::{Row, Table, Target, Unit, median, milliseconds};

const ISSUES: usize = 1_250;
const STARTS: usize = 7;
const COMMANDS: usize = 201;
const IDLE: Duration = Duration::from_secs(5);

/// Multica has no row for start-up or memory unless the arguments say how to take it.
pub async fn measure(product: Product<'_>, seed: u64) -> Table {
    let model = Model::start();
    // The daemon has its usual CLIs to find while the server starts.
    let mut site = product
        .with_daemon(|home| AgentCli::CLAUDE_AND_CODEX.into_iter().for_each(|cli| home.install(cli, &model)))
        .await;
    let corpus = Corpus::seed(&site.api, ISSUES, 0, seed).await;
    let (start_up, memory) = (start_up(product, &mut site).await, idle_memory(product, &site).await);
    let rows = [start_up, memory, Some(command(&site, &corpus))];
    Table { title: "Footprint".into(), rows: rows.into_iter().flatten().collect() }
}

async fn start_up(product: Product<'_>, site: &mut Site) -> Option<Row> {
    let mut starts = Vec::new();
    for _ in 0..STARTS {
        starts.push(milliseconds(match product {
            Product::Muster(_) => restart_muster(site).await,
            Product::Multica(multica) => restart_multica(multica, &site.api).await?,
        }));
    }
    let row = Row::new(
        "Start-up, until the first page",
        median(starts),
        Unit::Milliseconds,
        900.,
        Target::Times(10.),
    );
    Some(qualified(row, product))
}

async fn restart_muster(site: &mut Site) -> Duration {
    assert!(site.service.take().unwrap().stop().await.success());
    let port = site.computer.profile().server_url.port().unwrap().to_string();
    let started = Instant::now();
    let up = site.service.insert(site.computer.spawn(&["up", "--no-open", "--port", &port]));
    first_page(Some(&site.api), &site.api).await;
    let took = started.elapsed();
    up.next_line().await.expect("the daemon to be ready");
    took
}

async fn restart_multica(multica: &Multica, api: &Api) -> Option<Duration> {
    let (mut start, mut stop) = (shell(multica.start.as_ref()?), shell(multica.stop.as_ref()?));
    let web = multica.web_url.as_ref().map(|url| Api::new(url, "", None));
    stdout_of(&mut stop).unwrap();
    muster_testkit::eventually("Multica to stop", async || api.connect().await.err()).await;
    let started = Instant::now();
    let mut starting = start.stdin(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
    first_page(web.as_ref(), api).await;
    let took = started.elapsed();
    assert!(starting.wait().unwrap().success(), "--multica-start failed");
    Some(took)
}

/// Loads the page and its first issues, as soon as they are served.
async fn first_page(web: Option<&Api>, api: &Api) {
    if let Some(web) = web {
        assert!(String::from_utf8_lossy(&first_connection(web).await.get("/").await).contains("<script"));
    }
    let issues = first_connection(api).await.get("/api/issues?limit=50").await;
    assert_eq!(parse::<ListReply>(&issues).total, ISSUES);
}

async fn first_connection(api: &Api) -> Connection {
    let started = Instant::now();
    loop {
        if let Ok(connection) = api.connect().await {
            return connection;
        }
        assert!(started.elapsed() < DEADLINE, "the server did not start");
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

async fn idle_memory(product: Product<'_>, site: &Site) -> Option<Row> {
    let mut roots = match product {
        Product::Muster(_) => Vec::new(),
        Product::Multica(multica) => multica.pids()?,
    };
    roots.push(site.service.as_ref()?.pid());
    site.api.runtime("claude").await;
    tokio::time::sleep(IDLE).await;
    let processes: BTreeSet<u32> = roots.into_iter().flat_map(family).collect();
    let bytes: f64 = processes.into_iter().map(|pid| memory_of(pid, "Pss:")).sum();
    let row = Row::new("Idle memory (PSS)", bytes / 1e6, Unit::Megabytes, 258., Target::Times(8.));
    Some(qualified(row, product))
}

fn qualified(row: Row, product: Product<'_>) -> Row {
    match product {
        Product::Multica(Multica { web_url: None, .. }) => row.lacking("its web app"),
        _ => row,
    }
}

fn command(site: &Site, corpus: &Corpus) -> Row {
    let home = &site.computer.home;
    let times = (0..COMMANDS).map(|_| {
        let issue = corpus.any_issue();
        // Built afresh, as changing to the daemon's user would slow the start of the process.
        let usual = site.computer.command(&["issue", "get", &issue.id, "--output", "json"]);
        let mut command = Command::new(usual.get_program());
        command.args(usual.get_args()).env_clear().envs(home.env()).current_dir(home.path());
        let started = Instant::now();
        let printed = stdout_of(&mut command).unwrap();
        let took = started.elapsed();
        issue.check(printed.as_bytes());
        milliseconds(took)
    });
    Row::new(
        "`issue get`, whole process",
        median(times.collect()),
        Unit::Milliseconds,
        8.3,
        Target::Times(2.),
    )
}

/// A process and all below it.
pub fn family(pid: u32) -> Vec<u32> {
    let threads =
        fs::read_dir(format!("/proc/{pid}/task")).unwrap_or_else(|error| panic!("process {pid}: {error}"));
    let children: String =
        threads.flatten().flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    children.split_whitespace().flat_map(|child| family(child.parse().unwrap())).chain([pid]).collect()
}

/// One of the totals of `smaps_rollup`, in bytes.
pub fn memory_of(pid: u32, total: &str) -> f64 {
    let path = format!("/proc/{pid}/smaps_rollup");
    let totals = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    let kibibytes = totals.lines().find_map(|line| line.strip_prefix(total)?.strip_suffix("kB")).unwrap();
    kibibytes.trim().parse::<f64>().unwrap() * 1024.
}
