-- The browsers that are signed in to the dashboard.
CREATE TABLE sign_ins (
    id         TEXT   PRIMARY KEY,
    -- A fingerprint of the HTTP token under which the browser signed in.
    issuer     TEXT   NOT NULL,
    -- A keyed hash of the browser's secret. The secret itself is never stored.
    digest     TEXT   NOT NULL UNIQUE,
    browser    TEXT   NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
