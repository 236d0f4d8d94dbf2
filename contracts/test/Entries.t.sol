// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IArena, Record} from "../src/interfaces/IArena.sol";
import {Stamp} from "../src/libraries/Journal.sol";
import {Base, Entry, Play} from "./support/Base.sol";
import {vm} from "./support/Vm.sol";

/// @notice Committing, revealing, settling and forfeiting, at the edges of each rule.
contract EntriesTest is Base {
    function test_aCommitLandsInTheLastSecondWithTheLargestEnvelope() public {
        Play memory play = open(1);
        Entry memory entry = forecast(play, ALICE, bps(1));
        vm.warp(play.deadline - 1);
        vm.assertEq(arena.commit(play.id, signed(play, entry, new bytes(513))), 0);
        vm.assertEq(arena.commit(play.id, signed(play, entry, new bytes(512))), 1);
        assertBatch(play, listed(entry), 0, 0);
    }

    function test_commitsThatAreCutShortAnywhereRevert() public {
        Play memory play = open(1);
        bytes memory whole = signed(play, forecast(play, ALICE, bps(1)), "envelope");
        bytes memory part;
        for (uint256 i; i < whole.length - 1; ++i) {
            part = bytes.concat(part, whole[i]);
            vm.expectRevert();
            arena.commit(play.id, part);
            vm.expectRevert();
            arena.commit(play.id, bytes.concat(whole, part));
        }
    }

    function test_aBatchHolds120EntriesAndEachHasItsOwnBits() public {
        Play memory play = open(1);
        (bytes memory commits, bytes memory entries,) = _fullBatch(play);
        bytes memory extra = signed(play, forecast(play, ALICE, bps(0)), "");
        vm.expectRevert(IArena.BatchTooLarge.selector);
        arena.commit(play.id, bytes.concat(commits, extra));
        vm.assertEq(arena.commit(play.id, commits), 120);
        baseline(play, bps(0));
        resolve(play, "N");

        Entry memory last = forecast(play, 120, bps(120));
        arena.settle(play.id, entries, opening(1, forecast(play, 2, bps(2))));
        vm.warp(play.end + GRACE);
        arena.forfeit(play.id, entries);
        assertBatch(play, entries, 2, type(uint120).max);
        assertRecord(vm.addr(1), Record(1, 1, 1, 1e8, 0));
        assertRecord(vm.addr(2), Record(1, 0, 1, 4, 0));
        assertRecord(last.agent, Record(1, 1, 1, 1e8, 0));

        arena.settle(play.id, entries, bytes.concat(opening(120, last), opening(119, last)));
        assertBatch(play, entries, 2 | 1 << 119, type(uint120).max);
        assertRecord(last.agent, Record(1, 0, 1, 120 ** 2, 0));
    }

    function test_aWholeBatchButItsLastEntrySettlesAtOnceAndThatOneIsForfeited() public {
        Play memory play = open(1);
        (bytes memory commits, bytes memory entries, bytes memory openings) = _fullBatch(play);
        arena.commit(play.id, commits);
        baseline(play, bps(0));
        resolve(play, "N");

        vm.recordLogs();
        arena.settle(play.id, entries, openings);
        (,,, bytes memory logged) = abi.decode(vm.getRecordedLogs()[0].data, (Stamp, uint256, bytes32, bytes));
        vm.warp(play.end + GRACE);
        arena.forfeit(play.id, entries);

        vm.assertEq(logged, openings);
        assertRecord(vm.addr(119), Record(1, 0, 1, 119 ** 2, 0));
        assertRecord(vm.addr(120), Record(1, 1, 1, 1e8, 0));
    }

    function test_the128thMarketCountsAndTheWorstRoundFitsItsFields() public {
        Play memory play = open(128);
        uint16[] memory probabilities = filled(128, 0);
        probabilities[127] = 10_000;
        Entry memory entry = enter(play, ALICE, probabilities);
        Entry memory hidden = enter(play, BOB, probabilities);
        baseline(play, filled(128, 0));
        bytes memory outcomes = new bytes(128);
        for (uint256 i; i < 128; ++i) {
            outcomes[i] = "Y";
        }
        resolve(play, outcomes);

        settle(play, entry);
        forfeit(play, hidden);

        assertRecord(entry.agent, Record(1, 0, 128, 127e8, 128e8));
        assertRecord(hidden.agent, Record(1, 1, 128, 128e8, 128e8));
    }

    function test_longOpeningsAreLoggedWhole() public {
        Play memory play = open(128);
        bytes memory commits;
        bytes memory entries;
        bytes memory openings;
        for (uint256 key = 1; key <= 8; ++key) {
            Entry memory entry = forecast(play, key, filled(128, uint16(key)));
            commits = bytes.concat(commits, signed(play, entry, ""));
            entries = bytes.concat(entries, listed(entry));
            openings = bytes.concat(openings, opening(key - 1, entry));
        }
        arena.commit(play.id, commits);
        baseline(play, filled(128, 0));

        vm.recordLogs();
        arena.reveal(play.id, entries, openings);

        (,,, bytes memory logged) = abi.decode(vm.getRecordedLogs()[0].data, (Stamp, uint256, bytes32, bytes));
        vm.assertEq(logged, openings);
    }

    function test_entriesAreCountedPastThe256thRound() public {
        address alice = vm.addr(ALICE);
        for (uint256 number; number < 258; ++number) {
            Play memory play = open(1);
            vm.assertFalse(arena.hasEntered(play.id, alice));
            if (number < 2 || number >= 254) enter(play, ALICE, bps(1));
            vm.assertTrue(arena.hasEntered(play.id, alice) == (number < 2 || number >= 254));
            if (number >= 254) vm.assertEq(entriesOf(alice), number - 251);
        }
        address[] memory agents = new address[](3);
        (agents[0], agents[2]) = (alice, alice);
        (uint256[] memory entries,) = arena.getRecords(league, agents);
        vm.assertEq(abi.encode(entries), abi.encode(bps(6, 0, 6)));
    }

    function test_recordsCanBeReadTogether() public {
        (Play memory play, Entry memory entry) = _resolved();
        settle(play, entry);
        address[] memory agents = new address[](2);
        agents[1] = entry.agent;
        (, Record[] memory records) = arena.getRecords(league, agents);
        vm.assertEq(records[0].settled, 0);
        vm.assertEq(abi.encode(records[1]), abi.encode(recordOf(entry.agent)));
    }

    function test_onlyABatchThatLandedInThisRoundCanBeNamed() public {
        Entry memory elsewhere = enter(open(1), BOB, bps(1));
        (Play memory play, Entry memory entry) = _resolved();
        bytes memory padded = bytes.concat(listed(entry), listed(elsewhere));
        vm.warp(play.end + GRACE);

        vm.expectRevert(IArena.UnknownBatch.selector);
        reveal(play, elsewhere);
        vm.expectRevert(IArena.UnknownBatch.selector);
        settle(play, elsewhere);
        vm.expectRevert(IArena.UnknownBatch.selector);
        arena.forfeit(play.id, padded);
    }

    function test_openingsMustBeWhole() public {
        (Play memory play, Entry memory entry) = _resolved();
        vm.expectRevert(IArena.MalformedOpenings.selector);
        arena.settle(play.id, listed(entry), bytes.concat(opening(0, entry), hex"00"));
        vm.expectRevert(IArena.MalformedOpenings.selector);
        arena.reveal(play.id, listed(entry), opening(0, forecast(play, ALICE, bps(1, 2))));
    }

    function test_anOpeningWithAnyByteChangedIsSkipped() public {
        (Play memory play, Entry memory entry) = _resolved();
        for (uint256 i; i < 67; ++i) {
            bytes memory changed = opening(0, entry);
            changed[i] ^= 0x01;
            arena.reveal(play.id, listed(entry), changed);
            arena.settle(play.id, listed(entry), changed);
        }
        assertBatch(play, listed(entry), 0, 0);
    }

    /// @dev The entries are followed in calldata by whatever the caller likes.
    function test_anIndexPastTheBatchCannotReachAnEntrySmuggledInAfterIt() public {
        (Play memory play, Entry memory entry) = _resolved();
        Entry memory hindsight = forecast(play, MALLORY, bps(10_000));
        bytes memory openings = opening(1, hindsight);
        bytes memory call = bytes.concat(
            abi.encodeWithSelector(IArena.settle.selector, play.id, 96, 256, 52),
            bytes.concat(listed(entry), listed(hindsight), new bytes(24)),
            abi.encode(openings.length),
            openings
        );

        (bool succeeded,) = address(arena).call(call);

        vm.assertTrue(succeeded);
        vm.assertEq(recordOf(hindsight.agent).settled, 0);
    }

    function test_nothingSettlesBeforeTheOutcomesAreIn() public {
        Play memory play = open(1);
        Entry memory entry = enter(play, ALICE, bps(9000));
        baseline(play, bps(5000));
        vm.warp(play.end + EXPIRY);
        vm.expectRevert(IArena.NotResolved.selector);
        settle(play, entry);
        vm.expectRevert(IArena.NotResolved.selector);
        forfeit(play, entry);
    }

    function test_theGraceRunsFromTheResolution() public {
        Play memory play = open(1);
        Entry memory entry = enter(play, ALICE, bps(9000));
        baseline(play, bps(5000));
        play.end += 10 days;
        resolve(play, "Y");

        vm.warp(play.end + GRACE - 1);
        expectError(IArena.TooEarly.selector, play.end + GRACE);
        arena.forfeit(play.id, listed(entry));
        vm.warp(play.end + GRACE);
        arena.forfeit(play.id, listed(entry));
        assertBatch(play, listed(entry), 0, 1);
    }

    function test_aRevealedEntryCannotBeForfeited() public {
        (Play memory play, Entry memory entry) = _resolved();
        reveal(play, entry);
        forfeit(play, entry);
        assertBatch(play, listed(entry), 1, 0);
        settle(play, entry);
        assertRecord(entry.agent, Record(1, 0, 1, 1000 ** 2, 5000 ** 2));
    }

    function test_revealingAForfeitedEntryDoesNotLockTheForfeitIn() public {
        (Play memory play, Entry memory entry) = _resolved();
        forfeit(play, entry);
        reveal(play, entry);
        assertBatch(play, listed(entry), 0, 1);
        settle(play, entry);
        assertRecord(entry.agent, Record(1, 0, 1, 1000 ** 2, 5000 ** 2));
    }

    function test_aStepThatChangesNothingLogsNothing() public {
        (Play memory play, Entry memory entry) = _resolved();
        vm.recordLogs();
        reveal(play, entry);
        reveal(play, entry);
        settle(play, entry);
        settle(play, entry);
        forfeit(play, entry);
        vm.assertEq(vm.getRecordedLogs().length, 2);
    }

    function test_aRoundWithNoCountedMarketSettlesWithNoPredictions() public {
        Play memory play = open(1);
        Entry memory entry = enter(play, ALICE, bps(9000));
        baseline(play, bps(5000));
        resolve(play, "S");
        forfeit(play, entry);
        assertRecord(entry.agent, Record(1, 1, 0, 0, 0));
        settle(play, entry);
        assertRecord(entry.agent, Record(1, 0, 0, 0, 0));
    }

    /// @dev The keys 1 to 120 forecast their own number. The last one's opening is left out.
    function _fullBatch(Play memory play)
        private
        view
        returns (bytes memory commits, bytes memory entries, bytes memory openings)
    {
        for (uint256 key = 1; key <= 120; ++key) {
            Entry memory entry = forecast(play, key, bps(uint16(key)));
            commits = bytes.concat(commits, signed(play, entry, ""));
            entries = bytes.concat(entries, listed(entry));
            if (key != 120) openings = bytes.concat(openings, opening(key - 1, entry));
        }
    }

    function _resolved() private returns (Play memory play, Entry memory entry) {
        play = open(1);
        entry = enter(play, ALICE, bps(9000));
        baseline(play, bps(5000));
        resolve(play, "Y");
    }
}
