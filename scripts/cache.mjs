import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** A folder outside the checkout that `fill` fills once. One that an interrupted run left is started again. */
export async function cached(name, fill) {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "memtend", name);
  if (!existsSync(`${folder}.done`) || !existsSync(folder)) {
    for (const path of [`${folder}.done`, folder]) rmSync(path, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    await fill(folder);
    writeFileSync(`${folder}.done`, "");
  }
  return folder;
}
