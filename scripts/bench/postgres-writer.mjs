// An agent that writes every 5 ms until its stdin ends, half the time to facts that prune is about to remove. It prints
// its longest write. Its argument is pg's settings as JSON.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

const client = new pg.Client(JSON.parse(process.argv[2]));
await client.connect();
const due = (await client.query("SELECT id FROM memory WHERE expires_at < now() ORDER BY md5(id) LIMIT 50")).rows;
process.stdin.resume();
console.log("ready");
let longest = 0;
for (let turn = 0; !process.stdin.readableEnded; turn++) {
  const began = performance.now();
  // It takes the row's lock as an update would, and leaves the fact for prune.
  if (turn % 2)
    await client.query("SELECT FROM memory WHERE id = $1 FOR NO KEY UPDATE", [due[(turn >> 1) % due.length]?.id]);
  else if (turn % 20)
    await client.query("UPDATE memory SET confirmed_at = now() WHERE id = $1", [`m${(turn % 1000) + 1}`]);
  else
    await client.query("INSERT INTO memory (id, subject, fact, source) VALUES ($1, $1, $1, 'user:chat')", [
      randomUUID(),
    ]);
  longest = Math.max(longest, performance.now() - began);
  await sleep(5);
}
console.log(longest);
await client.end();
