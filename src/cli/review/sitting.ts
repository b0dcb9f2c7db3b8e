import { styleText } from "node:util";
import { MemtendError } from "../../base/errors.js";
import { type Answered, describeBacklog, type Memory, type Queue, type QueueItem } from "../../index.js";
import { counted } from "../../text/figures.js";
import { shown } from "../../text/shown.js";
import { choices } from "./choices.js";
import { type Keyboard, openKeyboard } from "./keyboard.js";
import { itemLines } from "./lines.js";

const say = (line = "") => void process.stdout.write(`${line}\n`);
const styled = (style: "bold" | "dim" | "green" | "red", text: string) =>
  process.stdout.hasColors() ? styleText(style, text) : text;

/** Asks about each item in turn, and saves every answer at once. */
export async function reviewAtTerminal(memory: Memory, queue: Queue): Promise<void> {
  say(describeBacklog(queue));
  const keyboard = await openKeyboard();
  const sitting = new Sitting(memory, keyboard, queue.items);
  try {
    await sitting.run();
  } finally {
    keyboard.close();
  }
  say(`\nSaved ${counted(sitting.answers.length, "answer")}. ${describeBacklog(await memory.review())}`);
}

class Sitting {
  readonly answers: (Answered & { place: number })[] = [];
  readonly #memory: Memory;
  readonly #keyboard: Keyboard;
  readonly #items: QueueItem[];
  #place = 0;

  constructor(memory: Memory, keyboard: Keyboard, items: QueueItem[]) {
    this.#memory = memory;
    this.#keyboard = keyboard;
    this.#items = [...items];
  }

  async run(): Promise<void> {
    for (;;) {
      const listed = this.#items[this.#place];
      const item = listed && (await this.#asItIsNow(listed));
      if (listed && !item) {
        this.#place++;
        continue;
      }
      const key = await (item ? this.#askAbout(item) : this.#askAtEnd());
      if (key === "q" || key === "return") return;
      try {
        if (key === "u") await this.#takeBack();
        else if (key === "m") await this.#more();
        else if (key === "n") this.#place++;
        else if (item) await this.#answer(item, key);
      } catch (error) {
        if (!(error instanceof MemtendError)) throw error;
        say(styled("red", `  Not saved: ${shown(error.message)}`));
      }
    }
  }

  /** Undefined if an earlier answer, or another writer, has settled it meanwhile. */
  async #asItIsNow(item: QueueItem): Promise<QueueItem | undefined> {
    const now = await this.#memory.get(item.id, { store: item.store });
    return now?.state === item.state ? { ...item, ...now } : undefined;
  }

  async #askAbout(item: QueueItem): Promise<string> {
    const [heading, text, ...rest] = itemLines(this.#memory.config, item);
    const chain = item.kind === "held" ? await this.#memory.history(item.id, { store: item.store }) : [];
    const displaced = chain.filter(({ id, state }) => state === "live" && id !== item.id);
    say(`\n${this.#place + 1}/${this.#items.length} ${heading}`);
    say(styled("bold", text));
    for (const line of [...rest, ...displaced.map(({ fact }) => `  It would replace: ${shown(fact)}`)]) say(line);
    const offered = Object.entries(choices).filter(([, choice]) => choice.offered(item));
    return this.#choose({ ...Object.fromEntries(offered.map(([key, { label }]) => [key, label])), n: "next" });
  }

  #askAtEnd(): Promise<string> {
    say("\nThat was the last one.");
    return this.#choose({ m: "more" }, "return");
  }

  async #choose(labels: Record<string, string>, unlisted?: string): Promise<string> {
    const all = { ...labels, ...(this.answers.length > 0 && { u: "undo" }), q: "quit" };
    const menu = Object.entries(all).map(([key, label]) => `${styled("bold", key)} ${styled("dim", label)}`);
    say(`  ${menu.join("  ")}`);
    for (;;) {
      const key = await this.#keyboard.key();
      if (Object.hasOwn(all, key) || key === unlisted) return key;
    }
  }

  async #answer(item: QueueItem, key: string): Promise<void> {
    const choice = choices[key];
    const answer = await choice?.ask(this.#keyboard, item);
    if (!choice || !answer) return;
    const answered = await this.#memory.answer(item, answer);
    this.answers.push({ ...answered, place: this.#place++ });
    say(styled("green", `  ${choice.done(answered)}`));
  }

  async #takeBack(): Promise<void> {
    const last = this.answers.at(-1);
    if (!last) return;
    await last.takeBack();
    this.answers.pop();
    this.#place = last.place;
    say(styled("green", "  Your last answer was taken back."));
  }

  async #more(): Promise<void> {
    const key = ({ store, id }: QueueItem) => `${store} ${id}`;
    const asked = new Set(this.#items.map(key));
    const skipped = this.#items.length - this.answers.length;
    const { items } = await this.#memory.review({ limit: skipped + (this.#memory.config.review.per_week || 20) });
    const fresh = items.filter((item) => !asked.has(key(item)));
    if (fresh.length === 0) say("  Nothing else is due.");
    this.#items.push(...fresh);
  }
}
