import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.js";
import { checkMail } from "../../src/mail/send.js";
import { serverOf } from "../../src/mail/server.js";
import { startSmtp } from "../support/mail.js";
import { createSite, scratchFolder } from "../support/site.js";

/** It reaches this machine's own server, but memtend treats it as any other host. */
const ELSEWHERE = "0.0.0.0";

function siteFor(url, more = "") {
  const site = createSite({ ini: `[digest]\nto = me@example.org\nsmtp = ${url}\n${more}` });
  return { ...site, send: (env) => site.start("alert", ["--test"], { env }) };
}

function certificate() {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(scratchFolder(), name));
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:${ELSEWHERE}`;
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  return { tls: { key: readFileSync(key), cert: readFileSync(cert) }, trusted: { NODE_EXTRA_CA_CERTS: cert } };
}

test.each([
  ["smtp://mail.example.org", { port: 587, secure: false, requireTLS: true }],
  ["smtp://mail.example.org:465", { port: 465, secure: true }],
  ["smtps://mail.example.org", { port: 465, secure: true }],
  ["smtp://localhost", { host: "127.0.0.1", port: 25, requireTLS: false }],
  ["smtp://127.0.0.1.example.org:25", { requireTLS: true }],
])("%s gets the right mode", (smtp, options) => {
  expect(serverOf({ digest: { smtp } }).options).toMatchObject(options);
});

test("neither password nor mail goes to a server without TLS, unless that is on loopback", async () => {
  const smtp = await startSmtp({ password: "pw", disabledCommands: ["STARTTLS"], allowInsecureAuth: true });
  const refused = await siteFor(`smtp://me:pw@${ELSEWHERE}:${smtp.port}`).send();
  expect(refused).toExitWith(1);
  expect(refused.stderr).toContain("only over TLS");
  expect([...smtp.logins, ...smtp.mails]).toEqual([]);
  expect(await siteFor(`smtp://me:pw@localhost:${smtp.port}`).send()).toExitWith(0);
  expect(smtp.lastMail().subject).toContain("test mail");
});

test.each(["smtp", "smtps"])("%s:// sends over TLS, and only to a certificate that it trusts", async (scheme) => {
  const { tls, trusted } = certificate();
  const smtp = await startSmtp({ ...tls, password: "pw", secure: scheme === "smtps" });
  const site = siteFor(`${scheme}://me:pw@${ELSEWHERE}:${smtp.port}`);
  expect(await site.send()).toExitWith(1);
  expect(smtp.logins).toEqual([]);
  expect(await site.send(trusted)).toExitWith(0);
  expect(smtp.logins).toEqual([{ username: "me", secure: true }]);
  expect(smtp.lastMail().secure).toBe(true);
});

test("the password comes from systemd's credential, else from its file, however that was saved", async () => {
  const smtp = await startSmtp({ password: "p#ss word" });
  const site = siteFor(`smtp://me@example.org@127.0.0.1:${smtp.port}`, "smtp_password_file = secret");
  site.write("secret", "wrong");
  const refused = await site.send();
  expect(refused.stderr).toContain("smtp_password_file");
  expect(smtp.logins).toHaveLength(1);

  site.write("credentials/smtp_password", "p#ss word\n");
  expect(await site.send({ CREDENTIALS_DIRECTORY: join(site.dir, "credentials") })).toExitWith(0);
  site.write("secret", "\ufeffp#ss word\r\n\r\n");
  expect(await site.send()).toExitWith(0);
  expect(smtp.lastMail().from.value[0].address).toBe("me@example.org");
});

test("checking the mail server logs in and sends nothing", async () => {
  const smtp = await startSmtp({ password: "pw" });
  const check = (password) => checkMail(loadConfig(siteFor(`smtp://me:${password}@127.0.0.1:${smtp.port}`)));
  expect(await check("pw")).toContain("accepts me");
  await expect(check("wrong")).rejects.toThrow(/Wrong password/);
  expect(smtp.mails).toEqual([]);
});

test("a recipient who is refused is a failure, and gets the changes later", async () => {
  let full = true;
  const smtp = await startSmtp({ refuse: (address) => full && address === "two@example.org" && 550 });
  const { agent, start } = createSite({ ini: smtp.ini.replace("me@example.org", "one@example.org, two@example.org") });
  agent.insert({ fact: "Prefers tea" });
  const failed = await start("digest");
  expect(failed).toExitWith(1);
  expect(failed.stderr).toMatch(/two@example.org.*550/);
  full = false;
  expect(await start("digest")).toExitWith(0);
  expect(smtp.lastMail().recipients).toEqual(["one@example.org", "two@example.org"]);
  expect(smtp.lastMail().text).toContain("Prefers tea");
});

test("a passing refusal is tried again, for that recipient alone", async () => {
  let refusals = 1;
  const smtp = await startSmtp({ refuse: (address) => address === "two@example.org" && refusals-- > 0 && 451 });
  const { start } = createSite({ ini: smtp.ini.replace("me@example.org", "one@example.org, two@example.org") });
  expect(await start("digest")).toExitWith(0);
  expect(smtp.mails.map((mail) => mail.recipients)).toEqual([["one@example.org"], ["two@example.org"]]);
});
