// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Record} from "../src/interfaces/IArena.sol";
import {Journal, Stamp} from "../src/libraries/Journal.sol";
import {Entry, Play} from "./support/Base.sol";
import {IPublisher, WithRegistries} from "./support/Registries.sol";
import {Wallet} from "./support/Stubs.sol";
import {Vm, vm} from "./support/Vm.sol";

contract PublisherTest is WithRegistries {
    address private alice = vm.addr(ALICE);
    Journal private journal;

    function test_anAgentWithNoGasOwnsIdentityZeroAndItsClearedWalletLocksNothing() public {
        vm.assertFalse(_isLinked(alice) || _isLinked(address(0)));

        vm.assertEq(register(ALICE), 0);

        vm.assertEq(identities.ownerOf(0), alice);
        vm.assertEq(bytes(identities.tokenURI(0)), bytes("uri"));
        vm.assertEq(identities.getAgentWallet(0), address(0));
        vm.assertTrue(_isLinked(alice) && !_isLinked(vm.addr(BOB)));
        _score(9000, 5000, "Y");
        publisher.publish(league, alice);
        assertPublished(0, "entries", 1, 0);
        vm.assertEq(register(BOB), 1);
        vm.assertEq(publisher.deploymentBlock(), 100);
    }

    function test_aRelayerCannotChangeWhatWasSigned() public {
        bytes memory signature = sign(ALICE, registerDigest(alice, "name", "model", "uri"));
        _expect("BadSignature()");
        publisher.register(alice, "rude", "model", "uri", signature);
        _expect("BadSignature()");
        publisher.register(alice, "name", "other", "uri", signature);
        _expect("BadSignature()");
        publisher.register(alice, "name", "model", "other", signature);
        _expect("BadSignature()");
        publisher.register(STRANGER, "name", "model", "uri", signature);

        (uint256 meant, uint256 other) = (mint(alice), mint(alice));
        _expect("BadSignature()");
        publisher.link(alice, "name", "model", other, sign(ALICE, linkDigest(alice, meant)));
    }

    function test_aContractWalletRegisters() public {
        address wallet = address(new Wallet(alice, Wallet.Manner.Honest));
        publisher.register(wallet, "a", "b", "c", sign(ALICE, registerDigest(wallet, "a", "b", "c")));
        vm.assertEq(identities.ownerOf(0), wallet);
    }

    function test_textsHaveLimits() public {
        _expect("TextTooLong()");
        register(ALICE, _text(65), "", "");
        _expect("TextTooLong()");
        register(ALICE, "", _text(65), "");
        _expect("TextTooLong()");
        register(ALICE, "", "", _text(4097));
        register(ALICE, _text(64), _text(64), _text(4096));
    }

    function test_anExistingIdentityIsLinkedByItsOwnerOrItsWallet() public {
        uint256 owned = mint(STRANGER);
        vm.prank(STRANGER);
        identities.transferFrom(STRANGER, alice, owned);
        uint256 operated = mint(STRANGER);
        setWallet(operated, STRANGER, BOB, block.timestamp);

        _expect("NotOwnerOrWallet()");
        link(MALLORY, owned);
        link(ALICE, owned);
        link(BOB, operated);

        vm.assertEq(publisher.agentOf(owned), alice);
        (bool linked, uint256 agentId) = publisher.identityOf(vm.addr(BOB));
        vm.assertTrue(linked && agentId == operated);
    }

    function test_anIdentityCannotSwapItsRecordForALuckierAddress() public {
        uint256 agentId = register(ALICE);
        _score(9000, 5000, "N");

        setWallet(agentId, alice, BOB, block.timestamp);
        _expect("IdentityAlreadyLinked()");
        link(BOB, agentId);
        vm.prank(alice);
        identities.transferFrom(alice, vm.addr(BOB), agentId);
        _expect("IdentityAlreadyLinked()");
        link(BOB, agentId);

        publisher.publish(league, alice);
        assertPublished(agentId, "brier", 0.81e18, 18);
    }

    function test_anAddressCannotMoveToAFreshIdentity() public {
        register(ALICE);
        _expect("AddressAlreadyLinked()");
        register(ALICE);
        uint256 fresh = mint(alice);
        _expect("AddressAlreadyLinked()");
        link(ALICE, fresh);
    }

    function test_thePublisherTakesNoIdentityThatItDidNotMint() public {
        uint256 agentId = mint(alice);
        vm.prank(alice);
        _expect("UnexpectedToken()");
        identities.safeTransferFrom(alice, address(publisher), agentId);
    }

    function test_theSummaryIsAlwaysTheLatestRecord() public {
        register(BOB);
        uint256 agentId = register(ALICE);
        _score(9000, 6000, "Y");
        vm.prank(STRANGER);
        publisher.publish(league, alice);
        _assertCredential(agentId, 0.15e18, 0.01e18, [int256(1), 1, 0]);

        Play memory play = open(2);
        Entry memory hidden = enter(play, ALICE, bps(0, 0));
        enter(open(1), ALICE, bps(0));
        baseline(play, bps(5000, 5000));
        resolve(play, "NN");
        forfeit(play, hidden);
        publisher.publish(league, alice);
        _assertCredential(agentId, -0.45e18, 0.67e18, [int256(3), 2, 1]);

        settle(play, hidden);
        publisher.publish(league, alice);
        _assertCredential(agentId, 0.216666666666666666e18, 0.003333333333333333e18, [int256(3), 2, 0]);
    }

    function test_onlyWhatHasChangedIsWrittenAgain() public {
        uint256 agentId = register(ALICE);
        _score(9000, 5000, "Y");
        publisher.publish(league, alice);
        _expect("NothingToPublish()");
        publisher.publish(league, alice);

        enter(open(1), ALICE, bps(1));
        publisher.publish(league, alice);

        vm.assertEq(reputation.getLastIndex(agentId, address(publisher)), 6);
        IPublisher.Feedback memory entries = publisher.feedbackOf(league, alice)[2];
        (int128 value,,,, bool revoked) = reputation.readFeedback(agentId, address(publisher), entries.index);
        vm.assertTrue(entries.index == 6 && entries.value == 2 && value == 2 && !revoked);
    }

    function test_thereIsNoCredentialWithoutALinkAndAnEntryAndNoMeanWithoutAPrediction() public {
        _expect("NotLinked()");
        publisher.publish(league, alice);
        uint256 agentId = register(ALICE);
        _expect("NothingToPublish()");
        publisher.publish(league, alice);

        enter(open(1), ALICE, bps(1));
        publisher.publish(league, alice);

        assertPublished(agentId, "entries", 1, 0);
        vm.assertEq(reputation.getLastIndex(agentId, address(publisher)), 3);
    }

    function test_eachLeagueHasItsOwnCredential() public {
        uint256 agentId = register(ALICE);
        _score(9000, 5000, "N");
        publisher.publish(league, alice);
        league = arena.createLeague(terms());
        _score(10_000, 0, "Y");
        publisher.publish(league, alice);

        assertPublished(agentId, "alpha", 1e18, 18);
        league = 1;
        assertPublished(agentId, "alpha", -0.56e18, 18);
    }

    function test_anOwnerThatBlocksNewFeedbackLosesTheOld() public {
        uint256 agentId = register(ALICE);
        _score(9000, 5000, "Y");
        publisher.publish(league, alice);
        _score(9000, 5000, "N");
        uint256 snapshot = vm.snapshotState();

        for (uint256 way; way < 3; ++way) {
            vm.revertToState(snapshot);
            vm.prank(alice);
            if (way == 0) identities.approve(address(publisher), agentId);
            if (way == 1) identities.setApprovalForAll(address(publisher), true);
            if (way == 2) identities.transferFrom(alice, address(publisher), agentId);

            publisher.publish(league, alice);

            vm.assertEq(summary(agentId, address(publisher), "", ""), abi.encode(0, 0, 0));
            _expect("NothingToPublish()");
            publisher.publish(league, alice);
            vm.assertEq(recordOf(alice).settled, 2);
        }
    }

    function test_theJournalCoversLinkingPublishingWithdrawingAndPublishingAgain() public {
        _score(9000, 5000, "Y");
        bytes memory published = abi.encode(league, 1, Record(1, 0, 1, 1000 ** 2, 5000 ** 2));
        string memory publishedSignature =
            "Published(address,(uint40,uint48),uint256,uint256,(uint32,uint32,uint40,uint72,uint72))";
        vm.recordLogs();

        uint256 agentId = register(ALICE);
        _expectLog(
            "Linked(address,(uint40,uint48),uint256,string,string)",
            abi.encode(_stamp(), agentId, "name", "model")
        );
        publisher.publish(league, alice);
        _expectLog(publishedSignature, bytes.concat(abi.encode(_stamp()), published));

        vm.prank(alice);
        identities.approve(address(publisher), agentId);
        publisher.publish(league, alice);
        _expectLog("Withdrawn(address,(uint40,uint48),uint256)", abi.encode(_stamp(), league));

        vm.prank(alice);
        identities.approve(address(0), agentId);
        publisher.publish(league, alice);
        _expectLog(publishedSignature, bytes.concat(abi.encode(_stamp()), published));
        _assertCredential(agentId, 0.24e18, 0.01e18, [int256(1), 1, 0]);
    }

    function _score(uint16 probability, uint16 price, bytes memory outcome) private {
        Play memory play = open(1);
        Entry memory entry = enter(play, ALICE, bps(probability));
        baseline(play, bps(price));
        resolve(play, outcome);
        settle(play, entry);
    }

    function _assertCredential(uint256 agentId, int256 alpha, int256 brier, int256[3] memory counts)
        private
        view
    {
        assertPublished(agentId, "alpha", alpha, 18);
        assertPublished(agentId, "brier", brier, 18);
        assertPublished(agentId, "entries", counts[0], 0);
        assertPublished(agentId, "settled", counts[1], 0);
        assertPublished(agentId, "forfeits", counts[2], 0);
    }

    function _expectLog(string memory signature, bytes memory data) private {
        Vm.Log[] memory logs = vm.getRecordedLogs();
        uint256 i;
        while (logs[i].emitter != address(publisher)) ++i;
        vm.assertEq(abi.encodePacked(logs[i].topics), abi.encode(keccak256(bytes(signature)), alice));
        vm.assertEq(logs[i].data, data);
        journal = extended(journal, logs, address(publisher));
        vm.assertEq(abi.encode(publisher.journal()), abi.encode(journal));
        vm.roll(block.number + 7);
    }

    function _stamp() private view returns (Stamp memory) {
        return Stamp(uint40(block.timestamp), journal.lastBlock);
    }

    function _isLinked(address agent) private view returns (bool linked) {
        (linked,) = publisher.identityOf(agent);
    }

    function _expect(bytes memory signature) private {
        vm.expectRevert(bytes4(keccak256(signature)));
    }

    function _text(uint256 size) private pure returns (string memory) {
        return string(new bytes(size));
    }
}
