-- The schema of ../sqlite, where the columns are explained. Each migration has the same number on both.
-- Names are compared bytewise ("C"), as SQLite does it: the chats within a chat are found by range.

CREATE TABLE sessions (
    id         BIGINT PRIMARY KEY,
    chat       TEXT COLLATE "C" NOT NULL,
    platform   TEXT COLLATE "C" NOT NULL,
    revision   BIGINT NOT NULL,
    title      TEXT,
    model      TEXT COLLATE "C",
    person     TEXT,
    goal       TEXT,
    goal_state TEXT,
    awaits     TEXT,
    asks       BOOLEAN NOT NULL,
    approved   TEXT NOT NULL,
    deadline   BIGINT,
    created_at BIGINT NOT NULL,
    left_at    BIGINT
);
CREATE UNIQUE INDEX sessions_current ON sessions (chat) WHERE left_at IS NULL;
CREATE INDEX sessions_by_chat ON sessions (chat, id);
CREATE INDEX sessions_by_platform ON sessions (platform, id);
CREATE INDEX sessions_by_revision ON sessions (revision);
CREATE INDEX sessions_asking ON sessions (id) WHERE asks;
CREATE INDEX sessions_by_goal_state ON sessions (goal_state, id) WHERE goal_state IS NOT NULL;
CREATE INDEX sessions_with_live_goals ON sessions (goal_state, id) WHERE goal_state IS NOT NULL AND left_at IS NULL;
CREATE INDEX sessions_by_awaits ON sessions (awaits) WHERE awaits IS NOT NULL;
CREATE INDEX sessions_by_deadline ON sessions (deadline) WHERE deadline IS NOT NULL;

CREATE TABLE queue (
    id         BIGINT PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    post_id    TEXT NOT NULL,
    text       TEXT NOT NULL,
    files      TEXT NOT NULL,
    album      TEXT,
    scheduled  BOOLEAN NOT NULL,
    steers     BOOLEAN NOT NULL
);
CREATE INDEX queue_by_session ON queue (session_id, id);

CREATE TABLE turns (
    id         BIGINT PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    state      TEXT NOT NULL,
    began_at   BIGINT,
    ended_at   BIGINT
);
CREATE UNIQUE INDEX turns_open ON turns (session_id) WHERE ended_at IS NULL;

CREATE TABLE messages (
    id         BIGINT PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    body       TEXT NOT NULL,
    opens      TEXT,
    withdrawn  BOOLEAN NOT NULL DEFAULT FALSE,
    created_at BIGINT NOT NULL
);
CREATE INDEX messages_by_session ON messages (session_id, id);

CREATE TABLE goal_log (
    id         BIGINT PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    body       TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX goal_log_by_session ON goal_log (session_id, id);

CREATE TABLE signals (
    id     BIGINT PRIMARY KEY,
    source TEXT NOT NULL,
    body   TEXT NOT NULL
);

CREATE TABLE model_calls (
    id         BIGINT PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    purpose    TEXT COLLATE "C" NOT NULL,
    model      TEXT COLLATE "C" NOT NULL,
    input      BIGINT NOT NULL,
    cached     BIGINT NOT NULL,
    output     BIGINT NOT NULL,
    cost       BIGINT,
    estimated  BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX model_calls_by_session ON model_calls (session_id, id);
CREATE INDEX model_calls_by_time ON model_calls (created_at);

CREATE TABLE outbox (
    id         BIGINT PRIMARY KEY,
    chat       TEXT COLLATE "C" NOT NULL,
    text       TEXT NOT NULL,
    kind       TEXT NOT NULL,
    silent     BOOLEAN NOT NULL,
    state      TEXT NOT NULL,
    error      TEXT,
    held       BOOLEAN NOT NULL DEFAULT FALSE,
    post_id    TEXT,
    created_at BIGINT NOT NULL,
    sent_at    BIGINT
);
CREATE INDEX outbox_pending ON outbox (chat, id) WHERE state = 'pending';
CREATE INDEX outbox_errors ON outbox (chat, id) WHERE error IS NOT NULL;
CREATE INDEX outbox_log ON outbox (chat, id) WHERE state = 'logged';

CREATE TABLE outbox_files (
    piece_id BIGINT PRIMARY KEY REFERENCES outbox (id),
    content  BYTEA NOT NULL
);

CREATE TABLE jobs (
    id     BIGINT PRIMARY KEY,
    chat   TEXT COLLATE "C" NOT NULL,
    task   TEXT NOT NULL,
    text   TEXT NOT NULL,
    rule   TEXT NOT NULL,
    due_at BIGINT
);
CREATE INDEX jobs_by_chat ON jobs (chat, id);

CREATE TABLE memories (
    id     BIGINT PRIMARY KEY,
    person TEXT NOT NULL,
    text   TEXT NOT NULL
);
CREATE INDEX memories_by_person ON memories (person, id);

CREATE TABLE reply_windows (
    chat      TEXT COLLATE "C" PRIMARY KEY,
    closes_at BIGINT NOT NULL,
    knocked   BOOLEAN NOT NULL
);

CREATE TABLE meters (
    platform TEXT COLLATE "C" NOT NULL,
    day      BIGINT NOT NULL,
    used     BIGINT NOT NULL,
    PRIMARY KEY (platform, day)
);

CREATE TABLE seen_events (
    platform TEXT COLLATE "C" NOT NULL,
    key      TEXT COLLATE "C" NOT NULL,
    seen_at  BIGINT NOT NULL,
    PRIMARY KEY (platform, key)
);

CREATE TABLE cursors (
    platform TEXT COLLATE "C" NOT NULL,
    name     TEXT NOT NULL,
    value    TEXT NOT NULL,
    PRIMARY KEY (platform, name)
);

CREATE TABLE pairing_requests (
    code       TEXT PRIMARY KEY,
    platform   TEXT COLLATE "C" NOT NULL,
    user_id    TEXT COLLATE "C" NOT NULL,
    name       TEXT NOT NULL,
    chat       TEXT COLLATE "C" NOT NULL,
    expires_at BIGINT NOT NULL,
    UNIQUE (platform, user_id)
);

CREATE TABLE paired_users (
    platform  TEXT COLLATE "C" NOT NULL,
    user_id   TEXT COLLATE "C" NOT NULL,
    name      TEXT NOT NULL,
    paired_at BIGINT NOT NULL,
    PRIMARY KEY (platform, user_id)
);
