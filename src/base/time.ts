import parse from "parse-duration";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** The one spelling that memtend writes: UTC `YYYY-MM-DD HH:MM:SS`. */
export function stamp(time: number = Date.now()): string {
  return new Date(time).toISOString().slice(0, 19).replace("T", " ");
}

/** Reads a {@link stamp}. Dates that an agent wrote go through the `instant` rule in sql/rules.sql instead. */
export function parseStamp(text: string): number {
  return Date.parse(`${text.replace(" ", "T")}Z`);
}

/** As {@link parseDuration}, for how long a fact lives or is kept: there "6m" is as likely to mean months as minutes. */
export function parseAge(text: string): number | undefined {
  return /^\s*[\d.]+\s*m\s*$/.test(text) ? undefined : parseDuration(text);
}

/** Milliseconds in "90d", "2 weeks" or "1h 30m". Undefined without a unit, with a word left over, or past 100 years. */
export function parseDuration(text: string): number | undefined {
  if (text.trim() === "0") return 0;
  const parts = text.trim().split(/(?<=[a-z])\s*(?=\d)/i);
  // A capital M is months to systemd and minutes to parse-duration.
  if (!parts.every((part) => /^\d+(\.\d+)?\s*[a-z]+$/i.test(part) && !/[\d\s]M$/.test(part))) return undefined;
  const total = parts.reduce((sum, part) => sum + (parse(part) ?? Number.NaN), 0);
  return total <= 36_525 * DAY ? total : undefined;
}
