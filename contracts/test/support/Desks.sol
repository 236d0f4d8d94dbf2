// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Desk} from "../../src/Desk.sol";
import {LeagueTerms} from "../../src/interfaces/IArena.sol";
import {IResolver, MarketStatus} from "../../src/interfaces/IResolver.sol";
import {Base} from "./Base.sol";
import {vm} from "./Vm.sol";

/// @notice A resolver that is its own ConditionalTokens contract. The Python tests use the real one.
contract ReportTaker is IResolver {
    mapping(address oracle => mapping(bytes32 questionId => bytes)) public payouts;

    function reportPayouts(bytes32 questionId, uint256[] calldata given) external {
        require(payouts[msg.sender][questionId].length == 0, "reported already");
        payouts[msg.sender][questionId] = abi.encodePacked(given);
    }

    function ctf() external view returns (address) {
        return address(this);
    }

    function status(bytes32) external pure returns (MarketStatus) {
        return MarketStatus.Open;
    }
}

abstract contract WithDesk is Base {
    address internal constant OWNER = address(0x0a11);
    address internal constant KEY = address(0x4e1);
    address internal constant STANDBY = address(0x4e2);

    Desk internal desk;
    ReportTaker internal ctf;

    function setUp() public virtual override {
        super.setUp();
        ctf = new ReportTaker();
        desk = Desk(deploy("Desk", abi.encode(arena, OWNER, KEY)));
        LeagueTerms memory own = terms();
        own.resolver = ctf;
        vm.prank(KEY);
        league = desk.createLeague(own);
    }

    function only(address key) internal pure returns (address[] memory keys) {
        keys = new address[](1);
        keys[0] = key;
    }
}
