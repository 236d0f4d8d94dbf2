// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice The part of the Gnosis ConditionalTokens contract that says how a condition paid out.
interface IConditionalTokens {
    function getOutcomeSlotCount(bytes32 conditionId) external view returns (uint256);
    function payoutDenominator(bytes32 conditionId) external view returns (uint256);
    function payoutNumerators(bytes32 conditionId, uint256 slot) external view returns (uint256);
}
