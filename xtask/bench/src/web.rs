//! The figures of the web app's own benchmark, `web/scripts/bench`.

use std::path::Path;
use std::process::Command;

use muster_testkit::stdout_of;

use crate::report::{Row, Table, Target, Unit};

pub fn board(binary: &Path) -> Table {
    let printed = browse(binary, "board.bench", false);
    let row = |name: &str, unit, recorded, target| {
        let found = printed.iter().find(|(label, _)| label.starts_with(name));
        Row::new(name, found.unwrap_or_else(|| panic!("no row for {name:?}")).1[0], unit, recorded, target)
    };
    let rows = vec![
        row("Compressed JavaScript before the board shows", Unit::Kilobytes, 1_713., Target::Value(250.)),
        row("Navigation until the first card", Unit::Milliseconds, 2_300., Target::Times(4.)),
        row("Click on a card until the issue", Unit::Milliseconds, 610., Target::Times(4.)),
    ];
    Table { title: "Web".into(), rows }
}

pub fn pages(binary: &Path, large: bool) -> Table {
    let workspace = browse(binary, "workspace.bench", large).into_iter().map(|(name, figures)| {
        let [median, first] = figures[..] else { panic!("{name} has the figures {figures:?}") };
        Row::unrivalled(name, median, Unit::Milliseconds).noting(format!("first: {first} ms"))
    });
    let long = browse(binary, "long-pages.bench", large).into_iter().map(|(name, figures)| {
        let [open, median, slow] = figures[..] else { panic!("{name} has the figures {figures:?}") };
        Row::unrivalled(format!("Open {name}"), open, Unit::Milliseconds)
            .noting(format!("scrolling: median frame {median} ms, 95th percentile {slow} ms"))
    });
    Table { title: "Pages".into(), rows: workspace.chain(long).collect() }
}

/// Runs one of its files, and gives each row that it prints with `console.table`.
fn browse(binary: &Path, file: &str, large: bool) -> Vec<(String, Vec<f64>)> {
    let npm = |arguments: &[&str]| {
        let mut npm = Command::new("npm");
        npm.args(arguments).current_dir(web()).env("MUSTER_BIN", binary.canonicalize().unwrap());
        npm.env("BENCH_LARGE", if large { "1" } else { "" });
        // Playwright colours what its tests print unless it is told not to.
        stdout_of(npm.env("FORCE_COLOR", "0")).unwrap()
    };
    if !web().join("node_modules").exists() {
        npm(&["ci", "--no-audit", "--no-fund"]);
    }
    let rows: Vec<_> = npm(&["run", "bench", "--", file]).lines().filter_map(table_row).collect();
    assert!(!rows.is_empty(), "the browser benchmark printed no table");
    rows
}

fn web() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../web"))
}

fn table_row(line: &str) -> Option<(String, Vec<f64>)> {
    let mut cells = line.trim().strip_prefix('│')?.strip_suffix('│')?.split('│').map(str::trim);
    Some((cells.next()?.into(), cells.map(|cell| cell.parse().ok()).collect::<Option<_>>()?))
}
