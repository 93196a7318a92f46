CREATE TABLE events (
    workspace_id BYTEA NOT NULL,
    seq BIGINT NOT NULL,
    subject_type TEXT NOT NULL,
    subject_id BYTEA NOT NULL,
    action TEXT NOT NULL,
    details TEXT NOT NULL,
    issue_id BYTEA,
    actor_type TEXT NOT NULL,
    actor_id BYTEA,
    -- The run whose token did it.
    run_id BYTEA,
    -- The lowest role that may see it.
    audience TEXT NOT NULL,
    -- The one person who may see it, if it is private.
    recipient_id BYTEA,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (workspace_id, seq)
);
CREATE INDEX events_of_issue ON events (issue_id, seq) WHERE issue_id IS NOT NULL;
CREATE INDEX events_for_audit ON events (workspace_id, seq) WHERE audience = 'admin';
