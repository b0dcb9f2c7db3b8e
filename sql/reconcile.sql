-- After a gap in the log: what differs between the store and its last backup, attached as `earlier`.

-- name: differences
CREATE TEMP TABLE gap AS
SELECT NEW.id, iif(OLD.id IS NULL, 'insert', 'update') AS event, {changed OLD} AS changed, NEW.superseded_by AS other,
  OLD.superseded_by IS NULL AS was_current, coalesce(NOT {untrusted OLD.source} AND OLD.id IS NOT NULL, 0) AS was_trusted
FROM main.memory AS NEW LEFT JOIN earlier.memory AS OLD ON OLD.id = NEW.id
WHERE NEW.id IS NOT NULL AND (OLD.id IS NULL OR {changed OLD})
UNION ALL
SELECT id, 'delete', NULL, superseded_by, 0, 0 FROM (
  SELECT id, superseded_by FROM earlier.memory
  UNION ALL
  -- Written after the backup, and removed during the gap.
  SELECT id, other FROM main.memtend_log WHERE event = 'insert' AND seq > :backed_up
) AS OLD
WHERE id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM main.memory WHERE memory.id = OLD.id)
GROUP BY id

-- name: drop_known
-- What the log has in full needs no second report. An edit may have been followed by another, so those stay.
DELETE FROM temp.gap
WHERE event = 'delete' AND id IN (
  SELECT id FROM (SELECT id, event, max(seq) FROM main.memtend_log WHERE event IN ('insert', 'delete') GROUP BY id)
  WHERE event = 'delete')
OR event <> 'delete' AND NOT :triggers_lost AND id IN (SELECT id FROM main.memtend_log WHERE seq > :backed_up)

-- name: record
INSERT INTO main.memtend_log (id, event, changed, other, action) SELECT id, event, changed, other, 'gap' FROM temp.gap;
UPDATE main.memtend_fact SET approved_by = NULL WHERE id IN (SELECT id FROM temp.gap WHERE changed & 6);
INSERT INTO main.memtend_fact (id, replaced_at) SELECT id, CURRENT_TIMESTAMP FROM temp.gap WHERE was_current AND other IS NOT NULL
ON CONFLICT (id) DO UPDATE SET replaced_at = excluded.replaced_at;
INSERT INTO main.memtend_fact (id, accepted) SELECT id, 1 FROM temp.gap WHERE was_trusted AND changed & 4
ON CONFLICT (id) DO UPDATE SET accepted = 1;

-- name: flag_again
-- For a backup from before adoption: its untrusted facts are those that were flagged, not held.
INSERT INTO main.memtend_fact (id, approved_by, accepted)
SELECT id, 'adoption', 1 FROM earlier.memory WHERE id IS NOT NULL AND {untrusted source} ON CONFLICT (id) DO NOTHING

-- name: without_backup
CREATE TEMP TABLE gap AS
SELECT id, 'insert' AS event, NULL AS changed, superseded_by AS other, 0 AS was_current, 0 AS was_trusted FROM memory
WHERE {instant created_at} >= coalesce((SELECT julianday(max(at)) FROM memtend_log), julianday('now', '-1 day'))
