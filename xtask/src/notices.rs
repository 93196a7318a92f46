//! The licences of the crates and npm packages that go into the binary.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use walkdir::WalkDir;

use crate::shell::{cargo, repository, stdout_of};

const PREFACE: &str = "\
Muster is built with the software below, and with Rust's standard library (MIT OR Apache-2.0).
Each licence text follows the packages that it comes from. SQLite is in the public domain.
";
/// For packages that name a licence and do not carry its text.
const STANDARD_TEXTS: [(&str, &str); 3] = [
    ("Apache-2.0", include_str!("../../LICENSE")),
    ("MIT", include_str!("../licences/MIT.txt")),
    ("PostgreSQL", include_str!("../licences/PostgreSQL.txt")),
];
/// A development tool whose own styles end up in the web app.
const TAILWIND: &str = "node_modules/tailwindcss";

struct Package {
    name: String,
    licence: String,
    directory: PathBuf,
}

pub fn notices() -> Result<String> {
    let mut packages_by_text = BTreeMap::<String, BTreeSet<String>>::new();
    for package in crates()?.into_iter().chain(npm_packages()?) {
        for text in package.licence_texts()? {
            let title = format!("{} ({})", package.name, package.licence);
            packages_by_text.entry(text.replace("\r\n", "\n").trim().to_owned()).or_default().insert(title);
        }
    }
    let mut sections = Vec::from_iter(packages_by_text.into_iter().map(|(text, packages)| (packages, text)));
    sections.sort();
    let mut notices = PREFACE.to_owned();
    for (packages, text) in sections {
        let rule = "=".repeat(80);
        writeln!(notices, "\n{rule}\n{}\n{rule}\n\n{text}", Vec::from_iter(packages).join("\n"))?;
    }
    Ok(notices)
}

/// Build dependencies count, as they carry the sources of OpenSSL and libpq.
fn crates() -> Result<Vec<Package>> {
    let ask = |arguments: &[&str]| stdout_of(cargo(arguments).arg("--locked").current_dir(repository()));
    // Unlike the metadata, the tree leaves out what only tests and unused features need.
    let tree = ask(&["tree", "--package=muster", "--edges=no-dev", "--prefix=none"])?;
    let used = BTreeSet::from_iter(tree.lines().filter_map(|line| line.split(" (").next()));
    let metadata: Value =
        serde_json::from_str(&ask(&["metadata", "--format-version=1", "--filter-platform=host-tuple"])?)?;
    let foreign = metadata["packages"].as_array().into_iter().flatten().filter(|it| !it["source"].is_null());
    let packages = foreign.map(|package| Package {
        name: format!("{} v{}", text(package, "name"), text(package, "version")),
        licence: text(package, "license").to_owned(),
        directory: Path::new(text(package, "manifest_path")).with_file_name(""),
    });
    Ok(packages.filter(|package| used.contains(&*package.name)).collect())
}

fn npm_packages() -> Result<Vec<Package>> {
    let web = repository().join("web");
    ensure!(web.join(TAILWIND).exists(), "the web app's licences are in its packages; run `npm ci` in web/");
    let lock: Value = serde_json::from_slice(&fs::read(web.join("package-lock.json"))?)?;
    let shipped = lock["packages"].as_object().into_iter().flatten().filter(|(path, package)| {
        *path == TAILWIND || !["dev", "devOptional", "optional"].iter().any(|mark| package[*mark] == true)
    });
    let packages = shipped.filter_map(|(path, package)| {
        Some(Package {
            name: format!("{} v{}", path.rsplit_once("node_modules/")?.1, text(package, "version")),
            licence: text(package, "license").to_owned(),
            directory: web.join(path),
        })
    });
    Ok(packages.collect())
}

fn text<'a>(object: &'a Value, field: &str) -> &'a str {
    object[field].as_str().unwrap_or_default()
}

impl Package {
    /// Those of the code that it vendors too, but not of other packages or of OpenSSL's build scripts.
    fn licence_texts(&self) -> Result<Vec<String>> {
        let entries = WalkDir::new(&self.directory).into_iter();
        let mut texts = Vec::new();
        for entry in
            entries.filter_entry(|entry| !["node_modules", "perl"].iter().any(|it| entry.file_name() == *it))
        {
            let entry = entry?;
            if entry.file_type().is_file() && is_notice(&entry.file_name().to_string_lossy().to_lowercase()) {
                texts.push(String::from_utf8_lossy(&fs::read(entry.path())?).into_owned());
            }
        }
        if texts.is_empty() {
            let offered = |name: &str| self.licence.split(" OR ").any(|choice| choice == name);
            let (_, standard) = STANDARD_TEXTS.iter().find(|(name, _)| offered(name)).with_context(|| {
                format!(
                    "{} has no licence file; add the text of `{}` to xtask/licences",
                    self.name, self.licence
                )
            })?;
            texts.push((*standard).to_owned());
        }
        Ok(texts)
    }
}

/// A set of icons has a `copyright.js`.
fn is_notice(file: &str) -> bool {
    ["licen", "unlicen", "copying", "copyright", "notice"].iter().any(|start| file.starts_with(start))
        && ![".rs", "js", ".ts", ".map"].iter().any(|end| file.ends_with(end))
}
