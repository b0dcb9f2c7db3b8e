import { type Config, configForBackup } from "../../index.js";
import { dropToOwner } from "../../process/owner.js";
import type { GlobalOptions } from "../command.js";

/** Like `configOf`, for a command that can do with only a backup's folder. */
export function configOfBackup(args: GlobalOptions & { backup?: string | undefined }): Config {
  const config = configForBackup(args, args.backup);
  dropToOwner(config);
  return config;
}
