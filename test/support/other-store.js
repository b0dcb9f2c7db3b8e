import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadConfig } from "../../src/config/load.js";
import { withStore } from "../../src/stores/open.js";
import { root, run, scratchFolder } from "./site.js";

/** A folder with a config whose one store, "other", has the keys given to `configure`. */
export function otherSite() {
  const dir = scratchFolder();
  const config = join(dir, "memtend.ini");
  const write = (name, content) => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
    return join(dir, name);
  };
  const memtend = (...args) => {
    const { env, ...options } = typeof args.at(-1) === "object" ? args.pop() : {};
    return run(process.execPath, [join(root, "dist/memtend.cjs"), ...args], {
      cwd: dir,
      ...options,
      env: { MEMTEND_CONFIG: config, HOME: dir, ...env },
    });
  };
  const loaded = () => loadConfig({ config });
  return {
    dir,
    config,
    loaded,
    write,
    read: (name) => readFileSync(join(dir, name), "utf8"),
    configure: (keys) => write("memtend.ini", `state_dir = state\n[backup]\ndir = backups\n[store.other]\n${keys}\n`),
    memtend,
    /** Runs `work` on the store's mirror, in this process. */
    open: (work, options) => withStore(loaded(), loaded().stores[0], { doing: "test", ...options }, work),
  };
}

/** Every file at or under a path, with its bytes. */
export function filesUnder(path) {
  if (!existsSync(path)) return {};
  const names = statSync(path).isDirectory() ? readdirSync(path, { recursive: true }) : [""];
  return Object.fromEntries(
    names
      .filter((name) => statSync(join(path, name)).isFile())
      .map((name) => [name, readFileSync(join(path, name), "latin1")]),
  );
}
