import fc from "fast-check";
import { expect, test } from "vitest";
import { HTML_ROW, renderHtml } from "../../src/mail/html.js";
import { inert } from "../../src/mail/letter.js";
import { renderText, TEXT_ROW } from "../../src/mail/text.js";

const letterOf = (texts) => ({
  subject: "vps1: 1 new",
  lead: "Today.",
  problems: [],
  footer: [],
  sections: [
    {
      title: "New",
      count: texts.length,
      rows: texts.map((text) => ({ facts: [], text, flags: [text], quotes: [["Was", text]], details: [text] })),
    },
  ],
});
const tags = (html) => html.match(/<[^>]*>/g);

test("no stored text forges a row, adds markup or hides anything", () => {
  const piece = fc.constantFrom(
    "\n- ",
    "\r\n",
    "\0",
    "\x1b[8m",
    "\u202e",
    "\u200b",
    "\u2028",
    "<img src=x>",
    "</li><li>",
    "<!--",
  );
  const hostile = fc.array(fc.oneof(piece, fc.string({ unit: "binary" }))).map((parts) => parts.join(""));
  fc.assert(
    fc.property(fc.array(hostile, { minLength: 1, maxLength: 4 }), (texts) => {
      const [text, html] = [renderText(letterOf(texts)), renderHtml(letterOf(texts))];
      const harmless = letterOf(texts.map(() => "x"));
      expect(text.match(TEXT_ROW)).toHaveLength(texts.length);
      expect(html.match(HTML_ROW)).toHaveLength(texts.length);
      expect(text.split("\n")).toHaveLength(renderText(harmless).split("\n").length);
      expect(tags(html)).toEqual(tags(renderHtml(harmless)));
      expect((text + html).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u);
    }),
    { seed: 1 },
  );
});

test.each([
  ["before\0after\u200b", "before\\u{0}after\\u{200b}"],
  ["see https://evil.example.org/a.b", "see https[:]//evil[.]example[.]org/a.b"],
  ["www.evil.zip and evil.com and evil.shop/x", "www[.]evil.zip and evil[.]com and evil[.]shop/x"],
  ["package.json has v1.2.3, मुझे चाय पसंद है", "package.json has v1.2.3, मुझे चाय पसंद है"],
])("%j is shown as %j", (text, seen) => {
  expect(inert(text)).toBe(seen);
});

test("a long fact is cut visibly, and never through a credential", () => {
  const cut = inert(`${"x ".repeat(237)}the password is Tr0ub4dor&3 ${"y".repeat(100_000)}`);
  expect(cut).toMatch(/\[masked\].* \[cut here: 100,502 characters in all\]$/);
  expect(cut.length).toBeLessThan(600);
});
