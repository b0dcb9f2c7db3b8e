-- What `doctor` looks for among the facts. Each statement gives the ids to name.

-- name: unreadable_expiry
SELECT id FROM memory WHERE {unreadable expires_at}

-- name: unreadable_age
SELECT id FROM memory WHERE {instant created_at} IS NULL OR confirmed_at IS NOT NULL AND {instant confirmed_at} IS NULL

-- name: no_id
SELECT id FROM memory WHERE id IS NULL

-- name: no_source
SELECT id FROM memory WHERE coalesce(trim(source, char(32, 9, 10, 13)), '') = ''

-- name: dangling
SELECT CAST(id AS TEXT) FROM memory AS m
WHERE id IS NOT NULL AND superseded_by IS NOT NULL AND NOT EXISTS (SELECT 1 FROM memory WHERE id = m.superseded_by)

-- name: in_cycles
-- Whatever can't be reached backwards from the end of a chain is in a cycle, or leads into one.
WITH RECURSIVE ending(id) AS (
  SELECT m.id FROM memory AS m LEFT JOIN memory AS s ON s.id = m.superseded_by
  WHERE m.superseded_by IS NOT NULL AND s.superseded_by IS NULL
  UNION ALL
  SELECT m.id FROM ending CROSS JOIN memory AS m ON m.superseded_by = ending.id)
SELECT id FROM memory WHERE superseded_by IS NOT NULL AND id NOT IN (SELECT id FROM ending WHERE id IS NOT NULL)

-- name: deleted_links
-- Where each deleted fact pointed.
SELECT id, other, max(seq) FROM memtend_log WHERE event = 'delete' GROUP BY id
