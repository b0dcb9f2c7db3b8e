import { isPlaceholder, looksRandom } from "./credential-shapes.js";
import type { Credential } from "./credentials.js";

// Credentials that only the words around them give away: a name such as "password", a link such as "is" or "=",
// and a value that is not simply more of the sentence.

const NAME =
  /(?:((?<!\/)pass(?:word|wd|wort|phrase)|(?<![a-z])(?:pwd?|(?<!tests? |checks? )pass(?= ?[:=])|credentials|creds|(?:seed|recovery) phrase|mnemonic|wi-?fi key|senha)|contraseña|mot de passe|wachtwoord|пароль|पासवर्ड|パスワード|密码|비밀번호)|((?<![a-z])(?:pin(?: number| code)?|passcode|cv[vc]2?|(?:door|alarm|gate|safe|lock|unlock|security|access|recovery|backup) code))|((?:api|access|secret|private|licen[sc]e|encryption|signing|master|account|auth)[ _-]?key|token|secret)|(?<![a-z])key)(?![a-z_])/gi;
// "for the staging db", then "is now", "=", "was changed to" and the like.
const LINK =
  /["'`*]{0,2}(?: \([^()\n]{1,40}\))?(?: (?:for|of|to|on|at|in|für|de|para)(?: [^\s=]{1,60}){1,6}?)??(?:[ \t]{0,9}(?:=>|:=|[:=：は是为](?!\/\/))\*{0,2}| (?:is|was|are|remains|became|ist|lautet|es|est|é|[-–—]|(?:(?:is|was|has been|should be|will be) )?(?:(?:re)?set |changed |updated |rotated )?to|will be|should be):?(?: (?:now|still|just|currently|always|simply))?(?=\s))\s{0,9}/iy;
const VALUE = /"([^"\n]{1,200})"|'([^'\n]{1,200})'(?!\w)|`([^`\n]{1,200})`|“([^”\n]{1,200})”|\S{1,200}/y;
const VALUE_FIRST = /(?<!\S)(\S{6,64}) (?:is|as) (?:the|my|our|his|her|their)(?: [\w-]{1,20}){0,3} $/;
const WORDS = /[a-z]{2,12}(?: [a-z]{2,12}){3,23}(?=[.,;]?(?:\s*$|\n)|[.,;] )/y;

/** What people say about a password, as against what they use for one. */
const ORDINARY =
  /^(?:\w+(?:ed|ing|ly|[ai]ble|ive|ous|al|ful|less|[ao]ry|ic|[ae]nt|[ts]ion|ness|ity)|a|an|the|in|on|at|to|of|for|from|with|by|as|and|or|but|if|so|too|very|not|no|yes|is|be|it|its|my|his|her|our|your|their|mine|hers|ours|yours|theirs|this|that|there|here|what|same|one|new|old|none|null|nil|true|false|off|out|set|unset|reset|sent|kept|lost|gone|known|unknown|forgotten|hidden|written|stolen|broken|given|chosen|shown|taken|held|weak\w*|strong\w*|long\w*|short\w*|simple|easy|hard|complex|good|bad|fine|ok|okay|safe|unsafe|secure|insecure|secret|private|blank|empty|wrong|right|correct|incorrect|valid|invalid|random|unique|stale|due|overdue|default|standard|plain|plaintext|text|string|str|int|varchar|boolean|number|field|enough|elsewhere|somewhere|nowhere|below|above|inside|ready|never|always|today|tomorrow|yesterday|again|later|soon|tricky|tough|silly|every|each|about|only|than|when|which|will|must|should|have|been|tbd|todo|vault|keychain|keyring|manager|bitwarden|env|login|auth|access|expire|change|use|see|ask|log|anyone|someone|me|him|them|us|you|\w+day)$/i;
/** Names that look like a secret: an algorithm, a product, a path, a variable, a size, a date, an address. */
const TECHNICAL =
  /^(?:(?:argon2|pbkdf2|[bs]crypt|sha|md5|aes|rsa|hmac|scram|[hre]s\d{3}|ed25519|x\.?509|base\d\d|utf|oauth|fido|[2m]fa|1password|keepass|lastpass|nordpass|hashicorp|github|gitlab|icloud|k8s|ec2|s3|uuid)(?:[-_/]?(?:id|xc|sha|gcm|cbc|hmac|v?\d+))*(?:-[a-z]+)?|(?:~|\.{1,2})?\/[\w.@-]+(?:\/[\w.@-]*)*|\.\w+|\w+:\/\/.*|(?:process\.env|os\.\w+|secrets|env|config|settings|self)[.[].*|[\w/-]+\.(?:txt|json|ya?ml|env|ini|conf|toml|pem|key|pub|kdbx|md|gpg|com|org|net)|[a-z_.]+[([][^@#$%^&*!]*|[([].*:\/\/.*|\d{1,3}\+?|\d+(?:-\d+)?-?(?:[a-z]{1,2}|chars?|characters?|digits?|bits?|bytes?|days?|words?)|\d{4}-\d\d-\d\d|[a-z]+(?:['’/-][a-z]+)?[-/'’](?:[a-z]+ed|sensitive|insensitive|only|in|factor|time|use|specific|safe|s|t|a))$/i;
const VARIABLE = /^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$|^E[A-Z]{3,12}$/;

const isName = (value: string) => isPlaceholder(value) || TECHNICAL.test(value) || VARIABLE.test(value);

/** No word of any language: it mixes letters with digits or symbols. */
function looksMadeUp(value: string): boolean {
  return value.length >= 5 && /[a-z]/i.test(value) && /\d|[!@#$%^&*+=?~]./.test(value);
}

interface Said {
  value: string;
  quoted: boolean;
  /** What joins it to the name: nothing, a word, or a sign such as "=". */
  link: "none" | "word" | "sign";
  /** Whether the clause ends with it. */
  last: boolean;
}

function isPassword({ value, quoted, link, last }: Said): boolean {
  if (link === "none") return looksMadeUp(value) && (quoted || !/^[([-]|^v\d/.test(value));
  if (looksMadeUp(value) || /^\d{4,}$/.test(value)) return true;
  if (ORDINARY.test(value) && !(link === "sign" && /^secret$/i.test(value))) return false;
  return value.length >= 4 && (quoted || (last && /^[!-~]+$/.test(value)) || /[a-z][A-Z].*[a-z][A-Z]/.test(value));
}

/** Random words are seldom those that hold a sentence together. */
function isPassphrase([first = "", ...rest]: string[], name: string): boolean {
  const ordinary = rest.filter((word) => ORDINARY.test(word));
  if (/(?:ed|ly|ing)$/.test(first) || [first, ...ordinary].some((word) => word.length < 5 && ORDINARY.test(word))) {
    return rest.length >= 11 && /seed|recovery|mnemonic/i.test(name);
  }
  return ordinary.length <= (/phrase|mnemonic/i.test(name) ? rest.length / 2 : 0);
}

function isKey({ value, link }: Said): boolean {
  return (
    value.length >= (link === "none" ? 16 : 8) &&
    !value.startsWith("--") &&
    (looksRandom(value) || (link === "sign" && looksMadeUp(value)) || /\d.*[!@#$%^&*]|[!@#$%^&*].*\d/.test(value))
  );
}

/** After a bare "key", which is as often a cache's or a table's. */
function isLongKey({ value, link }: Said): boolean {
  return (
    link !== "none" &&
    /^[\w+/=-]{24,}$/.test(value) &&
    /[a-z]/.test(value) &&
    /[a-z\d]{20}/i.test(value) &&
    looksRandom(value)
  );
}

/** India's postal code is a "PIN code" of six digits, and a board has a "pin 101". */
function isPin({ value, link }: Said, name: string): boolean {
  if (/^pin code$/i.test(name) && /^\d{6}$/.test(value)) return false;
  if (link === "none" && name !== "PIN" && !/^cv/i.test(name)) return false;
  return (
    (/^cv|^security/i.test(name) ? /^\d{3,12}$/ : /^\d[\d-]{2,18}\d#?$/).test(value) ||
    (/code$/i.test(name) && looksRandom(value))
  );
}

function at(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** The value that follows a name, which ends at `from`. */
function valueAfter(text: string, from: number, linked: boolean): (Said & { start: number; end: number }) | undefined {
  const link = linked ? at(LINK, text, from)?.[0] : text[from] === " " ? " " : undefined;
  const match = link === undefined ? null : at(VALUE, text, from + link.length);
  if (link === undefined || !match) return undefined;
  const inner = match.slice(1).find(Boolean);
  const value = inner ?? match[0].replace(/[.,;:)"'。]{1,4}$/, "");
  const start = match.index + (inner ? 1 : 0);
  const end = start + value.length;
  const sign = /=\s*$/.test(link);
  return {
    value,
    quoted: inner !== undefined,
    link: !linked ? "none" : sign || /:\W*$/.test(link) ? "sign" : "word",
    // "a password to remember" names none.
    last:
      !/ to\s+$/.test(link) && (sign || /^(?:[.,;)]|[ \t]*(?:\r?\n|$)| (?:and|for) )/.test(text.slice(end, end + 8))),
    start,
    // A value longer than the part that was judged is masked to its end.
    end: match[0].length < 200 ? end : match.index + (at(/\S*/y, text, match.index)?.[0].length ?? 0),
  };
}

function secretNear(text: string, match: RegExpExecArray): Credential | undefined {
  const [name, password, pin, key] = match;
  const from = match.index + name.length;
  if (
    !password &&
    !pin &&
    /(?:public|publishable|host|gpg|pgp|cache|idempotency).$/i.test(
      text.slice(Math.max(0, match.index - 12), match.index),
    )
  )
    return undefined;
  const kind = password ? "a password" : pin ? "a PIN or code" : "a key or token";
  const isSecret = password ? isPassword : pin ? isPin : key ? isKey : isLongKey;
  for (const linked of [true, false]) {
    const said = valueAfter(text, from, linked);
    if (!said) continue;
    const { start, end, value } = said;
    const words = password && linked ? at(WORDS, text, start)?.[0] : undefined;
    if (words && isPassphrase(words.split(" "), name)) return { kind, start, end: start + words.length };
    if ((pin || !isName(value)) && isSecret(said, name)) return { kind, start, end };
  }
  const window = Math.max(0, match.index - 140);
  const before = password ? VALUE_FIRST.exec(text.slice(window, match.index)) : null;
  const value = before?.[1];
  if (
    !before ||
    !value ||
    !looksMadeUp(value) ||
    isName(value) ||
    !/^(?:[.,;]|\s*$| (?:for|to|of|on) )/.test(text.slice(from, from + 6))
  )
    return undefined;
  return { kind, start: window + before.index, end: window + before.index + value.length };
}

export function findInProse(text: string): Credential[] {
  const found: Credential[] = [];
  for (let match = at(NAME, text, 0); match; ) {
    const secret = secretNear(text, match);
    if (secret) found.push(secret);
    match = at(NAME, text, Math.max(match.index + match[0].length, secret?.end ?? 0));
  }
  return found;
}
