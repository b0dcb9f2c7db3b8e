import { describeAges, type Survey } from "../../index.js";
import { bytes, counted } from "../../text/figures.js";
import { shown } from "../../text/shown.js";

/** A store's size, files, risks and audit. */
export function surveyLines(survey: Survey, withIds: boolean): string[] {
  const { path, kind, facts, files, risks, audit } = survey;
  const size = [kind, ...(facts === null ? [] : [counted(facts, "fact")]), bytes(survey.bytes)];
  const ages = audit && describeAges(audit);
  const findings = (audit?.findings ?? []).map(({ text, ids, count = 0 }) =>
    withIds && ids ? `${text.slice(0, -1)}: ${ids.join(", ")}${count > ids.length ? ", ..." : ""}` : text,
  );
  return [
    `${path} (${size.join(", ")})`,
    ...risks.map(({ text }) => `  RISK   ${text}`),
    ...(ages ? [`  ages   ${ages}`] : []),
    ...findings.map((text) => `  audit  ${text}`),
    ...(audit?.findings.length === 0 ? ["  audit  No credentials, duplicates or expired facts."] : []),
    ...(facts !== null && !audit ? ["  audit  It is large, so its audit is left to: memtend inspect PATH"] : []),
    ...(files.length === 1 && files[0] === path ? [] : files).map(
      (file, index) =>
        `  ${index === 0 ? "files" : "     "}  ${file.startsWith(`${path}/`) ? file.slice(path.length + 1) : file}`,
    ),
  ].map(shown);
}
