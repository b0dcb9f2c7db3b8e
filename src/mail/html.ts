import { figure } from "../text/figures.js";
import { shown } from "../text/shown.js";
import { inert, type Letter, type Row, type Section } from "./letter.js";

/** Matches each row of {@link renderHtml}, and nothing else. */
export const HTML_ROW = /^<li>.*/gm;

const STYLE = `
body{margin:0;padding:16px;background:#fff;color:#1f2328;font:16px/1.45 -apple-system,"Segoe UI",Roboto,Arial,sans-serif}
.page{max-width:640px;margin:0 auto;overflow-wrap:anywhere;word-break:break-word}
h1{margin:0 0 2px;font-size:20px;line-height:1.3}
h2{margin:26px 0 2px;font-size:17px}
ul{margin:8px 0 0;padding:0;list-style:none}
li{margin:0 0 8px;padding:9px 12px;border-left:3px solid #d1d9e0;border-radius:4px;background:#f6f8fa}
.flagged li{border-color:#d4880b;background:#fff8e6}
.dim{color:#59636e;font-size:14px}
li .dim{margin-top:3px}
.flag{margin-top:3px;color:#8a4b00;font-size:14px;font-weight:600}
.problem{margin-top:12px;padding:9px 12px;border-left:3px solid #cf222e;border-radius:4px;background:#ffebe9}
code{display:block;margin-top:3px;padding:7px 9px;border:1px solid #d1d9e0;border-radius:4px;background:#fff;font:13px/1.4 ui-monospace,Menlo,Consolas,monospace;white-space:pre-wrap;-webkit-user-select:all;user-select:all}
.footer{margin-top:26px;padding-top:10px;border-top:1px solid #d1d9e0}
.footer div{margin-bottom:4px}
@media (prefers-color-scheme:dark){
body{background:#0d1117;color:#e6edf3}
li{border-color:#3d444d;background:#161b22}
.flagged li{background:#272115}
.dim{color:#9fa8b2}
.flag{color:#f0b849}
.problem{border-color:#f85149;background:#34181b}
code{border-color:#3d444d;background:#0d1117}
.footer{border-color:#3d444d}
}`;

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;");
}

const ours = (text: string) => escaped(shown(text));
/** Isolated, so that right-to-left text can't reorder what stands beside it. */
const stored = (text: string) => `<bdi>${escaped(inert(text))}</bdi>`;

export function renderHtml(letter: Letter): string {
  return [
    '<!doctype html><html lang="en"><head><meta charset="utf-8">',
    '<meta name="viewport" content="width=device-width,initial-scale=1">',
    '<meta name="color-scheme" content="light dark">',
    '<meta name="format-detection" content="telephone=no,date=no,address=no,email=no,url=no">',
    `<title>${ours(letter.subject)}</title><style>${STYLE}</style></head><body><div class="page">`,
    `<h1>${ours(letter.subject)}</h1><div class="dim">${ours(letter.lead)}</div>`,
    ...letter.problems.map((problem) => `<div class="problem">${ours(problem)}</div>`),
    ...letter.sections.flatMap(section),
    `<div class="footer dim">${letter.footer.map((line) => `<div>${ours(line)}</div>`).join("")}</div>`,
    "</div></body></html>\n",
  ].join("\n");
}

function section({ title, count, about, flagged, rows, rest }: Section): string[] {
  return [
    `<h2>${title} (${figure(count)})</h2>${about ? `<div class="dim">${ours(about)}</div>` : ""}`,
    flagged ? '<ul class="flagged">' : "<ul>",
    ...rows.map(row),
    `</ul>${rest ? pasted(`And ${figure(count - rows.length)} more. To list them`, rest) : ""}`,
  ];
}

function row({ text, flags, quotes, details, action }: Row): string {
  return [
    `<li>${stored(text)}`,
    ...flags.map((flag) => `<div class="flag">${stored(flag)}</div>`),
    ...quotes.map(([label, quote]) => `<div class="dim"><b>${label}:</b> ${stored(quote)}</div>`),
    `<div class="dim">${details.map(stored).join(" · ")}</div>`,
    action ? pasted(action.label, action.command) : "",
    "</li>",
  ].join("");
}

function pasted(label: string, command: string): string {
  return `<div class="dim">${label}:</div><code>${escaped(command)}</code>`;
}
