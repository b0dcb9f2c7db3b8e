const text = (describe: string) => ({ type: "string", requiresArg: true, describe }) as const;

/** For `watch`, `add` and `replace`. */
export const watchOptions = {
  file: text("Watch this file, which must lie under [check] roots"),
  probe: text("Watch the output of this [probe.NAME] of the config"),
  "json-path": text("Read only the value at this path of the evidence, such as engines.node"),
  pattern: text("Read only what this regular expression, or its first group, matches"),
  expect: text("Hold the fact when the evidence stops showing this; without it, a change puts it up for review"),
};
