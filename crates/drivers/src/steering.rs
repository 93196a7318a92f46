//! Words for an agent that is at work.

use muster_api::CommentId;
use tokio::sync::watch;

use crate::{Event, Events, Task};

/// A run's comments, which outlast any one of its turns.
#[derive(Debug, Default)]
pub struct Steering(watch::Sender<Vec<Entry>>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remark {
    pub id: CommentId,
    pub text: String,
}

#[derive(Debug)]
struct Entry {
    remark: Remark,
    heard: bool,
}

impl Steering {
    /// A repeat changes nothing.
    pub fn add(&self, remark: Remark) {
        self.0.send_modify(|entries| {
            if entries.iter().all(|entry| entry.remark.id != remark.id) {
                entries.push(Entry { remark, heard: false });
            }
        });
    }
}

/// One turn's way through the remarks.
pub struct Relay<'a> {
    steering: Option<&'a Steering>,
    events: Events<'a>,
    /// A new conversation knows nothing of what an earlier one heard.
    is_resumed: bool,
    passed: usize,
    /// Given to the CLI under these names, and not confirmed yet.
    sent: Vec<(String, Remark)>,
}

impl<'a> Relay<'a> {
    pub fn new(task: &Task<'a>, events: Events<'a>) -> Self {
        Self {
            steering: task.steering,
            events,
            is_resumed: task.resume.is_some(),
            passed: 0,
            sent: Vec::new(),
        }
    }

    /// Waits for a remark, and gives the name and text to send. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Option<(String, String)> {
        let remark = self.unheard().await?;
        // A CLI may take a name that it knows from an earlier turn for a repeat.
        let sending = (muster_api::RequestId::random().to_string(), remark.text.clone());
        self.sent.push((sending.0.clone(), remark));
        Some(sending)
    }

    /// The CLI has put the message of this name before its model.
    pub fn confirm(&mut self, name: &str) {
        let Some((remark, steering)) = self.forget(name).zip(self.steering) else { return };
        steering.0.send_modify(|entries| {
            entries.iter_mut().filter(|entry| entry.remark == remark).for_each(|entry| entry.heard = true);
        });
        (self.events)(Event::Heard(remark));
    }

    pub fn forget(&mut self, name: &str) -> Option<Remark> {
        self.sent.extract_if(.., |(sent, _)| sent == name).next().map(|(_, remark)| remark)
    }

    pub fn awaits_confirmation(&self) -> bool {
        !self.sent.is_empty()
    }

    /// For a CLI that takes nothing during a turn. It returns only if there is no steering.
    pub async fn decline(mut self) -> Option<std::convert::Infallible> {
        loop {
            (self.events)(Event::Unheard(self.unheard().await?.id));
        }
    }

    async fn unheard(&mut self) -> Option<Remark> {
        let mut changes = self.steering?.0.subscribe();
        loop {
            let entries = changes.wait_for(|entries| entries.len() > self.passed).await.ok()?;
            let entry = &entries[self.passed];
            self.passed += 1;
            if !(entry.heard && self.is_resumed) {
                return Some(entry.remark.clone());
            }
        }
    }
}
