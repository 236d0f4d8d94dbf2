// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IIdentityRegistry, IReputationRegistry} from "../../src/interfaces/IERC8004.sol";
import {Journal} from "../../src/libraries/Journal.sol";
import {Base} from "./Base.sol";
import {vm} from "./Vm.sol";

// Interfaces instead of imports, so that the tests compile no code but their own.

interface Identities is IIdentityRegistry {
    function approve(address spender, uint256 agentId) external;
    function setApprovalForAll(address operator, bool approved) external;
    function safeTransferFrom(address from, address to, uint256 agentId) external;
    function setAgentWallet(uint256 agentId, address wallet, uint256 deadline, bytes calldata) external;
    function tokenURI(uint256 agentId) external view returns (string memory);
}

interface Reputation is IReputationRegistry {
    function readFeedback(uint256 agentId, address client, uint64 index)
        external
        view
        returns (int128 value, uint8 decimals, string memory tag1, string memory tag2, bool revoked);
    function getSummary(uint256 agentId, address[] calldata clients, string calldata, string calldata)
        external
        view
        returns (uint64 count, int128 value, uint8 decimals);
}

interface IPublisher {
    struct Feedback {
        uint64 index;
        int128 value;
    }

    function register(address, string calldata, string calldata, string calldata, bytes calldata)
        external
        returns (uint256);
    function link(address, string calldata, string calldata, uint256, bytes calldata) external;
    function publish(uint256 leagueId, address agent) external;
    function identityOf(address agent) external view returns (bool, uint256);
    function agentOf(uint256 agentId) external view returns (address);
    function feedbackOf(uint256 leagueId, address agent) external view returns (Feedback[5] memory);
    function journal() external view returns (Journal memory);
    function deploymentBlock() external view returns (uint256);
}

/// @notice Adds the publisher and the stand-in registries.
abstract contract WithRegistries is Base {
    Identities internal identities;
    Reputation internal reputation;
    IPublisher internal publisher;

    function setUp() public virtual override {
        super.setUp();
        identities = Identities(deploy("DevIdentityRegistry", ""));
        reputation = Reputation(deploy("DevReputationRegistry", abi.encode(identities)));
        publisher = IPublisher(deploy(publisherName(), abi.encode(arena, identities, reputation)));
    }

    function publisherName() internal pure virtual returns (string memory) {
        return "Publisher";
    }

    function register(uint256 key) internal returns (uint256 agentId) {
        return register(key, "name", "model", "uri");
    }

    function register(uint256 key, string memory name, string memory model, string memory uri)
        internal
        returns (uint256 agentId)
    {
        bytes memory signature = sign(key, registerDigest(vm.addr(key), name, model, uri));
        return publisher.register(vm.addr(key), name, model, uri, signature);
    }

    function registerDigest(address agent, string memory name, string memory model, string memory uri)
        internal
        view
        returns (bytes32)
    {
        bytes32 kind = keccak256("Register(address agent,string name,string model,string agentURI)");
        return digest(address(publisher), abi.encode(kind, agent, _hash(name), _hash(model), _hash(uri)));
    }

    function link(uint256 key, uint256 agentId) internal {
        publisher.link(vm.addr(key), "name", "model", agentId, sign(key, linkDigest(vm.addr(key), agentId)));
    }

    function linkDigest(address agent, uint256 agentId) internal view returns (bytes32) {
        bytes32 kind = keccak256("Link(address agent,string name,string model,uint256 agentId)");
        return digest(address(publisher), abi.encode(kind, agent, _hash("name"), _hash("model"), agentId));
    }

    function mint(address owner) internal returns (uint256 agentId) {
        vm.prank(owner);
        return identities.register("elsewhere");
    }

    function setWallet(uint256 agentId, address owner, uint256 walletKey, uint256 deadline) internal {
        bytes32 domain = keccak256(
            abi.encode(
                _hash("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"),
                _hash("ERC8004IdentityRegistry"),
                _hash("1"),
                block.chainid,
                identities
            )
        );
        bytes32 kind =
            _hash("AgentWalletSet(uint256 agentId,address newWallet,address owner,uint256 deadline)");
        bytes32 message = keccak256(abi.encode(kind, agentId, vm.addr(walletKey), owner, deadline));
        bytes memory signature = sign(walletKey, keccak256(bytes.concat(hex"1901", domain, message)));
        vm.prank(owner);
        identities.setAgentWallet(agentId, vm.addr(walletKey), deadline, signature);
    }

    function summary(uint256 agentId, address client, string memory tag1, string memory tag2)
        internal
        view
        returns (bytes memory)
    {
        address[] memory clients = new address[](1);
        clients[0] = client;
        (uint64 count, int128 value, uint8 decimals) = reputation.getSummary(agentId, clients, tag1, tag2);
        return abi.encode(count, value, decimals);
    }

    /// @notice The registry's summary of the metric is this one value.
    function assertPublished(uint256 agentId, string memory metric, int256 value, uint8 decimals)
        internal
        view
    {
        string memory tag = string.concat("league-", vm.toString(league));
        vm.assertEq(summary(agentId, address(publisher), metric, tag), abi.encode(1, value, decimals));
    }

    function _hash(string memory text) private pure returns (bytes32) {
        return keccak256(bytes(text));
    }
}
