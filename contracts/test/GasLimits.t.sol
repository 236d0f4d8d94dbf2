// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Entry, Play} from "./support/Base.sol";
import {WithRegistries} from "./support/Registries.sol";
import {Wallet} from "./support/Stubs.sol";
import {vm} from "./support/Vm.sol";

/// @notice With any gas limit, a call either fails whole or does exactly what it does with plenty.
contract GasLimitsTest is WithRegistries {
    function test_noGasLimitTurnsAWalletAway() public {
        Play memory play = open(1);
        address wallet = address(new Wallet(vm.addr(ALICE), Wallet.Manner.Costly));
        bytes memory commit = signed(play, forecastFor(play, ALICE, wallet, bps(1)), "");
        _sweep(address(arena), abi.encodeCall(arena.commit, (play.id, commit)));
    }

    function test_aWalletGetsExactly250000GasWhateverTheLimit() public {
        // Says yes only if its first instruction, GAS, which costs 2, finds 249,998.
        vm.etch(STRANGER, hex"5a6203d08e14631626ba7e0260e01b5f5260205ff3");
        Play memory play = open(1);
        bytes memory commit = signed(play, forecastFor(play, ALICE, STRANGER, bps(1)), "");
        _sweep(address(arena), abi.encodeCall(arena.commit, (play.id, commit)));
    }

    function test_noGasLimitDropsAMarketFromTheBaseline() public {
        Play memory play = open(2);
        vm.warp(play.deadline);
        resolver.misbehave(50_000, false);
        _sweep(address(arena), abi.encodeCall(arena.postBaseline, (play.id, play.ids, bps(1, 2), 0)));
    }

    function test_noGasLimitDropsAnOutcomeAfterTheExpiry() public {
        Play memory play = open(2);
        baseline(play, bps(1, 2));
        report(play, "YN");
        vm.warp(play.end + EXPIRY);
        resolver.misbehave(50_000, false);
        _sweep(address(arena), abi.encodeCall(arena.resolve, (play.id, play.ids)));
    }

    function test_noGasLimitChangesWhatIsRevealedForfeitedSettledOrPublished() public {
        register(ALICE);
        Play memory play = open(1);
        (Entry memory alice, Entry memory bob) = (forecast(play, ALICE, bps(1)), forecast(play, BOB, bps(2)));
        arena.commit(play.id, bytes.concat(signed(play, alice, ""), signed(play, bob, "")));
        bytes memory entries = bytes.concat(listed(alice), listed(bob));
        baseline(play, bps(1));
        resolve(play, "Y");
        publisher.publish(league, alice.agent);
        vm.warp(play.end + GRACE);

        _sweep(address(arena), abi.encodeCall(arena.reveal, (play.id, entries, opening(0, alice))));
        _sweep(address(arena), abi.encodeCall(arena.forfeit, (play.id, entries)));
        bytes memory both = bytes.concat(opening(0, alice), opening(1, bob));
        _sweep(address(arena), abi.encodeCall(arena.settle, (play.id, entries, both)));
        _sweep(address(publisher), abi.encodeCall(publisher.publish, (league, alice.agent)));
    }

    /// @dev Raises the limit until the call has passed 40 times, and leaves it made.
    function _sweep(address target, bytes memory call) private {
        uint256 snapshot = vm.snapshotState();
        bytes32 untouched = _state();
        (bool succeeded,) = target.call(call);
        bytes32 done = _state();
        vm.assertTrue(succeeded && done != untouched);

        uint256 passes;
        for (uint256 gas = 5000; passes < 40; gas += gas / 100) {
            vm.revertToState(snapshot);
            (succeeded,) = target.call{gas: gas}(call);
            vm.assertEq(_state(), succeeded ? done : untouched);
            if (succeeded) ++passes;
        }
    }

    /// @dev The journals cover every log, and so every change.
    function _state() private view returns (bytes32) {
        return keccak256(
            abi.encode(
                arena.getLeague(league), publisher.journal(), publisher.feedbackOf(league, vm.addr(ALICE))
            )
        );
    }
}
