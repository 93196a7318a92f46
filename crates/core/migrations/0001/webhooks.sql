CREATE TABLE webhooks (
    id BYTEA PRIMARY KEY,
    workspace_id BYTEA NOT NULL,
    name TEXT NOT NULL,
    sealed_url BYTEA NOT NULL,
    filters TEXT NOT NULL,
    project_id BYTEA,
    enabled BOOLEAN NOT NULL,
    pause_reason TEXT,
    -- It has queued the log's events up to here.
    seen_seq BIGINT NOT NULL,
    -- Set while a replica is sending for it.
    leased_until BIGINT,
    last_attempt_at BIGINT,
    last_success_at BIGINT,
    last_error TEXT,
    sealed_secret BYTEA NOT NULL,
    -- It signs too, for a day after `rotated_at`.
    sealed_former_secret BYTEA,
    rotated_at BIGINT,
    created_by BYTEA NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);

CREATE TABLE outbound_deliveries (
    id BYTEA PRIMARY KEY,
    webhook_id BYTEA NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE,
    -- Counts a webhook's deliveries in the order in which they were queued.
    number BIGINT NOT NULL,
    message_id TEXT NOT NULL,
    event_type TEXT NOT NULL,
    seq BIGINT,
    -- A ping or a redelivery.
    by_hand BOOLEAN NOT NULL,
    attempts INTEGER NOT NULL,
    -- Set while it is pending.
    next_attempt_at BIGINT,
    delivered BOOLEAN NOT NULL,
    last_attempt TEXT,
    created_at BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE UNIQUE INDEX deliveries_of_webhook ON outbound_deliveries (webhook_id, number);
CREATE INDEX pending_deliveries ON outbound_deliveries (webhook_id, next_attempt_at);
