/** @internal */
export { configForAlert } from "../config/mail-only.js";
export { alert, sendTestMail } from "../jobs/alert.js";
export { type DigestReport, digest } from "../jobs/digest/digest.js";
export { changesSince } from "../jobs/digest/since.js";
export { checkMail } from "../mail/send.js";
