CREATE TABLE users (
    id BYTEA PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT NOT NULL UNIQUE,
    profile_description TEXT NOT NULL,
    language TEXT,
    timezone TEXT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);

CREATE TABLE workspaces (
    id BYTEA PRIMARY KEY,
    name TEXT NOT NULL,
    slug TEXT NOT NULL UNIQUE,
    issue_prefix TEXT NOT NULL,
    former_prefixes TEXT NOT NULL,
    settings TEXT NOT NULL,
    repos TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    description TEXT NOT NULL,
    context TEXT NOT NULL
);

-- The row that a PostgreSQL transaction locks before it changes anything in the workspace.
CREATE TABLE counters (
    workspace_id BYTEA PRIMARY KEY REFERENCES workspaces (id),
    last_event BIGINT NOT NULL,
    last_issue BIGINT NOT NULL
);

CREATE TABLE members (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    user_id BYTEA NOT NULL REFERENCES users (id),
    role TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (user_id, workspace_id)
);
CREATE INDEX members_of_workspace ON members (workspace_id);

CREATE TABLE tokens (
    hash BYTEA PRIMARY KEY,
    id BYTEA NOT NULL,
    kind TEXT NOT NULL,
    user_id BYTEA NOT NULL REFERENCES users (id),
    workspace_id BYTEA,
    -- The run or machine that the token acts as.
    holder_id BYTEA,
    name TEXT NOT NULL,
    expires_at BIGINT,
    created_at BIGINT NOT NULL
);
CREATE INDEX tokens_of_user ON tokens (user_id, kind);
CREATE INDEX tokens_of_holder ON tokens (holder_id) WHERE holder_id IS NOT NULL;
