// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @dev Split is any payout other than all-or-nothing.
enum MarketStatus {
    Unknown,
    Open,
    Yes,
    No,
    Split
}

/// @notice Says how a market stands. A league's outcomes come from its resolver alone.
/// @dev Assumed for correctness: Yes, No and Split are final, and the answer does not depend on the caller
/// or its gas. Assumed for liveness: it does not revert for good. The arena never catches a revert, because
/// a caller could cause one by withholding gas and so drop a market.
interface IResolver {
    function status(bytes32 marketId) external view returns (MarketStatus);
}
