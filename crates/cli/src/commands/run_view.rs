//! Runs and their transcripts, for people.

use anyhow::Result;
use muster_api::{
    ChangeKind, Given, GrantSuggestion, LeftOutReason, MessageType, Run, RunStatus, SandboxReport, Step,
    Timestamp, Tokens, Work,
};

use crate::output::{self, Details, IdStyle, Table, Text, human, style};

/// A live view shows this much of a tool's output, and of a list of files.
const GLIMPSE_LINES: usize = 8;
const GLIMPSE_COLUMNS: usize = 200;
const LISTED_FILES: usize = 20;

pub async fn table(runs: &[Run], ids: IdStyle) -> Result<()> {
    let mut table =
        Table::new(["ID", "ISSUE", "AGENT", "STATUS", "CREATED", "TOOK", "TOKENS", "COST", "NOTE"]);
    for run in runs {
        table.row([
            ids.of(run.id),
            run.issue_identifier.clone().unwrap_or_default(),
            run.agent_name.clone(),
            run.status.to_string(),
            human::when(run.created_at),
            took(run).unwrap_or_default(),
            tokens(run).map(|tokens| human::number(tokens.total())).unwrap_or_default(),
            if run.started_at.is_some() { human::run_cost(&run.usage) } else { String::new() },
            remark(run).unwrap_or_default().to_owned(),
        ]);
    }
    table.print_or("No runs yet.")
}

fn remark(run: &Run) -> Option<&str> {
    match run.status {
        RunStatus::Queued | RunStatus::WaitingLocalDirectory => Some(&run.wait.as_ref()?.text),
        RunStatus::Dispatched | RunStatus::Running => run.step.as_deref(),
        RunStatus::Completed => run.result.as_ref()?.output.lines().next(),
        RunStatus::Failed | RunStatus::Cancelled => run.error.as_deref(),
    }
}

fn took(run: &Run) -> Option<String> {
    Some(human::duration(run.completed_at.unwrap_or_else(Timestamp::now).since(run.started_at?)))
}

/// `None` if its CLI reported none.
fn tokens(run: &Run) -> Option<Tokens> {
    run.usage.iter().map(|model| model.tokens).reduce(|mut sum, more| {
        sum += more;
        sum
    })
}

/// A step in full.
pub fn step(step: &Step) -> Option<Text> {
    let content = step.content.as_deref().unwrap_or_default().trim_end();
    Some(match step.kind {
        MessageType::Text => content.into(),
        MessageType::Thinking | MessageType::Prompt | MessageType::Notice => {
            Text::styled(style::FAINT, content)
        }
        MessageType::Error => Text::styled(style::BAD, content),
        MessageType::ToolUse => {
            let input = step.input.clone().map(serde_json::Value::Object).unwrap_or_default();
            Text::styled(style::ACCENT, format!("{} {input}", step.tool.as_deref()?))
        }
        MessageType::ToolResult => tool_output(step, step.output.as_deref()?.lines().map(str::to_owned))?,
    })
}

/// A step for someone watching: what the agent says in full, the rest cut short.
pub fn glimpse(step: &Step) -> Option<Text> {
    match step.kind {
        MessageType::Prompt => None,
        MessageType::Thinking => Some(Text::styled(style::FAINT, step.headline()?)),
        MessageType::ToolUse => Some(Text::styled(style::ACCENT, step.headline()?)),
        MessageType::ToolResult => {
            let lines =
                step.output.as_deref()?.lines().map(|line| match line.char_indices().nth(GLIMPSE_COLUMNS) {
                    Some((end, _)) => format!("{}…", &line[..end]),
                    None => line.to_owned(),
                });
            tool_output(step, first(lines.collect(), GLIMPSE_LINES, 0).into_iter())
        }
        MessageType::Text | MessageType::Error | MessageType::Notice => self::step(step),
    }
}

fn tool_output(step: &Step, lines: impl Iterator<Item = String>) -> Option<Text> {
    let indented = lines.map(|line| format!("  {line}")).reduce(|above, line| above + "\n" + &line)?;
    Some(Text::styled(if step.is_error { style::CAUTION } else { style::FAINT }, indented))
}

/// At most `limit` lines, then how many more there are, counting those that are `unlisted` anyway.
fn first(mut lines: Vec<String>, limit: usize, unlisted: usize) -> Vec<String> {
    let more = lines.len().saturating_sub(limit) + unlisted;
    lines.truncate(limit);
    lines.extend((more > 0).then(|| format!("… and {} more", human::number(more))));
    lines
}

/// How the run stands, what it was given, what it left and what it cost.
pub async fn outcome(run: &Run) -> Result<()> {
    let style = match run.status {
        RunStatus::Completed => style::GOOD,
        RunStatus::Failed => style::BAD,
        _ => style::CAUTION,
    };
    let took = took(run).map(|took| format!(" after {took}")).unwrap_or_default();
    output::print(Text::styled(style, format!("{}'s run {}", run.agent_name, run.status)) + took)?;

    let work = run.work.clone().unwrap_or_default();
    Details::default()
        .optional("Waiting", run.wait.as_ref().map(|wait| &wait.text))
        .field("Setbacks", setbacks(run))
        .optional("Moved", run.moved.as_ref())
        .optional("Why", run.error.as_ref())
        .optional("Next step", run.next_step.as_ref())
        .optional("Branch", run.branch_name.as_ref())
        .optional("Not pushed", work.publish_error.as_ref())
        .optional("Files", run.work.as_ref().map(files))
        .field("Elsewhere", other_repositories(&work))
        .field("Left out", left_out(&work))
        .optional("Loaded", run.given.as_ref().map(instruction_files))
        .optional("Skills", run.given.as_ref().map(skills))
        .optional("Sandbox", run.sandbox.as_ref().map(sandbox))
        .optional("Tokens", tokens(run).map(human::tokens))
        .optional("Cost", run.started_at.map(|_| human::run_cost(&run.usage)))
        .print()
}

fn instruction_files(given: &Given) -> String {
    let lines =
        given.instruction_files.iter().map(|file| format!("{} (SHA-256 {:.12})", file.path, file.sha256));
    lines.collect::<Vec<_>>().join("\n")
}

fn skills(given: &Given) -> String {
    let lines = given.skills.iter().map(|skill| format!("{} (version {})", skill.name, skill.version));
    first(lines.collect(), LISTED_FILES, 0).join("\n")
}

fn other_repositories(work: &Work) -> String {
    let lines = work.other_repositories.iter().map(|other| {
        let changed = human::count(other.changed_file_count, "file");
        let problem = other.publish_error.as_ref().map(|error| format!("; not pushed: {error}"));
        format!("{} in {} ({changed}{})", other.branch, other.url, problem.unwrap_or_default())
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn setbacks(run: &Run) -> String {
    let lines =
        run.setbacks.iter().map(|setback| format!("Attempt {}: {}", setback.attempt, setback.message));
    lines.collect::<Vec<_>>().join("\n")
}

fn sandbox(report: &SandboxReport) -> String {
    let allow = |refused: &GrantSuggestion| {
        format!("{} was refused; the machine's owner can run: {}", refused.denied, refused.command)
    };
    [report.mode.to_string()]
        .into_iter()
        .chain(report.suggestions.iter().map(allow))
        .collect::<Vec<_>>()
        .join("\n")
}

fn files(work: &Work) -> String {
    let changes = work.changed_files.iter().map(|file| {
        let change = match file.change {
            ChangeKind::Added if work.added_files.contains(&file.path) => "new, committed by Muster",
            ChangeKind::Added => "new",
            other => other.as_str(),
        };
        let lines = file.additions.zip(file.deletions).map(|(added, deleted)| format!("+{added} -{deleted}"));
        // Lines are counted only between commits.
        match lines.as_deref().or(work.commit.as_ref().and(Some("binary"))) {
            Some(lines) => format!("{} ({change}, {lines})", file.path),
            None => format!("{} ({change})", file.path),
        }
    });
    let outputs =
        work.outputs.iter().map(|file| format!("{} ({})", file.path, human::count(file.size_bytes, "byte")));
    let unlisted =
        usize::try_from(work.changed_file_count).unwrap_or(0).saturating_sub(work.changed_files.len());
    let lines = first(changes.chain(outputs).collect(), LISTED_FILES, unlisted);
    if lines.is_empty() { "no changes".to_owned() } else { lines.join("\n") }
}

fn left_out(work: &Work) -> String {
    let lines = work.left_out.iter().map(|file| {
        let reason = match file.reason {
            LeftOutReason::Cache => "a cache",
            LeftOutReason::Secret => "may hold a secret",
            LeftOutReason::TooLarge => "too large",
            LeftOutReason::Repository => "a repository of its own",
        };
        format!("{} ({reason})", file.path)
    });
    first(lines.collect(), LISTED_FILES, 0).join("\n")
}
