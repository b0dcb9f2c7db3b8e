import { hasCredential } from "../text/credentials.js";

/** A command line can hold a secret in any shape, and a heartbeat's URL is one. */
const SECRET_KEY = /^(after|command|snapshot|heartbeat)$/;

/** A config file's text as a backup may hold it. Comments are dropped too: that is where old passwords stay. */
export function withoutSecrets(text: string): string {
  let section = "";
  const lines = text.split(/\r\n?|\n/).flatMap((typed) => {
    const line = typed.trim();
    if (line === "" || /^[;#]/.test(line)) return [];
    if (line.startsWith("[")) {
      section = line.slice(0, line.indexOf("]") + 1);
      return ["", section];
    }
    const key = line.slice(0, line.indexOf("=")).trim().toLowerCase();
    const bare = line.replace(/(:\/\/[^:/]*):.*@/, "$1@").replace(/(:\/\/[^?]*)\?[^"']*/, "$1");
    const secret =
      SECRET_KEY.test(key) ||
      (key === "url" && /^\[\s*probe/i.test(section)) ||
      (!key.endsWith("_file") && hasCredential(bare));
    return [secret ? `; ${key} is left out, since it may hold a secret` : bare];
  });
  return `${lines.join("\n").trim()}\n`;
}
