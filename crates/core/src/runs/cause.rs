//! What an agent is woken for.

use muster_api::{CommentId, CommentType};
use serde::{Deserialize, Serialize};

use super::Origin;
use crate::comments::questions;
use crate::proof::Upkeep;
use crate::{inbox, input};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    Assigned,
    /// The issue was moved to a status in which work is expected.
    Reopened,
    Rerun,
    Comment {
        id: CommentId,
        excerpt: String,
        /// It was meant for this agent, and not for whoever has the issue.
        personal: bool,
    },
    Event {
        summary: String,
        text: String,
    },
    Upkeep(Upkeep),
}

impl Cause {
    /// Lists of runs show `summary`. The prompt gets `text` as it is.
    pub fn event(summary: &str, text: impl Into<String>) -> Self {
        Self::Event { summary: input::clip(summary, 200), text: text.into() }
    }

    pub(super) fn said(id: CommentId, content: &str, personal: bool) -> Self {
        Self::Comment { id, excerpt: inbox::excerpt(content), personal }
    }

    pub(super) fn is_personal(&self) -> bool {
        matches!(self, Self::Comment { personal: true, .. })
    }

    /// The kinds of what its agent has asked that it counts as an answer to.
    pub(super) fn answers(&self, origin: Origin) -> &'static [CommentType] {
        match (self, origin.run) {
            (Self::Event { .. } | Self::Upkeep(_), _) => &[],
            (_, Some(_)) => &[CommentType::Question],
            (_, None) => &questions::KINDS,
        }
    }

    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::Event { text, .. } => Some(text),
            Self::Assigned | Self::Reopened | Self::Rerun | Self::Comment { .. } | Self::Upkeep(_) => None,
        }
    }

    pub(super) fn comment(&self) -> Option<CommentId> {
        if let Self::Comment { id, .. } = self { Some(*id) } else { None }
    }

    pub(super) fn summary(&self) -> &str {
        match self {
            Self::Assigned => "Assigned",
            Self::Reopened => "Status changed",
            Self::Rerun => "Run again",
            Self::Upkeep(upkeep) => upkeep.summary(),
            Self::Comment { excerpt: summary, .. } | Self::Event { summary, .. } => summary,
        }
    }
}
