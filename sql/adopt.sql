-- What adoption notes about the facts that it finds.

-- name: survey
-- Untrusted facts are flagged, not held, and the first digest covers the last day.
INSERT INTO temp.found
SELECT id, {untrusted source} FROM memory
WHERE /* since */ AND ({untrusted source} OR ({instant created_at} > julianday('now', '-1 day')))

-- name: record
INSERT INTO memtend_fact (id, approved_by, accepted)
SELECT id, 'adoption', 1 FROM temp.found WHERE untrusted AND id IS NOT NULL ON CONFLICT (id) DO NOTHING;
INSERT INTO memtend_log (id, event) SELECT id, 'found' FROM temp.found;
