// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice The part of a Chainlink feed's proxy that the price league uses.
/// @dev A round's id is its phase, shifted left 64 bits, plus its number in that phase, from 1. The phase
/// rises when Chainlink replaces the aggregator behind the proxy. A missing round gives zeros, or reverts.
/// Assumed for correctness: a round never changes, its `updatedAt` is the time of the block that wrote it, and
/// it can be read whenever the first of its phase can. Assumed for liveness: `phaseId` never reverts.
interface IFeed {
    function description() external view returns (string memory);
    function phaseId() external view returns (uint16);
    function getRoundData(uint80 roundId)
        external
        view
        returns (uint80 id, int256 answer, uint256 startedAt, uint256 updatedAt, uint80 answeredInRound);
}
