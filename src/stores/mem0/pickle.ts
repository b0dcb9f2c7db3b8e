// Python's pickle is a program for a stack machine. This reads the part of it that builds data (protocols 3 to 5).
// A class is only ever a name here: nothing is imported or called.

type Dictionary = Record<string, unknown>;

/** What a pickle builds by calling a class. Its JSON is what Qdrant serves for it. */
export class Instance {
  state: unknown;
  constructor(
    readonly name: string,
    readonly args: unknown[],
  ) {}

  toJSON(): unknown {
    const [first, zone] = this.args;
    if (this.name === "decimal.Decimal") return first;
    if (!/^datetime\.date(time)?$/.test(this.name) || !Buffer.isBuffer(first)) return this.state ?? this.args;
    const part = (at: number, size = 1, digits = 2) => String(first.readUIntBE(at, size)).padStart(digits, "0");
    const day = `${part(0, 2, 4)}-${part(2)}-${part(3)}`;
    return first.length === 4 ? day : `${day}T${part(4)}:${part(5)}:${part(6)}.${part(7, 3, 6)}${offsetOf(zone)}`;
  }
}

function offsetOf(zone: unknown): string {
  const delta = zone instanceof Instance && zone.args[0];
  if (!(delta instanceof Instance)) return "";
  const seconds = Number(delta.args[0]) * 86_400 + Number(delta.args[1]);
  return `${seconds < 0 ? "-" : "+"}${new Date(Math.abs(seconds) * 1000).toISOString().slice(11, 16)}`;
}

/** An integer that a number can't hold exactly becomes its digits. */
function wholeNumber(bytes: Buffer): number | string {
  const value = BigInt.asIntN(bytes.length * 8, BigInt(`0x0${Buffer.from(bytes).reverse().toString("hex")}`));
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

const FLOAT = 0x47;
const APPENDS = 0x65;

/** With `floatsIn`, lists of floats that come before that key of a dictionary are left empty. */
export function unpickle(bytes: Buffer, floatsIn?: string): unknown {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const stack: unknown[] = [];
  const marks: number[] = [];
  const memo: unknown[] = [];
  let at = 0;

  const skip = (size: number) => {
    at += size;
    if (at > bytes.length) throw new Error("the pickle is cut short");
    return at - size;
  };
  const unsigned = (size: number) => bytes.readUIntLE(skip(size), size);
  const slice = (sizeBytes: number) => bytes.subarray(skip(unsigned(sizeBytes)), at);
  const text = (sizeBytes: number) => bytes.toString("utf8", skip(unsigned(sizeBytes)), at);
  const line = () => bytes.toString("utf8", skip(Math.max(bytes.indexOf(10, at) - at, 0) + 1), at - 1);
  const marked = () => stack.splice(marks.pop() ?? 0);
  const append = (items: unknown[]) => (stack.at(-1) as unknown[]).push(...items);
  const assign = (items: unknown[]) => {
    const target = stack.at(-1);
    if (target instanceof Instance) target.state ??= Object.create(null);
    const entries = (target instanceof Instance ? target.state : target) as Dictionary;
    for (let index = 0; index < items.length; index += 2) entries[String(items[index])] = items[index + 1];
  };
  /** Nearly every byte of a point is a run of floats for a list. They go straight there, unboxed. */
  const appendFloats = () => {
    let end = at;
    while (bytes[end] === FLOAT) end += 9;
    const list = stack.at(-1);
    if (bytes[end] !== APPENDS || !Array.isArray(list)) return false;
    if (floatsIn === undefined || stack.includes(floatsIn)) {
      for (let next = at + 1; next < end; next += 9) list.push(view.getFloat64(next));
    }
    at = end + 1;
    return true;
  };

  for (;;) {
    const opcode = unsigned(1);
    // biome-ignore format: one opcode a line, as in Python's pickletools
    switch (opcode) {
      case 0x80: /* PROTO */ skip(1); break;
      case 0x95: /* FRAME */ skip(8); break;
      case 0x2e: /* STOP */ return stack.pop();
      case 0x28: /* MARK */ if (!appendFloats()) marks.push(stack.length); break;
      case 0x4e: /* NONE */ stack.push(null); break;
      case 0x88: /* NEWTRUE */ stack.push(true); break;
      case 0x89: /* NEWFALSE */ stack.push(false); break;
      case 0x4b: /* BININT1 */ stack.push(unsigned(1)); break;
      case 0x4d: /* BININT2 */ stack.push(unsigned(2)); break;
      case 0x4a: /* BININT */ stack.push(unsigned(4) | 0); break;
      case 0x8a: /* LONG1 */ stack.push(wholeNumber(slice(1))); break;
      case FLOAT: stack.push(view.getFloat64(skip(8))); break;
      case 0x8c: /* SHORT_BINUNICODE */ stack.push(text(1)); break;
      case 0x58: /* BINUNICODE */ stack.push(text(4)); break;
      case 0x43: /* SHORT_BINBYTES */ stack.push(slice(1)); break;
      case 0x42: /* BINBYTES */ stack.push(slice(4)); break;
      case 0x5d: case 0x29: case 0x8f: /* EMPTY_LIST, _TUPLE, _SET */ stack.push([]); break;
      case 0x7d: /* EMPTY_DICT */ stack.push(Object.create(null)); break;
      case 0x85: case 0x86: case 0x87: /* TUPLE1 to 3 */ stack.push(stack.splice(0x84 - opcode)); break;
      case 0x74: case 0x91: /* TUPLE, FROZENSET */ stack.push(marked()); break;
      case 0x61: /* APPEND */ append(stack.splice(-1)); break;
      case APPENDS: case 0x90: /* ADDITEMS */ append(marked()); break;
      case 0x73: /* SETITEM */ assign(stack.splice(-2)); break;
      case 0x75: /* SETITEMS */ assign(marked()); break;
      case 0x94: /* MEMOIZE */ memo.push(stack.at(-1)); break;
      case 0x71: /* BINPUT */ memo[unsigned(1)] = stack.at(-1); break;
      case 0x72: /* LONG_BINPUT */ memo[unsigned(4)] = stack.at(-1); break;
      case 0x68: /* BINGET */ stack.push(memo[unsigned(1)]); break;
      case 0x6a: /* LONG_BINGET */ stack.push(memo[unsigned(4)]); break;
      case 0x63: /* GLOBAL */ stack.push(`${line()}.${line()}`); break;
      case 0x93: /* STACK_GLOBAL */ stack.push(stack.splice(-2).join(".")); break;
      case 0x52: case 0x81: /* REDUCE, NEWOBJ */ stack.push(new Instance(...(stack.splice(-2) as [string, unknown[]]))); break;
      case 0x62: /* BUILD */ (stack.at(-2) as Instance).state = stack.pop(); break;
      default: throw new Error(`the pickle has the opcode 0x${opcode.toString(16)}, which builds no data`);
    }
  }
}
