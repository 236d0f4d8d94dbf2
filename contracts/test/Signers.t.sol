// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Signatures} from "../src/libraries/Signatures.sol";
import {Base, Entry, Play} from "./support/Base.sol";
import {Wallet, WordyWallet} from "./support/Stubs.sol";
import {vm} from "./support/Vm.sol";

/// @notice Keys and ERC-1271 wallets. tests/contracts/test_signers.py adds eth-account, viem and EIP-7702.
contract SignersTest is Base {
    uint256 private constant CURVE_ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141;

    function test_aWalletEntersWithItsOwnersSignatureOnly() public {
        Play memory play = open(1);
        address wallet = address(new Wallet(vm.addr(ALICE), Wallet.Manner.Honest));
        vm.assertEq(arena.commit(play.id, signed(play, forecastFor(play, MALLORY, wallet, bps(1)), "")), 0);

        Entry memory entry = forecastFor(play, ALICE, wallet, bps(7000));
        vm.assertEq(arena.commit(play.id, signed(play, entry, "")), 1);
        baseline(play, bps(5000));
        resolve(play, "Y");
        settle(play, entry);
        vm.assertEq(recordOf(wallet).agentError, 3000 ** 2);
    }

    function test_aWalletsSignatureMayHaveAnyLengthButAKeysMayNot() public {
        Play memory play = open(1);
        address wallet = address(new Wallet(vm.addr(ALICE), Wallet.Manner.Honest));
        for (uint256 i; i < 2; ++i) {
            Entry memory entry = forecastFor(play, ALICE, i == 0 ? vm.addr(ALICE) : wallet, bps(1));
            bytes memory longer = bytes.concat(signatureOf(play, entry, ""), new bytes(700));
            vm.assertEq(arena.commit(play.id, framed(entry, "", "")), 0);
            vm.assertEq(arena.commit(play.id, framed(entry, "", longer)), i);
        }
    }

    function test_aMisbehavingWalletCostsOnlyItsOwnEntry() public {
        for (uint8 manner = uint8(Wallet.Manner.Greedy); manner <= uint8(type(Wallet.Manner).max); ++manner) {
            Play memory play = open(1);
            address wallet = address(new Wallet(vm.addr(MALLORY), Wallet.Manner(manner)));
            bytes memory commits = _between(play, wallet);

            vm.assertEq(arena.commit{gas: 450_000}(play.id, commits), 2);

            vm.assertFalse(arena.hasEntered(play.id, wallet));
            vm.assertTrue(arena.hasEntered(play.id, vm.addr(BOB)));
        }
    }

    /// @dev Copying the reply would take another 260,000 gas.
    function test_aLongReplyIsNotCopied() public {
        Play memory play = open(1);
        bytes memory commits = _between(play, address(new WordyWallet()));
        vm.assertEq(arena.commit{gas: 450_000}(play.id, commits), 3);
    }

    function test_aWalletIsNotAskedWithLessThanItsFullGas() public {
        Play memory play = open(1);
        bytes memory commits = _between(play, address(new Wallet(vm.addr(MALLORY), Wallet.Manner.Honest)));
        vm.expectRevert(Signatures.NotEnoughGasForWallet.selector);
        arena.commit{gas: 280_000}(play.id, commits);
    }

    function test_aBadSignatureFromAKeyNeedsNoGasForAWallet() public {
        Play memory play = open(1);
        bytes memory commits = _between(play, STRANGER);
        vm.assertEq(arena.commit{gas: 150_000}(play.id, commits), 2);
    }

    function test_aKeyIsTriedFirstEvenIfItsAddressHasCode() public {
        Play memory play = open(1);
        vm.etch(vm.addr(ALICE), address(new Wallet(STRANGER, Wallet.Manner.BurnsAllGas)).code);
        enter(play, ALICE, bps(1));
    }

    function test_nobodyCanSignForTheZeroAddressOrAPrecompile() public {
        Play memory play = open(1);
        for (uint160 agent; agent < 18; ++agent) {
            Entry memory entry = forecastFor(play, ALICE, address(agent), bps(1));
            vm.assertEq(arena.commit(play.id, framed(entry, "", new bytes(65))), 0);
        }
    }

    function test_aSignaturesMirrorImageIsNotASecondEntry() public {
        Play memory play = open(1);
        Entry memory entry = forecast(play, ALICE, bps(1));
        bytes memory signature = signatureOf(play, entry, "");
        (uint256 r, uint256 s) = abi.decode(signature, (uint256, uint256));
        bytes memory mirrored = abi.encodePacked(r, CURVE_ORDER - s, 55 - uint8(signature[64]));

        vm.assertEq(arena.commit(play.id, framed(entry, "", mirrored)), 1);
        vm.assertEq(arena.commit(play.id, framed(entry, "", signature)), 0);
    }

    /// @dev Alice's commit, one that Mallory signed for `agent`, and Bob's.
    function _between(Play memory play, address agent) private view returns (bytes memory) {
        return bytes.concat(
            signed(play, forecast(play, ALICE, bps(1)), ""),
            signed(play, forecastFor(play, MALLORY, agent, bps(1)), ""),
            signed(play, forecast(play, BOB, bps(1)), "")
        );
    }
}
