-- The replies to creating calls that carried an Idempotency-Key.
CREATE TABLE replies (
    -- Of the caller, the workspace and the key.
    hash BYTEA PRIMARY KEY,
    request_hash BYTEA NOT NULL,
    created_at BIGINT NOT NULL,
    sealed_reply BYTEA NOT NULL
);
CREATE INDEX replies_by_age ON replies (created_at);
