import type { Store } from "../../stores/sqlite/store.js";

export function startCheckpointer(_store: Store, _total: number) {
  return { catchUp: async () => {}, stop: async () => {} };
}
