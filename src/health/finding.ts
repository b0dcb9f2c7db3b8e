/** The result of one of doctor's checks. A "note" is worth knowing, and doesn't change the exit code. */
export interface Finding {
  check: string;
  level: "ok" | "note" | "problem" | "fixed";
  text: string;
  next?: string;
  /** SQL to paste, as it is. */
  sql?: string;
}

/** A finding with the repair that `--fix` makes. */
export interface Fixable extends Finding {
  fix?: () => unknown;
}

export const ok = (check: string, text: string): Finding => ({ check, level: "ok", text });
export const note = (check: string, text: string, next: string): Finding => ({ check, level: "note", text, next });
export const problem = (check: string, text: string, next: string): Finding => ({
  check,
  level: "problem",
  text,
  next,
});

/** The findings, or else one that says all is well. */
export function orElse<T extends Finding>(findings: T[], check: string, text: string): (T | Finding)[] {
  return findings.length > 0 ? findings : [ok(check, text)];
}
