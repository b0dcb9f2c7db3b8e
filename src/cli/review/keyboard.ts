import type { Key } from "node:readline";

interface Press extends Key {
  text: string | undefined;
  pasted: boolean;
}

const BRACKETED_PASTE = { on: "\x1b[?2004h", off: "\x1b[?2004l" };

export type Keyboard = Awaited<ReturnType<typeof openKeyboard>>;

/**
 * Single keys and typed lines, from one queue: what is typed ahead of a prompt belongs to that prompt, and is never
 * taken for answers. Nor is pasted text.
 */
export async function openKeyboard() {
  const { createInterface, emitKeypressEvents } = await import("node:readline");
  const { PassThrough } = await import("node:stream");
  const { stdin, stdout } = process;
  const presses: Press[] = [];
  let pasted = false;
  let wake = () => {};
  const onPress = (text: string | undefined, key: Key) => {
    if (key.name?.startsWith("paste-")) pasted = key.name === "paste-start";
    else presses.push({ ...key, text, pasted });
    wake();
  };
  emitKeypressEvents(stdin);
  stdin
    .setRawMode(true)
    .on("keypress", onPress)
    .on("end", () => wake());
  stdout.write(BRACKETED_PASTE.on);

  /** Undefined for Ctrl-C, Ctrl-D, or a terminal that has gone. */
  const next = async (): Promise<Press | undefined> => {
    while (presses.length === 0 && !stdin.readableEnded)
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    const press = presses.shift();
    return press?.ctrl && (press.name === "c" || press.name === "d") ? undefined : press;
  };

  return {
    /** The next key's name, in lower case; "q" if the person gives up. */
    async key(): Promise<string> {
      for (;;) {
        const press = await next();
        if (!press) return "q";
        if (press.name && !press.pasted && !press.ctrl && !press.meta) return press.name;
      }
    },

    /** Undefined if it is left empty or given up. The up arrow gives `earlier`. */
    async line(prompt: string, earlier: string[] = []): Promise<string | undefined> {
      const editor = createInterface({
        input: new PassThrough(),
        output: stdout,
        terminal: true,
        prompt,
        history: earlier,
      });
      editor.prompt();
      try {
        for (let press = await next(); press && press.name !== "escape"; press = await next()) {
          const ends = press.name === "return" || press.name === "enter";
          if (ends && !press.pasted) return editor.line.trim() || undefined;
          if (ends) editor.write(" ");
          else if (!(press.ctrl && press.name === "z")) editor.write(press.text ?? "", press);
        }
        return undefined;
      } finally {
        editor.write("", { name: "end" });
        editor.close();
        stdout.write("\n");
      }
    },

    close(): void {
      stdout.write(BRACKETED_PASTE.off);
      stdin.off("keypress", onPress).setRawMode(false).pause();
    },
  };
}
