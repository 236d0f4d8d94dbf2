// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Publisher} from "../src/Publisher.sol";
import {Settler} from "../src/Settler.sol";
import {Record} from "../src/interfaces/IArena.sol";
import {Actors} from "./support/Actors.sol";
import {WithRegistries} from "./support/Registries.sol";
import {vm} from "./support/Vm.sol";

/// @notice The arena's own actors, joined by keepers that use the settler and the compact publisher, and by
/// owners that block the publisher or sell their identities.
contract ServicesCampaignTest is Actors, WithRegistries {
    struct Shown {
        bool isLive;
        int256 alpha;
        bytes32 record;
        uint256 publications;
    }

    /// @dev The first agents are linked, each to the identity that is its key less one.
    uint256 private constant LINKED = 3;

    Settler private settler;
    mapping(uint256 key => Shown) private shown;
    mapping(uint256 key => bool) private isBlocked;
    uint256 private withdrawals;
    uint256 private settlerEffects;

    function setUp() public override(Actors, WithRegistries) {
        super.setUp();
        settler = Settler(deploy("Settler", ""));
        for (uint256 key = 1; key <= LINKED; ++key) {
            register(key);
        }
        actions.push(this.keeperUsesTheSettler.selector);
        actions.push(this.strangerPublishes.selector);
        actions.push(this.strangerPublishes.selector);
        actions.push(this.ownerInterferes.selector);
    }

    function publisherName() internal pure override returns (string memory) {
        return "CompactPublisher";
    }

    /// @notice It has the effect of the same calls made one by one, or fails whole if one of them would.
    /// Both are then undone, since the arena's model knows nothing of them.
    function keeperUsesTheSettler(uint256 seed) external acting(seed) {
        Model storage model = models[below(models.length)];
        if (model.batches.length == 0) return;
        (bytes memory call, bytes[] memory direct) = _someWork(model);
        (uint256 snapshot, bytes32 before) = (vm.snapshotState(), _arenaState());

        bytes4 refusal;
        for (uint256 i; i < direct.length && refusal == 0; ++i) {
            (bool done, bytes memory reason) = address(arena).call(direct[i]);
            if (!done) refusal = bytes4(reason);
        }
        bytes32 expected = refusal == 0 ? _arenaState() : before;
        vm.revertToState(snapshot);

        attempt(STRANGER, address(settler), call, 300_000, refusal);
        vm.assertEq(_arenaState(), expected);
        vm.revertToState(snapshot);
        if (expected != before) ++settlerEffects;
    }

    function strangerPublishes(uint256 seed) external acting(seed) {
        uint256 key = 1 + below(LINKED + 1);
        (uint256 entries, Record memory record) = arena.getRecord(league, agents[key]);
        Shown storage own = shown[key];
        bytes32 current = keccak256(abi.encode(entries, record));

        bytes4 refusal = key > LINKED ? Publisher.NotLinked.selector : Publisher.NothingToPublish.selector;
        if (isBlocked[key] && own.isLive) {
            (refusal, own.isLive, own.alpha, own.record) = (0, false, 0, 0);
            ++withdrawals;
        } else if (key <= LINKED && !isBlocked[key] && record.predictions != 0 && own.record != current) {
            int256 gain = int256(uint256(record.marketError)) - int256(uint256(record.agentError));
            own.alpha = gain * 1e18 / int256(record.predictions * WORST);
            (refusal, own.isLive, own.record) = (0, true, current);
            ++own.publications;
        }
        bytes memory call = abi.encodeCall(publisher.publish, (league, agents[key]));
        attempt(STRANGER, address(publisher), call, 400_000, refusal);
    }

    /// @notice It approves the publisher, takes that back, or sells the identity to a friend that praises it.
    function ownerInterferes(uint256 seed) external acting(seed) {
        uint256 key = 1 + below(LINKED);
        (uint256 agentId, address owner) = (key - 1, identities.ownerOf(key - 1));
        address friend = address(uint160(1000 + below(2 ** 64)));
        isBlocked[key] = oneIn(4);
        if (oneIn(2)) {
            vm.prank(friend);
            reputation.giveFeedback(agentId, 1e18, 18, "alpha", "league-1", "", "", 0);
            vm.prank(owner);
            identities.transferFrom(owner, friend, agentId);
            vm.prank(friend);
            identities.setApprovalForAll(address(publisher), isBlocked[key]);
        } else {
            vm.prank(owner);
            identities.setApprovalForAll(address(publisher), false);
            vm.prank(owner);
            identities.approve(isBlocked[key] ? address(publisher) : address(0), agentId);
        }
    }

    function invariant_theOnlyLiveFeedbackIsTheAlphaLastPublished() public view {
        uint256 logs = LINKED + withdrawals;
        for (uint256 key = 1; key <= LINKED; ++key) {
            Shown storage own = shown[key];
            bytes memory expected = own.isLive ? abi.encode(1, own.alpha, 18) : abi.encode(0, 0, 0);
            vm.assertEq(summary(key - 1, address(publisher), "", ""), expected);
            vm.assertEq(
                abi.encode(publisher.feedbackOf(league, agents[key])[0]),
                abi.encode(own.isLive ? own.publications : 0, own.alpha)
            );
            logs += own.publications;
        }
        vm.assertEq(publisher.journal().count, logs, "logs");
    }

    /// @notice A campaign that never got far would prove nothing.
    function test_randomMovesSettlePublishAgainAndWithdraw() public {
        for (uint256 step = 1; step <= 600; ++step) {
            makeMove(step);
        }
        invariant_theOnlyLiveFeedbackIsTheAlphaLastPublished();
        vm.assertLe(1, settlerEffects);
        vm.assertLe(1, withdrawals);
        vm.assertLe(2, shown[1].publications);
    }

    /// @dev Batches come in any order, some twice, and now and then one that never landed.
    function _someWork(Model storage model) private returns (bytes memory call, bytes[] memory direct) {
        (uint256 id, uint256 kind) = (model.play.id, below(3));
        direct = new bytes[](below(4));
        Settler.Opened[] memory opened = new Settler.Opened[](direct.length);
        bytes[] memory entries = new bytes[](direct.length);
        for (uint256 i; i < direct.length; ++i) {
            uint256[] storage batch = model.batches[below(model.batches.length)];
            uint256 index = below(batch.length);
            entries[i] = oneIn(12) ? bytes("forged") : entriesIn(model, batch);
            opened[i] = Settler.Opened(entries[i], opening(index, model.tickets[batch[index]].entry));
            if (kind == 0) direct[i] = abi.encodeCall(arena.reveal, (id, entries[i], opened[i].openings));
            if (kind == 1) direct[i] = abi.encodeCall(arena.settle, (id, entries[i], opened[i].openings));
            if (kind == 2) direct[i] = abi.encodeCall(arena.forfeit, (id, entries[i]));
        }
        if (kind == 0) call = abi.encodeCall(settler.reveal, (arena, id, opened));
        if (kind == 1) call = abi.encodeCall(settler.settle, (arena, id, opened));
        if (kind == 2) call = abi.encodeCall(settler.forfeit, (arena, id, entries));
    }

    /// @dev The journal covers every change.
    function _arenaState() private view returns (bytes32) {
        return arena.getLeague(league).journal.digest;
    }
}
