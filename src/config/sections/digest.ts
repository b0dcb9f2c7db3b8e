import * as v from "valibot";
import { heartbeat, path, schedule, setting, splitList, value } from "../values.js";

const isAddress = (typed: string) => /^(?:[^\s<>@;,]+@[^\s<>@;,]+|[^<>@;]*<[^\s<>@]+@[^\s<>@]+>)$/.test(typed);

const address = value("a mail address", (typed) => (isAddress(typed) ? typed : undefined));

const addresses = value("mail addresses with commas between them", (typed) => {
  const list = splitList(typed);
  return list.length > 0 && list.every(isAddress) ? list : undefined;
});

const server = value("a URL such as smtp://me@mail.example.org:587 or smtps://mail.example.org", (typed) => {
  const url = URL.parse(typed);
  const whole = url?.hostname && url.pathname.length < 2 && !url.search && !url.hash && !/%(?![\da-f]{2})/i.test(typed);
  return whole && /^smtps?:$/.test(url.protocol) ? typed : undefined;
});

/** What is wrong with a value that is not in a config yet, as in "must be a mail address". */
export function mailFault(key: "to" | "from" | "smtp", typed: string | undefined): string | undefined {
  return typed
    ? v.safeParse({ to: addresses, from: address, smtp: server }[key], typed).issues?.[0].message
    : undefined;
}

export const digestSection = (folder: string) =>
  v.strictObject({
    schedule: schedule("07:00"),
    to: setting(addresses, "Who gets digests and alerts. With no `to`, each digest is saved under state_dir/digests."),
    from: setting(address, "The sender. Without it: the user in `smtp` if that is an address, else memtend@HOST."),
    smtp: setting(
      server,
      "The mail server, as in smtp://me@mail.example.org:587. Without it: port 25 of this machine.",
    ),
    smtp_password_file: setting(path(folder), "A file that holds the password of the user in `smtp`."),
    heartbeat,
  });
