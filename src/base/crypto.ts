/** Loading it takes milliseconds, which a job that hashes nothing should not pay. `import()` would cost as much again. */
export const crypto = () => process.getBuiltinModule("node:crypto");

export const sha256 = (text: string): string => crypto().hash("sha256", text);
