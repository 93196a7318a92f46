//! Tests that the docs name only commands, pages and messages that exist.

use std::fs;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, TextMergeStream};
use walkdir::WalkDir;

use super::Cli;

/// For the placeholders of arguments that take more than any text.
const SAMPLES: [(&str, &str); 7] = [
    ("URL", "https://example.com"),
    ("N", "1"),
    ("MODE", "standard"),
    ("IP", "10.0.0.1"),
    ("COMMENT_ID", ID),
    ("ATTACHMENT_ID", ID),
    ("KEY", "device_name"),
];
const ID: &str = "00000000-0000-4000-8000-000000000000";

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

fn files(directory: &str, depth: usize, extension: &str) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(repository().join(directory)).max_depth(depth).into_iter();
    entries
        .map(|entry| entry.unwrap().into_path())
        .filter(move |file| file.extension() == Some(extension.as_ref()))
}

#[derive(Default)]
struct Page {
    path: PathBuf,
    anchors: Vec<String>,
    links: Vec<String>,
    code_lines: Vec<String>,
    code_spans: Vec<String>,
    /// The code spans that open a table's rows.
    row_titles: Vec<String>,
}

impl Page {
    fn all() -> impl Iterator<Item = Self> {
        files("", 1, "md").chain(files("web", 1, "md")).chain(files("docs", 2, "md")).map(Self::read)
    }

    fn read(path: PathBuf) -> Self {
        let source = fs::read_to_string(&path).unwrap();
        let mut page = Self { path, ..Self::default() };
        let (mut text, mut opens_row) = (String::new(), false);
        for event in TextMergeStream::new(Parser::new_ext(&source, Options::ENABLE_TABLES)) {
            match event {
                Event::Start(Tag::Heading { .. } | Tag::CodeBlock(_)) => text.clear(),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::TableRow) => opens_row = true,
                Event::End(TagEnd::TableCell) => opens_row = false,
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::End(TagEnd::CodeBlock) => {
                    page.code_lines.extend(text.replace("\\\n", " ").lines().map(str::to_owned));
                }
                Event::Text(part) => text += &part,
                Event::Code(code) => {
                    text += &code;
                    page.row_titles.extend(opens_row.then(|| code.to_string()));
                    page.code_spans.push(code.into_string());
                }
                _ => {}
            }
        }
        page
    }
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

/// The arguments of each call of `muster` in a line of shell.
fn calls(line: &str) -> Vec<Vec<String>> {
    if !line.contains("muster ") {
        return Vec::new();
    }
    let substituted = line.split("$(").skip(1).filter_map(|rest| Some(rest.rsplit_once(')')?.0));
    let mut calls = Vec::from_iter(substituted.flat_map(calls));
    let words = shlex::split(line).unwrap_or_else(|| panic!("a quote is left open in: {line}"));
    for (at, word) in words.iter().enumerate() {
        // `server` is the container of `docker compose exec`.
        let starts_a_command = at == 0 || ["|", "&&", "--", "server"].contains(&&*words[at - 1]);
        if starts_a_command && ["muster", "./muster"].contains(&&**word) {
            let rest = words[at + 1..].iter().filter(|word| *word != "…");
            calls.push(
                rest.take_while(|word| !["|", "&&", "<", "<<<", ">"].contains(&word.as_str()))
                    .cloned()
                    .collect(),
            );
        }
    }
    calls
}

fn parse(cli: &mut clap::Command, arguments: &[String]) -> Result<(), clap::Error> {
    let arguments = arguments.iter().map(|word| {
        SAMPLES
            .iter()
            .find(|(placeholder, _)| word == placeholder)
            .map_or(word.as_str(), |(_, sample)| *sample)
    });
    match cli.try_get_matches_from_mut(["muster"].into_iter().chain(arguments)) {
        Err(error) if ![ErrorKind::DisplayHelp, ErrorKind::DisplayVersion].contains(&error.kind()) => {
            Err(error)
        }
        _ => Ok(()),
    }
}

fn is_only_incomplete(error: &clap::Error) -> bool {
    match error.kind() {
        ErrorKind::InvalidValue => {
            error.get(ContextKind::InvalidValue) == Some(&ContextValue::String(String::new()))
        }
        ErrorKind::MissingRequiredArgument
        | ErrorKind::MissingSubcommand
        | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => true,
        _ => false,
    }
}

#[test]
fn every_command_in_the_docs_parses() {
    let mut cli = Cli::command();
    let (mut tried, mut faults) = (0, Vec::new());
    for page in Page::all() {
        // The reference's blocks are usage lines, and a sentence may name a command without its arguments.
        let lines = page.code_lines.iter().filter(|_| !page.path.ends_with("cli.md"));
        let whole = lines.flat_map(|line| calls(line)).map(|call| (call, true));
        let named = page
            .code_spans
            .iter()
            .flat_map(|span| calls(&span.replace(['[', ']'], "")))
            .map(|call| (call, false));
        for (call, must_be_whole) in whole.chain(named) {
            tried += 1;
            if let Err(error) = parse(&mut cli, &call)
                && (must_be_whole || !is_only_incomplete(&error))
            {
                faults.push(format!("{}: muster {}\n{error}", page.path.display(), call.join(" ")));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(tried > 300, "only {tried} commands were found");
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let mut faults = Vec::new();
    for page in Page::all() {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let resolves = target.exists()
                && (heading.is_empty() || Page::read(target).anchors.iter().any(|it| it == heading));
            faults.extend((!resolves).then(|| format!("{}: {link}", page.path.display())));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let readme = Page::read(repository().join("README.md"));
    let is_listed = |page: &PathBuf| readme.links.iter().any(|link| page.ends_with(link));
    assert_eq!(Vec::from_iter(files("docs", 1, "md").filter(|page| !is_listed(page))), [] as [PathBuf; 0]);
}

#[test]
fn troubleshooting_quotes_real_messages() {
    let sources: String =
        files("crates", usize::MAX, "rs").map(|file| fs::read_to_string(file).unwrap()).collect();
    let messages = Page::read(repository().join("docs/troubleshooting.md")).row_titles;
    assert!(!messages.is_empty());
    let fixed_parts = messages.iter().flat_map(|message| message.split('…')).map(str::trim);
    assert_eq!(Vec::from_iter(fixed_parts.filter(|part| !sources.contains(part))), [""; 0]);
}
