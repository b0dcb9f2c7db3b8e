import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { usageError } from "../base/errors.js";
import { realPath, resolvePath } from "../base/paths.js";
import { parseConfig } from "../config/load.js";
import type { Config } from "../config/schema.js";
import { type Installation, installCommand, placesOf } from "../systemd/installation.js";
import { withSection, withSetting } from "./config-text.js";

/** What the installer writes into the config. Whatever is left out stays as it is there. */
export interface Settings {
  /** A SQLite store to look after. */
  db?: string | undefined;
  /** Further `[store.NAME]` sections, as `discover` gives them. */
  sections?: string[] | undefined;
  /** False keeps the SQLite stores out of WAL mode. */
  wal?: boolean | undefined;
  /** False saves digests instead of mailing them. */
  mail?: boolean | undefined;
  mailTo?: string | undefined;
  mailFrom?: string | undefined;
  smtp?: string | undefined;
  smtpPasswordFile?: string | undefined;
  /** Kept in a file beside the config. */
  smtpPassword?: string | undefined;
}

/** A config's text as the installer edits it, and what that text means. */
export class Draft {
  readonly file: string;
  /** Undefined if there is no config yet. */
  readonly before: string | undefined;
  text: string;

  constructor(installation: Installation, file: string, root = "/") {
    this.file = file;
    // What is staged starts from the named config, if that is not below `root` yet.
    const found = [join(root, file), ...(file === placesOf(installation).config ? [] : [file])].find(existsSync);
    try {
      this.before = found && new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(found));
    } catch (error) {
      throw usageError(`cannot read the config ${found}: ${error}.`, "It must be UTF-8 text that this user may read.");
    }
    this.text = this.before ?? `; After a change, bring the units up to date: ${installCommand(installation)}\n`;
  }

  get config(): Config {
    return parseConfig(this.text, { file: this.file, origin: "--config" });
  }

  get passwordFile(): string {
    return join(dirname(this.file), "smtp_password");
  }

  set(section: string, key: string, value: string | undefined): void {
    this.text = withSetting(this.text, section, key, value);
  }

  apply(settings: Settings): void {
    for (const section of settings.sections ?? []) this.text = withSection(this.text, section);
    if (settings.db !== undefined) this.#addStore(resolvePath(".", settings.db));
    for (const { name, kind, wal } of this.config.stores) {
      if (kind === "sqlite" && wal !== (settings.wal ?? wal)) this.set(`store.${name}`, "wal", String(!wal));
    }
    const { mailTo: to, mailFrom: from, smtp, smtpPassword, smtpPasswordFile } = settings;
    const smtp_password_file = smtpPassword
      ? this.passwordFile
      : smtpPasswordFile && resolvePath(".", smtpPasswordFile);
    for (const [key, value] of Object.entries({ to, from, smtp, smtp_password_file })) {
      if (value) this.set("digest", key, value);
    }
    if (settings.mail === false) this.set("digest", "to", undefined);
  }

  #addStore(path: string): void {
    const { stores } = this.config;
    if (stores.some((store) => store.path !== undefined && realPath(store.path) === realPath(path))) return;
    const stem = basename(path, extname(path)).replace(/^[^a-z]+|[^\w-]/gi, "");
    const names = ["agent", stem.slice(0, 64) || "agent", ...stores.map((_, index) => `agent-${index + 2}`)];
    this.set(`store.${names.find((name) => !stores.some((store) => store.name === name))}`, "path", path);
  }
}
