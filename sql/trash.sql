-- Moving rows to the trash. temp.leaving lists them; KEY is the table's rowid, or its id if it has none.
-- A row's n there gives its place in the trash: :base + n.

-- name: tables
CREATE TEMP TABLE IF NOT EXISTS leaving (n INTEGER PRIMARY KEY, key, id, reason)

-- name: copy
INSERT INTO memtend_trash
  (seq, reason, batch, id, subject, fact, source, created_at, confirmed_at, expires_at, superseded_by)
SELECT :base + l.n, l.reason, :batch, m.id, m.subject, m.fact, m.source, m.created_at, m.confirmed_at, m.expires_at, m.superseded_by
FROM temp.leaving AS l CROSS JOIN memory AS m ON m.KEY = l.key WHERE l.n BETWEEN :first AND :last AND m.id IS l.id

-- name: copy_column
INSERT INTO memtend_trash_value (trash, name, value)
SELECT :base + l.n, :name, m.COLUMN
FROM temp.leaving AS l CROSS JOIN memory AS m ON m.KEY = l.key WHERE l.n BETWEEN :first AND :last AND m.id IS l.id

-- name: delete
DELETE FROM memory WHERE KEY IN (
  SELECT l.key FROM temp.leaving AS l CROSS JOIN memtend_trash AS t ON t.seq = :base + n WHERE n BETWEEN :first AND :last)

-- name: note_links
INSERT INTO memtend_trash_link (trash, id)
SELECT :trash, id FROM memory WHERE superseded_by = :id AND id IS NOT NULL AND id <> :id

-- name: relink
-- Its predecessors point past it: at its successor, or at nothing if it had none.
UPDATE memory SET superseded_by = (SELECT superseded_by FROM memory WHERE id = :id) WHERE superseded_by = :id AND id IS NOT :id

-- name: put_back
-- EXTRA_NAMES and EXTRA_VALUES are those of the row's extra columns that the table still has.
INSERT INTO memory (id, subject, fact, source, created_at, confirmed_at, expires_at, superseded_by EXTRA_NAMES)
SELECT id, subject, fact, source, created_at, confirmed_at, iif(:renew, :expiry, expires_at), :successor EXTRA_VALUES
FROM memtend_trash WHERE seq = :seq

-- name: link_back
-- Only those that still point where they were sent. The cast keeps SQLite off that column's index, where NULL is
-- nearly every row.
UPDATE memory SET superseded_by = :id
WHERE id IN (SELECT id FROM memtend_trash_link WHERE trash = :seq) AND CAST(superseded_by AS TEXT) IS :successor

-- name: link_back_in_trash
-- The same for those that have gone to the trash since. The first condition spares a scan when none has.
UPDATE memtend_trash SET superseded_by = :id
WHERE EXISTS (SELECT 1 FROM memtend_trash_link AS l WHERE trash = :seq AND NOT EXISTS (SELECT 1 FROM memory WHERE id = l.id))
  AND id IN (SELECT id FROM memtend_trash_link WHERE trash = :seq) AND CAST(superseded_by AS TEXT) IS :successor
RETURNING seq

-- name: entries
SELECT seq, id, CAST(superseded_by AS TEXT) AS successor, reason, batch, trashed_at, {expired t} AS expired
FROM memtend_trash AS t
