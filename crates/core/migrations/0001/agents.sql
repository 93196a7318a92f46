CREATE TABLE machines (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    daemon_id BYTEA NOT NULL,
    owner_id BYTEA NOT NULL REFERENCES users (id),
    name TEXT NOT NULL,
    device_info TEXT NOT NULL,
    daemon_version TEXT NOT NULL,
    max_concurrent INTEGER NOT NULL,
    hold TEXT,
    -- Names the one open link that may claim runs.
    link_id BYTEA,
    last_seen_at BIGINT,
    removed BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (workspace_id, daemon_id)
);

CREATE TABLE runtimes (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    machine_id BYTEA NOT NULL REFERENCES machines (id),
    key TEXT NOT NULL,
    provider TEXT NOT NULL,
    name TEXT NOT NULL,
    custom_name TEXT,
    version TEXT NOT NULL,
    installed BOOLEAN NOT NULL,
    visibility TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    UNIQUE (machine_id, key)
);
CREATE INDEX runtimes_of_workspace ON runtimes (workspace_id);

CREATE TABLE agents (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    owner_id BYTEA NOT NULL REFERENCES users (id),
    runtime_id BYTEA NOT NULL REFERENCES runtimes (id),
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    description TEXT NOT NULL,
    model TEXT NOT NULL,
    thinking_level TEXT NOT NULL,
    max_concurrent INTEGER NOT NULL,
    strict_sandbox BOOLEAN NOT NULL,
    invocation_targets TEXT NOT NULL,
    sealed_env BYTEA,
    env_key_count INTEGER NOT NULL,
    archived_at BIGINT,
    archived_by BYTEA,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    instructions TEXT NOT NULL,
    UNIQUE (workspace_id, name_key)
);
