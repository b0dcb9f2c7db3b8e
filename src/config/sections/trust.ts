import * as v from "valibot";
import { defaulted, list } from "../values.js";

export const trustSection = () =>
  v.strictObject({
    untrusted: defaulted(
      list,
      "tool:*, web:*, http://*, https://*",
      "A fact whose source matches one of these, in any letter case, is held until approved. * matches anything.",
    ),
  });
