//! The archive and the workflow that make a release.

use std::path::Path;
use std::process::Command;

use muster_testkit::{Computer, from_conda_forge, stdout_of};
use tempfile::TempDir;

use crate::flow::MUSTER;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// Packs `binary`, then checks and unpacks the archive as `docs/install.md` says.
pub fn through_an_archive(binary: &Path) -> TempDir {
    let out = tempfile::tempdir().unwrap();
    let mut dist = Command::new(env!("CARGO"));
    dist.current_dir(repository())
        .args(["xtask", "dist", "--binary"])
        .arg(binary)
        .arg("--out")
        .arg(out.path());
    stdout_of(&mut dist).unwrap();
    let unpack = "sha256sum --check muster-*.sha256 && tar -xzf muster-*.tar.gz --strip-components=1";
    stdout_of(Command::new("sh").args(["-c", unpack]).current_dir(&out)).unwrap();
    out
}

#[tokio::test]
async fn an_archive_holds_the_binary_its_licences_and_completions() {
    let unpacked = through_an_archive(Path::new(MUSTER));
    let read = |file: &str| std::fs::read_to_string(unpacked.path().join(file)).unwrap();
    assert!(read("LICENSE").contains("Apache License"));
    let notices = read("THIRD-PARTY-NOTICES.txt");
    for part in ["\ntokio v", "\nopenssl-src v", "Regents of the University", "\nreact v", "SIL Open Font"] {
        assert!(notices.contains(part), "{part}");
    }
    assert!(!notices.contains("\nproptest v") && !notices.contains("\nvitest v"));
    assert!(read("completions/_muster").starts_with("#compdef muster\n"));
    let loaded = "source completions/muster.bash && complete -p muster";
    stdout_of(Command::new("bash").args(["-c", loaded]).current_dir(&unpacked)).unwrap();
    Computer::new(unpacked.path().join("muster")).run(&["demo", "--exit"]).await;
}

#[test]
fn the_workflow_is_valid() {
    let actionlint = from_conda_forge("actionlint", "1.7.12", "actionlint").unwrap();
    stdout_of(Command::new(actionlint).arg(repository().join(".github/workflows/release.yml"))).unwrap();
}
