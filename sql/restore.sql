-- A restore into a store that is in use. `source` is the backup, made ready. KEY is the table's rowid, or its id;
-- STALE and FRESH select the rows of `memory` that only the store has, and only the backup.

-- name: differences
-- As the log spells them: 'insert' comes back, 'delete' was written since, 'update' returns to an earlier state.
DROP TABLE IF EXISTS temp.memtend_difference;
CREATE TEMP TABLE memtend_difference AS
SELECT OLD.KEY AS key, OLD.id, iif(NEW.id IS NULL, 'delete', 'update') AS event,
  iif(NEW.id IS NULL, NULL, {changed OLD}) AS changed, iif(NEW.id IS NULL, OLD.superseded_by, NEW.superseded_by) AS other
FROM (SELECT KEY, id, subject, fact, source, created_at, confirmed_at, expires_at, superseded_by FROM STALE) AS OLD
LEFT JOIN source.memory AS NEW ON NEW.id = OLD.id
WHERE NEW.id IS NULL OR {changed OLD}
UNION ALL
SELECT NULL, id, 'insert', NULL, superseded_by FROM (SELECT id, superseded_by FROM FRESH) AS NEW
WHERE NOT EXISTS (SELECT 1 FROM main.memory WHERE id = NEW.id)

-- name: list_leaving
-- Newer text under an id that stays goes to the trash too.
DELETE FROM temp.leaving;
INSERT INTO temp.leaving (key, id, reason)
SELECT key, id, 'restore' FROM temp.memtend_difference WHERE event = 'delete' OR changed & 2

-- name: note_links
-- So that `undo` of a fact written since replaces again what it had replaced. :before is the trash's last row so far.
INSERT OR IGNORE INTO memtend_trash_link (trash, id)
WITH RECURSIVE gone AS MATERIALIZED (
  SELECT seq, id, CAST(superseded_by AS TEXT) AS successor FROM memtend_trash AS t
  WHERE seq > :before AND NOT EXISTS (SELECT 1 FROM source.memory WHERE id = t.id)
), onward(id, trash, successor) AS (
  SELECT l.id, gone.seq, gone.successor FROM temp.memtend_relinked AS l JOIN gone ON gone.id = l.successor
  UNION
  SELECT onward.id, gone.seq, gone.successor FROM onward JOIN gone ON gone.id = onward.successor)
SELECT trash, id FROM onward

-- name: list_relinked
CREATE TEMP TABLE memtend_relinked AS
SELECT m.id, CAST(m.superseded_by AS TEXT) AS successor
FROM temp.memtend_difference AS d CROSS JOIN main.memory AS m ON m.KEY = d.key WHERE d.changed & 64

-- name: record
INSERT INTO main.memtend_log (id, event, changed, other, actor, action)
SELECT id, event, changed, other, :actor, 'restore' FROM temp.memtend_difference

-- name: marks
-- What is known of each fact goes back with it, but nothing is released: a fact whose text is unchanged stays approved
-- only if it is so on both sides, and it keeps the holds of both.
CREATE TEMP TABLE memtend_rewritten (id TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT OR IGNORE INTO temp.memtend_rewritten
SELECT id FROM temp.memtend_difference WHERE (event = 'insert' OR changed & 6) AND (PER_FACT);
CREATE TEMP TABLE memtend_mark AS
SELECT was.id, was.replaced_at, was.accepted,
  iif(now.approved_by IS NOT NULL OR was.id IN temp.memtend_rewritten, was.approved_by, NULL) AS approved_by
FROM source.memtend_fact AS was LEFT JOIN main.memtend_fact AS now USING (id)
WHERE EXISTS (SELECT 1 FROM source.memory WHERE id = was.id);
INSERT INTO main.memtend_log (id, event, other)
SELECT id, 'hold', 'untrusted' FROM main.memtend_fact AS now
WHERE approved_by IS NOT NULL AND id NOT IN (SELECT id FROM temp.memtend_mark WHERE approved_by IS NOT NULL)
  AND EXISTS (SELECT 1 FROM source.memory AS m WHERE m.id = now.id AND {untrusted m.source})
UNION ALL
SELECT id, 'hold', reason FROM source.memtend_hold AS was
WHERE (id, reason) NOT IN (SELECT id, reason FROM main.memtend_hold) AND id NOT IN temp.memtend_rewritten
  AND EXISTS (SELECT 1 FROM source.memory WHERE id = was.id);
DELETE FROM main.memtend_fact AS now WHERE EXISTS (SELECT 1 FROM source.memory WHERE id = now.id);
INSERT INTO main.memtend_fact (id, replaced_at, accepted, approved_by) SELECT * FROM temp.memtend_mark;
INSERT OR IGNORE INTO main.memtend_hold SELECT * FROM source.memtend_hold AS was
WHERE EXISTS (SELECT 1 FROM source.memory WHERE id = was.id);

-- name: back_in_store
-- Entries of the trash whose fact is in the store again, word for word.
SELECT t.seq FROM memtend_trash AS t JOIN main.memory AS m ON m.id = t.id
WHERE t.fact IS m.fact COLLATE BINARY AND t.source IS m.source COLLATE BINARY

-- name: chain
-- The chain of :id in the backup: its successors, and everything that leads to them.
WITH RECURSIVE later(id, successor) AS (
  SELECT id, superseded_by FROM source.memory WHERE id = :id
  UNION
  SELECT m.id, m.superseded_by FROM later JOIN source.memory AS m ON m.id = later.successor
), chain(id, successor) AS (
  SELECT id, successor FROM later
  UNION
  SELECT m.id, m.superseded_by FROM chain JOIN source.memory AS m ON m.superseded_by = chain.id)
SELECT CAST(chain.id AS TEXT) AS id, CAST(chain.successor AS TEXT) AS successor, OLD.id IS NULL AS absent,
  NEW.id = :id AND OLD.id IS NOT NULL AND {changed OLD} & ~(16 | 64) AS edited
FROM chain JOIN source.memory AS NEW ON NEW.id = chain.id LEFT JOIN main.memory AS OLD ON OLD.id = chain.id
