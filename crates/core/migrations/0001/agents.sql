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
    draining BOOLEAN NOT NULL,
    unaccepted_profiles TEXT NOT NULL,
    -- Names the one open link that may claim runs.
    link_id BYTEA,
    last_seen_at BIGINT,
    removed BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (workspace_id, daemon_id)
);

CREATE TABLE profiles (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    display_name TEXT NOT NULL,
    protocol_family TEXT NOT NULL,
    command_name TEXT NOT NULL,
    description TEXT NOT NULL,
    fixed_args TEXT NOT NULL,
    enabled BOOLEAN NOT NULL,
    created_by BYTEA NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX profiles_of_workspace ON profiles (workspace_id);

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
    profile_id BYTEA,
    login TEXT NOT NULL,
    notice TEXT,
    holds TEXT NOT NULL,
    deleted BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    reserved_flags TEXT NOT NULL,
    models TEXT NOT NULL
);
CREATE UNIQUE INDEX runtimes_of_machine ON runtimes (machine_id, key) WHERE NOT deleted;
CREATE INDEX runtimes_of_workspace ON runtimes (workspace_id);

CREATE TABLE agents (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    owner_id BYTEA NOT NULL REFERENCES users (id),
    runtime_id BYTEA NOT NULL REFERENCES runtimes (id),
    placement TEXT NOT NULL,
    -- A digest of the model keys among its variables; empty if it uses its runtime's login.
    account TEXT NOT NULL,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    description TEXT NOT NULL,
    avatar_url TEXT,
    model TEXT NOT NULL,
    thinking_level TEXT NOT NULL,
    service_tier TEXT NOT NULL,
    custom_args TEXT NOT NULL,
    runtime_config TEXT NOT NULL,
    max_concurrent INTEGER NOT NULL,
    strict_sandbox BOOLEAN NOT NULL,
    requires_plan_approval BOOLEAN NOT NULL,
    read_only BOOLEAN NOT NULL,
    allowed_paths TEXT NOT NULL,
    invocation_targets TEXT NOT NULL,
    sealed_env BYTEA,
    env_key_count INTEGER NOT NULL,
    sealed_mcp BYTEA,
    mcp_count INTEGER NOT NULL,
    archived_at BIGINT,
    archived_by BYTEA,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    instructions TEXT NOT NULL,
    UNIQUE (workspace_id, name_key)
);

CREATE TABLE mcp_servers (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    name TEXT NOT NULL,
    transport TEXT NOT NULL,
    shared BOOLEAN NOT NULL,
    created_by BYTEA NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    -- All of it, as an address or an argument can hold a key too.
    sealed_config BYTEA NOT NULL,
    UNIQUE (workspace_id, name)
);

CREATE TABLE agent_mcp_servers (
    agent_id BYTEA NOT NULL REFERENCES agents (id) ON DELETE CASCADE,
    server_id BYTEA NOT NULL REFERENCES mcp_servers (id) ON DELETE CASCADE,
    enabled BOOLEAN NOT NULL,
    PRIMARY KEY (agent_id, server_id)
);
CREATE INDEX agents_of_mcp_server ON agent_mcp_servers (server_id);
