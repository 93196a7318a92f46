
-- The index holds every change up to this event. Its own tables differ between the databases.
CREATE TABLE search_progress (
    workspace_id BYTEA PRIMARY KEY,
    seq BIGINT NOT NULL
);
