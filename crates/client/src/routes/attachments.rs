use bytes::Bytes;
use futures_util::Stream;
use muster_api::*;
use reqwest::multipart::{Form, Part};
use reqwest::{Body, Method};

use crate::{Client, Result};

impl Client {
    /// `content` is a file or bytes, of `size` bytes. Without an `issue`, something must come to use it.
    pub async fn upload(
        &self,
        filename: &str,
        content: impl Into<Body>,
        size: u64,
        issue: Option<&str>,
    ) -> Result<Attachment> {
        let form = issue.into_iter().fold(Form::new(), |form, issue| form.text("issue_id", issue.to_owned()));
        let form = form.part("file", Part::stream_with_length(content, size).file_name(filename.to_owned()));
        self.parse(self.send(self.request(Method::POST, &[&"upload-file"]).multipart(form)).await?).await
    }

    pub async fn attachments(&self, issue: &str) -> Result<Vec<Attachment>> {
        self.get(&[&"issues", &issue, &"attachments"], &()).await
    }

    pub async fn attachment(&self, id: AttachmentId) -> Result<Attachment> {
        self.get(&[&"attachments", &id], &()).await
    }

    pub async fn attachment_content(
        &self,
        id: AttachmentId,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        self.download(self.request(Method::GET, &[&"attachments", &id, &"content"])).await
    }

    pub async fn delete_attachment(&self, id: AttachmentId) -> Result<()> {
        self.delete(&[&"attachments", &id]).await
    }
}
