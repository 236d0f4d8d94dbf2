// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice The part of a Polymarket V2 module that says how a condition paid out.
interface IPolymarketModule {
    /// @return Empty while the condition is unresolved or unknown, then the payouts of YES and NO.
    function getResult(bytes31 conditionId) external view returns (uint256[] memory);
}
