import { path, setting } from "../values.js";

/** The keys of a store that has its rows in PostgreSQL. */
export const postgresKeys = (folder: string) => ({
  postgres_bin: setting(path(folder), "The folder of pg_dump and psql, if those on PATH are older than the server."),
});
