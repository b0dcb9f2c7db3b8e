#!/usr/bin/env node
// The hook runs before every prompt, so it is spared loading the command line's code.
import { createRequire } from "node:module";

const words = process.argv.slice(2);
const isHook = words[0] === "hook" && !words.includes("--help") && !words.includes("-h");
createRequire(import.meta.filename)(isHook ? "./hook.cjs" : "./cli.cjs");
