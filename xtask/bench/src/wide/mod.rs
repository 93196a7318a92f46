//! Muster's features one by one, through the API and the CLI, in a workspace with a history.

mod agents;
mod archives;
mod budgets;
mod crowds;
mod fleet;
mod history;
mod issues;
mod mcp;
mod memory;
mod played;
mod proof;
mod repository;
mod timing;

use std::cell::RefCell;
use std::path::Path;

use muster_testkit::Computer;

use crate::Setup;
use crate::burst::INSTANT_CLAUDE;
use crate::connection::Api;
use crate::product::{Product, Site, computer_on};
use crate::report::{Row, Table};
use crate::words::Words;

struct Sizes {
    issues: usize,
    /// On one issue.
    comments: usize,
    agents: usize,
    runs: usize,
    /// In one transcript.
    events: usize,
    skills: usize,
    /// Issues in the inbox.
    notices: usize,
    diff_lines: usize,
    files: usize,
    streams: usize,
    daemons: usize,
    /// On each of as many played daemons, at once. Half as many more are queued.
    running: usize,
}

const SMALL: Sizes = Sizes {
    issues: 1_000,
    comments: 100,
    agents: 10,
    runs: 1_000,
    events: 500,
    skills: 10,
    notices: 200,
    diff_lines: 200,
    files: 500,
    streams: 20,
    daemons: 3,
    running: 20,
};

/// Ten times a large team's.
const LARGE: Sizes = Sizes {
    issues: 100_000,
    comments: 2_000,
    agents: 200,
    runs: 100_000,
    events: 50_000,
    skills: 100,
    notices: 10_000,
    diff_lines: 10_000,
    files: 50_000,
    streams: 1_000,
    daemons: 200,
    running: 50,
};

struct Wide<'a> {
    binary: &'a Path,
    setup: Setup,
    sizes: Sizes,
    words: Words,
    computer: &'a Computer,
    api: &'a Api,
    rows: RefCell<Vec<Row>>,
}

pub async fn measure(binary: &Path, setup: Setup) -> Table {
    crowds::allow_open_files();
    let database = setup.database(Product::Muster(binary));
    let computer = computer_on(binary, database.as_ref());
    computer.home.add_program("claude", INSTANT_CLAUDE);
    computer.add_script(repository::EDITOR, repository::EDIT);
    let site = Site::of_muster(computer.up(&[]).await, computer);
    let wide = Wide {
        binary,
        setup,
        sizes: if setup.large { LARGE } else { SMALL },
        words: Words::new(setup.seed),
        computer: &site.computer,
        api: &site.api,
        rows: RefCell::default(),
    };

    // What only reads goes first, while the history is all that there is.
    let history = wide.import().await;
    wide.lists(&history).await;
    wide.views(&history).await;
    wide.search(&history).await;
    wide.long_issue().await;
    wide.directories().await;
    wide.past_runs(&history).await;
    wide.usage(&history).await;
    wide.mcp().await;
    wide.archives().await;
    wide.bulk_changes().await;
    wide.inbox().await;
    wide.attachment().await;
    wide.ways_to_start_a_run().await;
    wide.repository().await;
    wide.streams().await;
    wide.daemons().await;
    wide.budgets().await;
    wide.fleet().await;
    wide.memory().await;

    let title = format!("Wide: {} issues, {}, seed {}", wide.sizes.issues, setup.engine(), setup.seed);
    Table { title, rows: wide.rows.take() }
}
