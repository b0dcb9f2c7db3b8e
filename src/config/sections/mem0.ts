import { path, setting, text, url } from "../values.js";
import { postgresKeys } from "./postgres.js";

/** The keys of a store's section that only `kind = mem0` takes. */
export const mem0Keys = (folder: string) => ({
  history: setting(path(folder), "mem0's history database, if it is not in the store's folder."),
  vectors: setting(path(folder), "mem0's vector file or Qdrant folder, if it is not in the store's folder."),
  collection: setting(
    text,
    "mem0's Qdrant collection, if there are several, or its pgvector table, if not `memories`.",
  ),
  python: setting(
    path(folder),
    "The Python that runs the agent's mem0, such as .venv/bin/python; changes go through it.",
  ),
  node_project: setting(path(folder), "The folder whose node_modules has the agent's mem0ai; changes go through it."),
  node: setting(path(folder), "The Node that runs the agent, if its major version is not that of memtend's."),
  mem0_config: setting(
    path(folder),
    "A JSON file with the config that the agent gives mem0. Adding text needs its embedder.",
  ),
  ca_file: setting(path(folder), "The authority that signed a mem0 server's certificate, if it is not a public one."),
  pgvector: setting(
    url("postgres", "postgresql"),
    "A mem0 server's database, as in postgres://postgres@localhost:8432/postgres.",
  ),
  pgvector_password_file: setting(path(folder), "A file that holds the password of that database."),
  ...postgresKeys(folder),
});
