// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {DevIdentityRegistry} from "./DevIdentityRegistry.sol";

/// @notice A stand-in for the ERC-8004 Reputation Registry, for local chains only.
contract DevReputationRegistry {
    struct Feedback {
        int128 value;
        uint8 decimals;
        bool revoked;
        string tag1;
        string tag2;
    }

    event NewFeedback(
        uint256 indexed agentId,
        address indexed client,
        uint64 index,
        int128 value,
        uint8 decimals,
        string indexed indexedTag1,
        string tag1,
        string tag2,
        string endpoint,
        string feedbackURI,
        bytes32 feedbackHash
    );
    event FeedbackRevoked(uint256 indexed agentId, address indexed client, uint64 indexed index);

    DevIdentityRegistry public getIdentityRegistry;
    mapping(uint256 agentId => mapping(address client => Feedback[])) private given;
    mapping(uint256 agentId => address[]) private clientsOf;

    constructor(DevIdentityRegistry identities) {
        getIdentityRegistry = identities;
    }

    function giveFeedback(
        uint256 agentId,
        int128 value,
        uint8 decimals,
        string memory tag1,
        string memory tag2,
        string memory endpoint,
        string memory feedbackURI,
        bytes32 feedbackHash
    ) external {
        require(decimals <= 18 && -1e38 <= value && value <= 1e38, "value out of range");
        require(!getIdentityRegistry.isAuthorizedOrOwner(msg.sender, agentId), "Self-feedback not allowed");

        Feedback[] storage list = given[agentId][msg.sender];
        if (list.length == 0) clientsOf[agentId].push(msg.sender);
        list.push(Feedback({value: value, decimals: decimals, revoked: false, tag1: tag1, tag2: tag2}));

        emit NewFeedback(
            agentId,
            msg.sender,
            uint64(list.length),
            value,
            decimals,
            tag1,
            tag1,
            tag2,
            endpoint,
            feedbackURI,
            feedbackHash
        );
    }

    function revokeFeedback(uint256 agentId, uint64 index) external {
        Feedback storage feedback = given[agentId][msg.sender][index - 1];
        require(!feedback.revoked, "revoked already");
        feedback.revoked = true;
        emit FeedbackRevoked(agentId, msg.sender, index);
    }

    function getLastIndex(uint256 agentId, address client) external view returns (uint64) {
        return uint64(given[agentId][client].length);
    }

    function getClients(uint256 agentId) external view returns (address[] memory) {
        return clientsOf[agentId];
    }

    function readFeedback(uint256 agentId, address client, uint64 index)
        external
        view
        returns (int128, uint8, string memory, string memory, bool)
    {
        Feedback storage feedback = given[agentId][client][index - 1];
        return (feedback.value, feedback.decimals, feedback.tag1, feedback.tag2, feedback.revoked);
    }

    /// @notice The plain mean of the live feedback that matches, cut to its commonest decimals.
    function getSummary(
        uint256 agentId,
        address[] calldata clients,
        string calldata tag1,
        string calldata tag2
    ) external view returns (uint64 count, int128 value, uint8 decimals) {
        require(clients.length != 0, "name at least one client");
        int256 sum;
        uint256[19] memory tally;
        for (uint256 c; c < clients.length; ++c) {
            Feedback[] storage list = given[agentId][clients[c]];
            for (uint256 i; i < list.length; ++i) {
                Feedback storage feedback = list[i];
                if (feedback.revoked || !_matches(tag1, feedback.tag1) || !_matches(tag2, feedback.tag2)) {
                    continue;
                }
                sum += feedback.value * int256(10 ** (18 - uint256(feedback.decimals)));
                tally[feedback.decimals]++;
                count++;
            }
        }
        if (count == 0) return (0, 0, 0);
        for (uint8 places; places <= 18; ++places) {
            if (tally[places] > tally[decimals]) decimals = places;
        }
        value = int128(sum / int256(uint256(count)) / int256(10 ** (18 - uint256(decimals))));
    }

    function _matches(string calldata wanted, string storage tag) private pure returns (bool) {
        return bytes(wanted).length == 0 || keccak256(bytes(wanted)) == keccak256(bytes(tag));
    }
}
