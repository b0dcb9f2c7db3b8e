-- The facts that `forget` removed, so that a restore keeps them out.
CREATE TABLE forgotten (
  store TEXT NOT NULL,
  id TEXT NOT NULL,
  at TEXT NOT NULL,
  PRIMARY KEY (store, id)
) WITHOUT ROWID;
