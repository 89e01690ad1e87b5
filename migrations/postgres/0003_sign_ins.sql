CREATE TABLE sign_ins (
    id         TEXT COLLATE "C" PRIMARY KEY,
    issuer     TEXT NOT NULL,
    digest     TEXT COLLATE "C" NOT NULL UNIQUE,
    browser    TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
