ALTER TABLE model_calls ADD COLUMN cache_writes BIGINT NOT NULL DEFAULT 0;
ALTER TABLE model_calls ADD COLUMN partly_priced BOOLEAN NOT NULL DEFAULT FALSE;

CREATE TABLE deleted_usage (
    period_start  BIGINT NOT NULL,
    platform      TEXT COLLATE "C" NOT NULL,
    purpose       TEXT COLLATE "C" NOT NULL,
    model         TEXT COLLATE "C" NOT NULL,
    calls         BIGINT NOT NULL,
    input         BIGINT NOT NULL,
    cached        BIGINT NOT NULL,
    cache_writes  BIGINT NOT NULL,
    output        BIGINT NOT NULL,
    cost          BIGINT,
    partly_priced BOOLEAN NOT NULL,
    estimated     BOOLEAN NOT NULL,
    PRIMARY KEY (period_start, platform, purpose, model)
);
