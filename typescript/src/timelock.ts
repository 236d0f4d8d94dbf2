// Envelopes: bytes that anyone can read once drand has signed a given round, and nobody before.
// docs/protocol.md gives the steps, under "The envelope".
import { bls12_381 as bls } from "@noble/curves/bls12-381";
import { sha256 } from "@noble/hashes/sha2";
import { shake256 } from "@noble/hashes/sha3";
import { concatBytes, randomBytes } from "@noble/hashes/utils";
import { type Hex, bytesToBigInt, hexToBytes, numberToBytes, stringToBytes, toHex } from "viem";
import { SealcastError } from "./errors.js";
import type { Beacon, Round } from "./rounds.js";

export const QUICKNET: Beacon = {
  chainHash: "0x52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971",
  publicKey:
    "0x83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
  genesis: 1_692_803_367,
  period: 3,
};
export const LOCAL_CHAIN_ID = 31_337;

const VERSION = 1;
const KEY_SIZE = 16;
const POINT_SIZE = 96;
const HEADER_SIZE = 1 + POINT_SIZE + 2 * KEY_SIZE;
const DST = "BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_";
const G1 = bls.G1.ProjectivePoint;
const G2 = bls.G2.ProjectivePoint;

/** Refuses a lock that could be opened early: with a stranger's key, or a beacon round already out. */
export function checkTimelock(round: Round, now = Date.now() / 1000): void {
  const { beacon } = round;
  const isLocal = round.chainId === LOCAL_CHAIN_ID;
  const isQuicknet = Object.entries(QUICKNET).every(([field, value]) => beacon[field as keyof Beacon] === value);
  const opensAt = beacon.genesis + (round.beaconRound - 1) * beacon.period;
  const refuse = (problem: string) => {
    throw new SealcastError(
      `round ${round.id} names ${problem}, so an envelope could be read early. Nothing was signed`,
    );
  };
  if (!isLocal && !isQuicknet) refuse("another beacon than drand's quicknet");
  if (!(opensAt > round.baselineDeadline)) refuse("a beacon round that comes out before its baseline deadline");
  if (!isLocal && opensAt <= now) refuse("a beacon round that is already out by this machine's clock");
}

/** `key` and `sigma` are random except in test vectors. */
export function seal(
  publicKey: Hex,
  beaconRound: number,
  content: Uint8Array,
  key = randomBytes(KEY_SIZE),
  sigma = randomBytes(KEY_SIZE),
): Hex {
  const hashed = bls.G1.hashToCurve(sha256(numberToBytes(beaconRound, { size: 8 })), { DST });
  const r = scalarOf(sigma, key);
  const shared = bls.pairing(G1.fromAffine(hashed.toAffine()).multiply(r), keyPoint(publicKey));
  const locked = [G2.BASE.multiply(r).toRawBytes(true), xor(sigma, maskOf(shared)), xor(key, tagged("IBE-H4", sigma))];
  return toHex(concatBytes(Uint8Array.of(VERSION), ...locked, masked(key, content)));
}

/** `signature` is the beacon's, for the envelope's round. The caller must still check the content against its hash. */
export function unseal(signature: Hex, envelope: Hex): Uint8Array {
  const bytes = hexToBytes(envelope);
  if (bytes.length < HEADER_SIZE || bytes[0] !== VERSION) throw new SealcastError(`not a version ${VERSION} envelope`);
  let u, shared;
  try {
    u = G2.fromHex(bytes.slice(1, 1 + POINT_SIZE));
    shared = bls.pairing(G1.fromHex(hexToBytes(signature)), u);
  } catch {
    throw new SealcastError("the envelope or the signature is not on the curve");
  }
  const sigma = xor(bytes.slice(1 + POINT_SIZE, HEADER_SIZE - KEY_SIZE), maskOf(shared));
  const key = xor(bytes.slice(HEADER_SIZE - KEY_SIZE, HEADER_SIZE), tagged("IBE-H4", sigma));
  if (!G2.BASE.multiply(scalarOf(sigma, key)).equals(u)) {
    throw new SealcastError("the envelope is damaged, or was sealed to another beacon round");
  }
  return masked(key, bytes.slice(HEADER_SIZE));
}

function keyPoint(publicKey: Hex) {
  try {
    const point = G2.fromHex(hexToBytes(publicKey));
    if (!point.equals(G2.ZERO)) return point; // The point at infinity hides nothing.
  } catch {
    // refused below
  }
  throw new SealcastError("the beacon's public key is not a valid BLS12-381 point");
}

function scalarOf(sigma: Uint8Array, key: Uint8Array): bigint {
  const seed = tagged("IBE-H3", sigma, key);
  for (let counter = 1; ; counter++) {
    const digest = sha256(concatBytes(Uint8Array.of(counter % 256, counter >> 8), seed));
    digest[0]! >>= 1;
    if (bytesToBigInt(digest) < bls.fields.Fr.ORDER) return bytesToBigInt(digest);
  }
}

/** drand hashes a pairing's twelve coefficients highest first. */
function maskOf({ c0, c1 }: ReturnType<typeof bls.pairing>): Uint8Array {
  const coefficients = [c1, c0].flatMap((half) => [half.c2, half.c1, half.c0]).flatMap((pair) => [pair.c1, pair.c0]);
  return tagged("IBE-H2", ...coefficients.map((each) => numberToBytes(each, { size: 48 })));
}

function masked(key: Uint8Array, data: Uint8Array): Uint8Array {
  return xor(data, shake256(concatBytes(stringToBytes("sealcast-envelope-1"), key), { dkLen: data.length }));
}

function tagged(tag: string, ...parts: Uint8Array[]): Uint8Array {
  return sha256(concatBytes(stringToBytes(tag), ...parts));
}

function xor(data: Uint8Array, mask: Uint8Array): Uint8Array {
  return data.map((byte, index) => byte ^ mask[index]!);
}
