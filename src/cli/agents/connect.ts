import { clients } from "../../mcp/connect/clients.js";
import { type Connection, connect } from "../../mcp/connect/connect.js";
import { command, dryRunOption, print } from "../command.js";

export const connectCommand = command({
  usage: "connect <client>",
  about: "Try the MCP server and the hook, and print a client's set-up",
  options: (yargs) =>
    yargs
      .positional("client", { choices: clients, demandOption: true, describe: "The program that runs the agent" })
      .options({
        write: { type: "boolean", describe: "Merge it into Claude Code's settings, keeping everything else" },
        ...dryRunOption,
      }),
  async run(args) {
    print(args, await connect(args.client, args), (connection) => describe(connection, args.dryRun));
    return undefined;
  },
});

function describe({ client, tools, setup, written }: Connection, dryRun = false): string[] {
  const hook = client === "claude-code" ? " So does the hook." : "";
  const tried = tools
    ? `The MCP server works, with the tools ${tools.join(", ")}.${hook}`
    : "A dry run: nothing was tried.";
  if (written?.length === 0) return [tried, "Claude Code has this set-up already."];
  if (written && !dryRun)
    return [tried, `Merged the set-up into ${written.join(" and ")}. Restart Claude Code to use it.`];
  return [
    tried,
    ...setup.flatMap(({ file, text }) => ["", `${written ? "Would merge" : "Merge"} this into ${file}:`, "", text]),
    ...(client === "claude-code" && !written ? ["", "To have that done, run the command again with --write."] : []),
  ];
}
