import { cpSync, existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";

export const ADDON = "build/Release/better_sqlite3.node";

/** Types, source maps, and what better-sqlite3 needs only to be compiled. */
const unneeded = (name: string, file: string) =>
  /(^|\/)node_modules$|\.(map|d\.[cm]?ts)$/.test(file) ||
  (name === "better-sqlite3" && /^(build|deps|src)$/.test(file));

/**
 * Copies the packages that the one in `source` needs at run time to `target/node_modules`, wherever a package
 * manager has put them. Returns the original folder of each.
 */
export function copyDependencies(source: string, target: string): Map<string, string> {
  const origins = new Map([[target, realpathSync(source)]]);
  // The loop also visits the entries that it adds.
  for (const [copy, origin] of origins) {
    for (const name of dependencyNames(origin)) {
      const found = searchPath(origin, name).find((folder) => existsSync(join(folder, "package.json")));
      if (!found || name === "prebuild-install" || name.startsWith("@types/")) continue;
      const wanted = realpathSync(found);
      const nearest = searchPath(copy, name).find((folder) => origins.has(folder));
      if (nearest && origins.get(nearest) === wanted) continue;
      const place = join(nearest ? copy : target, "node_modules", name);
      cpSync(wanted, place, { recursive: true, filter: (file) => !unneeded(name, relative(wanted, file)) });
      origins.set(place, wanted);
    }
  }
  return origins;
}

function dependencyNames(folder: string): string[] {
  const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const peers = Object.keys(manifest.peerDependencies ?? {}).filter(
    (name) => !manifest.peerDependenciesMeta?.[name]?.optional,
  );
  return [...Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies }), ...peers];
}

function searchPath(from: string, name: string): string[] {
  return [join(from, "node_modules", name), ...(from === "/" ? [] : searchPath(dirname(from), name))];
}
