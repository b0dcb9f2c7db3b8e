export interface Account {
  name: string;
  uid: number;
  gid: number;
  home: string;
}

/** Undefined for an unknown name, and for a uid that has none, such as a container's. */
export function findAccount(user: string | number): Account | undefined {
  // Loaded here, since the hook has this module and seldom calls it.
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const { status, stdout } = spawnSync("getent", ["passwd", "--", String(user)], { encoding: "utf8" });
  if (status !== 0) return undefined;
  const [name = "", , uid, gid, , home = "/"] = stdout.split(":");
  return { name, uid: Number(uid), gid: Number(gid), home };
}
