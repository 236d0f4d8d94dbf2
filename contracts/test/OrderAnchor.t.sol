// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {OrderAnchor} from "../src/OrderAnchor.sol";
import {Base} from "./support/Base.sol";
import {Vm, vm} from "./support/Vm.sol";

contract OrderAnchorTest is Base {
    OrderAnchor private anchors;

    function setUp() public override {
        super.setUp();
        anchors = OrderAnchor(deploy("OrderAnchor", ""));
    }

    function test_anAnchorKeepsItsHeadCountBlockAndTime() public {
        vm.recordLogs();
        anchors.anchor("head", 1);

        OrderAnchor.Anchor[] memory page = anchors.getAnchors(address(this), 0, 9);
        vm.assertEq(abi.encode(page[0]), abi.encode(bytes32("head"), 1, 100, START));
        vm.assertEq(anchors.deploymentBlock(), 100);
        Vm.Log memory log = vm.getRecordedLogs()[0];
        vm.assertEq(abi.encode(log.topics[1], log.data), abi.encode(this, abi.encode(bytes32("head"), 1)));
    }

    function test_eachAnchorCoversMoreOrdersThanTheLast() public {
        expectError(OrderAnchor.NoNewOrders.selector, 0);
        anchors.anchor("none", 0);
        anchors.anchor("first", 2);
        anchors.anchor("second", 5);
        expectError(OrderAnchor.NoNewOrders.selector, 5);
        anchors.anchor("rewritten", 5);
    }

    function test_aStrangerCannotTouchAServersList() public {
        anchors.anchor("first", 1);
        vm.prank(STRANGER);
        anchors.anchor("forged", type(uint64).max);
        anchors.anchor("second", 2);

        vm.assertEq(anchors.anchorCount(address(this)), 2);
        vm.assertEq(anchors.getAnchors(address(this), 1, 1)[0].head, "second");
    }

    function testFuzz_aPageIsThatPartOfTheList(uint256 first, uint256 most) public {
        (first, most) = (first > 2 ** 250 ? first : first % 7, most > 2 ** 250 ? most : most % 7);
        uint256 expected;
        for (uint64 i; i < 5; ++i) {
            anchors.anchor(0, i + 1);
            if (i >= first && expected < most) ++expected;
        }

        OrderAnchor.Anchor[] memory page = anchors.getAnchors(address(this), first, most);
        vm.assertEq(page.length, expected);
        for (uint256 i; i < page.length; ++i) {
            vm.assertEq(page[i].orders, first + i + 1);
        }
    }
}
