import { findInProse } from "./credential-prose.js";
import { findShapes } from "./credential-shapes.js";

export interface Credential {
  /** What it looks like, as in "a password". */
  kind: string;
  start: number;
  end: number;
}

// Nearly every fact has neither of these, and costs one pass of each.
const MAY_HAVE_SHAPE = /:\/\/|---|[\w-]{16}|\.com\/|curl|mysql|sshpass|earer |Basic |eyJ|\d{4}[ -]?\d{4}/;
const MAY_HAVE_NAME =
  /pass|pw|key|token|secret|pin|code|cred|cv[vc]|phrase|mnemonic|senha|contraseña|wachtwoord|пароль|पासवर्ड|パスワード|密码|비밀번호/i;

/** In the order of the text. They may overlap. */
export function findCredentials(text: string): Credential[] {
  const shapes = MAY_HAVE_SHAPE.test(text) ? findShapes(text) : [];
  return MAY_HAVE_NAME.test(text) ? [...shapes, ...findInProse(text)].sort(byStart) : shapes.sort(byStart);
}

const byStart = (a: Credential, b: Credential) => a.start - b.start;

/** A lone word says nothing by itself; under the subject "db password" it is one. */
export function findLabelled(subject: string, fact: string): Credential | undefined {
  if (!MAY_HAVE_NAME.test(subject) || !/^\s*\S+\s*$/.test(fact)) return undefined;
  return findCredentials(`${subject}: ${fact.trim()}`).find(({ end }) => end > subject.length + 2);
}

/** A fact's text, masked in the light of its subject. */
export function maskFact(subject: string, fact: string): string {
  return findLabelled(subject, fact) ? "[masked]" : maskCredentials(fact);
}

export function hasCredential(text: string): boolean {
  return findCredentials(text).length > 0;
}

export function maskCredentials(text: string): string {
  let masked = "";
  let from = 0;
  for (const { start, end } of findCredentials(text)) {
    if (start >= from) masked += `${text.slice(from, start)}[masked]`;
    from = Math.max(from, end);
  }
  return masked + text.slice(from);
}
