use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{ActorType, AnyId, AttachmentId, CommentId, IssueId, RunId, Timestamp, WorkspaceId};

pub const MAX_ATTACHMENT_BYTES: u64 = 100 << 20;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Attachment {
    pub id: AttachmentId,
    pub workspace_id: WorkspaceId,
    pub issue_id: Option<IssueId>,
    pub comment_id: Option<CommentId>,
    pub uploader_type: ActorType,
    pub uploader_id: AnyId,
    pub filename: String,
    /// What the file's name says that it is.
    pub content_type: String,
    pub size_bytes: i64,
    /// Never changes, and needs a member's token.
    pub url: String,
    /// Needs no token, and works for at least 15 minutes. Do not store it.
    pub download_url: String,
    /// The address to put in Markdown.
    pub markdown_url: String,
    pub created_at: Timestamp,
}

impl Attachment {
    /// Whether a browser may show it. These formats cannot hold a script, as SVG can.
    pub fn is_picture(&self) -> bool {
        ["image/avif", "image/gif", "image/jpeg", "image/png", "image/webp"].contains(&&*self.content_type)
    }

    pub fn markdown(&self) -> String {
        let mut name = String::new();
        for character in self.filename.chars() {
            name.extend(r"\[]<>`*&".contains(character).then_some('\\'));
            name.push(character);
        }
        format!("!{}[{name}]({})", if self.is_picture() { "" } else { "file" }, self.markdown_url)
    }
}

/// The parts of an upload's form.
#[derive(Debug, ToSchema)]
pub struct UploadForm {
    #[schema(value_type = String, format = Binary)]
    pub file: Vec<u8>,
    /// An id or a key. Without it the file is deleted after a week, unless something comes to use it.
    pub issue_id: Option<String>,
    /// Attaches the file to this run's issue, or to its reply in a chat.
    pub task_id: Option<RunId>,
}

/// What a `download_url` carries in place of a token.
#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DownloadQuery {
    pub expires: Option<i64>,
    pub signature: Option<String>,
}
