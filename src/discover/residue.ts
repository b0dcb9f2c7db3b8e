import type { Database } from "../base/database.js";
import type { Finding } from "../stores/adapter.js";
import { counted } from "../text/figures.js";

const MAX_BYTES = 500_000_000;
/** Each costs a search of the whole file. */
const MAX_SEARCHES = 200;
const ENOUGH = 50;
/** A run of text may begin or end with a few bytes of a record's header. */
const MARGIN = 6;

/** Text in a store's unused space that no row has any longer. */
export function residueOf(db: Database): Finding[] {
  const number = (pragma: string) => db.pragma(pragma, { simple: true }) as number;
  const pageSize = number("page_size");
  if (pageSize * number("page_count") > MAX_BYTES) {
    return [
      { topic: "not-searched", text: "It is over 500 MB, so its unused space was not searched for deleted text." },
    ];
  }
  const { image, used, leaves } = db.transaction(() => ({
    image: db.serialize(),
    used: new Set(db.prepare<[], number>("SELECT pageno FROM dbstat").pluck().all()),
    leaves: db
      .prepare<[], number>("SELECT pageno FROM dbstat WHERE name = 'memory' AND pagetype = 'leaf'")
      .pluck()
      .all(),
  }))();

  const pieces: Buffer[] = [];
  const takeOut = (unused: Buffer) => {
    // biome-ignore lint/suspicious/noControlCharactersInRegex: text lies between control bytes
    for (const [run] of pieces.length < MAX_SEARCHES ? unused.toString("latin1").matchAll(/[^\x00-\x1f]{28,}/g) : []) {
      const isProse = /[a-z] \w+ [a-z]|[\x80-\xff]{9}/i.test(run) && !/\b(CREATE|SELECT|WHEN|julianday)\b/.test(run);
      if (isProse) pieces.push(Buffer.from(run.slice(MARGIN, -MARGIN).slice(0, 200), "latin1"));
    }
    unused.fill(0);
  };
  const page = (index: number) => image.subarray((index - 1) * pageSize, index * pageSize);
  for (let index = 1; index * pageSize <= image.length; index++) if (!used.has(index)) takeOut(page(index));
  for (const leaf of leaves.map(page)) {
    takeOut(leaf.subarray(8 + 2 * leaf.readUInt16BE(3), leaf.readUInt16BE(5) || pageSize));
    for (
      let block = leaf.readUInt16BE(1), end = 0;
      block > end && block + 4 <= pageSize;
      block = leaf.readUInt16BE(block)
    ) {
      end = block + leaf.readUInt16BE(block + 2);
      takeOut(leaf.subarray(block + 4, end));
    }
  }

  // SQLite leaves copies of rows behind when it moves them, and those are not deleted text.
  let count = 0;
  for (const piece of pieces.slice(0, MAX_SEARCHES)) if (count < ENOUGH && !image.includes(piece)) count++;
  const text = `At least ${counted(count, "piece")} of deleted or overwritten text can still be read in the file's unused space.`;
  return count > 0 ? [{ topic: "deleted-text", count, text }] : [];
}
