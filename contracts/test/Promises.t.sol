// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IArena, Market, Record} from "../src/interfaces/IArena.sol";
import {MarketStatus} from "../src/interfaces/IResolver.sol";
import {Journal, Stamp} from "../src/libraries/Journal.sol";
import {Base, Entry, Play} from "./support/Base.sol";
import {Vm, vm} from "./support/Vm.sol";

/// @notice One test for each promise in docs/security.md.
contract PromisesTest is Base {
    Journal private journal;

    function test_P1_aForecastIsHiddenUntilTheDeadlineAndCannotChange() public {
        Play memory play = open(1);
        Entry memory entry = forecast(play, ALICE, bps(2000));
        Entry memory wiser = forecast(play, ALICE, bps(9000));

        vm.recordLogs();
        arena.commit(play.id, signed(play, entry, ""));
        (,, bytes memory shown,) = abi.decode(vm.getRecordedLogs()[0].data, (Stamp, uint256, bytes, bytes));
        vm.assertEq(shown, abi.encodePacked(entry.agent, entry.commitment));
        vm.expectRevert(IArena.NoBaseline.selector);
        reveal(play, entry);
        vm.assertEq(arena.commit(play.id, signed(play, wiser, "")), 0);

        baseline(play, bps(5000));
        expectError(IArena.TooLate.selector, play.deadline);
        arena.commit(play.id, signed(play, forecast(play, BOB, bps(9000)), ""));

        resolve(play, "Y");
        arena.settle(play.id, listed(entry), opening(0, wiser));
        vm.assertEq(recordOf(entry.agent).settled, 0);
        settle(play, entry);
        assertRecord(entry.agent, Record(1, 0, 1, 8000 ** 2, 5000 ** 2));
    }

    function test_P2_aCommitCannotBeReplayedElsewhereOrAppliedToOtherQuestions() public {
        Market[] memory markets = newMarkets(1, START + 1 days);
        Play memory play = open(START + 1 hours, markets);
        Entry memory entry = forecast(play, ALICE, bps(9000));
        bytes memory commit = signed(play, entry, "");

        // Another round, even with the same hash.
        Play memory twin = open(START + 1 hours, markets);
        vm.assertEq(twin.hash, play.hash);
        vm.assertEq(arena.commit(twin.id, commit), 0);

        // Another contract, with the same round.
        IArena other = IArena(deploy("Arena", ""));
        other.openRound(other.createLeague(terms()), play.deadline, markets);
        vm.assertEq(other.getRound(play.id).roundHash, play.hash);
        vm.assertEq(other.commit(play.id, commit), 0);

        // Another agent.
        Entry memory stolen = forecast(play, MALLORY, bps(9000));
        stolen.commitment = entry.commitment;
        vm.assertEq(arena.commit(play.id, framed(stolen, "", signatureOf(play, entry, ""))), 0);

        // Other questions: the agent was shown a round that differs by a word from the one on chain.
        markets[0].question = "Won't it?";
        Play memory shown = open(START + 1 hours, markets);
        shown.id = play.id;
        vm.assertEq(arena.commit(play.id, signed(shown, entry, "")), 0);

        // Another chain.
        vm.chainId(137);
        vm.assertEq(arena.commit(play.id, commit), 0);
        vm.chainId(31_337);
        vm.assertEq(arena.commit(play.id, commit), 1);
    }

    function test_P3_hidingNeverPays(uint16 first, uint16 second, bool happened) public {
        Play memory play = open(2);
        uint16[] memory probabilities = bps(first % 10_001, second % 10_001);
        Entry memory shown = enter(play, ALICE, probabilities);
        Entry memory hidden = enter(play, MALLORY, probabilities);
        baseline(play, bps(5000, 5000));
        resolve(play, happened ? bytes("YN") : bytes("NN"));

        settle(play, shown);
        forfeit(play, hidden);

        assertRecord(hidden.agent, Record(1, 1, 2, 2e8, 2 * 5000 ** 2));
        vm.assertLe(recordOf(shown.agent).agentError, recordOf(hidden.agent).agentError);
    }

    function test_P4_aLateOpeningByAnyoneRestoresTheTrueScore() public {
        Play memory play = open(2);
        Entry memory entry = enter(play, ALICE, bps(9000, 3000));
        baseline(play, bps(6000, 5000));
        resolve(play, "YN");

        // A hostile keeper offers a false opening, and forfeits the entry at the first moment.
        arena.settle(play.id, listed(entry), opening(0, forecast(play, ALICE, bps(0, 10_000))));
        forfeit(play, entry);
        vm.assertEq(recordOf(entry.agent).forfeits, 1);

        vm.warp(block.timestamp + 3650 days);
        vm.prank(STRANGER);
        settle(play, entry);
        assertRecord(entry.agent, Record(1, 0, 2, 1000 ** 2 + 3000 ** 2, 4000 ** 2 + 5000 ** 2));
    }

    /// @dev tests/contracts/test_signers.py does it with a real envelope.
    function test_P5_oneSignatureAndNoGasAreEnough() public {
        Play memory play = open(1);
        Entry memory entry = forecast(play, ALICE, bps(7000));
        bytes memory envelope = opening(0, entry);
        bytes memory signature = signatureOf(play, entry, envelope);

        // The relayer can neither strip the envelope nor swap it.
        vm.assertEq(arena.commit(play.id, framed(entry, "", signature)), 0);
        vm.assertEq(arena.commit(play.id, framed(entry, "junk", signature)), 0);
        vm.recordLogs();
        vm.prank(STRANGER);
        arena.commit(play.id, framed(entry, envelope, signature));
        (,,, bytes memory logged) = abi.decode(vm.getRecordedLogs()[0].data, (Stamp, uint256, bytes, bytes));
        vm.assertEq(logged, abi.encodePacked(uint16(envelope.length), envelope));

        baseline(play, bps(5000));
        resolve(play, "Y");
        vm.prank(STRANGER);
        arena.settle(play.id, listed(entry), envelope);
        assertRecord(entry.agent, Record(1, 0, 1, 3000 ** 2, 5000 ** 2));
    }

    function test_P6_nobodyPicksOutcomesOrEditsARoundOnceItsBaselineStands() public {
        Play memory play = open(2);
        Play memory decoy = open(2);
        baseline(play, bps(5000, 5000));
        report(play, "YN");
        report(decoy, "NY");

        vm.expectRevert(IArena.BaselineAlreadyPosted.selector);
        arena.postBaseline(play.id, play.ids, bps(NO_PRICE, NO_PRICE), 0);
        vm.warp(play.end);
        vm.expectRevert(IArena.WrongMarkets.selector);
        arena.resolve(play.id, decoy.ids);

        vm.prank(STRANGER);
        arena.resolve(play.id, play.ids);
        report(play, "NY");
        vm.expectRevert(IArena.AlreadyResolved.selector);
        arena.resolve(play.id, play.ids);
        vm.assertEq(arena.getRound(play.id).counted, 3);
        vm.assertEq(arena.getRound(play.id).yes, 1);
    }

    function test_P7_theBaselineIsFixedBeforeAnyForecastIsPublic() public {
        Play memory play = open(1);
        Entry memory entry = enter(play, ALICE, bps(7000));

        vm.warp(play.deadline - 1);
        expectError(IArena.TooEarly.selector, play.deadline);
        arena.postBaseline(play.id, play.ids, bps(5000), "evidence");
        vm.warp(play.deadline + WINDOW);
        expectError(IArena.TooLate.selector, play.deadline + WINDOW);
        arena.postBaseline(play.id, play.ids, bps(5000), "evidence");

        vm.warp(play.deadline + WINDOW - 1);
        vm.expectRevert(IArena.NoBaseline.selector);
        reveal(play, entry);
        vm.recordLogs();
        arena.postBaseline(play.id, play.ids, bps(5000), "evidence");
        (,,, bytes32 evidence) = abi.decode(vm.getRecordedLogs()[0].data, (Stamp, uint256, uint16[], bytes32));
        vm.assertEq(evidence, bytes32("evidence"));
        reveal(play, entry);
        assertBatch(play, listed(entry), 1, 0);
    }

    /// @dev tests/contracts/test_scale.py runs 5,000 agents under the real cap.
    function test_P8_workComesInBoundedBatchesThatNoBadEntryCanFail() public {
        Play memory play = open(1);
        (Entry memory alice, Entry memory bob) = (forecast(play, ALICE, bps(1)), forecast(play, BOB, bps(2)));
        Entry memory bad = forecast(play, MALLORY, bps(3));
        bytes memory unsigned = framed(bad, "", new bytes(65));
        bytes memory commits = bytes.concat(unsigned, signed(play, alice, ""), signed(play, alice, ""));
        commits = bytes.concat(commits, signed(play, bad, new bytes(513)), signed(play, bob, ""));
        vm.assertEq(arena.commit(play.id, commits), 2);

        baseline(play, bps(5000));
        resolve(play, "N");
        bytes memory entries = bytes.concat(listed(alice), listed(bob));
        bytes memory openings = bytes.concat(opening(0, bad), opening(200, bad), opening(1, bob));
        arena.settle(play.id, entries, bytes.concat(openings, opening(1, bob), opening(0, alice)));

        assertRecord(alice.agent, Record(1, 0, 1, 1, 5000 ** 2));
        assertRecord(bob.agent, Record(1, 0, 1, 4, 5000 ** 2));
    }

    /// @dev tests/contracts/test_differential.py recomputes whole random histories from their logs.
    function test_P9_everyStepLogsItsInputsAndTheJournalCoversEveryLog() public {
        vm.recordLogs();
        league = arena.createLeague(terms());
        _expectLog(IArena.LeagueCreated.selector, abi.encode(_stamp(), address(this), terms()));
        Play memory play = open(2);
        _follow();

        (Entry memory alice, Entry memory bob) =
            (forecast(play, ALICE, bps(1, 2)), forecast(play, BOB, bps(3, 4)));
        bytes memory entries = bytes.concat(listed(alice), listed(bob));
        bytes32 batchId = keccak256(entries);
        arena.commit(play.id, bytes.concat(signed(play, alice, hex"ee"), signed(play, bob, "")));
        _expectLog(IArena.Committed.selector, abi.encode(_stamp(), play.id, entries, hex"0001ee0000"));

        report(play, "-Y");
        baseline(play, bps(4000, 6000));
        bytes memory data = abi.encode(_stamp(), play.id, bps(4000, RESOLVED_EARLY), bytes32("evidence"));
        _expectLog(IArena.BaselinePosted.selector, data);

        arena.reveal(play.id, entries, bytes.concat(opening(1, alice), opening(0, alice)));
        _expectLog(IArena.Revealed.selector, abi.encode(_stamp(), play.id, batchId, opening(0, alice)));

        resolve(play, "NY");
        uint16[] memory outcomes = bps(uint16(MarketStatus.No), uint16(MarketStatus.Unknown));
        _expectLog(IArena.Resolved.selector, abi.encode(_stamp(), play.id, outcomes));

        vm.warp(block.timestamp + GRACE);
        arena.forfeit(play.id, entries);
        _expectLog(IArena.Forfeited.selector, abi.encode(_stamp(), play.id, batchId, 2));

        arena.settle(play.id, entries, bytes.concat(opening(0, bob), opening(1, bob)));
        _expectLog(IArena.Scored.selector, abi.encode(_stamp(), play.id, batchId, opening(1, bob)));
    }

    function test_P10_aRecordCountsEveryEntryAndNoOtherLeagueCanTouchIt() public {
        Play memory won = open(1);
        Play memory lost = open(1);
        Play memory voided = open(1);
        Entry memory win = enter(won, ALICE, bps(10_000));
        Entry memory loss = enter(lost, ALICE, bps(9000));
        enter(voided, ALICE, bps(5000));
        baseline(won, bps(5000));
        baseline(lost, bps(5000));
        resolve(won, "Y");
        resolve(lost, "N");

        // Settling only the win leaves the gap in plain sight, and anyone can close it.
        settle(won, win);
        vm.assertEq(entriesOf(win.agent), 3);
        assertRecord(win.agent, Record(1, 0, 1, 0, 5000 ** 2));
        vm.prank(STRANGER);
        settle(lost, loss);

        uint256 honest = league;
        league = arena.createLeague(terms());
        Play memory rigged = open(1);
        Entry memory sure = enter(rigged, ALICE, bps(10_000));
        baseline(rigged, bps(0));
        resolve(rigged, "Y");
        settle(rigged, sure);
        vm.assertEq(entriesOf(win.agent), 1);
        assertRecord(win.agent, Record(1, 0, 1, 0, 1e8));

        league = honest;
        vm.assertEq(entriesOf(win.agent), 3);
        assertRecord(win.agent, Record(2, 0, 2, 9000 ** 2, 2 * 5000 ** 2));
    }

    function _stamp() private view returns (Stamp memory) {
        return Stamp(uint40(block.timestamp), journal.lastBlock);
    }

    function _expectLog(bytes32 signature, bytes memory data) private {
        Vm.Log memory log = _follow();
        vm.assertEq(log.topics[0], signature);
        vm.assertEq(log.data, data);
    }

    /// @dev Takes the one new log, holds the league's journal to it, and moves on a few blocks.
    function _follow() private returns (Vm.Log memory) {
        Vm.Log[] memory logs = vm.getRecordedLogs();
        vm.assertEq(logs.length, 1, "logs");
        vm.assertEq(uint256(logs[0].topics[1]), league, "the log's league");
        journal = extended(journal, logs, address(arena));
        vm.assertEq(abi.encode(arena.getLeague(league).journal), abi.encode(journal));
        vm.roll(block.number + 7);
        return logs[0];
    }
}
