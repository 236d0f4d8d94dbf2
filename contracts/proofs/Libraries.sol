// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {MarketStatus} from "../src/interfaces/IResolver.sol";
import {Packed} from "../src/libraries/Packed.sol";
import {Scores} from "../src/libraries/Scores.sol";

/// @notice The libraries have no bytecode of their own, so this gives them some, with the release's settings.
contract Libraries {
    function join(bytes calldata first, bytes calldata second)
        external
        pure
        returns (bytes memory joined, bytes memory neighbour)
    {
        joined = Packed.buffer(first.length + second.length);
        neighbour = "neighbour";
        Packed.append(joined, first);
        Packed.append(joined, second);
    }

    function readAndLoad(bytes calldata data, uint256 offset, uint256 size)
        external
        pure
        returns (uint256, uint256)
    {
        return (Packed.read(data, offset, size), Packed.load(data, offset, size));
    }

    function hashUint16s(bytes calldata values) external pure returns (bytes32, uint256) {
        return Packed.hashUint16s(values);
    }

    /// @param junk What earlier code left in scratch space.
    function firstWord(address target, bytes memory input, bytes32 junk) external view returns (bytes32) {
        assembly ("memory-safe") {
            mstore(0, junk)
        }
        return Packed.firstWord(target, 100_000, input);
    }

    function squaredError(uint256 probability, uint256 outcome) external pure returns (uint256) {
        return Scores.squaredError(probability, outcome);
    }

    function totalError(bytes memory data, uint256 offset, uint256 counted, uint256 yes)
        external
        pure
        returns (uint256)
    {
        return Scores.totalError(data, offset, counted, yes);
    }

    function statusOf(uint256 yesPayout, uint256 noPayout) external pure returns (MarketStatus) {
        return Scores.statusOf(yesPayout, noPayout);
    }
}
