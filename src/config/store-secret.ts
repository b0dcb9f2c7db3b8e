import { messageOf, usageError } from "../base/errors.js";
import { readSecret } from "./secrets.js";

/**
 * The secret that the setting `KEY_file` of a store names, or undefined if it has none. Under systemd that file may
 * be root's alone, and arrives as the credential `STORE.KEY`.
 */
export function storeSecret(store: string, key: string, file: string | undefined): string | undefined {
  if (file === undefined) return undefined;
  try {
    return readSecret(`${store}.${key}`, file).replace(/^[\r\n]+|[\r\n]+$/g, "");
  } catch (error) {
    throw usageError(
      `cannot read \`${key}_file\` of store "${store}": ${messageOf(error)}.`,
      `Correct it under [store.${store}]; it must be a UTF-8 text file that this user can read.`,
    );
  }
}
