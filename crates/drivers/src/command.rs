//! A one-shot command: the task on stdin, and success is exit status 0.

use muster_api::{FailureReason, MessageType, Step};
use tokio_util::sync::CancellationToken;

use crate::stdio::{Output, Stdio, keep_tail};
use crate::{Ending, Event, Events, Pipes, Task};

const SUMMARY_BYTES: usize = 4000;

pub async fn converse(
    task: &Task<'_>,
    pipes: Pipes<'_>,
    events: Events<'_>,
    stop: &CancellationToken,
) -> Ending {
    let mut stdio = Stdio::new(pipes);
    if !task.instructions.is_empty() {
        stdio.write(task.instructions);
        stdio.write("\n\n");
    }
    stdio.write(task.prompt);
    stdio.close();

    let mut stdout_tail = String::new();
    loop {
        let lines = match stop.run_until_cancelled(stdio.next()).await {
            None => return Ending::Stopped,
            Some(None) => break,
            Some(Some(Output::Stderr(lines))) => lines,
            Some(Some(Output::Stdout(lines))) => {
                keep_tail(&mut stdout_tail, &lines, SUMMARY_BYTES);
                lines
            }
        };
        events(match lines.trim_end() {
            "" => Event::Activity,
            text => Event::Step(Step::saying(MessageType::Text, text)),
        });
    }
    match stdio.exit().await {
        Ok(()) => Ending::Completed { summary: last_paragraph(&stdout_tail) },
        Err(detail) => Ending::failed(FailureReason::AgentError, detail),
    }
}

fn last_paragraph(text: &str) -> String {
    let lines: Vec<_> = text.trim_end().lines().collect();
    lines.rsplit(|line| line.trim().is_empty()).next().unwrap_or_default().join("\n")
}
