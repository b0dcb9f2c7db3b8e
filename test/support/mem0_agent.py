"""An agent on Python's mem0, with the calls of mem0-agent.mjs."""

import json
import os
import re
import sys

from mem0 import Memory

memory = Memory.from_config(json.loads(sys.argv[1]))


def link(memory_id, text, user_id):
    """mem0 finds entities with a spaCy model; a capitalised word after the first stands in for that."""
    for name in re.findall(r" ([A-Z]\w+)", text):
        memory._upsert_entity(name, "PROPER", memory_id, {"user_id": user_id})


def search(query, user_id):
    return [found["memory"] for found in memory.search(query, filters={"user_id": user_id}, show_expired=True)["results"]]


calls = {
    "add": lambda text, options: memory.add(text, infer=False, **options)["results"][0]["id"],
    "update": memory.update,
    "delete": memory.delete,
    "get": memory.get,
    "history": memory.history,
    "search": search,
    "all": lambda: [
        [found["id"], found["memory"]]
        for found in memory.get_all(filters={"user_id": "alice"}, show_expired=True, top_k=100)["results"]
    ],
    "link": link,
    "say": lambda text, user_id: memory.db.save_messages([{"role": "user", "content": text}], f"user_id={user_id}"),
}

answers = os.fdopen(3, "w", buffering=1)
for line in sys.stdin:
    name, *args = json.loads(line)
    try:
        print(json.dumps({"result": calls[name](*args)}, default=str), file=answers)
    except Exception as error:
        print(json.dumps({"error": repr(error)}), file=answers)
