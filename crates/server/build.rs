//! Builds the web app into `OUT_DIR`, from where it is embedded.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };
const NOT_SOURCES: &[&str] = &["node_modules", "dist", "e2e", "scripts", "test-results"];

fn main() -> Result<()> {
    let web = Path::new("../../web");
    println!("cargo::rerun-if-changed=../../openapi.json");
    for entry in fs::read_dir(web)? {
        let entry = entry?;
        if !NOT_SOURCES.iter().any(|name| entry.file_name() == *name) {
            println!("cargo::rerun-if-changed={}", entry.path().display());
        }
    }

    let modified = |file: &str| fs::metadata(web.join(file)).and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        npm(web, &["ci", "--include=dev", "--no-audit", "--no-fund"])?;
    }
    npm(web, &["run", "build", "--", "--emptyOutDir", "--outDir", &format!("{}/web", env::var("OUT_DIR")?)])
}

fn npm(web: &Path, arguments: &[&str]) -> Result<()> {
    let output = Command::new(NPM).args(arguments).current_dir(web).output().context(
        "Muster's web app is built with npm, which was not found. Install Node.js 20.19 or later, then build again",
    )?;
    let printed = [output.stdout, output.stderr].concat();
    ensure!(
        output.status.success(),
        "`npm {}` failed:\n{}",
        arguments.join(" "),
        String::from_utf8_lossy(&printed)
    );
    Ok(())
}
