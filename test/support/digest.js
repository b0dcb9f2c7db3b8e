import { expect } from "vitest";
import { startSmtp } from "./mail.js";
import { createSite } from "./site.js";

/** A site that mails to a real server, with `before(agent)` written and its first digest delivered. */
export async function mailingSite({ ini = "", smtp: options, before, schema } = {}) {
  const smtp = await startSmtp(options);
  const site = createSite({ ini: `${ini}\n${smtp.ini}`, schema });
  before?.(site.agent);
  /** Runs the timer's entry point. Returns the mail that it sent, if any. */
  const digest = async (start = {}) => {
    const sent = smtp.mails.length;
    expect(await site.start("digest", [], start)).toExitWith(0);
    return smtp.mails[sent];
  };
  return { ...site, smtp, digest, first: await digest() };
}

/** The text under one heading of a digest; undefined if it has no such heading. */
export function section(mail, title) {
  return mail.text.split(/^(?:== |--$)/m).find((part) => part.startsWith(`${title} (`));
}

export const commandsIn = (text) => text.match(/(?<=^ *)memtend .*/gm) ?? [];
