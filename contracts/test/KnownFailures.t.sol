// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IArena, Market, Record} from "../src/interfaces/IArena.sol";
import {MarketStatus} from "../src/interfaces/IResolver.sol";
import {Stamp} from "../src/libraries/Journal.sol";
import {Base, Entry, Play} from "./support/Base.sol";
import {Vm, vm} from "./support/Vm.sol";

/// @notice What has gone wrong for the users of another forecasting arena, tried against this one.
contract KnownFailuresTest is Base {
    function test_revealingOnlyWinnersIsWorseThanRevealingAll() public {
        for (uint256 i; i < 4; ++i) {
            Play memory play = open(1);
            Entry memory honest = enter(play, ALICE, bps(8000));
            Entry memory choosy = enter(play, MALLORY, bps(8000));
            baseline(play, bps(5000));
            bool won = i % 2 == 0;
            resolve(play, won ? bytes("Y") : bytes("N"));
            settle(play, honest);
            if (won) settle(play, choosy);
            else forfeit(play, choosy);
        }
        assertRecord(vm.addr(ALICE), Record(4, 0, 4, 2 * 2000 ** 2 + 2 * 8000 ** 2, 1e8));
        assertRecord(vm.addr(MALLORY), Record(4, 2, 4, 2 * 2000 ** 2 + 2e8, 1e8));
    }

    function test_aCopiedCommitmentCannotBeOpenedWithTheCopiedOpening() public {
        Play memory play = open(1);
        Entry memory original = enter(play, ALICE, bps(9000));
        Entry memory copy = forecast(play, MALLORY, bps(9000));
        (copy.commitment, copy.salt) = (original.commitment, original.salt);
        vm.assertEq(arena.commit(play.id, signed(play, copy, "")), 1);
        baseline(play, bps(5000));
        resolve(play, "Y");

        settle(play, original);
        settle(play, copy);
        forfeit(play, copy);

        assertRecord(original.agent, Record(1, 0, 1, 1000 ** 2, 5000 ** 2));
        assertRecord(copy.agent, Record(1, 1, 1, 1e8, 5000 ** 2));
    }

    function test_pricesPostedOnceOutcomesAreKnownAreRefusedAndTheRoundIsVoid() public {
        Play memory play = open(1);
        Entry memory entry = enter(play, ALICE, bps(9000));
        vm.warp(play.deadline + 30 days);
        report(play, "Y");

        expectError(IArena.TooLate.selector, play.deadline + WINDOW);
        arena.postBaseline(play.id, play.ids, bps(0), 0);

        vm.expectRevert(IArena.NoBaseline.selector);
        arena.resolve(play.id, play.ids);
        vm.expectRevert(IArena.NotResolved.selector);
        forfeit(play, entry);
        vm.assertEq(arena.getLeague(league).roundCount, 1);
        vm.assertEq(arena.getLeague(league).baselineCount, 0);
    }

    function test_outcomesCannotBeFrozenWhileOnlyTheWonMarketIsIn() public {
        Play memory play = open(7);
        Entry memory entry = enter(play, MALLORY, filled(7, 10_000));
        baseline(play, filled(7, 5000));
        report(play, "Y------");

        expectError(IArena.TooEarly.selector, play.end);
        arena.resolve(play.id, play.ids);
        vm.warp(play.end + EXPIRY - 1);
        expectError(IArena.MarketUnresolved.selector, 1);
        arena.resolve(play.id, play.ids);

        resolve(play, "YNNNNNN");
        settle(play, entry);
        assertRecord(entry.agent, Record(1, 0, 7, 6e8, 7 * 5000 ** 2));
    }

    /// @dev tests/contracts/test_interfaces.py shows that the arena has no other function to try.
    function test_theOperatorCannotUndoAScoredRound() public {
        Play memory play = open(1);
        Entry memory entry = enter(play, ALICE, bps(9000));
        baseline(play, bps(5000));
        resolve(play, "Y");
        settle(play, entry);
        bytes memory before = abi.encode(arena.getRound(play.id), arena.getLeague(league));

        report(play, "N");
        vm.expectRevert(IArena.BaselineAlreadyPosted.selector);
        arena.postBaseline(play.id, play.ids, bps(NO_PRICE), 0);
        vm.expectRevert(IArena.AlreadyResolved.selector);
        arena.resolve(play.id, play.ids);
        forfeit(play, entry);
        settle(play, entry);
        reveal(play, entry);

        vm.assertEq(abi.encode(arena.getRound(play.id), arena.getLeague(league)), before);
        assertRecord(entry.agent, Record(1, 0, 1, 1000 ** 2, 5000 ** 2));
    }

    function test_aRoundCannotHoldAMarketThatIsResolvedOrWasNeverPrepared() public {
        Market[] memory markets = newMarkets(2, START + 1 days);
        for (uint8 status; status <= uint8(MarketStatus.Split); ++status) {
            if (MarketStatus(status) == MarketStatus.Open) continue;
            resolver.set(markets[1].id, MarketStatus(status));
            expectError(IArena.MarketNotOpen.selector, 1);
            arena.openRound(league, START + 1 hours, markets);
        }
    }

    function test_scoringAnEntryCostsTheSameHoweverManyOthersThereAre() public {
        Play memory play = open(7);
        Entry[] memory entries = new Entry[](200);
        for (uint256 i; i < entries.length; ++i) {
            entries[i] = enter(play, i + 1, filled(7, 6000));
        }
        baseline(play, filled(7, 5000));
        resolve(play, "YYYYYYY");

        for (uint256 i; i < entries.length; ++i) {
            arena.settle{gas: 100_000}(play.id, listed(entries[i]), opening(0, entries[i]));
            assertRecord(entries[i].agent, Record(1, 0, 7, 7 * 4000 ** 2, 7 * 5000 ** 2));
        }
    }

    function test_theLogsHoldTheOutcomesAndLateOpenings() public {
        Play memory play = open(1);
        Entry memory entry = enter(play, ALICE, bps(9000));
        baseline(play, bps(5000));

        vm.recordLogs();
        resolve(play, "N");
        forfeit(play, entry);
        settle(play, entry);

        Vm.Log[] memory logs = vm.getRecordedLogs();
        (,, MarketStatus[] memory outcomes) = abi.decode(logs[0].data, (Stamp, uint256, MarketStatus[]));
        (,,, bytes memory openings) = abi.decode(logs[2].data, (Stamp, uint256, bytes32, bytes));
        vm.assertTrue(outcomes[0] == MarketStatus.No);
        vm.assertEq(openings, opening(0, entry));
    }

    function test_aCommitCanBeSentAgainAndLandsOnce() public {
        Play memory play = open(1);
        bytes memory commit = signed(play, forecast(play, ALICE, bps(9000)), "");
        vm.assertFalse(arena.hasEntered(play.id, vm.addr(ALICE)));

        vm.assertEq(arena.commit(play.id, commit), 1);
        vm.assertEq(arena.commit(play.id, commit), 0);

        vm.assertTrue(arena.hasEntered(play.id, vm.addr(ALICE)));
        vm.assertEq(entriesOf(vm.addr(ALICE)), 1);
        vm.assertEq(arena.getLeague(league).journal.count, 3);
    }

    function test_aMarketWithNoPriceIsDroppedInsteadOfGivenOne() public {
        Play memory play = open(2);
        Entry memory entry = enter(play, ALICE, bps(0, 9000));
        baseline(play, bps(NO_PRICE, 7000));
        resolve(play, "YY");
        settle(play, entry);
        assertRecord(entry.agent, Record(1, 0, 1, 1000 ** 2, 3000 ** 2));
    }

    /// @dev The arena cannot see inside a commitment, so clients check before they seal.
    function test_aForecastAbove100PercentNeverScoresAndHarmsOnlyItsAuthor() public {
        Play memory play = open(2);
        Entry memory absurd = forecast(play, MALLORY, bps(10_001, 0));
        Entry memory sound = forecast(play, ALICE, bps(10_000, 0));
        arena.commit(play.id, bytes.concat(signed(play, absurd, ""), signed(play, sound, "")));
        baseline(play, bps(5000, 5000));
        resolve(play, "YN");

        bytes memory entries = bytes.concat(listed(absurd), listed(sound));
        arena.settle(play.id, entries, bytes.concat(opening(0, absurd), opening(1, sound)));

        assertBatch(play, entries, 2, 2);
        assertRecord(sound.agent, Record(1, 0, 2, 0, 2 * 5000 ** 2));
    }

    function test_anAgentsCommitsCanLandInAnyOrder() public {
        (Play memory first, Play memory second) = (open(1), open(1));
        bytes memory earlier = signed(first, forecast(first, ALICE, bps(1)), "");
        bytes memory later = signed(second, forecast(second, ALICE, bps(2)), "");

        vm.assertEq(arena.commit(second.id, later), 1);
        vm.assertEq(arena.commit(first.id, earlier), 1);
    }
}
