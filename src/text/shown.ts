import { maskCredentials } from "./credentials.js";

const names: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Spells out every character that could end a row, drive a terminal, reorder text or hide it. */
export function visible(text: string): string {
  if (/^[ -~]*$/.test(text)) return text;
  return text.replace(
    /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu,
    (char) => names[char] ?? `\\u{${char.codePointAt(0)?.toString(16)}}`,
  );
}

/** Stored text as it may be shown to anyone: on one line, with credentials masked. */
export function shown(text: unknown): string {
  return visible(maskCredentials(String(text ?? "")));
}
