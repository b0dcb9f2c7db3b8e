-- Making a mirror follow its store. A reading is staged in temporary tables, so that one that fails changes nothing.

-- name: staging
-- `silent` has the log's bit for each column that the store has no say in. `moved`: only its line differs.
DROP TABLE IF EXISTS temp.pulled;
DROP TABLE IF EXISTS temp.pulled_extra;
DROP TABLE IF EXISTS temp.kept;
DROP TABLE IF EXISTS temp.kept_file;
DROP TABLE IF EXISTS temp.gone;
CREATE TEMP TABLE pulled (
  key TEXT NOT NULL UNIQUE, id TEXT, version TEXT, file TEXT, line INTEGER, silent INTEGER, moved INTEGER,
  subject TEXT, fact TEXT, source TEXT, created_at TEXT, confirmed_at TEXT, expires_at TEXT, superseded_by TEXT);
CREATE TEMP TABLE pulled_extra (name TEXT, key TEXT, value, PRIMARY KEY (name, key)) WITHOUT ROWID;
CREATE TEMP TABLE kept (key TEXT NOT NULL);
CREATE TEMP TABLE kept_file (file TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TEMP TABLE gone (id TEXT PRIMARY KEY) WITHOUT ROWID;

-- name: keep_unchanged
INSERT INTO temp.kept SELECT r.key FROM json_each(?) AS j CROSS JOIN mirror_row AS r
WHERE r.key = j.key AND j.value = r.version || ' ' || coalesce(r.line, '')

-- name: find_gone
INSERT INTO temp.gone SELECT id FROM mirror_row AS r
WHERE key NOT IN (SELECT key FROM temp.kept) AND key NOT IN (SELECT key FROM temp.pulled)
  AND NOT EXISTS (SELECT 1 FROM temp.kept_file AS k WHERE k.file = r.file)

-- name: vanished
-- The rows that left the store although the mirror still wants them there.
SELECT id FROM temp.gone JOIN memory AS m USING (id)
WHERE :chains OR m.superseded_by IS NULL OR id NOT IN (SELECT id FROM mirror_change WHERE NOT parked)

-- name: sent_updates
SELECT c.id, c.changed, p.key FROM mirror_change AS c JOIN mirror_row AS r USING (id) JOIN temp.pulled AS p USING (key)
JOIN memory AS m ON m.id = c.id
WHERE c.sent AND NOT p.moved AND m.fact IS p.fact AND iif(:chains, m.superseded_by IS p.superseded_by, m.superseded_by IS NULL)
  AND (NOT c.changed & 16 OR p.silent & 16 OR NOT :carried & 16 OR m.confirmed_at IS p.confirmed_at
    OR abs({instant m.confirmed_at} - {instant p.confirmed_at}) <= 1)
  AND (NOT c.changed & 32 OR p.silent & 32 OR m.expires_at IS p.expires_at
    OR abs({expiry m.expires_at} - {expiry p.expires_at}) <= 1)

-- name: sent_inserts
SELECT c.id, m.fact FROM mirror_change AS c JOIN memory AS m USING (id)
WHERE c.sent AND c.id NOT IN (SELECT id FROM mirror_row)

-- name: name_new
-- A new row takes the store's id, unless the mirror has a fact of its own by that name.
UPDATE temp.pulled SET id = iif(
    EXISTS (SELECT 1 FROM memory WHERE memory.id = pulled.key) OR EXISTS (SELECT 1 FROM mirror_row AS r WHERE r.id = pulled.key),
    iif(:chains, key, key || '-' || lower(hex(randomblob(3)))), key)
WHERE id IS NULL

-- name: overtaken
-- The changes to facts that the store has changed meanwhile. A confirmation that never goes back loses nothing.
SELECT id FROM mirror_change WHERE (changed & ~16 OR changed & :carried) AND NOT parked
  AND (id IN (SELECT id FROM temp.pulled WHERE NOT moved AND id IN (SELECT id FROM mirror_row WHERE version <> ''))
    OR id IN (SELECT id FROM temp.pulled WHERE id NOT IN (SELECT id FROM mirror_row))
    OR id IN (VANISHED))

-- name: forget_changes
DELETE FROM mirror_change WHERE id IN (SELECT id FROM temp.gone) OR id IN (SELECT id FROM temp.pulled WHERE NOT moved)

-- name: update
-- A confirmation that the store can't hold stands until the text changes, or the store has a later one.
UPDATE memory AS m SET subject = p.subject, fact = p.fact, source = p.source,
  created_at = iif(p.silent & 8, m.created_at, p.created_at),
  confirmed_at = CASE WHEN p.silent & 16 THEN m.confirmed_at
    WHEN NOT :carried & 16 AND m.fact IS p.fact AND {instant m.confirmed_at} > coalesce({instant p.confirmed_at}, 0)
    THEN m.confirmed_at ELSE p.confirmed_at END,
  expires_at = iif(p.silent & 32, m.expires_at, p.expires_at),
  superseded_by = p.superseded_by
FROM temp.pulled AS p WHERE m.id = p.id AND NOT p.moved

-- name: insert
INSERT INTO memory (id, subject, fact, source, created_at, confirmed_at, expires_at, superseded_by)
SELECT id, subject, fact, source, iif(silent & 8, coalesce(confirmed_at, :now), created_at),
  iif(silent & 16, coalesce(created_at, :now), confirmed_at), expires_at, superseded_by
FROM temp.pulled AS p WHERE NOT moved AND NOT EXISTS (SELECT 1 FROM memory WHERE memory.id = p.id) ORDER BY p.rowid

-- name: extra_column
UPDATE memory AS m SET COLUMN = e.value FROM temp.pulled_extra AS e JOIN temp.pulled AS p USING (key)
WHERE e.name = ? AND m.id = p.id AND m.COLUMN IS NOT e.value

-- name: record
DELETE FROM mirror_row WHERE id IN (SELECT id FROM temp.gone);
REPLACE INTO mirror_row (key, id, version, file, line) SELECT key, id, version, file, line FROM temp.pulled ORDER BY key;
UPDATE mirror_change SET sent = 0 WHERE sent;
