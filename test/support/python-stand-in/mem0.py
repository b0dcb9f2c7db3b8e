"""Stands in for Python's mem0 2 on a local Qdrant, where that is not installed.

It has the same files, takes the same lock, and likewise works from RAM and pickles each point. It has no LLM.
"""

import base64
import fcntl
import json
import os
import pickle
import sqlite3
import urllib.request
import uuid
from datetime import datetime, timezone
from types import SimpleNamespace

UNSET = object()


def now():
    return datetime.now(timezone.utc).isoformat()


def connect(path, schema):
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript(schema)
    return db


class PointStruct:
    def __init__(self, id, vector, payload):
        self.id, self.vector, self.payload = id, {"": vector}, payload

    def __getstate__(self):
        return {"__dict__": self.__dict__}

    def __setstate__(self, state):
        self.__dict__.update(state["__dict__"])


class Collection:
    def __init__(self, folder, name, size):
        os.makedirs(f"{folder}/collection/{name}", exist_ok=True)
        meta = json.load(open(f"{folder}/meta.json")) if os.path.exists(f"{folder}/meta.json") else {"collections": {}}
        if name not in meta["collections"]:
            meta["collections"][name] = {"vectors": {"size": size}, "sparse_vectors": {"bm25": {}}}
            with open(f"{folder}/meta.json", "w") as file:
                json.dump(meta, file)
        schema = "CREATE TABLE IF NOT EXISTS points (id TEXT PRIMARY KEY, point BLOB)"
        self.db = connect(f"{folder}/collection/{name}/storage.sqlite", schema)
        points = [pickle.loads(blob) for (blob,) in self.db.execute("SELECT point FROM points")]
        self.points = {point.id: point for point in points}

    def get(self, vector_id):
        return self.points.get(vector_id)

    def write(self, id, point):
        key = base64.b64encode(pickle.dumps(id)).decode()
        if point:
            self.points[id] = point
            self.db.execute("REPLACE INTO points VALUES (?, ?)", (key, pickle.dumps(point)))
        else:
            del self.points[id]
            self.db.execute("DELETE FROM points WHERE id = ?", (key,))


class Memory:
    @classmethod
    def from_config(cls, config):
        self = cls()
        qdrant = config["vector_store"]["config"]
        os.makedirs(qdrant["path"], exist_ok=True)
        self.lock = open(f"{qdrant['path']}/.lock", "a")
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise RuntimeError("Storage folder is already accessed by another instance of Qdrant client.")
        name = qdrant.get("collection_name", "mem0")
        self.open = lambda suffix: Collection(qdrant["path"], name + suffix, qdrant["embedding_model_dims"])
        self.vector_store, self.entities = self.open(""), None
        self.events = connect(
            config["history_db_path"],
            """CREATE TABLE IF NOT EXISTS history (id TEXT PRIMARY KEY, memory_id, old_memory, new_memory, event, is_deleted);
            CREATE TABLE IF NOT EXISTS messages (session_scope, content)""",
        )

        def embed(text, action=None):
            url = config["embedder"]["config"]["openai_base_url"] + "/embeddings"
            return json.load(urllib.request.urlopen(url, json.dumps({"input": text}).encode()))["data"][0]["embedding"]

        def save_messages(messages, scope):
            self.events.executemany("INSERT INTO messages VALUES (?, ?)", [(scope, each["content"]) for each in messages])

        self.embedding_model = SimpleNamespace(embed=embed)
        self.db = SimpleNamespace(save_messages=save_messages)
        return self

    @property
    def entity_store(self):
        self.entities = self.entities or self.open("_entities")
        return self.entities

    def store(self, collection, id, payload):
        collection.write(id, PointStruct(id, [float(x) for x in self.embedding_model.embed(payload["data"])], payload))

    def change(self, id, event, payload):
        old = self.get(id)
        if payload:
            self.store(self.vector_store, id, {**payload, "text_lemmatized": payload["data"].lower(), "updated_at": now()})
        else:
            self.vector_store.write(id, None)
        row = (str(uuid.uuid4()), id, old and old["memory"], payload and payload["data"], event, not payload)
        self.events.execute("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?)", row)

    def add(self, messages, infer, metadata=None, **keys):
        id, text = str(uuid.uuid4()), messages if isinstance(messages, str) else messages[0]["content"]
        given = {key: value for key, value in keys.items() if value}
        self.change(id, "ADD", {**(metadata or {}), **given, "data": text, "created_at": now()})
        return {"results": [{"id": id}]}

    def update(self, id, text, expiration_date=UNSET):
        expiry = {} if expiration_date is UNSET else {"expiration_date": expiration_date}
        self.change(id, "UPDATE", {**self.vector_store.get(id).payload, "data": text, **expiry})

    def delete(self, id):
        self.change(id, "DELETE", None)
        for entity in list(self.entities.points.values()) if self.entities else []:
            others = [link for link in entity.payload["linked_memory_ids"] if link != id]
            if not others:
                self.entities.write(entity.id, None)
            elif others != entity.payload["linked_memory_ids"]:
                self.store(self.entities, entity.id, {**entity.payload, "linked_memory_ids": others})

    def _upsert_entity(self, name, kind, memory_id, scope):
        known = self.entity_store.get(name)
        links = [*(known.payload["linked_memory_ids"] if known else []), memory_id]
        self.store(self.entities, name, {"data": name, "entity_type": kind, "linked_memory_ids": links, **scope})

    def get(self, id):
        point = self.vector_store.get(id)
        return point and {"memory": point.payload["data"]}

    def history(self, id):
        return self.events.execute("SELECT * FROM history WHERE memory_id = ?", (id,)).fetchall()

    def search(self, query, filters, **_):
        asked = self.embedding_model.embed(query)
        points = [point for point in self.vector_store.points.values() if point.payload.get("user_id") == filters["user_id"]]
        points.sort(key=lambda point: -sum(a * b for a, b in zip(asked, point.vector[""])))
        return {"results": [{"id": point.id, "memory": point.payload["data"]} for point in points]}

    def get_all(self, filters, **_):
        return self.search("all", filters)
