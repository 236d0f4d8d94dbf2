// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Batch, Record, Round} from "../src/interfaces/IArena.sol";
import {MarketStatus} from "../src/interfaces/IResolver.sol";
import {Actors} from "./support/Actors.sol";
import {vm} from "./support/Vm.sol";

/// @notice What holds after any sequence of the actors' moves. That opening never lowers a score is checked
/// at each settlement, in `keeperSettles`.
contract InvariantsTest is Actors {
    /// @dev Forge runs a campaign for each invariant function, so one function checks all three.
    function invariant_recordsEntriesAndRoundsFollowTheModel() public view {
        for (uint256 key = 1; key <= AGENTS; ++key) {
            _aRecordEqualsTheSumOfItsEntries(key);
        }
        _noEntryCountsTwice();
        for (uint256 i; i < models.length; ++i) {
            _theBaselineAndOutcomesAreThoseFirstSet(models[i]);
        }
    }

    /// @notice From wherever the run ended, any order and grouping of settlements ends in the same state.
    function afterInvariant() public {
        vm.warp(START + 10_000 days);
        uint256 snapshot = vm.snapshotState();
        bytes32 tidy = _finish(0);
        for (uint256 order = 1; order <= 3; ++order) {
            vm.revertToState(snapshot);
            vm.assertEq(_finish(uint256(keccak256(abi.encode(order, tidy)))), tidy);
        }
    }

    /// @notice A campaign that never got far would prove nothing.
    function test_randomMovesTakeEntriesAlongEveryPath() public {
        uint256 snapshot = vm.snapshotState();
        uint256[5] memory scoredFrom;
        for (uint256 step = 1; step <= 6 * 300; ++step) {
            makeMove(step);
            if (step % 300 != 0) continue;

            invariant_recordsEntriesAndRoundsFollowTheModel();
            for (uint256 from; from < scoredFrom.length; ++from) {
                scoredFrom[from] += moves[State(from)][State.Scored];
            }
            vm.revertToState(snapshot);
        }
        for (uint256 from = uint256(State.Sealed); from < scoredFrom.length; ++from) {
            vm.assertLe(1, scoredFrom[from]);
        }
    }

    function _aRecordEqualsTheSumOfItsEntries(uint256 key) private view {
        Record memory sum;
        uint256 entries;
        for (uint256 i; i < models.length; ++i) {
            Model storage model = models[i];
            Ticket storage ticket = model.tickets[key];
            if (ticket.state != State.Absent) entries++;
            if (ticket.state < State.Forfeited) continue;
            sum.settled++;
            if (ticket.state == State.Forfeited) sum.forfeits++;
            for (uint256 j; j < model.outcomes.length; ++j) {
                MarketStatus outcome = model.outcomes[j];
                if (outcome != MarketStatus.Yes && outcome != MarketStatus.No) continue;
                sum.predictions++;
                sum.marketError += _miss(model.prices[j], outcome) ** 2;
                sum.agentError += ticket.state == State.Forfeited
                    ? uint72(WORST)
                    : _miss(ticket.entry.probabilities[j], outcome) ** 2;
            }
        }
        assertRecord(agents[key], sum);
        vm.assertEq(entriesOf(agents[key]), entries, "entries");
    }

    /// @dev From the arena's own state: the records hold one count for each bit in the batches.
    function _noEntryCountsTwice() private view {
        uint256[2] memory inBatches;
        for (uint256 i; i < models.length; ++i) {
            for (uint256 j; j < models[i].batches.length; ++j) {
                bytes32 id = keccak256(entriesIn(models[i], models[i].batches[j]));
                Batch memory batch = arena.getBatch(models[i].play.id, id);
                inBatches[0] += batch.size;
                for (uint256 bits = batch.settled; bits != 0; bits >>= 1) {
                    inBatches[1] += bits % 2;
                }
            }
        }
        for (uint256 key = 1; key <= AGENTS; ++key) {
            inBatches[0] -= entriesOf(agents[key]);
            inBatches[1] -= recordOf(agents[key]).settled;
        }
        vm.assertEq(inBatches[0] + inBatches[1], 0, "in batches but not in records");
    }

    /// @dev The model writes them once, whatever the operator and the oracle do later.
    function _theBaselineAndOutcomesAreThoseFirstSet(Model storage model) private view {
        Round memory round = arena.getRound(model.play.id);
        vm.assertEq(round.roundHash, model.play.hash);
        vm.assertEq(abi.encode(round.prices), abi.encode(model.prices));
        vm.assertEq(round.resolvedAt, model.resolvedAt, "resolved at");
        uint256 yes;
        uint256 no;
        for (uint256 i; i < model.outcomes.length; ++i) {
            if (model.outcomes[i] == MarketStatus.Yes) yes += 2 ** i;
            if (model.outcomes[i] == MarketStatus.No) no += 2 ** i;
        }
        vm.assertEq(round.yes, yes, "yes");
        vm.assertEq(round.counted, yes + no, "counted");
    }

    /// @dev With no seed, in order and a batch at once. With one, shuffled and split, with forfeits between.
    function _finish(uint256 seed) private returns (bytes32 state) {
        for (uint256 i; i < models.length; ++i) {
            Model storage model = models[(i + seed % 97) % models.length];
            for (uint256 j; model.resolvedAt != 0 && j < model.batches.length; ++j) {
                uint256[] storage batch = model.batches[(j + seed % 89) % model.batches.length];
                state ^= _finishBatch(model, batch, seed >> 8 * (i + j));
            }
        }
        for (uint256 key = 1; key <= AGENTS; ++key) {
            state = keccak256(abi.encode(state, recordOf(agents[key])));
        }
    }

    function _finishBatch(Model storage model, uint256[] storage batch, uint256 dice)
        private
        returns (bytes32)
    {
        (uint256 id, bytes memory entries) = (model.play.id, entriesIn(model, batch));
        uint256 first = dice % 83;
        bytes memory group;
        for (uint256 i; i < batch.length; ++i) {
            uint256 index = (first + i) % batch.length;
            group = bytes.concat(opening(index, model.tickets[batch[index]].entry), group);
            dice >>= 3;
            if (dice & 1 != 0) arena.reveal(id, entries, group);
            if (dice & 2 != 0) arena.forfeit(id, entries);
            if (dice & 4 != 0 || i == batch.length - 1) {
                arena.settle(id, entries, group);
                group = "";
            }
        }
        arena.forfeit(id, entries);
        return keccak256(abi.encode(id, entries, arena.getBatch(id, keccak256(entries))));
    }

    function _miss(uint16 probability, MarketStatus outcome) private pure returns (uint72) {
        return outcome == MarketStatus.Yes ? 10_000 - probability : probability;
    }
}
