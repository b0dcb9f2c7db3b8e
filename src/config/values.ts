import * as v from "valibot";
import { resolvePath } from "../base/paths.js";
import { parseAge, parseDuration } from "../base/time.js";

/** A value read by `read`, which returns undefined for text that is not `expected`. */
export function value<T>(expected: string, read: (text: string) => T | undefined) {
  return v.pipe(
    v.string("must be a value, not a section"),
    v.rawTransform<string, T>(({ dataset, addIssue, NEVER }) => {
      const result = read(dataset.value);
      if (result !== undefined) return result;
      addIssue({ message: `must be ${expected}` });
      return NEVER;
    }),
  );
}

/** A setting, with the sentence that the config reference shows for it. */
export function setting<S extends v.GenericSchema<string, unknown>>(schema: S, about: string) {
  return v.optional(v.pipe(schema, v.description(about)));
}

export function defaulted<S extends v.GenericSchema<string, unknown>>(schema: S, fallback: string, about: string) {
  return v.optional(v.pipe(schema, v.description(about)), fallback as v.InferInput<S>);
}

export const text = value("some text", (typed) => typed);

/** In milliseconds. */
export const duration = value("a length of time with its unit, such as 5s, 10m or 90d", parseDuration);

/** How long a fact lives or is kept, in milliseconds. */
export const age = value("a length of time with its unit, such as 90min, 7d or 6mo", parseAge);

export const count = value("a whole number", (typed) => (/^\d{1,9}$/.test(typed) ? Number(typed) : undefined));

export const flag = value("true or false", (typed) => {
  if (/^(true|yes|on|1)$/i.test(typed)) return true;
  return /^(false|no|off|0)$/i.test(typed) ? false : undefined;
});

export function splitList(typed: string): string[] {
  return typed
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

export const list = value("a list with commas between its items", splitList);

export function url(...schemes: string[]) {
  return value(`a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(" or ")}`, (typed) =>
    schemes.includes(URL.parse(typed)?.protocol.slice(0, -1) ?? "") ? typed : undefined,
  );
}

/** A path, relative to the config file's `folder`. */
export function path(folder: string) {
  return value("a path", (typed) => resolvePath(folder, typed));
}

export const heartbeat = setting(
  url("https", "http"),
  "A URL fetched after each good run, for a service that notices silence.",
);

export function schedule(fallback: string) {
  return defaulted(text, fallback, "When the timer fires: any OnCalendar expression, such as 07:00 Asia/Kolkata.");
}
