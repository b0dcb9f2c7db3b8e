/** What to look for in bytes. */
export interface Needles {
  /** Found in any letter case. */
  phrase?: string | undefined;
  /** Found as they are. One of under {@link SHORTEST_TEXT} bytes would be found anywhere, and is passed over. */
  texts: string[];
}

export const SHORTEST_TEXT = 8;
/** SQLite splits a long text between pages, so it is looked for in pieces of this many bytes. */
export const PIECE = 200;
const FILTER_BITS = 22;

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

function pieces(text: string): Buffer[] {
  const bytes = Buffer.from(text);
  const starts = Array.from({ length: Math.ceil(bytes.length / PIECE) }, (_, index) => index * PIECE);
  return starts.map((start) => bytes.subarray(Math.max(0, Math.min(start, bytes.length - PIECE)), start + PIECE));
}

/** A hash of the eight bytes at `at`. */
function slot(view: DataView, at: number): number {
  return Math.imul(Math.imul(view.getInt32(at), 0x2c1b3c6d) ^ view.getInt32(at + 4), 0x297a2d39) >>> (32 - FILTER_BITS);
}

const viewOf = (bytes: Buffer) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** A test for bytes that hold any of the needles, in one pass however many there are. */
export function needleTest({ phrase, texts }: Needles): (bytes: Buffer) => boolean {
  const spellings = phrase ? [phrase, phrase.toLowerCase(), phrase.toUpperCase()] : [];
  const forms = new Set(spellings.flatMap((each) => [each, each.normalize("NFC"), each.normalize("NFD")]));
  const sources = [...forms].flatMap(pieces);
  const pattern =
    sources.length > 0
      ? new RegExp(sources.map((bytes) => escapeRegExp(bytes.toString("latin1"))).join("|"), "i")
      : undefined;

  const wanted = new Set<string>();
  const lengths = new Map<number, Set<number>>();
  const filter = new Uint8Array(2 ** (FILTER_BITS - 3));
  for (const piece of texts.flatMap(pieces).filter(({ length }) => length >= SHORTEST_TEXT)) {
    const hash = slot(viewOf(piece), 0);
    wanted.add(piece.toString("latin1"));
    lengths.set(hash, (lengths.get(hash) ?? new Set<number>()).add(piece.length));
    filter[hash >>> 3] = (filter[hash >>> 3] ?? 0) | (1 << (hash & 7));
  }

  return (bytes) => {
    if (pattern?.test(bytes.toString("latin1"))) return true;
    if (wanted.size === 0) return false;
    const view = viewOf(bytes);
    for (let at = 0, last = bytes.length - SHORTEST_TEXT; at <= last; at++) {
      const hash = slot(view, at);
      if (!((filter[hash >>> 3] as number) & (1 << (hash & 7)))) continue;
      for (const length of lengths.get(hash) ?? [])
        if (wanted.has(bytes.toString("latin1", at, at + length))) return true;
    }
    return false;
  };
}
