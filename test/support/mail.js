import { simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";
import { onTestFinished } from "vitest";

/**
 * A real SMTP server on loopback. `options` go to smtp-server; `password` makes it ask for one, and `refuse(address)`
 * returns the code with which to turn a recipient away. `ini` is a [digest] section that uses it.
 */
export async function startSmtp({ password, refuse, ...options } = {}) {
  const mails = [];
  const logins = [];
  let server;
  let port = 0;
  const start = async () => {
    server = new SMTPServer({
      authOptional: !password,
      logger: false,
      disableReverseLookup: true,
      closeTimeout: 1,
      onAuth({ username, password: given }, session, done) {
        logins.push({ username, secure: session.secure });
        done(given === password ? null : new Error("Wrong password"), { user: username });
      },
      onRcptTo({ address }, _, done) {
        const responseCode = refuse?.(address);
        done(responseCode && Object.assign(new Error("Not here"), { responseCode }));
      },
      onData(stream, { envelope, secure }, done) {
        const recipients = envelope.rcptTo.map(({ address }) => address);
        simpleParser(stream).then((mail) => {
          mails.push({ ...mail, recipients, secure, bytes: stream.byteLength });
          done();
        }, done);
      },
      ...options,
    }).on("error", () => {});
    await new Promise((resolve) => server.listen(port, "127.0.0.1", resolve));
    port = server.server.address().port;
  };
  const stop = () => new Promise((resolve) => server.close(resolve));
  await start();
  onTestFinished(stop);
  const ini = `[digest]\nto = me@example.org\nsmtp = smtp://127.0.0.1:${port}`;
  return { port, ini, mails, logins, start, stop, lastMail: () => mails.at(-1) };
}
