import { path, setting } from "../values.js";

/** The keys of a store's section that only `kind = mem0` takes. */
export const mem0Keys = (folder: string) => ({
  history: setting(path(folder), "mem0's history database, if it is not in the store's folder."),
  vectors: setting(path(folder), "mem0's vector file or Qdrant folder, if it is not in the store's folder."),
  python: setting(path(folder), "The Python that runs the agent's mem0; changes go through it."),
  node_project: setting(path(folder), "The folder whose node_modules has the agent's mem0ai; changes go through it."),
  mem0_config: setting(path(folder), "A JSON file with the config that the agent gives mem0."),
});
