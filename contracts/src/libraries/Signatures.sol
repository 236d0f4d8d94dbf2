// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IERC1271} from "@openzeppelin/contracts/interfaces/IERC1271.sol";
import {MessageHashUtils} from "@openzeppelin/contracts/utils/cryptography/MessageHashUtils.sol";
import {Packed} from "./Packed.sol";

/// @notice EIP-712 signatures from plain keys, EIP-7702 accounts and ERC-1271 wallets.
/// @dev WARNING: malleable signatures pass, so a signature must never identify a message.
library Signatures {
    error NotEnoughGasForWallet();

    uint256 internal constant WALLET_GAS = 250_000;
    /// @dev A call passes on at most 63/64 of what is left after its own costs.
    uint256 private constant GAS_BEFORE_WALLET = WALLET_GAS * 64 / 63 + 20_000;

    bytes32 private constant DOMAIN_TYPE =
        keccak256("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)");

    function domain() internal view returns (bytes32) {
        return keccak256(
            abi.encode(DOMAIN_TYPE, keccak256("Sealcast"), keccak256("1"), block.chainid, address(this))
        );
    }

    function digest(bytes32 separator, bytes32 structHash) internal pure returns (bytes32) {
        return MessageHashUtils.toTypedDataHash(separator, structHash);
    }

    function isValid(address signer, bytes32 hash, bytes calldata signature) internal view returns (bool) {
        // The key comes first, since an EIP-7702 account has both a key and code.
        if (signature.length == 65) {
            bytes32 r = bytes32(Packed.read(signature, 0, 32));
            bytes32 s = bytes32(Packed.read(signature, 32, 32));
            if (ecrecover(hash, uint8(signature[64]), r, s) == signer) return signer != address(0);
        }
        if (signer.code.length == 0) return false;

        // A wallet gets exactly WALLET_GAS or the transaction fails, so no gas limit can change its answer.
        bytes memory call = abi.encodeCall(IERC1271.isValidSignature, (hash, signature));
        require(gasleft() >= GAS_BEFORE_WALLET, NotEnoughGasForWallet());
        return Packed.firstWord(signer, WALLET_GAS, call) == IERC1271.isValidSignature.selector;
    }
}
