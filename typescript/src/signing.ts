// The EIP-712 messages that agents and relayers sign.
import { type Address, type Hex, hashTypedData, isAddressEqual, keccak256, recoverTypedDataAddress } from "viem";
import { SealcastError } from "./errors.js";
import type { Opening } from "./forecast.js";

export interface TypedMessage {
  domain: { name: string; version: string; chainId: number; verifyingContract: Address };
  types: Record<string, { name: string; type: string }[]>;
  primaryType: string;
  message: Record<string, unknown>;
}

/** A viem account is one, and `connectWallet` makes one of a browser's wallet. */
export interface Signer {
  address: Address;
  signTypedData(message: TypedMessage): Promise<Hex>;
}

export interface Arena {
  chainId: number;
  arena: Address;
}

export interface Commit {
  roundId: number;
  agent: Address;
  commitment: Hex;
  envelope: Hex;
  signature: Hex;
  sealedReasoning?: Hex;
}

/** A relayer's signed word that it took a commit. A draft's has `sequence` and `sendAt` too. */
export interface Receipt extends Arena {
  roundId: number;
  agent: Address;
  commitment: Hex;
  envelopeHash: Hex;
  acceptedAt: number;
  sequence?: number;
  sendAt?: number;
  relayer: Address;
  signature: Hex;
}

const RECEIPT = "uint256 roundId,address agent,bytes32 commitment,bytes32 envelopeHash,uint256 acceptedAt";
const FIELDS = {
  Forecast: "uint256 roundId,address agent,uint16[] probabilities,bytes32 reasoningHash,bytes32 salt",
  Commit: "uint256 roundId,bytes32 roundHash,address agent,bytes32 commitment,bytes envelope",
  Draft: "uint256 roundId,address agent,bytes32 commitment,uint256 sequence",
  Receipt: RECEIPT,
  DraftReceipt: `${RECEIPT},uint256 sequence,uint256 sendAt`,
  Register: "address agent,string name,string model,string agentURI",
  Link: "address agent,string name,string model,uint256 agentId",
};

/** Takes from `values` only the type's own fields, so a wallet is shown nothing else. */
export function typedData(
  primaryType: keyof typeof FIELDS,
  chainId: number,
  verifyingContract: Address,
  values: object,
): TypedMessage {
  const fields = FIELDS[primaryType].split(",").map((field) => {
    const [type = "", name = ""] = field.split(" ");
    return { name, type };
  });
  return {
    domain: { name: "Sealcast", version: "1", chainId, verifyingContract },
    types: { [primaryType]: fields },
    primaryType,
    message: Object.fromEntries(fields.map(({ name }) => [name, (values as Record<string, unknown>)[name]])),
  };
}

export function commitmentOf({ chainId, arena }: Arena, roundId: number, agent: Address, opening: Opening): Hex {
  return hashTypedData(typedData("Forecast", chainId, arena, { roundId, agent, ...opening }));
}

export async function isSignedBy(address: Address, message: TypedMessage, signature: Hex): Promise<boolean> {
  try {
    return isAddressEqual(address, await recoverTypedDataAddress({ ...message, signature }));
  } catch {
    return false;
  }
}

/** Refuses a receipt unless it is for this commit, and signed by the relayer that it names. */
export async function checkReceipt(receipt: Receipt, { chainId, arena }: Arena, commit: Commit): Promise<void> {
  const { roundId, agent, commitment } = commit;
  const expected = { chainId, arena, roundId, agent, commitment, envelopeHash: keccak256(commit.envelope) };
  const isAsExpected = ([field, value]: [string, string | number]) =>
    String(receipt[field as keyof Receipt]).toLowerCase() === String(value).toLowerCase();
  if (!Object.entries(expected).every(isAsExpected)) throw new SealcastError("the receipt is for another commit");
  const message = typedData(receipt.sendAt === undefined ? "Receipt" : "DraftReceipt", chainId, arena, receipt);
  if (!(await isSignedBy(receipt.relayer, message, receipt.signature))) {
    throw new SealcastError(`the receipt is not signed by ${receipt.relayer}`);
  }
}
