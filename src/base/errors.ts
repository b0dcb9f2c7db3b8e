export const Exit = { done: 0, failed: 1, usage: 2, attention: 3, busy: 75 } as const;
export type ExitCode = (typeof Exit)[keyof typeof Exit];

const bySeverity: ExitCode[] = [Exit.done, Exit.attention, Exit.busy, Exit.usage, Exit.failed];

export function worstExit(codes: ExitCode[]): ExitCode {
  return bySeverity.findLast((code) => codes.includes(code)) ?? Exit.done;
}

/** A failure that the user can act on: `message` names the object and the cause, `next` the step to take. */
export class MemtendError extends Error {
  override readonly name = "MemtendError";
  readonly next: string;
  readonly exitCode: ExitCode;

  constructor(message: string, next: string, exitCode: ExitCode = Exit.failed, cause?: unknown) {
    super(message, { cause });
    this.next = next;
    this.exitCode = exitCode;
  }
}

/** For the journal, a mail or a table. */
export function oneLine({ message, next }: Pick<MemtendError, "message" | "next">): string {
  return `${message} ${next.replace(/\.?\n/g, (end) => (end === "\n" ? "; " : ". "))}`;
}

export function usageError(message: string, next: string): MemtendError {
  return new MemtendError(message, next, Exit.usage);
}

/** The `code` of a Node or SQLite error, or "". */
export function codeOf(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}

/** The user's own constraint, foreign key or trigger refused a change. */
export function isRefusal(error: unknown): boolean {
  return codeOf(error).startsWith("SQLITE_CONSTRAINT");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const remedies: [code: RegExp, next: string, exitCode?: ExitCode][] = [
  [
    /^SQLITE_BUSY/,
    "Another process holds the lock. Run the command again, or raise `lock_timeout` under [prune].",
    Exit.busy,
  ],
  [/^(SQLITE_FULL|ENOSPC|EDQUOT|EFBIG)/, "Free some disk space, then run the command again."],
  [/^SQLITE_IOERR/, "The disk is full or failing. Check it, then run: memtend doctor"],
  [/^SQLITE_(CORRUPT|NOTADB)/, "If this is the right file, it is damaged. Bring back the last backup: memtend restore"],
  [
    /^(SQLITE_(READONLY|CANTOPEN|PERM)|EACCES|EPERM|EROFS)/,
    "Check the owner and mode of the file and its folder: memtend doctor",
  ],
];

/** Turns any error into one with a next step. `doing` completes "cannot ...", as in `prune store "agent"`. */
export function explain(error: unknown, doing: string): MemtendError {
  if (error instanceof MemtendError) return error;
  const [, next, exitCode] = remedies.find(([code]) => code.test(codeOf(error))) ?? [];
  return new MemtendError(`cannot ${doing}: ${messageOf(error)}.`, next ?? "Run: memtend doctor", exitCode, error);
}
