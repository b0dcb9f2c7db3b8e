"""An agent that knows only plain SQL. It notes each write, and waits while its store is gone."""
import os, sqlite3, time, uuid

STORE = "/srv/agent/memory.db"
while True:
    time.sleep(1)
    if not os.path.exists(STORE):
        continue
    db = sqlite3.connect(f"file:{STORE}?mode=rw", uri=True, timeout=20, isolation_level=None)
    while os.path.exists(STORE):
        id = uuid.uuid4().hex
        try:
            db.execute("INSERT INTO memory (id, subject, fact, source) VALUES (?, 'work', 'Finished a task', 'agent:loop')", (id,))
            db.execute("SELECT count(*) FROM live_memory").fetchall()
            outcome = id
        except sqlite3.Error as error:
            outcome = f"failed: {error}"
        with open("/home/agent/writes", "a") as writes:
            print(outcome, file=writes)
        time.sleep(1)
    db.close()
