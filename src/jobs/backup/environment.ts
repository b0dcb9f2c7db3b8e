import { messageOf, usageError } from "../../base/errors.js";
import type { Config } from "../../config/schema.js";
import { readSecret } from "../../config/secrets.js";

/** The environment of `after` and `snapshot`: ours, a cache that the sandbox lets them write, and `env_file`. */
export function commandEnvironment(config: Config): NodeJS.ProcessEnv {
  const { CACHE_DIRECTORY } = process.env;
  const file = config.backup.env_file;
  return {
    ...process.env,
    ...(CACHE_DIRECTORY && { XDG_CACHE_HOME: CACHE_DIRECTORY }),
    ...(file && readVariables(file)),
  };
}

/** Every value is taken as typed. Node's `parseEnv` would cut a password at `#`, and a shell would expand its `$`. */
function readVariables(file: string): Record<string, string> {
  let text: string;
  try {
    text = readSecret("backup_env", file);
  } catch (error) {
    throw usageError(
      `cannot read ${file}: ${messageOf(error)}.`,
      "Correct `env_file` under [backup]; the file must be text, saved as UTF-8.",
    );
  }
  const variables = text.split(/\r\n?|\n/).flatMap((line, index) => {
    if (/^\s*([#;]|$)/.test(line)) return [];
    const [, name, value = ""] = /^(?:export\s+)?([A-Za-z_]\w*)\s*=\s*([^\0]*)$/.exec(line.trim()) ?? [];
    const quoted = /^(?:"([^"]*)"|'([^']*)')(?:\s+#.*)?$/.exec(value);
    if (!name || (!quoted && /^["']|\s#/.test(value))) {
      throw usageError(
        `${file}, line ${index + 1}: this is not NAME=value.`,
        "Put each variable on one line and each comment on its own; a value in quotes is taken as it stands.",
      );
    }
    return [[name, quoted?.[1] ?? quoted?.[2] ?? value]];
  });
  return Object.fromEntries(variables);
}
