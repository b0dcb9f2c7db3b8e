import { existsSync } from "node:fs";
import { Exit, MemtendError } from "../../base/errors.js";
import { resolvePath } from "../../config/values.js";
import type { InstallOptions } from "../../index.js";
import { askText, askYesNo } from "../ask.js";

function answered<T>(answer: T | symbol | undefined): T {
  if (answer !== undefined && typeof answer !== "symbol") return answer;
  throw new MemtendError("nothing was changed.", "To start over, run the command again.", Exit.failed);
}

const line = async (message: string, offered?: string) => answered(await askText(message, offered)).trim();

export async function askForStores(options: InstallOptions): Promise<InstallOptions> {
  for (;;) {
    const typed = await line("The path of the agent's SQLite store");
    if (!typed) continue;
    const db = resolvePath(process.cwd(), typed);
    if (existsSync(db) || options.root !== undefined || options.create) return { db };
    if (!(await askYesNo(`${db} does not exist. Start an empty store there?`))) continue;
    const unclear = !options.user && options.owner === undefined;
    const owner = unclear
      ? await line("Which user does the agent run as?", process.env.SUDO_USER ?? "root")
      : options.owner;
    return { db, create: true, owner };
  }
}

export async function askForMail(options: InstallOptions): Promise<InstallOptions> {
  const mailTo = await line("Mail the daily digest to (leave empty to save it instead)");
  if (!mailTo) return { mail: false, smtp: undefined };
  const smtp =
    options.smtp ??
    (await line("The mail server, as in smtp://me@mail.example.org:587 (leave empty for this machine's)"));
  const server = URL.parse(smtp);
  if (!server?.username || server.password || options.smtpPasswordFile) return { mailTo, smtp };
  const { password } = await import("@clack/prompts");
  const message = `The password of ${server.username}`;
  return { mailTo, smtp, smtpPassword: answered<string>(await password({ message, output: process.stderr })) };
}
