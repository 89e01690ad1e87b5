-- A goal is a row of its own, and is kept after it has been cleared or replaced.
CREATE TABLE goals (
    id         INTEGER PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    body       TEXT   NOT NULL, -- JSON
    state      TEXT   NOT NULL, -- the state's name, so that an index can find it
    awaits     TEXT,            -- likewise, the kind of thing that the goal waits for
    folder     TEXT,            -- likewise, its folder's path with a slash at the end
    created_at BIGINT NOT NULL,
    closed_at  BIGINT           -- NULL for the session's standing goal
);
CREATE UNIQUE INDEX goals_standing ON goals (session_id) WHERE closed_at IS NULL;
CREATE INDEX goals_by_session ON goals (session_id, id);
CREATE INDEX goals_by_state ON goals (state, session_id) WHERE closed_at IS NULL;
CREATE INDEX goals_by_awaits ON goals (awaits) WHERE awaits IS NOT NULL;

-- A goal's JSON begins with {"id": and its id. JSON is edited as text here, since PostgreSQL's own
-- functions refuse the escape of a NUL. A pattern with a bare quote can't match inside a string.
INSERT INTO goals (id, session_id, body, state, awaits, created_at)
SELECT CAST(substr(goal, 7, instr(goal, ',') - 7) AS BIGINT), id, goal, goal_state, awaits, created_at
FROM sessions WHERE goal IS NOT NULL;
UPDATE goals SET created_at = COALESCE((
    SELECT m.created_at FROM messages m WHERE m.session_id = goals.session_id AND m.id > goals.id
    ORDER BY m.id LIMIT 1
), created_at);

DROP INDEX sessions_by_awaits;
ALTER TABLE sessions DROP COLUMN goal;
ALTER TABLE sessions DROP COLUMN awaits;
CREATE INDEX sessions_set_aside ON sessions (id) WHERE goal_state <> 'achieved' AND left_at IS NOT NULL;
-- The JSON of a long message that waits for its rest.
ALTER TABLE sessions ADD COLUMN paste TEXT;
-- The JSON of the notes that the model has yet to be given.
ALTER TABLE sessions ADD COLUMN notes TEXT;

-- What people did to a goal.
CREATE TABLE goal_actions (
    id         INTEGER PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    goal_id    BIGINT NOT NULL,
    person     TEXT,            -- NULL for the agent or a job
    body       TEXT   NOT NULL, -- JSON
    created_at BIGINT NOT NULL
);
CREATE INDEX goal_actions_by_session ON goal_actions (session_id, id);

-- Rows name their goal. No goal_id is a foreign key, since retention may delete a goal before its rows.
ALTER TABLE goal_log RENAME TO verdicts;
ALTER TABLE verdicts ADD COLUMN goal_id BIGINT;
UPDATE verdicts SET goal_id = g.id FROM goals g WHERE g.session_id = verdicts.session_id AND g.id < verdicts.id;
DROP INDEX goal_log_by_session;
CREATE INDEX verdicts_by_session ON verdicts (session_id, id);
CREATE INDEX verdicts_by_goal ON verdicts (goal_id, id);

-- The rows of a goal are those after it and, if it is achieved, before its last verdict.
CREATE TABLE goal_spans AS
SELECT g.id AS goal_id, g.session_id, v.id AS last_id
FROM goals g LEFT JOIN verdicts v
ON g.state = 'achieved' AND v.id = (SELECT MAX(id) FROM verdicts WHERE goal_id = g.id);
CREATE INDEX goal_spans_by_session ON goal_spans (session_id);

ALTER TABLE model_calls ADD COLUMN goal_id BIGINT;
UPDATE model_calls SET goal_id = g.goal_id FROM goal_spans g
WHERE g.session_id = model_calls.session_id AND model_calls.id BETWEEN g.goal_id AND COALESCE(g.last_id, model_calls.id);

ALTER TABLE messages ADD COLUMN goal_id BIGINT;
ALTER TABLE messages ADD COLUMN turn_id BIGINT;
-- The JSON of who wrote a message in the user's role. It is NULL for a person, and for other roles.
ALTER TABLE messages ADD COLUMN origin TEXT;
UPDATE messages SET goal_id = g.goal_id FROM goal_spans g
WHERE g.session_id = messages.session_id AND messages.id BETWEEN g.goal_id AND COALESCE(g.last_id, messages.id);
UPDATE messages SET turn_id = t.id FROM turns t
WHERE t.ended_at IS NULL AND t.session_id = messages.session_id AND t.id < messages.id;
UPDATE messages SET origin = '"continuation"' WHERE body LIKE '{"role":"user","text":"[Continuing toward your standing goal]%';
UPDATE messages SET origin = '"summary"' WHERE body LIKE '{"role":"user","text":"[The conversation so far has been replaced%';
UPDATE messages SET origin = '"job"' WHERE body LIKE '{"role":"user","text":"[A job that was scheduled in this chat is due%';
CREATE INDEX messages_by_goal ON messages (goal_id, id) WHERE goal_id IS NOT NULL;
CREATE INDEX messages_opening_contexts ON messages (session_id, id) WHERE opens = 'context';

-- A turn's phase becomes a stage, and the turn names the goal that pays for it.
ALTER TABLE turns ADD COLUMN goal_id BIGINT;
UPDATE turns SET goal_id = g.id FROM goals g
WHERE g.session_id = turns.session_id AND g.id < turns.id AND turns.state LIKE '%"on_budget":true%';
UPDATE turns SET state = replace(state, '},"for_goal"', '}},"for_goal"') WHERE state LIKE '%"phase":{"awaiting_approval"%';
UPDATE turns SET state = replace(replace(replace(replace(replace(replace(replace(replace(state,
    '"phase":"running"', '"stage":{"work":"ready"}'),
    '"phase":"approved"', '"stage":{"work":"approved"}'),
    '"phase":"in_tool"', '"stage":{"work":"in_tool"}'),
    '"phase":{"awaiting_approval"', '"stage":{"work":{"awaiting_approval"'),
    '"phase":"compacting"', '"stage":"compact"'),
    '"phase":{"receiving"', '"stage":{"receive"'),
    '"phase":{"judging"', '"stage":{"judge"'),
    '"phase":{"checking"', '"stage":{"check"');
UPDATE turns SET state = replace(replace(replace(replace(state,
    '"is_scheduled":false', '"origin":"person"'),
    '"is_scheduled":true', '"origin":"job"'),
    '"on_budget":false', '"goal":null,"may_overspend":false'),
    '"on_budget":true', '"goal":' || COALESCE(CAST(goal_id AS TEXT), 'null') || ',"may_overspend":false');

-- A piece belongs to that session of its chat which was last spoken in, or begun, before it.
ALTER TABLE outbox ADD COLUMN session_id BIGINT;
ALTER TABLE outbox ADD COLUMN goal_id BIGINT;
-- The piece is a part of a reply other than its first.
ALTER TABLE outbox ADD COLUMN continues BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE outbox SET session_id = (
    SELECT id FROM (
        SELECT s.id, COALESCE((SELECT MAX(m.id) FROM messages m WHERE m.session_id = s.id AND m.id < outbox.id), s.id) AS last
        FROM sessions s
        WHERE s.chat = outbox.chat AND s.id < outbox.id AND (s.left_at IS NULL OR s.left_at >= outbox.created_at)
    ) AS candidates ORDER BY last DESC LIMIT 1
);
-- The receipt is posted just after the last verdict.
UPDATE outbox SET goal_id = g.goal_id FROM goal_spans g
WHERE g.session_id = outbox.session_id AND g.goal_id < outbox.id AND (g.last_id IS NULL OR outbox.id < g.last_id
    OR outbox.text LIKE '✓ Goal achieved%');
UPDATE outbox SET kind = '{' || kind || ':"' || CASE
    WHEN text LIKE '⊙ Goal set%' THEN 'goal_set'
    WHEN text LIKE '⊙ Goal:%' THEN 'goal_status'
    WHEN text LIKE '↻ Continuing%' THEN 'goal_continuing'
    WHEN text LIKE '⏳ Goal waiting%' THEN 'goal_waiting'
    WHEN text LIKE '▶ Goal%' THEN 'goal_woke'
    WHEN text LIKE '⏸ Goal paused%' THEN 'goal_paused'
    WHEN text LIKE '⛔ Goal blocked%' THEN 'goal_blocked'
    WHEN text LIKE '✓ Goal achieved%' THEN 'goal_achieved'
    WHEN text LIKE '⚠%' THEN 'warning'
    ELSE 'info'
END || '"}' WHERE kind IN ('"notice"', '"urgent"');
CREATE INDEX outbox_log_by_session ON outbox (session_id, id) WHERE state = 'logged';
DROP TABLE goal_spans;

-- A job from before this migration may hold checks that nobody was asked about.
ALTER TABLE jobs ADD COLUMN approved BOOLEAN NOT NULL DEFAULT FALSE;
-- The JSON of the command that decides whether a run does anything, with its last result.
ALTER TABLE jobs ADD COLUMN gate TEXT;
-- The time at which a job was next due when it was stopped.
ALTER TABLE jobs ADD COLUMN was_due_at BIGINT;

-- What was kept in seen_events and cursors under the names of no platform gets tables of its own.

-- The keys with which the API's callers make a message safe to send twice.
CREATE TABLE idempotency_keys (
    chat    TEXT   NOT NULL,
    key     TEXT   NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (chat, key)
) WITHOUT ROWID;
INSERT INTO idempotency_keys
SELECT substr(key, 1, instr(key, char(10)) - 1), substr(key, instr(key, char(10)) + 1), seen_at
FROM seen_events WHERE platform = 'owner';

-- The last day on which each chat was told that its platform's daily cap is reached.
CREATE TABLE cap_notices (
    chat TEXT   PRIMARY KEY,
    day  BIGINT NOT NULL
) WITHOUT ROWID;
INSERT INTO cap_notices
SELECT substr(key, 1, length(key) - 21), MAX(seen_at) / 86400000 * 86400000
FROM seen_events WHERE platform = 'meter' GROUP BY 1;
DELETE FROM seen_events WHERE platform IN ('owner', 'meter', 'schedule');

-- The chat that each answer of the OpenAI endpoint can be continued in.
CREATE TABLE bookmarks (
    mark TEXT PRIMARY KEY,
    chat TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO bookmarks SELECT name, value FROM cursors WHERE platform = 'owner';

-- What `tenax import hermes` has brought over, so that it brings nothing twice.
CREATE TABLE imports (
    thing   TEXT PRIMARY KEY,
    version TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO imports SELECT name, value FROM cursors WHERE platform = 'import hermes';

-- One row, with the latest time that pruning believes, as RFC 3339 text.
CREATE TABLE pruning (
    id           INTEGER PRIMARY KEY CHECK (id = 1),
    trusted_time TEXT NOT NULL
);
INSERT INTO pruning SELECT 1, value FROM cursors WHERE platform = 'pruning';

-- A row is written here and deleted again, to find out whether a full disk has room once more.
CREATE TABLE ballast (
    noise TEXT NOT NULL
);
DELETE FROM cursors WHERE platform IN ('owner', 'import hermes', 'pruning', 'store');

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

-- The session that started this one. A child is never its chat's current session.
ALTER TABLE sessions ADD COLUMN parent_id BIGINT;
CREATE INDEX sessions_by_parent ON sessions (parent_id) WHERE parent_id IS NOT NULL;
-- The JSON of the folders that /cd chose and that /share gave.
ALTER TABLE sessions ADD COLUMN folders TEXT;
-- The folder of which the chat has been told that it can't be recorded.
ALTER TABLE sessions ADD COLUMN unrecorded TEXT;
-- The git repository that the session's goal has to itself for now.
ALTER TABLE sessions ADD COLUMN repository TEXT;
CREATE UNIQUE INDEX sessions_by_repository ON sessions (repository) WHERE repository IS NOT NULL;

-- A call that can write, with the snapshots of its folder before and after it.
CREATE TABLE checkpoints (
    id         INTEGER PRIMARY KEY,
    session_id BIGINT  NOT NULL REFERENCES sessions (id),
    turn_id    BIGINT  NOT NULL,
    goal_id    BIGINT,
    body       TEXT    NOT NULL, -- JSON
    is_open    BOOLEAN NOT NULL, -- the snapshot after the call has yet to be taken
    created_at BIGINT  NOT NULL
);
CREATE INDEX checkpoints_by_session ON checkpoints (session_id, id);
CREATE INDEX checkpoints_open ON checkpoints (id) WHERE is_open;

-- A goal's folder as it was at the goal's start.
CREATE TABLE baselines (
    goal_id    INTEGER PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    body       TEXT   NOT NULL -- JSON
);

-- Each session's last rollback: its plan, or its report once it is over.
CREATE TABLE rollbacks (
    session_id INTEGER PRIMARY KEY REFERENCES sessions (id),
    turn_id    BIGINT NOT NULL,
    body       TEXT   NOT NULL -- JSON
);

-- The JSON of who set a job, or wrote a waiting message. NULL stands for the owner at the terminal.
ALTER TABLE jobs ADD COLUMN author TEXT;
ALTER TABLE queue ADD COLUMN author TEXT;
-- Likewise for a message that opens a turn.
ALTER TABLE messages ADD COLUMN author TEXT;

-- Work in a private chat is its person's, and work in a webhook's chat is its route's. In a group nobody knows whose it is.
CREATE TABLE authors AS
SELECT id AS session_id, chat, left_at, CASE
    WHEN platform = 'webhook' THEN '{"person":' || json_quote(substr(chat, 1, instr(chat || '/', '/') - 1)) || ',"role":"route"}'
    ELSE '{"person":' || json_quote(person) || ',"role":"owner"}'
END AS author
FROM sessions WHERE platform = 'webhook' OR person IS NOT NULL;
UPDATE goals SET body = '{"author":' || a.author || ',' || substr(body, 2) FROM authors a WHERE a.session_id = goals.session_id;
UPDATE turns SET state = '{"author":' || a.author || ',' || substr(state, 2) FROM authors a
WHERE a.session_id = turns.session_id AND turns.ended_at IS NULL;
UPDATE queue SET author = a.author FROM authors a WHERE a.session_id = queue.session_id;
UPDATE jobs SET author = a.author FROM authors a WHERE a.chat = jobs.chat AND a.left_at IS NULL;
DROP TABLE authors;

-- A declined request stays until it expires, so that its stranger gets no new code before then.
ALTER TABLE pairing_requests ADD COLUMN declined BOOLEAN NOT NULL DEFAULT FALSE;

-- The owners that the config does not name. Anybody else who is admitted is a member.
CREATE TABLE owners (
    person    TEXT    PRIMARY KEY,
    inherited BOOLEAN NOT NULL -- they had all rights before there were roles, or in Hermes
) WITHOUT ROWID;
INSERT INTO owners SELECT platform || ':' || user_id, TRUE FROM paired_users;

-- What the next start of the daemon has to do, because only it can read the config.
CREATE TABLE chores (
    name TEXT PRIMARY KEY
) WITHOUT ROWID;
INSERT INTO chores SELECT 'inherit owners' WHERE EXISTS (SELECT 1 FROM sessions) OR EXISTS (SELECT 1 FROM cursors);

-- What each person or route has spent on the last day on which they spent anything.
CREATE TABLE daily_spending (
    person TEXT    PRIMARY KEY,
    day    TEXT    NOT NULL, -- in the configured time zone
    tokens BIGINT  NOT NULL,
    cost   BIGINT  NOT NULL,
    told   BOOLEAN NOT NULL  -- the owners have been told that the limit is reached
) WITHOUT ROWID;

-- A goal has a number among its chat's goals. One that is set again after it was replaced keeps its number.
ALTER TABLE goals ADD COLUMN chat TEXT NOT NULL DEFAULT '';
ALTER TABLE goals ADD COLUMN number BIGINT NOT NULL DEFAULT 0;
-- It has stopped short, and not because a person asked it to.
ALTER TABLE goals ADD COLUMN needs_person BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE goals SET chat = n.chat, number = n.number, body = '{"number":' || n.number || ',' || substr(body, 2),
    needs_person = state = 'blocked' OR body LIKE '%"state":{"paused":{%'
FROM (
    SELECT g.id, s.chat, ROW_NUMBER() OVER (PARTITION BY s.chat ORDER BY g.id) AS number
    FROM goals g JOIN sessions s ON s.id = g.session_id
) AS n WHERE n.id = goals.id;
CREATE INDEX goals_by_number ON goals (chat, number);
CREATE INDEX goals_needing_person ON goals (session_id) WHERE needs_person AND closed_at IS NULL;

-- The goals that wait in a chat. A chat whose line is empty has no row.
CREATE TABLE lines (
    chat         TEXT    PRIMARY KEY,
    body         TEXT    NOT NULL, -- JSON
    needs_person BOOLEAN NOT NULL  -- one of its goals could not start
) WITHOUT ROWID;

-- All that is needed to set a goal that waits in a line.
CREATE TABLE goal_requests (
    id   INTEGER PRIMARY KEY,
    body TEXT NOT NULL -- JSON
);

-- The JSON of what a child session is for.
ALTER TABLE sessions ADD COLUMN assignment TEXT;
-- The level of reasoning that /reasoning chose.
ALTER TABLE sessions ADD COLUMN effort TEXT;
-- What the chat is told just before a job's reply.
ALTER TABLE queue ADD COLUMN heading TEXT;

-- The terms by which a message is found, with spaces between them.
CREATE TABLE search (
    id    INTEGER PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
    terms TEXT NOT NULL
);
CREATE VIRTUAL TABLE search_index USING fts5 (
    terms, content = search, content_rowid = id, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0
);
-- Otherwise a deleted message's words stay in the index.
INSERT INTO search_index (search_index, rank) VALUES ('secure-delete', 1);
CREATE TRIGGER search_inserted AFTER INSERT ON search BEGIN
    INSERT INTO search_index (rowid, terms) VALUES (new.id, new.terms);
END;
CREATE TRIGGER search_deleted AFTER DELETE ON search BEGIN
    INSERT INTO search_index (search_index, rowid, terms) VALUES ('delete', old.id, old.terms);
END;
CREATE TRIGGER search_updated AFTER UPDATE ON search BEGIN
    INSERT INTO search_index (search_index, rowid, terms) VALUES ('delete', old.id, old.terms);
    INSERT INTO search_index (rowid, terms) VALUES (new.id, new.terms);
END;

-- The time at which the session's newest turn was opened.
ALTER TABLE sessions ADD COLUMN used_at BIGINT NOT NULL DEFAULT 0;
UPDATE sessions SET used_at = COALESCE(
    (SELECT m.created_at FROM messages m WHERE m.session_id = sessions.id ORDER BY m.id DESC LIMIT 1), created_at
);
CREATE INDEX sessions_by_use ON sessions (used_at, id);

-- The first words of a piece for a platform, without its markup.
ALTER TABLE outbox ADD COLUMN gist TEXT;

-- What has happened in a session that no model is told of.
CREATE TABLE incidents (
    id         INTEGER PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    goal_id    BIGINT,
    body       TEXT   NOT NULL, -- JSON
    created_at BIGINT NOT NULL
);
CREATE INDEX incidents_by_session ON incidents (session_id, id);

-- The content of the images that a session's messages refer to, in base64 and in parts.
CREATE TABLE image_parts (
    id         INTEGER PRIMARY KEY,
    session_id BIGINT NOT NULL REFERENCES sessions (id),
    key        TEXT   NOT NULL,
    part       BIGINT NOT NULL, -- from 0
    created_at BIGINT NOT NULL,
    base64     TEXT   NOT NULL
);
CREATE UNIQUE INDEX image_parts_by_key ON image_parts (session_id, key, part);
-- An image that lay in its message becomes one part, under the message's id.
INSERT INTO image_parts
SELECT id, session_id, CAST(id AS TEXT), 0, created_at, rtrim(substr(body, instr(body, '"base64":"') + 10), '"}')
FROM messages WHERE body LIKE '{"role":"image",%"base64":"%';
UPDATE messages
SET body = substr(body, 1, instr(body, '"base64":"') - 1) || '"key":"' || p.key || '","size":' || length(p.base64) || '}'
FROM image_parts p WHERE p.id = messages.id;

-- What a model is sent in the place of a message that has been trimmed.
CREATE TABLE trimmed_messages (
    id   INTEGER PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
    body TEXT NOT NULL -- JSON
);
