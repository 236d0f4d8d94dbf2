// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {Desk} from "../src/Desk.sol";
import {Market} from "../src/interfaces/IArena.sol";
import {MarketStatus} from "../src/interfaces/IResolver.sol";
import {WithDesk} from "./support/Desks.sol";
import {vm} from "./support/Vm.sol";

contract DeskTest is WithDesk {
    function test_itCreatesOneLeagueAndIsItsOperator() public {
        vm.assertEq(league, 2);
        vm.assertEq(desk.leagueId(), 2);
        vm.assertEq(arena.getLeague(league).operator, address(desk));
        vm.assertEq(address(desk.arena()), address(arena));
        vm.assertEq(desk.owner(), OWNER);

        vm.expectRevert(Desk.LeagueAlreadyCreated.selector);
        vm.prank(KEY);
        desk.createLeague(terms());
    }

    function test_aStandbyCannotOpenADeadlineTwice() public {
        address[] memory both = new address[](2);
        (both[0], both[1]) = (KEY, STANDBY);
        vm.prank(OWNER);
        desk.setKeys(both);
        Market[] memory markets = newMarkets(1, START + 1 days);
        vm.prank(KEY);
        uint256 roundId = desk.openRound(START + 1 hours, markets);

        expectError(Desk.DeadlineAlreadyOpened.selector, roundId);
        vm.prank(STANDBY);
        desk.openRound(START + 1 hours, markets);
        vm.prank(STANDBY);
        vm.assertEq(desk.openRound(START + 2 hours, markets), roundId + 1);
        vm.assertEq(desk.roundAt(START + 1 hours), roundId);
        vm.assertEq(arena.getRound(roundId).leagueId, league);
    }

    function test_aNewKeyFinishesTheRoundOfAnOldOneThatCanDoNothingMore() public {
        Market[] memory markets = newMarkets(1, START + 1 days);
        bytes32[] memory ids = new bytes32[](1);
        ids[0] = markets[0].id;
        vm.prank(KEY);
        uint256 roundId = desk.openRound(START + 1 hours, markets);

        vm.recordLogs();
        vm.prank(OWNER);
        desk.setKeys(only(STANDBY));
        vm.assertEq(vm.getRecordedLogs()[0].data, abi.encode(only(STANDBY)));
        vm.assertEq(abi.encode(desk.keys()), abi.encode(only(STANDBY)));
        vm.assertTrue(desk.isKey(STANDBY) && !desk.isKey(KEY));

        vm.warp(START + 1 hours);
        _assertPowerless(KEY);
        vm.prank(STANDBY);
        desk.postBaseline(roundId, ids, bps(1234), "evidence");
        vm.assertEq(arena.getRound(roundId).prices[0], 1234);
    }

    function test_itLogsItsFirstKey() public {
        vm.recordLogs();
        deploy("Desk", abi.encode(arena, OWNER, KEY));
        vm.assertEq(vm.getRecordedLogs()[1].data, abi.encode(only(KEY)));
    }

    function test_itHasUpToSixteenKeys() public {
        vm.prank(OWNER);
        desk.setKeys(new address[](16));
        vm.expectRevert(Desk.TooManyKeys.selector);
        vm.prank(OWNER);
        desk.setKeys(new address[](17));
    }

    function test_neitherAStrangerNorTheOwnerIsAKey() public {
        _assertPowerless(STRANGER);
        _assertPowerless(OWNER);
    }

    function test_aKeyCannotChangeKeysOrNameASuccessor() public {
        bytes memory refusal = abi.encodeWithSelector(Ownable.OwnableUnauthorizedAccount.selector, KEY);
        vm.expectRevert(refusal);
        vm.prank(KEY);
        desk.setKeys(only(STRANGER));
        vm.expectRevert(refusal);
        vm.prank(KEY);
        desk.nameSuccessor(Desk.Successor(1, STRANGER, 1, ""));
    }

    function test_itReportsYesNoAndSplitAsTheirOracle() public {
        _report(MarketStatus.Yes, MarketStatus.No, MarketStatus.Split, 3);
        vm.assertEq(ctf.payouts(address(desk), "a"), abi.encode(1, 0));
        vm.assertEq(ctf.payouts(address(desk), "b"), abi.encode(0, 1));
        vm.assertEq(ctf.payouts(address(desk), "c"), abi.encode(1, 1));
    }

    function test_aReportIsOfFinalOutcomesOneForEachQuestion() public {
        vm.expectRevert(Desk.BadOutcomes.selector);
        _report(MarketStatus.Yes, MarketStatus.No, MarketStatus.Open, 3);
        vm.expectRevert(Desk.BadOutcomes.selector);
        _report(MarketStatus.Yes, MarketStatus.No, MarketStatus.No, 4);
    }

    function test_theOwnerNamesASuccessor() public {
        vm.assertEq(desk.successor().leagueId, 0);
        Desk.Successor memory next = Desk.Successor(137, address(arena), 9, string(new bytes(512)));
        vm.recordLogs();
        vm.prank(OWNER);
        desk.nameSuccessor(next);
        vm.assertEq(abi.encode(desk.successor()), abi.encode(next));
        vm.assertEq(vm.getRecordedLogs()[0].data, abi.encode(next));

        next.url = string(new bytes(513));
        vm.expectRevert(Desk.UrlTooLong.selector);
        vm.prank(OWNER);
        desk.nameSuccessor(next);
    }

    function _report(MarketStatus a, MarketStatus b, MarketStatus c, uint256 questions) private {
        bytes32[] memory ids = new bytes32[](questions);
        (ids[0], ids[1], ids[2]) = ("a", "b", "c");
        MarketStatus[] memory outcomes = new MarketStatus[](3);
        (outcomes[0], outcomes[1], outcomes[2]) = (a, b, c);
        vm.prank(KEY);
        desk.report(ids, outcomes);
    }

    function _assertPowerless(address caller) private {
        bytes[4] memory calls = [
            abi.encodeCall(Desk.createLeague, (terms())),
            abi.encodeCall(Desk.openRound, (START + 9 hours, new Market[](0))),
            abi.encodeCall(Desk.postBaseline, (1, new bytes32[](0), bps(1), 0)),
            abi.encodeCall(Desk.report, (new bytes32[](0), new MarketStatus[](0)))
        ];
        for (uint256 i; i < calls.length; ++i) {
            vm.prank(caller);
            (bool done, bytes memory reason) = address(desk).call(calls[i]);
            vm.assertTrue(!done && bytes4(reason) == Desk.NotAKey.selector);
        }
    }
}
