-- Working out what a store must do to follow its mirror.

-- name: plan
-- A store without chains has only the facts that are not replaced, and takes no fact while that is held.
CREATE TEMP TABLE outgoing AS
SELECT c.seq, c.id, c.changed, 0 AS depth, CASE
    WHEN m.id IS NULL OR NOT :chains AND {replaced m} THEN iif(r.key IS NULL, 'none', 'delete')
    WHEN r.key IS NULL THEN iif(NOT :chains AND {held m}, 'parked', 'insert')
    WHEN c.changed & :carried THEN 'update'
    WHEN NOT :chains AND m.superseded_by IS NOT NULL THEN 'parked'
    ELSE 'none' END AS type
FROM mirror_change AS c LEFT JOIN memory AS m USING (id) LEFT JOIN mirror_row AS r USING (id)

-- name: sort
-- Successors are inserted first, for a store whose superseded_by is a foreign key.
CREATE UNIQUE INDEX temp.outgoing_id ON outgoing (id);
WITH RECURSIVE back(id, depth) AS (
  SELECT o.id, 0 FROM temp.outgoing AS o JOIN memory AS m USING (id)
  WHERE o.type = 'insert' AND NOT EXISTS (SELECT 1 FROM temp.outgoing WHERE id = m.superseded_by AND type = 'insert')
  UNION ALL
  SELECT o.id, back.depth + 1 FROM back JOIN memory AS m ON m.superseded_by = back.id
  JOIN temp.outgoing AS o ON o.id = m.id AND o.type = 'insert')
UPDATE temp.outgoing SET depth = back.depth FROM back WHERE back.id = outgoing.id AND back.depth > 0;
CREATE INDEX temp.outgoing_order ON outgoing (type, depth, seq);

-- name: set_aside
DELETE FROM mirror_change WHERE seq IN (SELECT seq FROM temp.outgoing WHERE type = 'none');
UPDATE mirror_change SET parked = NOT parked, reason = NULL
WHERE seq IN (SELECT seq FROM temp.outgoing WHERE (type = 'parked') <> (SELECT parked FROM mirror_change AS c WHERE c.seq = outgoing.seq));
DELETE FROM temp.outgoing WHERE type IN ('none', 'parked');

-- name: spare_predecessors
-- A replaced fact leaves only once its successor is in the store.
DELETE FROM temp.outgoing WHERE type = 'delete' AND id IN (
  WITH RECURSIVE back(id) AS (
    SELECT id FROM temp.outgoing WHERE type = 'insert' AND id IN (SELECT id FROM mirror_change) AND id NOT IN (SELECT id FROM mirror_row)
    UNION
    SELECT m.id FROM back JOIN memory AS m ON m.superseded_by = back.id)
  SELECT id FROM back)

-- name: batch
-- A fact that has changed again since the plan is left for the next push.
SELECT o.seq, o.id, o.changed, o.depth, r.key, r.version,
  iif(:type = 'insert', (SELECT mirror_row.key FROM memory AS earlier JOIN mirror_row USING (id) WHERE earlier.superseded_by = o.id), NULL) AS replaces
FROM temp.outgoing AS o CROSS JOIN mirror_change AS c ON c.seq = o.seq AND c.id = o.id LEFT JOIN mirror_row AS r ON r.id = o.id
WHERE o.type = :type AND (o.depth, o.seq) > (:depth, :seq) ORDER BY o.depth, o.seq LIMIT 1000
