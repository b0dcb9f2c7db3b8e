import { join } from "node:path";
import { type InstallPlan, type InstallResult, installLine, placesOf } from "../../index.js";
import { counted, figure, span } from "../../text/figures.js";
import { shellLine } from "../../text/shell.js";

const FACTS_SHOWN = 10;

export function describePlan(plan: InstallPlan): string[] {
  const { installation, root, config, draft, previous } = plan;
  const places = placesOf(installation);
  const { to, smtp } = config.digest;
  const state = draft.before === undefined ? "new" : draft.before === draft.text ? "kept" : "kept, with changes";
  return [
    `memtend ${plan.version}${previous ? `, in place of ${previous}` : ""}`,
    `  Program  ${join(root, places.program)}`,
    `  Config   ${join(root, draft.file)} (${state})`,
    `  Units    ${join(root, places.units)}; the jobs run as ${plan.user}`,
    `  Backups  ${config.backup.dir}`,
    `  Digests  ${to ? `to ${to.join(", ")}, through ${smtp ? new URL(smtp).host : "this machine's mail server"}` : `saved in ${config.state_dir}/digests`}`,
    ...config.stores.map(({ name, path, url = "" }) => `  Store    ${name}: ${path ?? URL.parse(url)?.host}`),
    "",
    ...plan.notes,
    ...plan.saved.map(({ from, to }) => `${from} is not as memtend wrote it. It is saved as ${to}.`),
    ...plan.stores.flatMap((store) => describeStore(plan, store)),
  ];
}

function describeStore(
  { config }: InstallPlan,
  { store, adoption, lines, facts }: InstallPlan["stores"][number],
): string[] {
  const wal = config.stores.find(({ name }) => name === store)?.wal;
  const outcomes = {
    created: [`${store}: will be created, empty.`],
    adopted: [`${store}: will be adopted in place, after a verified backup.`],
    "already adopted": [],
    "lacks columns": [
      `${store}: lacks columns. After a verified backup these will add them; an INSERT that names no columns then needs a value for each.`,
      ...(adoption?.statements ?? []).map((statement) => `  ${statement}`),
    ],
  };
  const changing = adoption && adoption.outcome !== "already adopted";
  const more = facts.length - FACTS_SHOWN;
  return [
    ...(adoption ? outcomes[adoption.outcome] : []),
    ...(changing && wal
      ? ["  It switches to WAL. If a container mounts the file without its folder, use --no-wal."]
      : []),
    ...(changing ? ["  Expiry and holds work only for an agent that reads live_memory, not memory."] : []),
    ...lines,
    ...facts.slice(0, FACTS_SHOWN).map(({ id, reason, fact }) => `  ${id} (${reason}): ${fact.slice(0, 100)}`),
    ...(more > 0 ? [`  These are the first ${figure(FACTS_SHOWN)}.`] : []),
    ...(facts.length > 0
      ? [`  Each waits in the trash for ${span(config.prune.trash)}; to bring one back: memtend undo ID`]
      : []),
  ];
}

export function describeResult({ plan, installed, timers, stopsAtLogout, others }: InstallResult): string[] {
  if (!installed) return ["Nothing was changed."];
  const { installation, root, config, user } = plan;
  if (root !== "/") {
    return [
      `Staged ${counted(plan.units.size, "unit")} below ${root}. On the target, finish with: ${installLine(installation)}`,
    ];
  }
  const places = placesOf(installation);
  const file = config.file as string;
  const named = file === placesOf({ scope: installation.scope }).config ? [] : ["--config", file];
  const onPath = process.env.PATH?.split(":").includes(join(places.command, "..")) || installation.scope === "system";
  const memtend = [...(installation.scope === "system" ? ["sudo"] : []), onPath ? "memtend" : places.command, ...named];
  return [
    "",
    ...(plan.systemd
      ? [
          "Installed. Next runs:",
          ...timers.map(({ unit, next }) => `  ${unit.padEnd(24)} ${next ? when(next) : "running now"}`),
        ]
      : [
          `systemd is not running${installation.scope === "user" ? " for this user" : ""}, so no timer will fire. All else is installed.`,
          `Have another scheduler call \`memtend run\` daily as ${user}. For cron:`,
          `  0 7 * * * ${shellLine([join(places.program, "bin/memtend"), "run", "--config", file]).replaceAll("%", "\\%")}`,
        ]),
    ...(stopsAtLogout ? [`The timers stop when you log out, until you run: sudo loginctl enable-linger ${user}`] : []),
    ...(plan.previous === plan.version
      ? []
      : others.map((other) => `${other.configFile} shares the program. Renew its units: ${installLine(other)}`)),
    `To see how it is doing: ${shellLine([...memtend, "status"])}`,
  ];
}

function when(time: number): string {
  return `${new Date(time).toLocaleString("sv", { timeZoneName: "short" })}, in ${span(time - Date.now())}`;
}
