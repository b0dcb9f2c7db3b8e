import { homedir } from "node:os";
import { describeAges, type Survey } from "../../index.js";
import { bytes, counted, figure } from "../../text/figures.js";
import { shown } from "../../text/shown.js";

/** In brief, a folder of notes is known well enough by its first files. */
const BRIEF_FILES = 6;

/** A store's size, risks, audit and files. In brief it leaves out ids, and whatever is in order. */
export function surveyLines(survey: Survey, brief: boolean): string[] {
  const { path, kind, facts, risks, audit } = survey;
  const within = (text: string) => text.replaceAll(`${path}/`, "");
  const size = [kind, ...(facts === null ? [] : [counted(facts, "fact")]), bytes(survey.bytes)];
  const ages = audit && !(brief && audit.ages.undated === facts) && describeAges(audit);
  const findings = (audit?.findings ?? []).map(({ text, ids, lines, count = 0 }) => {
    const examples = lines?.map((line) => line.replace(`${path}:`, "line ")) ?? (brief ? undefined : ids);
    return examples ? `${text.slice(0, -1)}: ${examples.join(", ")}${count > examples.length ? ", ..." : ""}` : text;
  });
  if (!brief && audit?.findings.length === 0) findings.push("No credentials, duplicates or expired facts.");
  if (facts !== null && !audit) findings.push("It is large, so its audit is left to: memtend inspect PATH");

  let files = survey.files.length === 1 && survey.files[0] === path ? [] : survey.files;
  if (brief && kind === "notes" && files.length > 0) {
    const more = files.length - BRIEF_FILES;
    files = [files.slice(0, BRIEF_FILES).join(", ") + (more > 0 ? ` and ${figure(more)} more` : "")];
  }
  const home = `${homedir()}/`;
  return [
    `${path} (${size.join(", ")})`,
    ...risks.map(({ text }) => `  RISK   ${text.replace(`${path} is`, "It is")}`),
    ...findings.map((text) => `  audit  ${within(text)}`),
    ...(ages ? [`  ages   ${ages}`] : []),
    ...files.map((file, index) => `  ${index === 0 ? "files" : "     "}  ${within(file)}`),
  ].map((line) => shown(` ${line}`.replaceAll(` ${home}`, " ~/").slice(1)));
}
