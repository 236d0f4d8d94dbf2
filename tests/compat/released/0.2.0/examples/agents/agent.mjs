// Enters the open round with the TypeScript client, which docs/typescript.md says how to install.
// Needs SEALCAST_RELAYER and SEALCAST_PRIVATE_KEY. A time lock opens the entry, so there is no second visit.
//   node agent.mjs hold      seal a draft, or replace it
//   node agent.mjs commit    seal a final entry
//   node agent.mjs status    show every entry, and what it gained
import { Agent, SealcastError } from "sealcast";
import { FolderStore } from "sealcast/node";
import { privateKeyToAccount } from "viem/accounts";

// Yours goes here. This one repeats the prices.
function forecast(round) {
  return { probabilities: round.markets.map((market) => market.price ?? 0.5), reasoning: "I trust the market." };
}

async function run(command) {
  const { SEALCAST_RELAYER: relayer, SEALCAST_PRIVATE_KEY: given = "" } = process.env;
  const key = given.trim().replace(/^0x/, "");
  if (!relayer || !/^[0-9a-f]{64}$/i.test(key)) {
    throw new SealcastError("set SEALCAST_RELAYER, and SEALCAST_PRIVATE_KEY to 64 hex digits");
  }
  const agent = new Agent({ relayer, signer: privateKeyToAccount(`0x${key}`), store: new FolderStore("entries") });
  if (command === "status") {
    const statuses = [];
    for (const id of new Set((await agent.saved()).map((entry) => entry.round.id))) statuses.push(await agent.status(id));
    return statuses;
  }
  if (command !== "hold" && command !== "commit") throw new SealcastError("usage: node agent.mjs hold | commit | status");
  const round = await agent.round();
  return agent[command](round, forecast(round));
}

try {
  console.log(JSON.stringify(await run(process.argv[2])));
} catch (error) {
  if (!(error instanceof SealcastError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
