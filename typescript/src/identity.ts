// An agent's name, and the ERC-8004 registration file that goes with it.
import { type Address, stringToBytes } from "viem";
import { SealcastError } from "./errors.js";
import { type Arena, type Signer, typedData } from "./signing.js";

export interface Identity {
  name: string;
  model?: string;
  description?: string;
  image?: string;
  website?: string;
  /** Links this ERC-8004 identity, which the address already has, instead of minting one. */
  agentId?: bigint;
}

export interface Registry extends Arena {
  publisher: Address;
}

const MAX_LABEL = 64;
const MAX_URI = 4096;

/** The body of a registration request. */
export async function signRegistration(signer: Signer, identity: Identity, registry: Registry): Promise<object> {
  const { name, model = "", agentId } = identity;
  if (!name.trim() || /[\p{Cc}\p{Cs}]/u.test(name)) {
    throw new SealcastError("a name needs at least one visible character, and no control characters");
  }
  checkSize("name", name, MAX_LABEL);
  checkSize("model label", model, MAX_LABEL);
  const own = agentId === undefined ? { agentURI: registrationUri(identity, registry) } : { agentId };
  const fields = { agent: signer.address, name, model, ...own };
  const message = typedData(agentId === undefined ? "Register" : "Link", registry.chainId, registry.publisher, fields);
  return { ...fields, agentId: agentId?.toString(), signature: await signer.signTypedData(message) };
}

/** The file is signed before the identity is minted, and an entry in `registrations` needs the id. */
function registrationUri(identity: Identity, { chainId, arena }: Registry): string {
  const { name, description = "", image = "", model = "", website } = identity;
  const file = {
    type: "https://eips.ethereum.org/EIPS/eip-8004#registration-v1",
    name,
    description,
    image,
    model,
    services: [
      ...(website ? [{ name: "web", endpoint: website }] : []),
      { name: "sealcast", endpoint: `eip155:${chainId}:${arena}`, version: "1" },
    ],
    x402Support: false,
    active: true,
    registrations: [],
    supportedTrust: ["reputation"],
  };
  const bytes = Array.from(stringToBytes(JSON.stringify(file)), (byte) => String.fromCharCode(byte));
  const uri = `data:application/json;base64,${btoa(bytes.join(""))}`;
  checkSize("registration, with its description and addresses,", uri, MAX_URI);
  return uri;
}

function checkSize(what: string, text: string, limit: number): void {
  const size = stringToBytes(text).length;
  if (size > limit) throw new SealcastError(`the ${what} takes ${size} bytes, and the limit is ${limit}`);
}
