import { codeOf, messageOf, usageError } from "../base/errors.js";
import { isLoopback } from "../base/loopback.js";
import { SECOND } from "../base/time.js";
import type { Config } from "../config/schema.js";
import { readSecret } from "../config/secrets.js";

/** The mail server that the config names, or else the local one. */
export function serverOf(config: Config) {
  const url = new URL(config.digest.smtp ?? "smtp://localhost");
  const named = url.hostname.toLowerCase().replace(/^\[|\]$/g, "");
  const loopback = isLoopback(named);
  const port = Number(url.port) || (url.protocol === "smtps:" ? 465 : loopback ? 25 : 587);
  const secure = url.protocol === "smtps:" || port === 465;
  const user = decodeURIComponent(url.username);
  if (!user && config.digest.smtp_password_file !== undefined) {
    throw usageError(
      "`smtp_password_file` under [digest] is set, but `smtp` names no user to log in as.",
      "Put the user in `smtp`, as in smtp://me@mail.example.org:587, or remove `smtp_password_file`.",
    );
  }
  return {
    name: `${url.hostname}:${port}`,
    user,
    options: {
      // nodemailer would ask DNS for localhost, and whatever it answered would get the mail in clear.
      host: named === "localhost" ? "127.0.0.1" : named,
      ...(named === "localhost" && { servername: named }),
      port,
      secure,
      requireTLS: !loopback,
      // A local MTA offers STARTTLS with a certificate of its own making, and the mail never leaves the machine.
      tls: { rejectUnauthorized: secure || !loopback },
      ...(user && { auth: { user, pass: decodeURIComponent(url.password) || password(config) } }),
      connectionTimeout: 20 * SECOND,
      greetingTimeout: 20 * SECOND,
      socketTimeout: 60 * SECOND,
    },
  };
}

function password(config: Config): string {
  const file = config.digest.smtp_password_file;
  const next = "Put the password alone in a file, and name that with `smtp_password_file` under [digest].";
  let text: string;
  try {
    text = readSecret("smtp_password", file ?? "");
  } catch (error) {
    if (file === undefined) throw usageError("`smtp` under [digest] names a user, but there is no password.", next);
    throw usageError(
      `cannot read the mail password in ${file}: ${messageOf(error)}.`,
      codeOf(error) === "ENOENT" ? next : "It must be UTF-8 text. If only root may read it, run the command with sudo.",
    );
  }
  const [line, ...others] = text.split(/[\r\n]+/).filter((each) => each.trim());
  if (line === undefined || others.length > 0) {
    throw usageError(
      `${file ?? "the credential smtp_password"} ${line === undefined ? "is empty" : "has more than one line"}.`,
      next,
    );
  }
  return line.trim();
}
