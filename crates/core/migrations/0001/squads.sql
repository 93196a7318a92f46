CREATE TABLE squads (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    leader_id BYTEA NOT NULL REFERENCES agents (id),
    creator_id BYTEA NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    avatar_url TEXT,
    archived_at BIGINT,
    archived_by BYTEA,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    -- JSON, with the leader among them.
    members TEXT NOT NULL,
    instructions TEXT NOT NULL
);
CREATE INDEX squads_of_workspace ON squads (workspace_id);
