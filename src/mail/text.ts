import { figure } from "../text/figures.js";
import { shown } from "../text/shown.js";
import { inert, type Letter, type Row, type Section } from "./letter.js";

/** Matches each row of {@link renderText}, and nothing else. */
export const TEXT_ROW = /^- .*(?:\n {2}.*)*/gm;

export function renderText(letter: Letter): string {
  const paragraphs = [
    `${shown(letter.subject)}\n${shown(letter.lead)}`,
    ...letter.problems.map((problem) => `! ${shown(problem)}`),
    ...letter.sections.flatMap((section) => [
      textHeading(section),
      ...section.rows.map((row) => textRow(row)),
      ...(section.rest
        ? [`And ${figure(section.count - section.rows.length)} more. To list them:\n${section.rest}`]
        : []),
    ]),
    ["--", ...letter.footer.map(shown)].join("\n"),
  ];
  return `${paragraphs.join("\n\n")}\n`;
}

export function textHeading({ title, count, about }: Omit<Section, "rows">): string {
  return `== ${title} (${figure(count)}) ==${about ? `\n${shown(about)}` : ""}`;
}

export function textRow({ text, flags, quotes, details, action }: Row, limit?: number): string {
  return [
    `- ${inert(text, limit)}`,
    ...flags.map((flag) => `! ${inert(flag, limit)}`),
    ...quotes.map(([label, quote]) => `${label}: ${inert(quote, limit)}`),
    details.map((detail) => inert(detail, limit)).join(" | "),
    ...(action ? [`${action.label}:`, `  ${action.command}`] : []),
  ].join("\n  ");
}
