-- The search index: a disposable file for each store. A change to it, or to how text becomes terms, needs a new
-- FORMAT in src/search/index-file.ts.

-- name: tables
DROP TABLE IF EXISTS place;
DROP TABLE IF EXISTS entry;
DROP TABLE IF EXISTS posting;
DROP TABLE IF EXISTS term;
DROP TABLE IF EXISTS tally;
-- One row: how far the index has come.
CREATE TABLE place (
  -- The store's epoch and trust rules, and the last log row that was read.
  origin TEXT, seq INTEGER, mark TEXT,
  -- While the table is being read: the store's schema version, and the last key reached.
  scanning INTEGER, scanned,
  facts INTEGER NOT NULL DEFAULT 0, length INTEGER NOT NULL DEFAULT 0
);
INSERT INTO place DEFAULT VALUES;
-- Each fact that has not been replaced. Only a live one has a subject and terms.
CREATE TABLE entry (
  n INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  -- Why it would be reviewed.
  kind TEXT,
  confirmed REAL NOT NULL,
  expires REAL,
  expired INTEGER NOT NULL,
  text_hash INTEGER,
  subject_hash INTEGER,
  terms TEXT
);
CREATE INDEX entry_kind ON entry (kind, confirmed) WHERE kind IS NOT NULL;
CREATE INDEX entry_expires ON entry (expired, expires) WHERE expires IS NOT NULL;
CREATE INDEX entry_text ON entry (text_hash) WHERE text_hash IS NOT NULL;
CREATE INDEX entry_subject ON entry (subject_hash) WHERE subject_hash IS NOT NULL;
CREATE VIRTUAL TABLE posting USING fts5(terms, content = '', columnsize = 0, detail = none, tokenize = "ascii tokenchars '+'");
-- Counts that would otherwise cost a scan: the facts with each term, and those of each kind confirmed on each day.
CREATE TABLE term (term TEXT PRIMARY KEY, facts INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE tally (kind TEXT, day INTEGER, facts INTEGER NOT NULL, PRIMARY KEY (kind, day)) WITHOUT ROWID;
-- Uses that met a locked store. They outlast a rebuild.
CREATE TABLE IF NOT EXISTS waiting_use (id TEXT PRIMARY KEY, at TEXT NOT NULL) WITHOUT ROWID;

-- name: crossed
-- Facts whose expiry has passed since they were read, or lies ahead again because the clock was put right.
SELECT id FROM entry WHERE expired = 0 AND expires <= julianday('now')
UNION ALL
SELECT id FROM entry WHERE expired = 1 AND expires > julianday('now')

-- name: source_columns
-- What the index reads from a row `m` of the store.
CAST(m.id AS TEXT) AS id, coalesce(CAST(m.subject AS TEXT), '') AS subject, coalesce(CAST(m.fact AS TEXT), '') AS fact,
coalesce(CAST(m.source AS TEXT), '') AS source, {state m} AS state, coalesce({instant m.confirmed_at}, {instant m.created_at}, 0) AS confirmed,
{expiry m.expires_at} AS expires, {unreadable m.expires_at} AS unreadable,
(SELECT approved_by FROM memtend_fact WHERE memtend_fact.id = +m.id) AS approved_by, {untrusted m.source} AS untrusted,
m.expires_at IS NOT NULL AND EXISTS (SELECT 1 FROM memory WHERE superseded_by = m.id) AND NOT {pending m}
  AS has_predecessor

-- name: touched
-- The facts whose state the log rows after :after, up to :upto, may have changed: each row's own, its successor,
-- and its predecessors, which stay live behind any run of untrusted facts.
WITH RECURSIVE
  logged AS (SELECT id, iif(event IN ('hold', 'release'), NULL, other) AS other FROM memtend_log
    WHERE seq > :after AND seq <= :upto AND (event, changed) IS NOT ('update', 16)),
  behind(id, onward) AS (
    SELECT id, 1 FROM logged
    UNION
    SELECT CAST(m.id AS TEXT), {untrusted m.source} FROM behind JOIN memory AS m ON m.superseded_by = behind.id WHERE behind.onward)
SELECT CAST(id AS TEXT) FROM (SELECT id FROM behind UNION ALL SELECT other FROM logged) WHERE id IS NOT NULL

-- name: confirmed
-- The facts of which those rows changed only confirmed_at, as each night's check does. Their text need not be read.
SELECT json_group_object(CAST(m.id AS TEXT), coalesce({instant m.confirmed_at}, {instant m.created_at}, 0))
FROM memory AS m
WHERE m.id IN (SELECT id FROM memtend_log WHERE seq > :after AND seq <= :upto AND (event, changed) IS ('update', 16))

-- name: head
-- Where the store's log stands, and what it has at :seq. A copy of the store that went another way has another row there.
-- The id comes last, since an erase takes it out of the log.
SELECT (SELECT value FROM memtend_meta WHERE key = 'epoch') AS epoch, (SELECT coalesce(max(seq), 0) FROM memtend_log) AS seq,
  (SELECT at || event || quote(changed) || ' ' || iif(id IS NULL, '', quote(id)) FROM memtend_log WHERE seq = :seq) AS mark
