import { readdirSync, readFileSync } from "node:fs";
import { packageFile } from "../package-file.js";

const files = new Map<string, Map<string, string>>();

/** The blocks of a file under `sql/`, each headed by `-- name: NAME`, without their comment lines. */
export function sqlBlocks(file: string): Map<string, string> {
  let blocks = files.get(file);
  if (!blocks) {
    const text = readFileSync(packageFile("sql", file), "utf8");
    blocks = new Map();
    for (const block of text.split(/^-- name: /m).slice(1)) {
      const [name = "", ...lines] = block.split("\n");
      blocks.set(
        name,
        lines
          .filter((line) => !/^\s*--/.test(line))
          .join("\n")
          .trim(),
      );
    }
    files.set(file, blocks);
  }
  return blocks;
}

export function sqlBlock(file: string, name: string): string {
  const block = sqlBlocks(file).get(name);
  if (block === undefined) throw new Error(`sql/${file} has no block named ${name}`);
  return block;
}

export interface Migration {
  version: number;
  sql: string;
}

const folders = new Map<string, Migration[]>();

/** The numbered files of a folder under `sql/`, oldest first. */
export function migrations(folder: string): Migration[] {
  const steps =
    folders.get(folder) ??
    readdirSync(packageFile("sql", folder))
      .sort()
      .map((file) => ({
        version: Number.parseInt(file, 10),
        sql: readFileSync(packageFile("sql", folder, file), "utf8"),
      }));
  folders.set(folder, steps);
  return steps;
}
