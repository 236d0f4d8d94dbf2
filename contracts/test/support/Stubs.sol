// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IResolver, MarketStatus} from "../../src/interfaces/IResolver.sol";

/// @notice Answers what it is told, even changing its mind. The Python tests use the real ConditionalTokens.
contract StubResolver is IResolver {
    mapping(bytes32 marketId => MarketStatus) private statuses;
    uint256 private gasToBurn;
    bool private broken;

    function set(bytes32 marketId, MarketStatus status_) external {
        statuses[marketId] = status_;
    }

    function misbehave(uint256 gasToBurn_, bool broken_) external {
        (gasToBurn, broken) = (gasToBurn_, broken_);
    }

    function status(bytes32 marketId) external view returns (MarketStatus) {
        require(!broken, "the resolver is down");
        burn(gasToBurn);
        return statuses[marketId];
    }
}

/// @notice An ERC-1271 wallet that honours its owner's signature, unless it is built to misbehave.
contract Wallet {
    enum Manner {
        Honest,
        Costly,
        Greedy,
        Reverts,
        BurnsAllGas,
        ReturnsMegabytes,
        RevertsWithTheMagicValue,
        ReturnsFourBytes,
        ReturnsJunkAfterTheMagicValue,
        Reenters
    }

    bytes4 private constant MAGIC = 0x1626ba7e;
    address private immutable OWNER;
    Manner private immutable MANNER;
    uint256 private writes;

    constructor(address owner, Manner manner) {
        (OWNER, MANNER) = (owner, manner);
    }

    function isValidSignature(bytes32 hash, bytes calldata signature) external returns (bytes32) {
        if (MANNER == Manner.Costly) burn(240_000);
        if (MANNER == Manner.Greedy) burn(251_000);
        if (MANNER == Manner.BurnsAllGas) burn(type(uint256).max);
        if (MANNER == Manner.Reverts) revert("never");
        if (MANNER == Manner.Reenters) writes++;
        if (MANNER == Manner.ReturnsJunkAfterTheMagicValue) return bytes32(MAGIC) | bytes32(uint256(1));
        if (MANNER == Manner.ReturnsFourBytes) _reply(4, false);
        if (MANNER == Manner.RevertsWithTheMagicValue) _reply(32, true);
        if (MANNER == Manner.ReturnsMegabytes) _reply(2_000_000, false);
        address signer = ecrecover(hash, uint8(signature[64]), bytes32(signature), bytes32(signature[32:]));
        return signer == OWNER ? MAGIC : bytes4(0);
    }

    function _reply(uint256 size, bool fail) private pure {
        assembly {
            mstore(0, MAGIC)
            if fail { revert(0, size) }
            return(0, size)
        }
    }
}

/// @notice Says yes with as long a reply as its gas pays for, hoping that the caller pays to copy it.
contract WordyWallet {
    fallback() external {
        assembly {
            mstore(0, shl(224, 0x1626ba7e))
            return(0, 320000)
        }
    }
}

function burn(uint256 gas) view {
    for (uint256 start = gasleft(); start - gasleft() < gas;) {}
}
