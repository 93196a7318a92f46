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
    content TEXT NOT NULL
);
CREATE INDEX comments_of_issue ON comments (issue_id, seq);
