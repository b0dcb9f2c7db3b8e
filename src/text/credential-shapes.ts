import type { Credential } from "./credentials.js";

// Credentials that their form gives away. Every pattern is bounded, or starts where a run of its characters starts,
// so that the time stays linear.

const TOKEN =
  /(?<![\w-])(?:A[KS]IA[A-Z\d]{16}\b|(?:gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ptt)-|glsa_|xox[a-z]-|xapp-|[sr]k_(?:live|test)_|whsec_|sk-|AIza|ya29\.|GOCSPX-|npm_|pypi-|hf_|gsk_|xai-|pplx-|r8_|m0-|do[por]_v1_|shp(?:at|ss|ca)_|hv[sb]\.|tskey-|lin_api_|ntn_|dckr_pat_|sbp_|sb_secret_|AGE-SECRET-KEY-)([\w-]{16,})|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|(?:bot)?\d{8,10}:AA[\w-]{30,})/g;
const WEBHOOK = /(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]{24,})/g;
const PRIVATE_KEY =
  /(?:-----BEGIN [A-Z ]{0,20}PRIVATE KEY|PuTTY-User-Key-File-\d).*?(?:-----END [A-Z ]{1,40}-----|$)/gs;
// Digits and then the end of the host are a port, as in https://host:8080/@name.
const URL_PASSWORD = /:\/\/[^\s:/[]{0,100}:(?!\d{1,5}[/?#,])([^\s@]{1,200}(?:@[^\s@.`)]{1,100}){0,3})(?=@[\w[/])/g;
const COMMAND_PASSWORD =
  /\b(?:curl\b[^\n]{0,200}? (?:-u|--user)[ =]?["']?[^\s:]{1,100}:|mysql\w{0,8} [^\n]{0,200}?(?<= )-p|sshpass -p ?)(\S{3,})/g;
const AUTHORIZATION = /\b(?:[Bb]earer|Basic) ([\w.~+/-]{12,}=*)/g;
const CARD = /\b(?:card|visa|mastercard|amex)\b[^\d\n]{0,30}([2-6](?:[ -]?\d){14,15})(?!\d)/gi;

/** Stands for a secret without being one: a variable, a blank to fill in, or a mask. */
export function isPlaceholder(value: string): boolean {
  return (
    /^["'`]?(?:\$\{|\$\(|\$[A-Z_][A-Z\d_]*(?![^"'`.,;)])|\{\{|\{\w+\}|<[\w -]+>|%\w+%|%s$|\[(?:masked|redacted|hidden)\]|[*•.…x]{3,}\W*$|your[_-])/i.test(
      value,
    ) && !/^\$\w*[a-z]\w*\d/.test(value)
  );
}

/** Not words joined by hyphens, as in sk-learn-compatible-models or npm_config_registry. */
export function looksRandom(value: string): boolean {
  return value
    .split(/[_.:/-]/)
    .some(
      (part) => part.length >= 8 && (/\d[a-z]|[a-z]\d{3}|^\d{10}/i.test(part) || /(?:[a-z][A-Z].{0,2}){3}/.test(part)),
    );
}

function passesLuhn(number: string): boolean {
  const digits = [...number.replace(/\D/g, "")].reverse().map(Number);
  return (
    digits.reduce((sum, digit, at) => sum + (at % 2 ? ((digit * 2) % 10) + Number(digit > 4) : digit), 0) % 10 === 0
  );
}

const isGiven = (value: string) => !isPlaceholder(value);
const isTokenBody = (body: string) => looksRandom(body) || /[a-z\d]{20}/i.test(body);

/** The kind, a pattern that ends with the secret or is all secret, and a test of that pattern's group. */
const shapes: [kind: string, pattern: RegExp, isSecret: (group: string) => boolean][] = [
  ["a private key", PRIVATE_KEY, isGiven],
  ["an access token", TOKEN, isTokenBody],
  ["a webhook's secret", WEBHOOK, isGiven],
  ["a password in a URL", URL_PASSWORD, isGiven],
  ["a password", COMMAND_PASSWORD, isGiven],
  ["an access token", AUTHORIZATION, (value) => looksRandom(value) || value.endsWith("=")],
  ["a card number", CARD, passesLuhn],
];

export function findShapes(text: string): Credential[] {
  const found: Credential[] = [];
  for (const [kind, pattern, isSecret] of shapes) {
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const [whole, group] = match;
      if (group !== undefined && !isSecret(group)) continue;
      const end = match.index + whole.length;
      found.push({ kind, start: group === undefined || pattern === TOKEN ? match.index : end - group.length, end });
    }
  }
  return found;
}
