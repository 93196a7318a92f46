-- An issue's creator subscribes without a row.
CREATE TABLE subscribers (
    issue_id BYTEA NOT NULL,
    user_id BYTEA NOT NULL,
    user_type TEXT NOT NULL,
    workspace_id BYTEA NOT NULL,
    reason TEXT NOT NULL,
    -- False after an unsubscribe, which only a deliberate subscribe undoes.
    subscribed BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (issue_id, user_id)
);

CREATE TABLE inbox_entries (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    user_id BYTEA NOT NULL,
    issue_id BYTEA,
    -- In place of an issue: what it is about, and what it says.
    topic TEXT,
    wording TEXT,
    kind TEXT NOT NULL,
    need TEXT,
    actor_type TEXT NOT NULL,
    actor_id BYTEA,
    comment_id BYTEA,
    run_id BYTEA,
    unread BOOLEAN NOT NULL,
    archived BOOLEAN NOT NULL,
    snoozed_until BIGINT,
    -- When it is to be mailed, if it is still unread then.
    mail_at BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    UNIQUE (issue_id, user_id)
);
-- In the order of a folder, and with all that its counts read.
CREATE INDEX inbox_of_member ON inbox_entries
    (user_id, workspace_id, archived, (need IS NULL), updated_at DESC, id, snoozed_until, unread, need);
CREATE UNIQUE INDEX inbox_topics ON inbox_entries (workspace_id, topic, user_id) WHERE topic IS NOT NULL;
CREATE INDEX inbox_snoozed ON inbox_entries (snoozed_until) WHERE snoozed_until IS NOT NULL;
CREATE INDEX inbox_to_mail ON inbox_entries (mail_at) WHERE mail_at IS NOT NULL;

CREATE TABLE inbox_preferences (
    user_id BYTEA NOT NULL,
    workspace_id BYTEA NOT NULL,
    preferences TEXT NOT NULL,
    PRIMARY KEY (user_id, workspace_id)
);
