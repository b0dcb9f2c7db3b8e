import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hasCredential, maskCredentials } from "../../src/text/credentials.js";
import { shared } from "../support/site.js";

// Tokens are put together here, so that no scanner takes this file for a leak.
const body = "q7Zr2LmX9vKp4TnB8wYc3HdF6gJs1AeU5iOx";
const tokens = [
  ...["ghp_", "github_pat_", "glpat-", "xoxb-1234-", "sk_live_", "sk-", "sk-ant-api03-", "AIza", "npm_", "hf_"].map(
    (prefix) => prefix + body,
  ),
  `AKIA${"IOSFODNN7EXAMPLE"}`,
  `ghp_${"a".repeat(36)}`,
  `eyJ${body}.eyJ${body}.${body}`,
  `SG.${body}.${body}`,
  `123456789:AA${body}`,
  `-----BEGIN OPENSSH PRIVATE${" KEY"}-----\n${body}\n${body}\n-----END OPENSSH PRIVATE KEY-----`,
];

// The secret is between « and ».
const secrets = [
  ...tokens.map((token) => `Deploys use «${token}» now`),
  "the db password is «Tr0ub4dor&3»",
  "The password for the staging database is «hunter2».",
  "My password is «swordfish»",
  "Password: «letmein»",
  "**Password:** «c0rrect-h0rse»",
  "wifi password is now «BlueHorse42», tell guests",
  "Changed the root password to «x9!kLm2p» yesterday",
  "logs in as admin with password «S3cr3t!pass» on the router",
  "«Tr0ub4dor&3» is the db password",
  'the passphrase is "«correct horse battery staple»"',
  "the passphrase is «correct horse battery staple»",
  "seed phrase: «witch collapse practice feed shame open despair creek road again ice least»",
  '{"user": "app", "password": "«opensesame»"}',
  "PGPASSWORD=«opensesame» psql -h db",
  "export DB_PASS=«hunter22»",
  "Server=db;User Id=sa;Pwd=«Zx81spectrum»;",
  "The password is «123456»",
  "password is «$ecret99»",
  "credentials are «admin:hunter2»",
  "DATABASE_URL is postgres://app:«s3cret»@db.internal:5432/app",
  "redis://:«p@ss/word»@cache:6379",
  "smtp://me@example.org:«hunter»@mail.example.org",
  "curl -u admin:«hunter» https://example.org",
  "mysql -u root -p«hunter» app",
  `Authorization: Bearer «${body}»`,
  "Authorization: Basic «dXNlcjpwYXNzd29yZA==»",
  "The API key is «9f8e7d6c5b4a39281706f5e4d3c2b1a0»",
  "api_key=«abcd1234efgh»",
  "aws_secret_access_key = «wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY»",
  `The weather service key is «${body}»`,
  `https://example.org/feed?token=«${body}»`,
  `https://hooks.slack.com/services/«T0000/B0000/${body}»`,
  "My bank PIN is «4821».",
  "The door code is «7734#»",
  "Her card number is «4111 1111 1111 1111»",
  "Das Passwort ist «Geheim123»",
  "मेरा पासवर्ड «Chai@1234» है",
  "パスワードは«Sakura2030»",
];

const ordinary = [
  "I forgot my password",
  "The password is stored in 1Password",
  "The password is in the vault under db/prod",
  "Password is required.",
  "The password is case-sensitive",
  "The password was changed on 2030-01-31",
  "The password is too short and must be replaced",
  "Her password is weak",
  "The password is 16 characters long",
  "Passwords are hashed with argon2id",
  "Password hashing: bcrypt",
  "The password policy is strict",
  "The password manager is 1Password",
  "1Password is my password manager",
  "Prefers a password to biometrics",
  "The password for the NAS is unknown",
  "The db password is rotated every ninety days",
  "password = $DB_PASSWORD",
  "password: <your password>",
  "password: ********",
  "The password is /run/secrets/db",
  "smtp_password_file = /etc/memtend/smtp",
  "PasswordAuthentication is set to no",
  "password = os.environ['DB_PASSWORD']",
  "PWD=/home/me/app",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a shell's variable
  "postgres://app:${DB_PASSWORD}@db/app",
  "The API key is OPENAI_API_KEY in .env",
  "The API key is rotated monthly",
  "The token is valid for 3600 seconds",
  "The token limit is 128000",
  "max_tokens=4096",
  "The access token is RS256-signed",
  "The secret is prod/db/credentials in Secrets Manager",
  "The secret to good bread is patience",
  "The primary key is user_id",
  "The cache key is 9f8e7d6c5b4a39281706f5e4d3c2b1a0",
  "The SSH key is ~/.ssh/id_ed25519",
  "The private key is id_ed25519",
  "Her public key is AAAAC3NzaC1lZDI1NTE5AAAAIq7Zr2LmX9vKp4TnB8wYc3",
  "Uses Bearer authentication, not Basic authentication",
  "Deployed commit 9f8e7d6c5b4a39281706f5e4d3c2b1a09f8e7d6c",
  "The tenant is 123e4567-e89b-12d3-a456-426614174000",
  "Uses sk-learn-compatible-estimators and npm_config_registry_mirror",
  "https://example.org:8443/@alice and ssh://git@example.org:22/app.git",
  "http://localhost:3000, mail to ops@example.org",
  "git@github.com:acme/app.git",
  "The LED pin is 13",
  "Pin numpy to 1.26.4",
  "Her PIN code is 560001, in Bengaluru",
  "Tests pass: 1204",
  "Order 4111 1111 1111 1111 has shipped",
  "The database is Postgres 15 on port 5432",
  "mysql -u root -p app",
];

test.each(secrets)("masks the secret, and only that: %s", (marked) => {
  const masked = marked.replace(/«.*»/s, "[masked]");
  expect(maskCredentials(marked.replace(/[«»]/g, ""))).toBe(masked);
  expect(hasCredential(masked)).toBe(false);
});

test.each(ordinary)("is no credential: %s", (text) => {
  expect(maskCredentials(text)).toBe(text);
});

const everyday = shared("data/everyday-facts.txt");
test.skipIf(!everyday)("no everyday fact is a credential", () => {
  expect(readFileSync(everyday, "utf8").split("\n").filter(hasCredential)).toEqual([]);
});

test("a token is masked whatever text surrounds it", () => {
  const around = fc.string({ unit: "binary" });
  fc.assert(
    fc.property(around, fc.constantFrom(...tokens), around, (before, token, after) => {
      expect(maskCredentials(`${before} ${token} ${after}`)).not.toContain(token.slice(-14));
    }),
    { seed: 1 },
  );
});

// Work that grew with the square of the length would take hours here.
test.each([
  "password=",
  "password for ",
  "key ",
  "://a:",
  "://a:b@ ",
  "sk-",
  "eyJaaaaaaaa.",
  "curl ",
  "card 4",
  "a",
  " ",
])("a megabyte of %j is read to its end", (piece) => {
  const text = `${piece.repeat(1_000_000 / piece.length)}\nthe password is Tr0ub4dor&3`;
  expect(maskCredentials(text).slice(-50)).not.toContain("Tr0ub4dor");
});
