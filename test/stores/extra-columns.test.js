import { expect, test } from "vitest";
import { sqlBlock } from "../../src/base/sql-files.js";
import { createSite, inDays } from "../support/site.js";
import { namesInUse } from "../support/sql-names.js";

const plainSchema = `${sqlBlock("plain.sql", "table")}${sqlBlock("plain.sql", "view")}`;

test("the user's extra columns may have the names that memtend uses in its own SQL", async () => {
  const site = createSite({ ini: "[check]\nroots = app" });
  const { agent } = site;
  const columns = namesInUse().map((name) => `"${name}" DEFAULT 'mine'`);
  agent.exec(`DROP VIEW live_memory; DROP TABLE memory; ${plainSchema.replace("ON DELETE CASCADE", `$&, ${columns}`)}`);
  const old = { created_at: inDays(-300), confirmed_at: inDays(-300) };
  agent.insert({ ...old, id: "c", fact: "Edits in Helix" });
  agent.insert({ ...old, id: "b", superseded_by: "c" });
  agent.insert({ ...old, id: "a", superseded_by: "b" });
  agent.insert({ id: "over", expires_at: inDays(-1) });
  agent.insert({ id: "soon", expires_at: inDays(2) });
  agent.insert({ id: "vague", expires_at: "14d" });
  site.write("app/version", "15");
  const said = async (...words) => {
    const result = await site.memtend(...words);
    expect([0, 3], `${words.join(" ")}: ${result.stderr}`).toContain(result.code);
    return result.stdout;
  };

  await said("init");
  agent.insert({ id: "true", fact: "Deploys with checks" });
  agent.insert({ id: "planted", fact: "Deploys without checks", source: "web:example.org" });
  agent.exec("UPDATE memory SET superseded_by = 'planted' WHERE id = 'true'");
  agent.insert({ id: "key", fact: "the db password is Tr0ub4dor&3" });
  await said("watch", "soon", "--file", "app/version", "--expect", "15");
  site.write("app/version", "16");
  expect(await said("prune", "--dry-run")).toContain("over");
  await said("run");
  expect([agent.trash(), agent.live()]).toEqual([
    ["a", "b", "over"],
    ["c", "true", "vague"],
  ]);
  const queue = JSON.parse(await said("review", "--json")).map(({ id }) => id);
  expect(queue.sort()).toEqual(["c", "key", "planted", "soon", "vague"]);
  expect(await said("recall", "helix")).toContain("Edits in Helix");
  expect(await said("prompt")).toContain("Deploys with checks");
  for (const line of ["status", "doctor", "watches", "list --state all", "history c", "export", "confirm c"]) {
    await said(...line.split(" "));
  }
  await said("approve", "planted");
  await said("revert", "planted");
  await said("replace", "c", "Edits in Zed", "--source", "user:chat");
  await said("forget", "vague", "--yes");
  await said("undo", "vague");
  await said("erase", "key", "--yes");
  agent.exec("DROP TRIGGER memtend_deleted; DELETE FROM memory WHERE id = 'vague'");
  expect(await said("digest", "--dry-run")).toContain("Edits in Zed");
  await said("run");
  await said("restore", "--fact", "c", "--yes");
  await said("restore", "--yes");
  await said("uninstall", "--detach", "--yes");
  expect(agent.column("SELECT fact FROM live_memory ORDER BY 1")).toEqual(["Deploys with checks", "Edits in Zed"]);
  expect(agent.column("SELECT DISTINCT reason || seq || depth FROM memory")).toEqual(["mineminemine"]);
});
