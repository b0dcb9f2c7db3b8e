import { basename, extname } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";
import { findMarkers, type Marker, withoutMarkers } from "./markers.js";

type Root = ReturnType<typeof fromMarkdown>;
type Block = Root["children"][number];

/** One fact of a notes file. Offsets are into the file's text. */
export interface Note {
  subject: string;
  /** Its Markdown on one line, without markers. */
  text: string;
  line: number;
  start: number;
  end: number;
  markers: Marker[];
  /** For the first paragraph of a list item: where the item ends, with everything nested in it. */
  itemEnd: number | undefined;
  /** Not inside another item, a quote or a table. */
  outermost: boolean;
}

/** Stands in for the text of a removed list item, so that what is nested in it doesn't join the item above. */
export const STUB = "<!-- removed -->";

export type Stub = Pick<Note, "subject" | "line" | "start" | "end" | "itemEnd">;

export interface Notes {
  notes: Note[];
  stubs: Stub[];
  /** Where each heading first ends. */
  headings: Map<string, number>;
}

const FRONT_MATTER =
  /^\uFEFF?(?:(---|\+\+\+)[ \t]*(?:\r\n?|\n)(?:[^\r\n]*(?:\r\n?|\n))*?(?:\1|\.\.\.)[ \t]*(?=[\r\n]|$))?/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[\s|:>-]+$/;

/** A fact keeps its Markdown, so the parser is spared everything inside a paragraph. */
const blocksOnly = {
  disable: {
    null: "attention autolink characterEscape characterReference codeText hardBreakEscape htmlText labelEnd labelStartImage labelStartLink".split(
      " ",
    ),
  },
};

export function parseNotes(file: string, content: string): Notes {
  const lead = FRONT_MATTER.exec(content)?.[0] ?? "";
  const leadLines = lead.split(/\r\n?|\n/).length - 1;
  const result: Notes = { notes: [], stubs: [], headings: new Map() };
  let subject = basename(file, extname(file));
  const span = (node: Block) => ({
    start: (node.position?.start.offset ?? 0) + lead.length,
    end: (node.position?.end.offset ?? 0) + lead.length,
  });

  const visit = (node: Block, parent: Block | undefined, depth: number): void => {
    const opensItem = parent?.type === "listItem" && parent.children[0] === node;
    if (node.type === "heading") {
      subject =
        oneLine(node.children.map((child) => content.slice(span(child).start, span(child).end)).join("")) || subject;
      if (!result.headings.has(subject)) result.headings.set(subject, span(node).end);
    } else if (node.type === "html" && opensItem && node.value.trim() === STUB) {
      const line = leadLines + (node.position?.start.line ?? 1);
      result.stubs.push({ subject, line, ...span(node), itemEnd: span(parent).end });
    } else if (node.type === "paragraph") {
      const { start, end } = span(node);
      const parts = statements(content.slice(start, end));
      for (const { from, raw, row } of parts) {
        const markers = findMarkers(raw);
        const text = oneLine(withoutMarkers(raw, markers));
        if (text === "") continue;
        const at = start + from;
        result.notes.push({
          subject,
          text,
          line: leadLines + (node.position?.start.line ?? 1) + row,
          start: at,
          end: at + raw.length,
          markers: markers.map((marker) => ({ ...marker, start: at + marker.start, end: at + marker.end })),
          itemEnd: opensItem && from === 0 ? span(parent).end : undefined,
          outermost: parts.length === 1 && from === 0 && depth === (opensItem ? 2 : 0),
        });
      }
    } else if ("children" in node) for (const child of node.children) visit(child, node, depth + 1);
  };
  for (const node of fromMarkdown(content.slice(lead.length), { extensions: [blocksOnly] }).children)
    visit(node, undefined, 0);
  return result;
}

export function oneLine(raw: string): string {
  return raw
    .split(/[\r\n]+/)
    .map((line, index) => (index > 0 ? line.replace(/^[\s>]+/, "") : line).trim())
    .join(" ")
    .trim();
}

/**
 * A paragraph is one fact, with two exceptions: each row of a table is one, and so is each line if an expiry ends any
 * but the last, since that expiry can't be meant for the lines after it.
 */
function statements(paragraph: string): { from: number; raw: string; row: number }[] {
  const lines = [...paragraph.matchAll(/[^\r\n]+/g)].map(({ 0: line, index }, row) => {
    const indent = row > 0 ? line.length - line.replace(/^[\s>]+/, "").length : 0;
    return { from: index + indent, raw: line.slice(indent).trimEnd(), row };
  });
  const rule = lines.findIndex(({ raw, row }) => row > 0 && TABLE_RULE.test(raw));
  if (rule > 0) {
    return lines
      .filter(({ row }) => row < rule - 1 || row > rule)
      .map(({ from, raw, row }) => {
        const cells = raw.replace(/^\|\s*/, "");
        return { from: from + raw.length - cells.length, raw: cells.replace(/\|$/, "").trimEnd(), row };
      });
  }
  const separate = lines
    .slice(0, -1)
    .some(({ raw }) => findMarkers(raw).some(({ word, end }) => word === "expires" && end >= raw.length - 1));
  return separate ? lines : [{ from: 0, raw: paragraph.trimEnd(), row: 0 }];
}
