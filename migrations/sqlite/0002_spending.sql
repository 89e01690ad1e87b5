ALTER TABLE model_calls ADD COLUMN cache_writes BIGINT NOT NULL DEFAULT 0;
-- The call took several attempts, and `cost` leaves out those that had no price.
ALTER TABLE model_calls ADD COLUMN partly_priced BOOLEAN NOT NULL DEFAULT FALSE;

-- The sums of the model calls of deleted sessions. They are kept by quarter of an hour, because
-- a day begins at one of those in every time zone, and the configured zone may change.
CREATE TABLE deleted_usage (
    period_start  BIGINT  NOT NULL,
    platform      TEXT    NOT NULL,
    purpose       TEXT    NOT NULL,
    model         TEXT    NOT NULL,
    calls         BIGINT  NOT NULL,
    input         BIGINT  NOT NULL,
    cached        BIGINT  NOT NULL,
    cache_writes  BIGINT  NOT NULL,
    output        BIGINT  NOT NULL,
    cost          BIGINT,           -- NULL if no call had a price
    partly_priced BOOLEAN NOT NULL, -- some had, and some had not
    estimated     BOOLEAN NOT NULL,
    PRIMARY KEY (period_start, platform, purpose, model)
) WITHOUT ROWID;
