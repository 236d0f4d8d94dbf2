// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {WithRegistries} from "./support/Registries.sol";
import {vm} from "./support/Vm.sol";

/// @notice The stand-ins have the odd cases of the canonical ERC-8004 registries.
contract DevRegistriesTest is WithRegistries {
    function test_idsStartAtZeroAndATransferClearsTheWalletButKeepsTheFeedback() public {
        vm.assertEq(mint(STRANGER), 0);
        vm.assertEq(mint(STRANGER), 1);
        vm.assertEq(identities.getAgentWallet(0), STRANGER);
        _give(7, 0, "a");

        vm.prank(STRANGER);
        identities.transferFrom(STRANGER, vm.addr(ALICE), 0);

        vm.assertEq(identities.getAgentWallet(0), address(0));
        vm.assertEq(summary(0, address(this), "a", ""), abi.encode(1, 7, 0));
    }

    function test_aContractMustAcceptItsIdentity() public {
        vm.expectRevert();
        identities.register("");
    }

    function test_aWalletsConsentLastsAtMostFiveMinutes() public {
        mint(STRANGER);
        vm.expectRevert(bytes("deadline out of range"));
        setWallet(0, STRANGER, ALICE, START + 5 minutes + 1);
        vm.expectRevert(bytes("deadline out of range"));
        setWallet(0, STRANGER, ALICE, START - 1);
        vm.prank(STRANGER);
        vm.expectRevert(bytes("the wallet did not sign"));
        identities.setAgentWallet(0, vm.addr(ALICE), START, sign(ALICE, 0));

        setWallet(0, STRANGER, ALICE, START + 5 minutes);
        vm.assertEq(identities.getAgentWallet(0), vm.addr(ALICE));
    }

    function test_feedbackIsRefusedForUnknownAgentsOutOfRangeAndFromTheOwnersSide() public {
        vm.expectRevert();
        _give(1, 0, "a");
        mint(STRANGER);
        vm.expectRevert(bytes("value out of range"));
        _give(1, 19, "a");
        vm.expectRevert(bytes("value out of range"));
        _give(-1e38 - 1, 0, "a");

        vm.prank(STRANGER);
        vm.expectRevert(bytes("Self-feedback not allowed"));
        _give(1, 0, "a");
        vm.prank(STRANGER);
        identities.approve(address(this), 0);
        vm.expectRevert(bytes("Self-feedback not allowed"));
        _give(1, 0, "a");
    }

    function test_onlyTheAuthorRevokesAndOnlyOnce() public {
        mint(STRANGER);
        _give(1, 0, "a");
        vm.prank(STRANGER);
        vm.expectRevert();
        reputation.revokeFeedback(0, 1);
        vm.expectRevert();
        reputation.revokeFeedback(0, 0);

        reputation.revokeFeedback(0, 1);
        vm.expectRevert(bytes("revoked already"));
        reputation.revokeFeedback(0, 1);
        vm.assertEq(summary(0, address(this), "", ""), abi.encode(0, 0, 0));
    }

    function test_aSummaryIsAPlainMeanCutToTheCommonestDecimals() public {
        mint(STRANGER);
        _give(10, 1, "a");
        _give(20, 1, "a");
        _give(2999, 3, "b");

        vm.assertEq(summary(0, address(this), "a", ""), abi.encode(2, 15, 1));
        vm.assertEq(summary(0, address(this), "", ""), abi.encode(3, 19, 1));
        vm.expectRevert(bytes("name at least one client"));
        reputation.getSummary(0, new address[](0), "", "");
    }

    function _give(int128 value, uint8 decimals, string memory tag) private {
        reputation.giveFeedback(0, value, decimals, tag, "", "", "", 0);
    }
}
