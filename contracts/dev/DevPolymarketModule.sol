// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IPolymarketModule} from "../src/interfaces/IPolymarketModule.sol";

/// @notice Stands in for Polymarket's BinaryModule (id 1) or NegRiskModule (id 2) on a local chain.
/// Whoever deploys it reports the results.
contract DevPolymarketModule is IPolymarketModule {
    event ConditionResolved(bytes31 indexed conditionId, uint256[] result);

    error NotReporter();
    error BadResult();
    error AlreadyResolved();

    uint256 private constant WHOLE = 1_000_000;
    uint256 private constant NEG_RISK = 2;

    uint256 public moduleId;
    address public reporter = msg.sender;

    mapping(bytes31 conditionId => uint256[]) private results;
    /// @dev Neg-risk siblings differ only in their last two bytes.
    mapping(bytes31 eventId => bool) private hasWinner;

    constructor(uint256 moduleId_) {
        moduleId = moduleId_;
    }

    function reportResult(bytes31 conditionId, uint256[] calldata result) external {
        require(msg.sender == reporter, NotReporter());
        require(result.length == 2 && result[0] + result[1] == WHOLE, BadResult());
        require(!hasResult(conditionId), AlreadyResolved());

        if (moduleId == NEG_RISK) {
            require(result[0] == 0 || result[1] == 0, BadResult());
            hasWinner[conditionId >> 16] = result[0] == WHOLE;
        }
        results[conditionId] = result;
        emit ConditionResolved(conditionId, result);
    }

    /// @dev Once a sibling has won, the others read as NO with no event of their own.
    function getResult(bytes31 conditionId) public view returns (uint256[] memory result) {
        result = results[conditionId];
        if (result.length == 0 && hasWinner[conditionId >> 16]) {
            result = new uint256[](2);
            result[1] = WHOLE;
        }
    }

    function hasResult(bytes31 conditionId) public view returns (bool) {
        return getResult(conditionId).length != 0;
    }
}
