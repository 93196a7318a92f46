//! The crates depend on each other only as `ARCHITECTURE.md` says.

use std::path::Path;
use std::process::Command;

use muster_testkit::stdout_of;
use serde_json::Value;

const ARCHITECTURE: &str = include_str!("../../../../ARCHITECTURE.md");

/// The table's column "Does not know", as far as a manifest can show it.
const UNKNOWN_TO: [(&str, &[&str]); 8] = [
    ("cli", &["muster-core", "diesel"]),
    ("server", &["muster-daemon", "muster-drivers", "diesel"]),
    ("daemon", &["muster-core", "diesel"]),
    ("integrations", &["muster-core", "diesel"]),
    ("core", &["muster-client", "muster-drivers", "axum", "reqwest", "tokio", "futures-util"]),
    ("drivers", &["muster-client", "reqwest"]),
    ("client", &["diesel"]),
    ("api", &["muster-platform", "axum", "reqwest", "tokio"]),
];

#[test]
fn dependencies_point_down_the_table() {
    let rows = ARCHITECTURE.lines().filter_map(|line| line.strip_prefix("| `crates/")?.split('`').next());
    let table = Vec::from_iter(rows);
    let rank = |name: &str| table.iter().position(|row| *row == name);

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    let metadata: Value = serde_json::from_str(&stdout_of(&mut cargo).unwrap()).unwrap();
    let mut checked = 0;
    for package in metadata["packages"].as_array().unwrap() {
        let directory = Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap();
        let name = directory.file_name().unwrap().to_str().unwrap();
        if name == "testkit" || !directory.parent().unwrap().ends_with("crates") {
            continue;
        }
        let own_rank = rank(name).unwrap_or_else(|| panic!("the table has no row for {name}"));
        let unknown =
            UNKNOWN_TO.iter().find(|(place, _)| *place == name).map_or(&[][..], |(_, names)| *names);
        for dependency in package["dependencies"].as_array().unwrap().iter().filter(|it| it["kind"] != "dev")
        {
            let dependency = dependency["name"].as_str().unwrap();
            assert!(!unknown.contains(&dependency), "{name} must not know {dependency}");
            if let Some(ours) = dependency.strip_prefix("muster-") {
                assert!(rank(ours) > Some(own_rank), "{dependency} is not below {name} in the table");
            }
        }
        checked += 1;
    }
    assert_eq!(checked, table.len());
}
