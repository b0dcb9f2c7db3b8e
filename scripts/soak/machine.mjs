// A small disk that can fill up, a clock that can be set for the programs started here, and a mail server.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, rmSync, statfsSync, statSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";

const LD_PRELOAD = execFileSync("faketime", ["-m", "-f", "+0", "printenv", "LD_PRELOAD"], { encoding: "utf8" }).trim();

export function filesUnder(folder) {
  const paths = existsSync(folder) ? readdirSync(folder, { recursive: true }).map((name) => join(folder, name)) : [];
  return paths.filter((path) => statSync(path).isFile());
}

export class Machine {
  time = Date.now();
  /** The text of each mail that nobody has read yet. */
  inbox = [];
  port = 0;
  #smtp;

  constructor(disk) {
    this.disk = disk;
    mkdirSync(disk);
    execFileSync("mount", ["-t", "tmpfs", "-o", "size=512m", "soak", disk]);
  }

  get env() {
    const offset = Math.round((this.time - Date.now()) / 1000);
    const clock = { LD_PRELOAD, FAKETIME: `+${offset}`, FAKETIME_DONT_FAKE_MONOTONIC: "1" };
    return { PATH: process.env.PATH, HOME: this.disk, TZ: "Asia/Kolkata", ...clock };
  }

  /** Runs a program to its end, or kills it after `killAfter` milliseconds. */
  async run([program, ...words], { input = "", killAfter } = {}) {
    const child = spawn(program, words, { cwd: this.disk, env: this.env, timeout: killAfter, killSignal: "SIGKILL" });
    child.stdin.on("error", () => {}).end(input);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    // Each program finds the clock a little later than the one before.
    this.time += 10_000;
    return { ok: code === 0 || code === 3, killed: code === null, stdout, stderr };
  }

  /** As `run`, for a program that has to succeed. Returns its output. */
  async must(command, options) {
    const { ok, stdout, stderr } = await this.run(command, options);
    if (!ok) throw new Error(`${command.join(" ")} failed: ${stderr}${stdout}`);
    return stdout;
  }

  setDiskFull(full) {
    const filler = join(this.disk, "filler");
    rmSync(filler, { force: true });
    const { bavail, bsize } = statfsSync(this.disk);
    if (full) execFileSync("fallocate", ["-l", String(bavail * bsize), filler]);
  }

  async setMailUp(up) {
    if (up === Boolean(this.#smtp)) return;
    if (!up) {
      await new Promise((resolve) => this.#smtp.close(resolve));
      this.#smtp = undefined;
      return;
    }
    const onData = (stream, _, done) =>
      simpleParser(stream).then((mail) => this.inbox.push(mail.text ?? "") && done(), done);
    const options = { authOptional: true, disabledCommands: ["STARTTLS"], disableReverseLookup: true, closeTimeout: 1 };
    this.#smtp = new SMTPServer({ ...options, onData }).on("error", () => {});
    await new Promise((resolve) => this.#smtp.listen(this.port, "127.0.0.1", resolve));
    this.port = this.#smtp.server.address().port;
  }

  async close() {
    await this.setMailUp(false);
    execFileSync("umount", [this.disk]);
  }
}
