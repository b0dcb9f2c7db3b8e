import { check, describeFinding } from "../../index.js";
import { counted } from "../../text/figures.js";
import { shown } from "../../text/shown.js";
import { jobCommand } from "../job-command.js";

const FINDINGS_SHOWN = 50;

export const checkCommand = jobCommand(
  "check",
  "Compare each watched fact with its evidence",
  check,
  (reports, dryRun) =>
    reports.flatMap(({ findings }) => [
      ...findings.slice(0, FINDINGS_SHOWN).map((finding) => {
        const held = finding.kind === "mismatch" ? ` ${dryRun ? "would be" : "is"} held` : "";
        return shown(`${finding.id}${held}: ${describeFinding(finding)}`);
      }),
      ...(findings.length > FINDINGS_SHOWN ? [`And ${counted(findings.length - FINDINGS_SHOWN, "other")}.`] : []),
    ]),
);
