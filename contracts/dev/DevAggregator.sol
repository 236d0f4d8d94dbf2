// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice A stand-in for the aggregator behind a Chainlink proxy, for local chains only.
/// @dev Chainlink's own mock cannot be given a description, which a price league puts in its questions.
contract DevAggregator {
    struct Round {
        int192 answer;
        uint64 time;
    }

    uint8 public decimals = 8;
    string public description;
    address private writer;
    Round[] private rounds;

    /// @param past Earlier rounds, oldest first.
    constructor(string memory description_, Round[] memory past) {
        (description, writer) = (description_, msg.sender);
        for (uint256 i; i < past.length; ++i) {
            rounds.push(past[i]);
        }
    }

    function write(int192 answer) external {
        require(msg.sender == writer, "only its creator writes");
        rounds.push(Round({answer: answer, time: uint64(block.timestamp)}));
    }

    function latestRoundData() external view returns (uint80, int256, uint256, uint256, uint80) {
        return getRoundData(uint80(rounds.length));
    }

    /// @dev As with the real ones, rounds count from 1 and a missing round gives zeros.
    function getRoundData(uint80 id) public view returns (uint80, int256, uint256, uint256, uint80) {
        if (id == 0 || id > rounds.length) return (id, 0, 0, 0, id);
        Round memory round = rounds[id - 1];
        return (id, round.answer, round.time, round.time, id);
    }
}
