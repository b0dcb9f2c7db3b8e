"""Runs in the agent's Python, and makes memtend's changes through the agent's mem0.

The job arrives on stdin (see src/stores/mem0/child.ts). Each call is answered with a line on descriptor 3.
"""

import inspect
import json
import os
import sys

# Constructed, since mem0 insists on it, but never called.
UNUSED = {"provider": "openai", "config": {"api_key": "unused"}}


def start(job):
    from mem0 import Memory

    # Without on_disk, releases up to 1.0.7 wipe the folder as they open it.
    qdrant = {"path": job["qdrant"]["folder"], "collection_name": job["qdrant"]["collection"], "on_disk": True}
    with open(os.path.join(qdrant["path"], "meta.json"), encoding="utf-8") as meta:
        qdrant["embedding_model_dims"] = json.load(meta)["collections"][qdrant["collection_name"]]["vectors"]["size"]
    memory = Memory.from_config(
        {
            "vector_store": {"provider": "qdrant", "config": qdrant},
            "history_db_path": job["history"] or ":memory:",
            "embedder": UNUSED if job["embedder"] is None else job["embedder"],
            "llm": UNUSED,
        }
    )
    known = dict(job["known"])
    embed = memory.embedding_model.embed

    def embed_if_new(text, *args, **options):
        if known.get(text):
            return known[text]
        if job["embedder"] is None:
            raise LookupError()
        return embed(text, *args, **options)

    memory.embedding_model.embed = embed_if_new
    # mem0 cleans up a deleted memory's entities only once their store has been opened.
    if os.path.exists(job["entities"]):
        getattr(memory, "entity_store", None)
    return memory


def make(memory, call):
    has_expiry = "expiration_date" in inspect.signature(memory.update).parameters
    if call["type"] == "add":
        metadata = call["metadata"]
        message = {"role": metadata.pop("role", "user"), "content": call["text"], "name": metadata.pop("actor_id", None)}
        if call["expiry"] and hasattr(type(memory), "entity_store"):
            metadata["expiration_date"] = call["expiry"]
        added = memory.add([message], metadata=metadata, infer=False, **call["scope"])
        return {"status": "made", "id": added["results"][0]["id"]}

    pulled = call["memory"]
    now = memory.vector_store.get(vector_id=pulled["id"])
    if now and (now.payload.get("data"), now.payload.get("updated_at")) != (pulled["text"], pulled["updated_at"]):
        return {"status": "conflict"}
    if call["type"] == "delete":
        if now:
            memory.delete(pulled["id"])
    elif not now:
        return {"status": "conflict"}
    elif not has_expiry:
        return {"status": "refused", "reason": "this release of mem0 can't update a memory in full; upgrade it"}
    else:
        memory.update(pulled["id"], call["text"], expiration_date=call["expiry"])
    return {"status": "made", "id": pulled["id"]}


def main():
    answers = os.fdopen(3, "w", buffering=1)
    job = json.load(sys.stdin.buffer)
    try:
        memory = start(job)
    except Exception as error:
        print(json.dumps({"failed": f"{type(error).__name__}: {error}".splitlines()[0]}), file=answers)
        return
    embedder_failed = None
    for call in job["calls"]:
        try:
            answer = (call["type"] == "add" and embedder_failed) or make(memory, call)
        except Exception as error:
            # Only its name: the message may quote the fact.
            answer = {"status": "waiting", "reason": f"mem0's {call['type']} failed with {type(error).__name__}"}
            if call["type"] == "add" and not isinstance(error, ValueError):
                embedder_failed = answer
        print(json.dumps(answer), file=answers)


main()
