// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Publisher} from "../src/Publisher.sol";
import {Record} from "../src/interfaces/IArena.sol";
import {Journal, Stamp} from "../src/libraries/Journal.sol";
import {Entry, Play} from "./support/Base.sol";
import {IPublisher, WithRegistries} from "./support/Registries.sol";
import {Vm, vm} from "./support/Vm.sol";

/// @notice Registering and linking are Publisher's own code, and are tested there.
contract CompactPublisherTest is WithRegistries {
    address private alice = vm.addr(ALICE);
    uint256 private agentId;

    function setUp() public override {
        super.setUp();
        register(BOB);
        agentId = register(ALICE);
    }

    function publisherName() internal pure override returns (string memory) {
        return "CompactPublisher";
    }

    function test_aReaderThatAveragesEverythingGetsTheAlpha() public {
        _score(9000, 6000, "Y");
        publisher.publish(league, alice);
        _assertAlpha(0.15e18, 1);

        Play memory play = open(2);
        Entry memory hidden = enter(play, ALICE, bps(0, 0));
        baseline(play, bps(5000, 5000));
        resolve(play, "NN");
        forfeit(play, hidden);
        publisher.publish(league, alice);
        _assertAlpha(-0.45e18, 2);

        settle(play, hidden);
        publisher.publish(league, alice);
        _assertAlpha(0.216666666666666666e18, 3);
    }

    function test_theUriHoldsTheWholeRecordAndTheJournalCoversTheLog() public {
        _score(9000, 6000, "Y");
        Play memory play = open(2);
        Entry memory hidden = enter(play, ALICE, bps(0, 0));
        enter(open(1), ALICE, bps(0));
        enter(open(1), ALICE, bps(0));
        baseline(play, bps(5000, 5000));
        resolve(play, "NN");
        forfeit(play, hidden);

        Vm.Log[] memory logs = _publishAndCheckTheJournal();

        string memory expected = "data:application/json,%7B%22version%22:1,%22entries%22:4,%22settled%22:2,"
            "%22forfeits%22:1,%22predictions%22:3,%22agent_error%22:%22201000000%22,"
            "%22market_error%22:%2266000000%22%7D";
        (,,,,,, string memory uri, bytes32 hash) =
            abi.decode(logs[0].data, (uint64, int128, uint8, string, string, string, string, bytes32));
        vm.assertEq(uri, expected);
        vm.assertEq(hash, bytes32(0));
        (, uint256 leagueId, uint256 entries, Record memory record) =
            abi.decode(logs[1].data, (Stamp, uint256, uint256, Record));
        vm.assertEq(abi.encode(leagueId, entries, record), abi.encode(league, 4, recordOf(alice)));
    }

    function test_everyChangeOfARecordIsPublishedOnceEvenIfItsAlphaStays() public {
        _score(9000, 6000, "Y");
        _publishOnce();

        Play memory play = open(1);
        Entry memory entry = enter(play, ALICE, bps(0));
        _publishOnce();
        baseline(play, bps(5000));
        resolve(play, "S");
        forfeit(play, entry);
        _publishOnce();
        settle(play, entry);
        _publishOnce();

        play = open(1);
        entry = enter(play, ALICE, bps(0));
        _publishOnce();
        baseline(play, bps(5000));
        resolve(play, "S");
        settle(play, entry);
        _publishOnce();
        _assertAlpha(0.15e18, 6);
    }

    function test_thereIsNoFeedbackWithoutALinkAndAPrediction() public {
        vm.expectRevert(Publisher.NotLinked.selector);
        publisher.publish(league, STRANGER);
        enter(open(1), ALICE, bps(1));
        vm.expectRevert(Publisher.NothingToPublish.selector);
        publisher.publish(league, alice);
    }

    function test_anOwnerThatBlocksNewFeedbackLosesTheOld() public {
        _score(10_000, 0, "Y");
        publisher.publish(league, alice);
        _assertAlpha(1e18, 1);
        vm.prank(alice);
        identities.approve(address(publisher), agentId);

        vm.assertEq(_publishAndCheckTheJournal()[1].topics[0], Publisher.Withdrawn.selector);
        vm.assertEq(summary(agentId, address(publisher), "", ""), abi.encode(0, 0, 0));
        vm.assertEq(publisher.feedbackOf(league, alice)[0].index, 0);
        vm.expectRevert(Publisher.NothingToPublish.selector);
        publisher.publish(league, alice);

        vm.prank(alice);
        identities.approve(address(0), agentId);
        publisher.publish(league, alice);
        _assertAlpha(1e18, 2);
    }

    function test_theWorstAlphaFits() public {
        _score(0, 10_000, "Y");
        publisher.publish(league, alice);
        _assertAlpha(-1e18, 1);
    }

    function _score(uint16 probability, uint16 price, bytes memory outcome) private {
        Play memory play = open(1);
        Entry memory entry = enter(play, ALICE, bps(probability));
        baseline(play, bps(price));
        resolve(play, outcome);
        settle(play, entry);
    }

    function _publishOnce() private {
        publisher.publish(league, alice);
        vm.expectRevert(Publisher.NothingToPublish.selector);
        publisher.publish(league, alice);
    }

    function _publishAndCheckTheJournal() private returns (Vm.Log[] memory logs) {
        Journal memory before = publisher.journal();
        vm.roll(block.number + 1);
        vm.recordLogs();
        publisher.publish(league, alice);
        logs = vm.getRecordedLogs();
        vm.assertEq(abi.encode(publisher.journal()), abi.encode(extended(before, logs, address(publisher))));
    }

    function _assertAlpha(int256 alpha, uint64 index) private view {
        assertPublished(agentId, "alpha", alpha, 18);
        vm.assertEq(summary(agentId, address(publisher), "", ""), abi.encode(1, alpha, 18));
        IPublisher.Feedback[5] memory live = publisher.feedbackOf(league, alice);
        vm.assertEq(abi.encode(live), bytes.concat(abi.encode(index, alpha), new bytes(8 * 32)));
    }
}
