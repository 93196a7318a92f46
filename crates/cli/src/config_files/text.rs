//! An item as text, and text as an item.

use std::path::Path;

use anyhow::Result;
use muster_api::{ConfigItem, plain_prose};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_saphyr::granit_parser::{Parser, ScalarStyle};
use serde_saphyr::{MessageFormatter, UserMessageFormatter};

use super::Fault;

const FENCE: &str = "---";
const QUOTE_IT: &str = "; if the value is text, it needs quotes";
/// How the parser's complaints begin, and what people need to hear after them.
const ADVICE: [(&str, &str); 7] = [
    ("reference to unknown value", ": a value that starts with * needs quotes"),
    ("expected string scalar", QUOTE_IT),
    ("unexpected character", QUOTE_IT),
    ("mapping values are not allowed", QUOTE_IT),
    ("invalid trailing content", QUOTE_IT),
    ("expected sequence start", ": a list goes here, with `- ` before each entry"),
    ("expected mapping start", ": fields go here, such as `name: …`"),
];

/// What its file holds; for one of a list, its entry; for a skill, its name and description.
pub fn render(item: &ConfigItem) -> Result<String> {
    let mut item = item.clone();
    let body = body_of(&mut item).and_then(|(_, body)| body.take()).map(|body| format!("\n{body}\n"));
    let markdown = |header: String| format!("{FENCE}\n{header}{FENCE}\n{}", body.unwrap_or_default());
    match &item {
        ConfigItem::Status(status) => yaml(&[status][..]),
        ConfigItem::Label(label) => yaml(&[label][..]),
        ConfigItem::Check(check) => yaml(&[check][..]),
        ConfigItem::Skill(skill) => skill.heading.as_ref().map_or(Ok(String::new()), yaml),
        ConfigItem::Agent(agent) => yaml(agent).map(markdown),
        ConfigItem::Squad(squad) => yaml(squad).map(markdown),
        ConfigItem::Autopilot(autopilot) => yaml(autopilot).map(markdown),
    }
}

/// The field that is written as Markdown, with its name.
pub(super) fn body_of(item: &mut ConfigItem) -> Option<(&'static str, &mut Option<String>)> {
    match item {
        ConfigItem::Agent(agent) => Some(("instructions", &mut agent.instructions)),
        ConfigItem::Squad(squad) => Some(("instructions", &mut squad.instructions)),
        ConfigItem::Autopilot(autopilot) => Some(("runbook", &mut autopilot.runbook)),
        _ => None,
    }
}

fn yaml(value: &(impl Serialize + ?Sized)) -> Result<String> {
    // A long command stays on its line.
    let options = serde_saphyr::ser_options! { compact_list_indent: false, folded_wrap_chars: usize::MAX };
    Ok(serde_saphyr::to_string_with_options(&value, options)?)
}

pub(super) fn parse<T: DeserializeOwned>(path: &Path, yaml: &str) -> Result<T, Fault> {
    refuse_lost_text(path, yaml)?;
    serde_saphyr::from_str(yaml).map_err(|error| {
        let line = error.location().map(|location| location.line() as usize).filter(|line| *line > 0);
        let why = UserMessageFormatter.format_message(error.without_snippet());
        let why = why.replace("invalid i32", "expected a whole number in plain digits");
        // The parser names the line on which the value before the tab began.
        let is_tabbed = |(_, text): &(usize, &str)| text.trim_start_matches(' ').starts_with('\t');
        let tabbed = (1..).zip(yaml.lines()).skip(line.unwrap_or(0)).find(is_tabbed);
        let line = tabbed.filter(|_| why.ends_with("found a tab")).map(|(number, _)| number).or(line);
        let advice = ADVICE.iter().find(|(start, _)| why.starts_with(start));
        let why = format!("{why}{}", advice.map_or("", |(_, advice)| advice));
        // Escaped, so that a tab or a no-break space shows.
        match line.and_then(|line| yaml.lines().nth(line - 1)) {
            Some(text) => Fault::new(
                path,
                line,
                format_args!("{why}, at {:?}", text.chars().take(80).collect::<String>()),
            ),
            None => Fault::new(path, line, why),
        }
    })
}

/// To YAML, `! grep TODO` is `grep TODO` with a tag, and `See #12` is `See` with a comment.
fn refuse_lost_text(path: &Path, yaml: &str) -> Result<(), Fault> {
    for (event, span) in Parser::new_from_str(yaml).map_while(Result::ok) {
        if event.tag().is_some() {
            let line = span.tag_start.unwrap_or(span.start).line();
            return Err(Fault::new(path, Some(line), "a value that starts with ! needs quotes"));
        }
        let is_bare = matches!(event.scalar(), Some((_, ScalarStyle::Plain { .. })));
        let rest = span.end.byte_offset().and_then(|end| yaml.get(end..)).unwrap_or_default();
        let comment = rest.trim_start_matches([':', ' ', '\t']).strip_prefix('#');
        if is_bare && comment.is_some_and(|text| text.starts_with(|it: char| !it.is_whitespace())) {
            let why = "a value with a # needs quotes, and a comment needs a space after its #";
            return Err(Fault::new(path, Some(span.end.line()), why));
        }
    }
    Ok(())
}

/// Without a byte order mark, and with Unix line ends.
pub(super) fn clean(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// The front matter, with all that comes before it so that its lines keep their numbers, and the body.
pub(super) fn split(text: &str) -> Option<(&str, Option<String>)> {
    let (mut start, mut is_open) = (0, false);
    for line in text.split_inclusive('\n') {
        match (line.trim_end(), is_open) {
            (FENCE, true) => return Some((&text[..start], plain_prose(&text[start + line.len()..]))),
            (FENCE, false) => is_open = true,
            ("", _) | (_, true) => {}
            (_, false) => return None,
        }
        start += line.len();
    }
    None
}

/// The line of the field that `sentence` starts with, such as `model` or `triggers[1]`, or else of the
/// value that it quotes there. Failing both, the item's first.
pub(super) fn line_of(lines: &[(usize, String)], sentence: &str) -> Option<usize> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let subject = sentence.split([':', ' ']).next().unwrap_or_default();
    let (field, index) = subject.split_once('[').unwrap_or((subject, ""));
    let has_key = |line: &str| {
        let rest = line.trim_start_matches([' ', '-']).strip_prefix(field);
        rest.is_some_and(|rest| rest.trim_start().starts_with(':'))
    };
    let Some(key) =
        (0..lines.len()).filter(|&at| has_key(&lines[at].1)).min_by_key(|&at| indent(&lines[at].1))
    else {
        return lines.first().map(|(number, _)| *number);
    };
    let is_entry = |line: &str| line.trim_start().starts_with('-');
    let is_below =
        |line: &str| indent(line) > indent(&lines[key].1) || is_entry(line) || line.trim().is_empty();
    let mut below = lines[key + 1..].iter().take_while(|(_, line)| is_below(line));
    let nearer = if let Ok(index) = index.trim_end_matches(']').parse() {
        let entries = Vec::from_iter(below.filter(|(_, line)| is_entry(line)));
        entries.iter().copied().filter(|(_, line)| indent(line) == indent(&entries[0].1)).nth(index)
    } else {
        sentence.split('"').nth(1).and_then(|value| below.find(|(_, line)| line.contains(value)))
    };
    Some(nearer.unwrap_or(&lines[key]).0)
}
