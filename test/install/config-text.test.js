import fc from "fast-check";
import { expect, test } from "vitest";
import { parseIni } from "../../src/config/ini-text.js";
import { withSetting } from "../../src/install/config-text.js";

const lines = ["; mine", "[Digest]", "TO = old@example.org", "", "[prune]", "# why", "trash = 7d"];
const value = fc.stringMatching(/^[a-z #;=%$\\[\]é]{1,20}$/);

test("a setting reads back as given, and every other line stays as typed", () => {
  const place = fc.constantFrom(["digest", "to"], ["digest", "smtp"], ["prune", "history"], ["backup", "dir"]);
  fc.assert(
    fc.property(place, value, fc.constantFrom("\n", "\r\n"), ([section, key], given, end) => {
      const text = withSetting(lines.join(end), section, key, given);
      expect(parseIni(text, "test")[section][key]).toBe(given);
      const others = lines.filter((line) => key !== "to" || !line.startsWith("TO"));
      expect(text.split(end)).toEqual(expect.arrayContaining(others));
    }),
    { seed: 1 },
  );
});
