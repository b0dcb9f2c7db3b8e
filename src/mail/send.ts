import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, MemtendError, messageOf } from "../base/errors.js";
import { SECOND } from "../base/time.js";
import type { Config } from "../config/schema.js";
import { shown } from "../text/shown.js";
import { renderHtml } from "./html.js";
import type { Letter } from "./letter.js";
import { serverOf } from "./server.js";
import { renderText } from "./text.js";

const PAUSES = [1 * SECOND, 4 * SECOND];

interface Refusal extends Error {
  responseCode?: number;
  recipient?: string;
}

export function hostName(): string {
  return hostname().split(".")[0] ?? "";
}

async function connect(config: Config) {
  const server = serverOf(config);
  const { createTransport } = await import("nodemailer");
  return { ...server, transport: createTransport(server.options) };
}

/** Mails a letter to everyone in `to`, or throws. `accepted` is called as soon as anyone has it. */
export async function sendLetter(config: Config, letter: Letter, accepted?: () => void): Promise<void> {
  const { name, user, transport } = await connect(config);
  const message = {
    from: config.digest.from ?? { name: "memtend", address: user.includes("@") ? user : `memtend@${hostname()}` },
    to: config.digest.to ?? [],
    subject: shown(letter.subject),
    text: renderText(letter),
    html: renderHtml(letter),
    headers: { "Auto-Submitted": "auto-generated" },
  };
  let envelope: { from: string | false; to: string[] } | undefined;
  const failures: Refusal[] = [];
  for (const pause of [...PAUSES, undefined]) {
    let refusals: Refusal[];
    try {
      const sent = await transport.sendMail({ ...message, ...(envelope && { envelope }) });
      accepted?.();
      refusals = sent.rejectedErrors ?? [];
      // Those who have it don't get it again.
      envelope = { from: sent.envelope.from, to: refusals.filter(mayPass).flatMap((each) => each.recipient ?? []) };
    } catch (error) {
      refusals = [error as Refusal];
    }
    failures.push(...refusals.filter((each) => pause === undefined || !mayPass(each)));
    if (pause === undefined || !refusals.some(mayPass)) break;
    await sleep(pause);
  }
  if (failures.length > 0) throw failure(name, failures);
}

/** Connects and logs in, and sends nothing. Returns a sentence, or throws. */
export async function checkMail(config: Config): Promise<string> {
  if (!config.digest.to)
    return `There is no \`to\` under [digest], so digests are saved in ${config.state_dir}/digests.`;
  const { name, user, transport } = await connect(config);
  await transport.verify().catch((error) => {
    throw failure(name, [error]);
  });
  return `The mail server ${name} answers${user ? `, and accepts ${user}` : ""}.`;
}

const isTlsFault = (error: Refusal) => codeOf(error) === "ETLS" || /certificate|SSL|TLS/.test(error.message);

function mayPass(error: Refusal): boolean {
  return error.responseCode ? error.responseCode < 500 : !isTlsFault(error);
}

function failure(server: string, refusals: Refusal[]): MemtendError {
  const causes = refusals.map((each) => `${each.recipient ? `${each.recipient}: ` : ""}${causeOf(each)}`);
  return new MemtendError(
    `cannot send mail through ${server}: ${causes.join("; ")}.`,
    `${remedy(refusals[0] as Refusal)}, then run: memtend doctor`,
  );
}

function causeOf(error: Refusal): string {
  const message = messageOf(error).trim();
  return message.includes("wrong version number") ? "it does not speak TLS from the start" : message;
}

function remedy(error: Refusal): string {
  if (codeOf(error) === "EAUTH") return "Check the user in `smtp` and the password in `smtp_password_file`";
  if (codeOf(error) === "EENVELOPE") return "Check `to` and `from` under [digest]";
  if (isTlsFault(error)) {
    return "Mail leaves this machine only over TLS, with a valid certificate. Use smtp://HOST:587 or smtps://HOST:465";
  }
  return "Check `smtp` under [digest] and that the server is up (port 465 needs smtps://)";
}
