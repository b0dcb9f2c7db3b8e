import * as v from "valibot";
import { DAY } from "../../base/time.js";
import { age, defaulted, flag, path, setting, text, url, value } from "../values.js";
import { mem0Keys } from "./mem0.js";
import { postgresKeys } from "./postgres.js";

const kinds = ["sqlite", "notes", "mcp-jsonl", "mem0", "postgres"] as const;
type KindName = (typeof kinds)[number];

const sharedKeys = (folder: string) => ({
  kind: defaulted(
    value(`one of ${kinds.join(", ")}`, (typed) => kinds.find((kind) => kind === typed.toLowerCase())),
    "sqlite",
    `The kind of store: ${kinds.join(", ")}.`,
  ),
  path: setting(path(folder), "The store's file or folder."),
  url: setting(url("postgres", "postgresql", "https", "http"), "The address of a PostgreSQL or mem0 server."),
  password_file: setting(path(folder), "A file that holds the server's password or API key."),
  write: setting(flag, "Let memtend change a notes, mem0 or postgres store. Until then it is only read."),
  wal: defaulted(
    flag,
    "true",
    "Switch a SQLite store to WAL. Turn off if a container mounts the file without its folder.",
  ),
  review_after: setting(age, "Takes the place of `after` under [review] for this store. For notes it is 30d."),
  snapshot: setting(
    text,
    "A shell command whose output joins each backup. In a section with no other key, it is all that memtend does.",
  ),
});

export function storeSection(folder: string) {
  const mem0 = mem0Keys(folder);
  const postgres = postgresKeys(folder);
  const section = v.strictObject({ ...sharedKeys(folder), ...mem0, ...postgres });
  const fitting: Record<KindName, string[]> = {
    sqlite: ["path", "wal"],
    notes: ["path", "write"],
    "mcp-jsonl": ["path"],
    mem0: ["path", "url", "password_file", "write", ...Object.keys(mem0)],
    postgres: ["url", "password_file", "write", ...Object.keys(postgres)],
  };
  return v.pipe(
    section,
    v.rawCheck(({ dataset, addIssue }) => {
      if (!dataset.typed || dataset.issues) return;
      const entry: Record<string, unknown> = dataset.value;
      const { kind, url } = dataset.value;
      const refuse = (key: string, message: string) =>
        addIssue({ message, path: [{ type: "object", origin: "value", input: entry, key, value: "" }] });
      const defaults: Record<string, unknown> = v.parse(section, {});
      const allowed = ["kind", "review_after", "snapshot", ...fitting[kind]];
      const stray = Object.keys(entry).find((key) => !allowed.includes(key) && entry[key] !== defaults[key]);
      if (stray === "write" && kind === "mcp-jsonl") {
        if (entry.write) refuse(stray, "can't be true: the MCP server takes no lock, so its file is never changed");
      } else if (stray) {
        const owners = kinds.filter((other) => fitting[other].includes(stray));
        refuse(stray, `is for kind = ${owners.join(" or ")}, and this store's kind is ${kind}`);
      } else if (url !== undefined && /^postgres/i.test(url) !== (kind === "postgres")) {
        refuse("url", `must start with ${kind === "postgres" ? "postgres://" : "https:// or http://"}`);
      }
    }),
  );
}

type Section = v.InferOutput<ReturnType<typeof storeSection>>;

/** A section that has only a `snapshot` command names no facts: the backup job alone knows of it. */
export function holdsFacts(section: Section): boolean {
  return section.snapshot === undefined || section.kind !== "sqlite" || section.path !== undefined;
}

/** Whether memtend may change the store's facts. */
export function isWritable(section: Section): boolean {
  return section.kind === "sqlite" || section.write === true;
}

/** How long a fact of this store may go unconfirmed before it joins the review queue. */
export function reviewAfter(config: { review: { after: number } }, section: Section): number {
  return section.review_after ?? Math.min(config.review.after, section.kind === "notes" ? 30 * DAY : Infinity);
}
