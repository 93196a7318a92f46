CREATE TABLE comments (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    issue_id BYTEA NOT NULL,
    -- The number of the event that created it.
    seq BIGINT NOT NULL,
    author_type TEXT NOT NULL,
    author_id BYTEA NOT NULL,
    kind TEXT NOT NULL,
    parent_id BYTEA,
    -- The first comment of its thread, which may be itself.
    root_id BYTEA NOT NULL,
    run_id BYTEA,
    resolved_at BIGINT,
    resolved_by_type TEXT,
    resolved_by_id BYTEA,
    revision BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    reactions TEXT NOT NULL,
    question TEXT,
    receipts TEXT NOT NULL,
    content TEXT NOT NULL
);
CREATE INDEX comments_of_issue ON comments (issue_id, seq);
CREATE INDEX questions_of_issue ON comments (issue_id, seq) WHERE question IS NOT NULL;

CREATE TABLE attachments (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    issue_id BYTEA,
    comment_id BYTEA,
    chat_id BYTEA,
    uploader_type TEXT NOT NULL,
    uploader_id BYTEA NOT NULL,
    filename TEXT NOT NULL,
    content_type TEXT NOT NULL,
    size_bytes BIGINT NOT NULL,
    -- Signs this one file's download addresses.
    signing_key BYTEA NOT NULL,
    -- Set while nothing uses the file. Once past, the file is gone and waits to be swept.
    expires_at BIGINT,
    created_at BIGINT NOT NULL
);
CREATE INDEX attachments_of_issue ON attachments (issue_id) WHERE issue_id IS NOT NULL;
CREATE INDEX attachments_of_comment ON attachments (comment_id) WHERE comment_id IS NOT NULL;
CREATE INDEX attachments_of_chat ON attachments (chat_id) WHERE chat_id IS NOT NULL;
CREATE INDEX attachments_expiring ON attachments (expires_at) WHERE expires_at IS NOT NULL;
