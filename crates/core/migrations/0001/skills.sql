-- `name`, `description` and `digest` repeat those of the current version.
CREATE TABLE skills (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL REFERENCES workspaces (id),
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    description TEXT NOT NULL,
    version INTEGER NOT NULL,
    digest TEXT NOT NULL,
    config TEXT NOT NULL,
    source TEXT,
    created_by BYTEA NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    UNIQUE (workspace_id, name_key)
);

CREATE TABLE skill_versions (
    skill_id BYTEA NOT NULL REFERENCES skills (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    cause TEXT NOT NULL,
    restored_from INTEGER,
    created_by BYTEA NOT NULL,
    created_at BIGINT NOT NULL,
    -- The name, the description, and each file's path, mode and hash.
    manifest TEXT NOT NULL,
    PRIMARY KEY (skill_id, number)
);

-- A file's bytes, once for all the versions that have them.
CREATE TABLE skill_blobs (
    skill_id BYTEA NOT NULL REFERENCES skills (id) ON DELETE CASCADE,
    hash TEXT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (skill_id, hash)
);

CREATE TABLE agent_skills (
    agent_id BYTEA NOT NULL REFERENCES agents (id) ON DELETE CASCADE,
    skill_id BYTEA NOT NULL REFERENCES skills (id) ON DELETE CASCADE,
    enabled BOOLEAN NOT NULL,
    PRIMARY KEY (agent_id, skill_id)
);
CREATE INDEX agents_of_skill ON agent_skills (skill_id);
