// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice Fixes the order and the time of paper orders. A server writes the head of its hash chain here, and
/// can never change or remove what it wrote.
/// @dev Each sender has a list of its own. The lists are in storage, so they outlast a node's logs.
contract OrderAnchor {
    struct Anchor {
        bytes32 head;
        uint64 orders; // how many the head covers, from the first
        uint48 blockNumber;
        uint40 time;
    }

    event Anchored(address indexed server, bytes32 head, uint64 orders);

    error NoNewOrders(uint64 anchored);

    /// @dev Never changes. It is in storage so that every deployment has the same code hash.
    // slither-disable-next-line immutable-states
    uint256 public deploymentBlock = block.number;

    /// @dev Written through a storage pointer, which Slither does not follow.
    // slither-disable-next-line uninitialized-state
    mapping(address server => Anchor[]) private anchors;

    function anchor(bytes32 head, uint64 orders) external {
        Anchor[] storage own = anchors[msg.sender];
        uint64 anchored = own.length == 0 ? 0 : own[own.length - 1].orders;
        // Slither: it takes the whole struct for a time.
        // slither-disable-next-line timestamp
        require(orders > anchored, NoNewOrders(anchored));

        own.push(
            Anchor({
                head: head, orders: orders, blockNumber: uint48(block.number), time: uint40(block.timestamp)
            })
        );

        emit Anchored(msg.sender, head, orders);
    }

    function anchorCount(address server) external view returns (uint256) {
        return anchors[server].length;
    }

    /// @notice Up to `most` anchors, from the one at index `first`.
    function getAnchors(address server, uint256 first, uint256 most)
        external
        view
        returns (Anchor[] memory page)
    {
        Anchor[] storage all = anchors[server];
        uint256 left = first < all.length ? all.length - first : 0;
        page = new Anchor[](left < most ? left : most);
        for (uint256 i; i < page.length; ++i) {
            page[i] = all[first + i];
        }
    }
}
