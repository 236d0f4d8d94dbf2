// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IArena} from "./interfaces/IArena.sol";

// Slither: a loop of calls is the whole purpose, and the caller chooses its length.
// slither-disable-start calls-loop

/// @notice Settles, reveals or forfeits many batches of a round in one transaction.
/// @dev It has no state and no privilege: anybody may make each of these calls on the arena directly.
contract Settler {
    /// @notice The arena's packed arguments for one batch.
    struct Opened {
        bytes entries;
        bytes openings;
    }

    function reveal(IArena arena, uint256 roundId, Opened[] calldata batches) external {
        for (uint256 i; i < batches.length; ++i) {
            arena.reveal(roundId, batches[i].entries, batches[i].openings);
        }
    }

    function settle(IArena arena, uint256 roundId, Opened[] calldata batches) external {
        for (uint256 i; i < batches.length; ++i) {
            arena.settle(roundId, batches[i].entries, batches[i].openings);
        }
    }

    function forfeit(IArena arena, uint256 roundId, bytes[] calldata batches) external {
        for (uint256 i; i < batches.length; ++i) {
            arena.forfeit(roundId, batches[i]);
        }
    }
}
// slither-disable-end calls-loop
