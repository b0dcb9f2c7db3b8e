import type { StoreConfig } from "../../../config/schema.js";
import { type Postgres, postgresOf } from "../../postgres/connection.js";
import { type Http, httpClient } from "./http.js";

/** The ways in to a self-hosted mem0 server that the config gives. */
export interface Server {
  store: string;
  http: Http;
  postgres: Postgres | undefined;
  table: string;
  entities: string;
  history: string | undefined;
}

export function describeServer(entry: StoreConfig): Server {
  const { name: store, collection: table = "memories" } = entry;
  return {
    store,
    http: httpClient(entry, entry.url ?? ""),
    postgres: postgresOf(entry),
    table,
    entities: `${table}_entities`,
    history: entry.history,
  };
}
