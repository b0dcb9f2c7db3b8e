-- The view and triggers. Every job compares them with sqlite_schema and reinstalls what differs.
-- Tables have aliases, so that an agent can still rename `memory` in a migration.
-- No trigger writes to memory. They use ON CONFLICT, since the agent's own conflict clause would override OR IGNORE.

-- name: live_memory
CREATE VIEW live_memory AS
SELECT id, subject, fact, source, confirmed_at, expires_at FROM memory AS m
WHERE /* memtend rules */ {live m} /* end of memtend rules */

-- name: memtend_inserting
CREATE TRIGGER memtend_inserting BEFORE INSERT ON memory
WHEN EXISTS (SELECT 1 FROM memtend_clash) OR EXISTS (SELECT 1 FROM memory WHERE id = NEW.id)
BEGIN
  DELETE FROM memtend_clash;
  INSERT INTO memtend_clash SELECT {changed m}, NOT {untrusted m.source} FROM memory AS m WHERE id = NEW.id;
END

-- name: memtend_inserted
CREATE TRIGGER memtend_inserted AFTER INSERT ON memory WHEN NOT EXISTS (SELECT 1 FROM memtend_clash)
BEGIN
  INSERT INTO memtend_log (id, event, other) VALUES (NEW.id, 'insert', NEW.superseded_by);
END

-- name: memtend_reinserted
-- The rare inserts: over an existing row, with an id used before, or already replaced.
CREATE TRIGGER memtend_reinserted AFTER INSERT ON memory
WHEN NEW.superseded_by IS NOT NULL OR EXISTS (SELECT 1 FROM memtend_clash)
  OR EXISTS (SELECT 1 FROM memtend_fact WHERE id = +NEW.id)
BEGIN
  SELECT RAISE(ABORT, 'memtend: this superseded_by would make a cycle')
  WHERE NEW.superseded_by IS NOT NULL AND coalesce((SELECT changed FROM memtend_clash), 64) & 64
    AND (NEW.superseded_by = NEW.id OR EXISTS (SELECT 1 FROM memory WHERE superseded_by = NEW.id)) AND {cycle NEW};
  -- With recursive_triggers on, the replaced row was logged as deleted.
  DELETE FROM memtend_log WHERE seq = (SELECT max(seq) FROM memtend_log) AND event = 'delete' AND id = +NEW.id
    AND EXISTS (SELECT 1 FROM memtend_clash);
  INSERT INTO memtend_log (id, event, changed, other)
  SELECT NEW.id, 'update', changed, NEW.superseded_by FROM memtend_clash WHERE changed;
  UPDATE memtend_fact SET approved_by = NULL WHERE id = +NEW.id AND coalesce((SELECT changed FROM memtend_clash), 6) & 6;
  INSERT INTO memtend_fact (id, accepted) SELECT NEW.id, 1 FROM memtend_clash
  WHERE was_trusted AND changed & 4 AND EXISTS (SELECT 1 FROM memory WHERE superseded_by = NEW.id)
  ON CONFLICT (id) DO UPDATE SET accepted = 1;
  INSERT INTO memtend_fact (id, replaced_at) SELECT NEW.id, CURRENT_TIMESTAMP
  WHERE NEW.id IS NOT NULL AND NEW.superseded_by IS NOT NULL AND coalesce((SELECT changed FROM memtend_clash), 64) & 64
  ON CONFLICT (id) DO UPDATE SET replaced_at = excluded.replaced_at;
END

-- name: memtend_updated
CREATE TRIGGER memtend_updated
AFTER UPDATE OF id, subject, fact, source, created_at, confirmed_at, expires_at, superseded_by ON memory
WHEN NEW.id IS NOT OLD.id OR {changed OLD}
BEGIN
  SELECT RAISE(ABORT, 'memtend: this superseded_by would make a cycle')
  WHERE NEW.superseded_by IS NOT NULL AND (NEW.superseded_by IS NOT OLD.superseded_by OR NEW.id IS NOT OLD.id)
    AND (NEW.superseded_by = NEW.id OR EXISTS (SELECT 1 FROM memory WHERE superseded_by = NEW.id)) AND {cycle NEW};
  INSERT INTO memtend_log (id, event, other) SELECT OLD.id, 'delete', OLD.superseded_by WHERE NEW.id IS NOT OLD.id;
  INSERT INTO memtend_log (id, event, changed, other)
  VALUES (NEW.id, iif(NEW.id IS OLD.id, 'update', 'insert'), {changed OLD}, NEW.superseded_by);
  UPDATE memtend_fact SET approved_by = NULL WHERE id = +NEW.id AND (NEW.id IS NOT OLD.id OR {changed OLD} & 6);
  -- A successor that turns untrusted is held, but must not bring back what it replaced.
  INSERT INTO memtend_fact (id, accepted) SELECT NEW.id, 1
  WHERE NEW.source IS NOT OLD.source AND NOT {untrusted OLD.source}
    AND EXISTS (SELECT 1 FROM memory WHERE superseded_by = NEW.id)
  ON CONFLICT (id) DO UPDATE SET accepted = 1;
  INSERT INTO memtend_fact (id, replaced_at) SELECT NEW.id, CURRENT_TIMESTAMP
  WHERE NEW.id IS NOT NULL AND OLD.superseded_by IS NULL AND NEW.superseded_by IS NOT NULL
  ON CONFLICT (id) DO UPDATE SET replaced_at = excluded.replaced_at;
END

-- name: memtend_deleted
CREATE TRIGGER memtend_deleted AFTER DELETE ON memory
BEGIN
  INSERT INTO memtend_log (id, event, other) VALUES (OLD.id, 'delete', OLD.superseded_by);
END
