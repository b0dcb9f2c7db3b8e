"""An agent that inserts a fact every 20 ms until its stdin closes, then prints its longest wait and failed writes."""
import json
import os
import select
import sqlite3
import sys
import time
import uuid

path = sys.argv[1]
db = sqlite3.connect(path, isolation_level=None, timeout=5)
db.execute("PRAGMA synchronous = NORMAL")
db.execute("SELECT 1 FROM memory LIMIT 1").fetchall()
print("ready", flush=True)
longest = failed = wal = 0
while not select.select([sys.stdin], [], [], 0.02)[0]:
    start = time.perf_counter()
    try:
        db.execute("INSERT INTO memory (id, subject, fact, source) VALUES (?, 'bench', 'A new fact', 'user')", [uuid.uuid4().hex])
    except sqlite3.OperationalError:
        failed += 1
    longest = max(longest, time.perf_counter() - start)
    wal = max(wal, os.stat(path + "-wal").st_size)
print(json.dumps({"wait": longest * 1000, "failed": failed, "wal": wal}))
