import { join } from "node:path";
import { shellWord } from "../text/shell.js";
import { visible } from "../text/shown.js";
import { xdgConfigHome } from "./places.js";
import type { Config } from "./schema.js";

/** One line that a person pastes into a shell on this machine, to run `words` on `ids` in this installation. */
export function pastedCommand(config: Config, store: string | undefined, words: string[], ids: string[] = []): string {
  const separator = ids.some((id) => id.startsWith("-")) ? ["--"] : [];
  return [
    ...program(config).map(word),
    ...(store !== undefined && config.stores.length > 1 ? ["--store", store] : []),
    ...words.map(word),
    ...separator,
    ...ids.map((id) => unlinked(word(id))),
  ].join(" ");
}

const ADVICE =
  /(?<=(?::|,|with|then) )memtend(?= (?:apply|approve|backups?|digest|doctor|erase|expire|init|list|prune|restore|review|status|undo|verify|watch(?:es)?)\b(?! --db))/g;

/**
 * Gives the commands that a message of ours advises the --config or --db that this one was given, without which they
 * would act on another store. It stops at a command that has one already, since that may quote a stored id.
 */
export function aimed(config: Config, message: string): string {
  const words = program(config);
  if (config.origin === "MEMTEND_CONFIG" || words.at(-1) === "memtend") return message;
  return message.replace(/^.*?(?=memtend --(?:config|db) |$)/gm, (start) =>
    start.replace(ADVICE, () => words.map(word).join(" ")),
  );
}

function program({ file, stores }: Config): string[] {
  if (file === undefined) return ["memtend", "--db", stores[0]?.path ?? ""];
  const usual = ["/etc", xdgConfigHome()].some((folder) => file === join(folder, "memtend/memtend.ini"));
  return [...(file.startsWith("/etc/") ? ["sudo"] : []), "memtend", ...(usual ? [] : ["--config", file])];
}

/** A word with characters that can't be shown is spelt in octal, so that the command stays one visible line. */
function word(text: string): string {
  if (visible(text) === text) return shellWord(text);
  const octal = [...Buffer.from(text)].map((byte) => {
    const char = String.fromCharCode(byte);
    return /\w/.test(char) ? char : `\\${byte.toString(8).padStart(3, "0")}`;
  });
  return `"$(printf '${octal.join("")}')"`;
}

/** Empty quotes mean nothing to the shell, and stop a mail client from making a link of an id. */
function unlinked(quoted: string): string {
  return quoted.replace(/:(?=\/\/)|(?<=\w)\.(?=[a-z]{2})/gi, "$&''");
}
