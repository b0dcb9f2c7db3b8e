export type Level = "error" | "warning" | "info";

/** Receives one sentence with its figures. Never fact text: under systemd it goes to the journal. */
export type Log = (level: Level, line: string) => void;

export const silent: Log = () => {};
