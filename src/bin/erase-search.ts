// Searches the bytes of files for erase. It is a process of its own because closing a file drops the POSIX locks
// that a process has on it, and the caller may have a store open. The text comes on stdin, never as an argument.
import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { codeOf, messageOf } from "../base/errors.js";
import { type Needles, needleTest, PIECE } from "../text/needles.js";

const { needles, files } = JSON.parse(readFileSync(0, "utf8")) as { needles: Needles; files: string[] };
const holds = needleTest(needles);
const buffer = Buffer.alloc(64 * 1024);

function search(file: string): boolean {
  const descriptor = openSync(file, "r");
  try {
    for (let position = 0; ; position += buffer.length - PIECE) {
      const read = readSync(descriptor, buffer, 0, buffer.length, position);
      if (holds(buffer.subarray(0, read))) return true;
      if (read < buffer.length) return false;
    }
  } finally {
    closeSync(descriptor);
  }
}

const hits = files.flatMap((file) => {
  try {
    return search(file) ? [{ file }] : [];
  } catch (error) {
    return codeOf(error) === "ENOENT" ? [] : [{ file, unreadable: messageOf(error) }];
  }
});
process.stdout.write(JSON.stringify(hits));
