import type { EraseSummary, Receipt } from "../../index.js";
import { advice } from "../../process/output.js";
import { counted, figure, span } from "../../text/figures.js";
import { shown } from "../../text/shown.js";

const FACTS_SHOWN = 50;
const WIDTH = 120;

const places = { store: "", trash: " (in the trash)", backup: " (only in backups)" };

export function planLines(plans: EraseSummary[]): string[] {
  return plans.flatMap(({ store, facts, backups, pause_ms }) => [
    facts.length > 0
      ? `${store}: to be erased for good, with no undo:`
      : `${store}: no fact matches. What was deleted earlier will be cleared from its files.`,
    ...facts
      .slice(0, FACTS_SHOWN)
      .map(
        ({ id, fact, place }) =>
          `  ${id}  ${fact.length > WIDTH ? `${fact.slice(0, WIDTH)}...` : fact}${places[place]}`,
      ),
    ...(facts.length > FACTS_SHOWN
      ? [`  and ${figure(facts.length - FACTS_SHOWN)} more; --dry-run --json lists all`]
      : []),
    ...(backups.length > 0 ? [`${counted(backups.length, "backup")} will be rewritten and verified again.`] : []),
    ...(pause_ms > 0 ? [`The agent's writes will wait for about ${span(pause_ms)} while the file is rebuilt.`] : []),
  ]);
}

export function receiptLines({ erased, places, searched, beyondReach, complete }: Receipt): string[] {
  if (places.length === 0) return ["Nothing is left to erase."];
  const unfinished = places.some(({ result }) => result === "unfinished");
  return [
    erased > 0 ? `Receipt for ${counted(erased, "fact")}:` : "Receipt:",
    ...places.map(({ place, result, detail }) =>
      shown(`  ${result.padEnd(10)} ${place}${detail ? `: ${detail}` : ""}`),
    ),
    searched > 0
      ? `Searched the bytes of ${counted(searched, "file")}${complete ? ": the text is in none of them" : ""}.`
      : "No bytes were searched: the text is no longer known, or too short to tell from chance. To search: --matching",
    "Beyond memtend's reach:",
    ...beyondReach.map((line) => shown(`  ${line}`)),
    ...(complete ? [] : ["The erase is incomplete."]),
    ...(places.some(({ result }) => result === "remains")
      ? [advice("What remains is yours to remove. To search again afterwards: memtend erase --matching -")]
      : []),
    ...(unfinished
      ? ["Once nothing is in the way, the nightly prune finishes the work; or run this command again."]
      : []),
  ];
}
