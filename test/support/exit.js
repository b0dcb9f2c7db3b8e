import { expect } from "vitest";

expect.extend({
  toExitWith(result, code) {
    return {
      pass: result.code === code,
      message: () => `expected exit ${code}, got ${result.code ?? result.signal}\n${result.stdout}${result.stderr}`,
    };
  },
});
