// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Beacon, IArena, LeagueKind, LeagueTerms, Market, Timing} from "../src/interfaces/IArena.sol";
import {IResolver, MarketStatus} from "../src/interfaces/IResolver.sol";
import {Leg, Legs} from "../src/libraries/Legs.sol";
import {RandomWalk} from "../src/libraries/RandomWalk.sol";
import {Scores} from "../src/libraries/Scores.sol";
import {IPublisher, WithRegistries} from "./support/Registries.sol";
import {StubResolver} from "./support/Stubs.sol";
import {Vm, vm} from "./support/Vm.sol";

/// @notice Plays docs/vectors.json, which Python and viem are held to as well.
contract VectorsTest is WithRegistries {
    string private json;

    function setUp() public override {
        json = vm.readFile("docs/vectors.json");
        super.setUp();
        vm.chainId(_number(".chainId"));
        vm.warp(_number(".time"));
        vm.roll(_number(".firstLog.block"));
        arena = IArena(_move(deploy("Arena", ""), ".arena"));
        resolver = StubResolver(_move(address(resolver), ".league.resolver"));
        publisher =
            IPublisher(_move(deploy("Publisher", abi.encode(arena, identities, reputation)), ".publisher"));
    }

    function test_theFirstLogAndItsJournal() public {
        vm.recordLogs();
        _createLeague();
        Vm.Log memory log = vm.getRecordedLogs()[0];
        vm.assertEq(log.topics[0], _word(".firstLog.topics[0]"));
        vm.assertEq(log.data, _bytes(".firstLog.data"));
        vm.assertEq(arena.getLeague(league).journal.digest, _word(".firstLog.journalDigest"));
    }

    function test_thePriceLeaguesLegAndRandomWalk() public view {
        Leg memory leg = Legs.parse(_word(".priceLeague.leg.id"));
        vm.assertEq(address(leg.feed), _address(".priceLeague.leg.feed"));
        vm.assertEq(leg.phase, _number(".priceLeague.leg.phase"));
        vm.assertEq(leg.start, _number(".priceLeague.leg.start"));
        vm.assertEq(leg.end, _number(".priceLeague.leg.end"));
        vm.assertEq(leg.offset, vm.parseJsonInt(json, ".priceLeague.leg.offset"), "the offset");

        for (uint256 i; i < _length(".priceLeague.walks"); ++i) {
            string memory walk = _item(".priceLeague.walks", i);
            uint256[] memory prices = new uint256[](RandomWalk.PERIODS + 1);
            for (uint256 ago; ago < prices.length; ++ago) {
                prices[ago] = _number(_item(string.concat(walk, ".prices"), ago));
            }
            (bool known, uint256 variance) = RandomWalk.spread(prices);
            int16 offset = int16(vm.parseJsonInt(json, string.concat(walk, ".offset")));
            uint256 chance = known ? RandomWalk.atMost(offset, variance) : NO_PRICE;
            vm.assertEq(chance, _number(string.concat(walk, ".chance")));
        }
    }

    function test_theRoundsTheRecordAndTheCredential() public {
        _createLeague();
        for (uint256 i; i < _length(".rounds"); ++i) {
            _play(_item(".rounds", i));
        }

        address agent = _address(".agent");
        vm.assertEq(recordOf(agent).agentError, _number(".record.agentError"));
        vm.assertEq(recordOf(agent).marketError, _number(".record.marketError"));
        (string memory name, string memory model) = (_text(".register.name"), _text(".register.model"));
        publisher.register(agent, name, model, _text(".register.agentURI"), _bytes(".register.signature"));
        publisher.publish(league, agent);
        string[5] memory metrics = ["alpha", "brier", "entries", "settled", "forfeits"];
        for (uint256 i; i < metrics.length; ++i) {
            int256 value = vm.parseJsonInt(json, string.concat(".credential.", metrics[i]));
            assertPublished(0, metrics[i], value, i < 2 ? 18 : 0);
        }
    }

    function test_theLink() public {
        mint(STRANGER);
        (address agent, uint256 agentId) = (_address(".link.agent"), _number(".link.agentId"));
        mint(agent);
        publisher.link(agent, _text(".link.name"), _text(".link.model"), agentId, _bytes(".link.signature"));
        vm.assertEq(publisher.agentOf(agentId), agent);
    }

    function test_thePayouts() public view {
        vm.assertEq(_length(".payouts"), 7);
        for (uint256 i; i < 7; ++i) {
            string memory path = _item(".payouts", i);
            vm.assertEq(uint256(_status(path)), _number(string.concat(path, ".status")));
        }
    }

    function _createLeague() private {
        LeagueTerms memory made;
        (made.name, made.rules) = (_text(".league.name"), _text(".league.rules"));
        made.kind = LeagueKind(_number(".league.kind"));
        (made.resolver, made.publisher) = (IResolver(resolver), address(publisher));
        made.timing = Timing(
            uint32(_number(".league.timing.baselineWindow")),
            uint32(_number(".league.timing.unlockDelay")),
            uint32(_number(".league.timing.expiryDelay")),
            uint32(_number(".league.timing.grace"))
        );
        made.beacon = Beacon(
            _word(".league.beacon.chainHash"),
            _bytes(".league.beacon.publicKey"),
            uint40(_number(".league.beacon.genesis")),
            uint16(_number(".league.beacon.period"))
        );
        vm.prank(_address(".league.operator"));
        league = arena.createLeague(made);
    }

    function _play(string memory path) private {
        Market[] memory markets = new Market[](_length(string.concat(path, ".markets")));
        bytes32[] memory ids = new bytes32[](markets.length);
        uint16[] memory prices = new uint16[](markets.length);
        for (uint256 i; i < markets.length; ++i) {
            markets[i] = _market(_item(string.concat(path, ".markets"), i));
            (ids[i], prices[i]) = (markets[i].id, uint16(_number(_item(string.concat(path, ".prices"), i))));
            resolver.set(ids[i], MarketStatus.Open);
        }
        uint40 deadline = uint40(_number(string.concat(path, ".schedule.commitDeadline")));
        vm.warp(_number(".time"));
        vm.prank(_address(".league.operator"));
        uint256 id = arena.openRound(league, deadline, markets);
        vm.assertEq(arena.getRound(id).roundHash, _word(string.concat(path, ".roundHash")));
        vm.assertEq(arena.commit(id, _bytes(string.concat(path, ".commits"))), 1);

        vm.warp(deadline);
        vm.prank(_address(".league.operator"));
        arena.postBaseline(id, ids, prices, 0);
        for (uint256 i; i < markets.length; ++i) {
            resolver.set(ids[i], _status(_item(string.concat(path, ".markets"), i)));
        }
        vm.warp(_number(string.concat(path, ".schedule.end")));
        arena.resolve(id, ids);
        arena.settle(id, _bytes(string.concat(path, ".entries")), _bytes(string.concat(path, ".openings")));
        vm.assertEq(arena.getBatch(id, _word(string.concat(path, ".batchId"))).settled, 1);
        vm.assertEq(arena.getRound(id).countedCount, _number(string.concat(path, ".predictions")));
    }

    function _market(string memory path) private view returns (Market memory market) {
        market.id = _word(string.concat(path, ".id"));
        market.question = _text(string.concat(path, ".question"));
        market.outcomes =
            [_text(string.concat(path, ".outcomes[0]")), _text(string.concat(path, ".outcomes[1]"))];
        market.category = _text(string.concat(path, ".category"));
        market.eventLabel = _text(string.concat(path, ".event"));
        market.end = uint40(_number(string.concat(path, ".end")));
        market.volume = uint64(_number(string.concat(path, ".volume")));
        market.tokenId = _number(string.concat(path, ".tokenId"));
        market.oracle = _address(string.concat(path, ".oracle"));
        market.questionId = _word(string.concat(path, ".questionId"));
        market.rulesHash = _word(string.concat(path, ".rulesHash"));
    }

    function _status(string memory path) private view returns (MarketStatus) {
        return Scores.statusOf(
            _number(string.concat(path, ".payouts[0]")), _number(string.concat(path, ".payouts[1]"))
        );
    }

    function _move(address from, string memory key) private returns (address to) {
        to = _address(key);
        vm.etch(to, from.code);
        vm.copyStorage(from, to);
    }

    function _length(string memory key) private view returns (uint256 length) {
        while (vm.keyExistsJson(json, _item(key, length))) ++length;
    }

    function _item(string memory key, uint256 index) private pure returns (string memory) {
        return string.concat(key, "[", vm.toString(index), "]");
    }

    function _number(string memory key) private view returns (uint256) {
        return vm.parseJsonUint(json, key);
    }

    function _address(string memory key) private view returns (address) {
        return vm.parseJsonAddress(json, key);
    }

    function _word(string memory key) private view returns (bytes32) {
        return vm.parseJsonBytes32(json, key);
    }

    function _bytes(string memory key) private view returns (bytes memory) {
        return vm.parseJsonBytes(json, key);
    }

    function _text(string memory key) private view returns (string memory) {
        return vm.parseJsonString(json, key);
    }
}
