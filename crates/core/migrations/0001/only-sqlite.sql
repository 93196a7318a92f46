CREATE TABLE search_texts (
    id INTEGER PRIMARY KEY,
    workspace_id BLOB NOT NULL,
    number BIGINT NOT NULL,
    place BIGINT NOT NULL,
    closed BOOLEAN NOT NULL,
    issue_id BLOB NOT NULL,
    subject_id BLOB NOT NULL
);
CREATE INDEX search_texts_of_issue ON search_texts (issue_id, subject_id);
CREATE VIRTUAL TABLE search_terms USING fts5 (
    terms, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii'
);
CREATE TRIGGER forget_search_terms AFTER DELETE ON search_texts BEGIN
    DELETE FROM search_terms WHERE rowid = old.id;
END;
