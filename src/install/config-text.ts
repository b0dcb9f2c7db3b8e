import { iniLine } from "../config/ini-text.js";

/** The text with one key set, or removed if `value` is undefined. Every other line stays as it was typed. */
export function withSetting(text: string, section: string, key: string, value: string | undefined): string {
  const lines: string[] = text.match(/[^\r\n]*(\r\n?|\n)|[^\r\n]+/g) ?? [];
  let current = "";
  const sections = lines.map((line) => {
    const header = /^\s*\[([^\].]+)(?:\.([^\]]*))?\]/.exec(line);
    if (header) current = [header[1]?.trim().toLowerCase(), header[2]?.trim()].filter(Boolean).join(".");
    return current;
  });
  const present = lines.findIndex(
    (line, index) => sections[index] === section && line.split("=")[0]?.trim().toLowerCase() === key,
  );
  const end = lineEnd(text);
  const wanted = value === undefined ? [] : [iniLine(key, value) + end];
  if (present >= 0) return lines.toSpliced(present, 1, ...wanted).join("");
  if (value === undefined) return text;
  const last = lines.findLastIndex((line, index) => sections[index] === section && /^\s*[^\s;#]/.test(line));
  if (last < 0) return withSection(text, `[${section}]\n${iniLine(key, value)}`);
  return lines.toSpliced(last, 1, lines[last]?.replace(/[\r\n]*$/, end) ?? "", ...wanted).join("");
}

export function withSection(text: string, section: string): string {
  const end = lineEnd(text);
  return `${text}${/[^\r\n]$/.test(text) ? end : ""}${`\n${section.trim()}\n`.replaceAll("\n", end)}`;
}

function lineEnd(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? "\n";
}
