import { existsSync } from "node:fs";
import { Exit, MemtendError } from "../../base/errors.js";
import { resolvePath } from "../../base/paths.js";
import { discover, type InstallOptions, mailFault } from "../../index.js";
import { withoutProgress } from "../../process/progress.js";
import { counted } from "../../text/figures.js";
import { shown } from "../../text/shown.js";
import { askText, askYesNo } from "../ask.js";

function answered<T>(answer: T | symbol | undefined): T {
  if (answer !== undefined && typeof answer !== "symbol") return answer;
  throw new MemtendError("nothing was changed.", "To start over, run the command again.", Exit.failed);
}

const line = async (message: string, offered?: string) => answered(await askText(message, offered)).trim();

async function mailSetting(key: "to" | "smtp", message: string): Promise<string> {
  const complaint = (typed = "") => mailFault(key, typed.trim())?.replace(/^/, "It ");
  return answered(await askText(message, "", complaint)).trim();
}

export async function askForStores(options: InstallOptions): Promise<InstallOptions> {
  const sections = options.root === undefined ? await offerDiscovered(options) : [];
  return sections.length > 0 ? { sections } : askForPath(options);
}

/** The config sections of the stores that the person picks, which all have one owner. */
async function offerDiscovered({ user, owner }: InstallOptions): Promise<string[]> {
  const readable = (await discover()).filter(({ facts }) => facts !== null);
  const found = readable.filter((store) =>
    user ? store.owner.uid === process.getuid?.() : store.owner.name === (owner ?? store.owner.name),
  );
  if (found.length === 0) return [];
  const { multiselect, select } = await import("@clack/prompts");
  const output = process.stderr;
  return withoutProgress(async () => {
    const owners = [...new Set(found.map((store) => store.owner.name))].map((value) => ({ value }));
    const message = "An installation serves one user. Whose memory should this one look after?";
    const chosen = owners.length > 1 ? answered<string>(await select({ message, options: owners, output })) : undefined;
    const options = found
      .filter((store) => store.owner.name === (chosen ?? store.owner.name))
      .map(({ config, kind, path, facts }) => ({
        value: config,
        label: `${shown(path)} (${kind}, ${counted(facts ?? 0, "fact")})`,
      }));
    return answered<string[]>(
      await multiselect({
        message: "Look after these stores? Space picks; with none picked, you can type a path",
        options,
        initialValues: options.map(({ value }) => value),
        required: false,
        output,
      }),
    );
  });
}

async function askForPath(options: InstallOptions): Promise<InstallOptions> {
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
  const mailTo = await mailSetting("to", "Mail the daily digest to (leave empty to save it instead)");
  if (!mailTo) return { mail: false, smtp: undefined };
  const smtp =
    options.smtp ??
    (await mailSetting(
      "smtp",
      "The mail server, as in smtp://me@mail.example.org:587 (leave empty for this machine's)",
    ));
  const server = URL.parse(smtp);
  if (!server?.username || server.password || options.smtpPasswordFile) return { mailTo, smtp };
  const { password } = await import("@clack/prompts");
  const message = `The password of ${server.username}`;
  const typed = await withoutProgress(() => password({ message, output: process.stderr }));
  return { mailTo, smtp, smtpPassword: answered<string>(typed) };
}
