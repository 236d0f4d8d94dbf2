// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IArena, Market, Record} from "../../src/interfaces/IArena.sol";
import {MarketStatus} from "../../src/interfaces/IResolver.sol";
import {Base, Entry, Play} from "./Base.sol";
import {Campaign} from "./Campaign.sol";
import {vm} from "./Vm.sol";

/// @notice Operators, oracles, agents, relayers and keepers, honest and not, beside a plain model of the rules.
/// @dev Each action says beforehand whether it must revert, and with what. Any other revert fails the run.
abstract contract Actors is Base, Campaign {
    enum State {
        Absent,
        Sealed,
        Revealed,
        Forfeited,
        Scored
    }

    struct Ticket {
        State state;
        bool canOpen;
        Entry entry;
    }

    struct Model {
        Play play;
        uint16[] prices;
        uint256 resolvedAt;
        MarketStatus[] outcomes;
        uint256[][] batches; // of keys
        mapping(uint256 key => Ticket) tickets;
    }

    /// @dev Their keys are 1 to AGENTS.
    uint256 internal constant AGENTS = 8;
    uint256 private constant MAX_ROUNDS = 4;

    mapping(uint256 key => address) internal agents;
    Model[] internal models;
    /// @notice How often an entry went from one state to another.
    mapping(State => mapping(State => uint256)) public moves;

    function setUp() public virtual override {
        super.setUp();
        clock = START;
        actions = [
            this.timePasses.selector,
            this.operatorOpens.selector,
            this.operatorPostsPrices.selector,
            this.oracleReports.selector,
            this.relayerCommits.selector,
            this.keeperResolves.selector,
            this.keeperReveals.selector,
            this.keeperSettles.selector,
            this.keeperForfeits.selector
        ];
        for (uint256 key = 1; key <= AGENTS; ++key) {
            agents[key] = vm.addr(key);
        }
        _open();
    }

    /// @notice Time moves to the next moment at which some round's rules change.
    function timePasses(uint256 seed) external acting(seed) {
        Model storage latest = models[models.length - 1];
        if (clock < latest.play.deadline && latest.batches.length < 1 + below(2)) return;
        uint256 next = clock + EXPIRY;
        for (uint256 i; i < models.length; ++i) {
            Play storage play = models[i].play;
            uint256[4] memory moments =
                [play.deadline, play.deadline + WINDOW, play.end, models[i].resolvedAt + GRACE];
            for (uint256 j; j < moments.length; ++j) {
                if (clock < moments[j] && moments[j] < next) next = moments[j];
            }
        }
        vm.warp(clock = next);
        if (clock == latest.play.deadline && !oneIn(8)) _postBaseline(latest);
    }

    function operatorOpens(uint256 seed) external acting(seed) {
        if (models.length < MAX_ROUNDS && clock >= models[models.length - 1].play.end) _open();
    }

    /// @notice At any time, again and again.
    function operatorPostsPrices(uint256 seed) external acting(seed) {
        _postBaseline(_anyRound());
    }

    /// @notice Before the baseline, or changing its mind after the resolution.
    function oracleReports(uint256 seed) external acting(seed) {
        Play storage play = _anyRound().play;
        resolver.set(play.ids[below(play.ids.length)], MarketStatus(below(5)));
    }

    /// @notice Agents enter twice, copy or forecast 200%. The relayer tampers, misdelivers and comes late.
    function relayerCommits(uint256 seed) external acting(seed) {
        Model storage model = oneIn(4) ? _anyRound() : models[models.length - 1];
        bool isOpen = clock < model.play.deadline;
        model.batches.push();
        bytes memory commits;
        for (uint256 count = 4 + below(8); count != 0; --count) {
            commits = bytes.concat(commits, _offer(model, isOpen));
        }
        uint256 expected = model.batches[model.batches.length - 1].length;
        if (expected == 0) model.batches.pop();

        if (!isOpen) expectError(IArena.TooLate.selector, model.play.deadline);
        vm.assertEq(arena.commit(model.play.id, commits), expected, "accepted");
    }

    function keeperResolves(uint256 seed) external acting(seed) {
        Model storage model = _anyRound();
        if (model.prices.length != 0 && !oneIn(4)) _reportOpenMarkets(model);
        _resolve(model);
    }

    function keeperReveals(uint256 seed) external acting(seed) {
        Model storage model = _anyRound();
        if (model.batches.length == 0 || oneIn(2)) return;
        uint256[] storage batch = model.batches[below(model.batches.length)];
        bool isDue = model.prices.length != 0;
        bytes memory openings = _someOpenings(model, batch, isDue ? State.Revealed : State.Absent);

        if (!isDue) vm.expectRevert(IArena.NoBaseline.selector);
        arena.reveal(model.play.id, entriesIn(model, batch), openings);
    }

    /// @notice Also checks that opening never lowers a score, which is to say never raises an error that
    /// was already counted.
    function keeperSettles(uint256 seed) external acting(seed) {
        Model storage model = _likelyResolvedRound();
        // Often it waits, so that entries are left to forfeit.
        if (model.batches.length == 0 || clock < model.resolvedAt + GRACE && oneIn(2)) return;
        uint256[] storage batch = model.batches[below(model.batches.length)];
        bool isDue = model.resolvedAt != 0;
        bytes memory openings = _someOpenings(model, batch, isDue ? State.Scored : State.Absent);
        Record[] memory before = new Record[](batch.length);
        for (uint256 i; i < batch.length; ++i) {
            before[i] = recordOf(agents[batch[i]]);
        }

        if (!isDue) vm.expectRevert(IArena.NotResolved.selector);
        arena.settle(model.play.id, entriesIn(model, batch), openings);

        for (uint256 i; i < batch.length; ++i) {
            Record memory record = recordOf(agents[batch[i]]);
            uint256 hadItStayedSealed = (record.predictions - before[i].predictions) * WORST;
            vm.assertLe(record.agentError, before[i].agentError + hadItStayedSealed);
        }
    }

    function keeperForfeits(uint256 seed) external acting(seed) {
        Model storage model = _likelyResolvedRound();
        if (model.batches.length == 0) return;
        uint256[] storage batch = model.batches[below(model.batches.length)];
        if (model.resolvedAt == 0) {
            vm.expectRevert(IArena.NotResolved.selector);
        } else if (clock < model.resolvedAt + GRACE) {
            expectError(IArena.TooEarly.selector, model.resolvedAt + GRACE);
        } else {
            for (uint256 i; i < batch.length; ++i) {
                Ticket storage ticket = model.tickets[batch[i]];
                if (ticket.state == State.Sealed) _move(ticket, State.Forfeited);
            }
        }
        arena.forfeit(model.play.id, entriesIn(model, batch));
    }

    function entriesIn(Model storage model, uint256[] storage batch)
        internal
        view
        returns (bytes memory entries)
    {
        for (uint256 i; i < batch.length; ++i) {
            entries = bytes.concat(entries, listed(model.tickets[batch[i]].entry));
        }
    }

    function _open() private {
        uint40 deadline = uint40(clock + 1 hours);
        Market[] memory markets = newMarkets(1 + below(4), deadline + 1 days);
        models.push().play = open(deadline, markets);
    }

    function _postBaseline(Model storage model) private {
        Play storage play = model.play;
        uint16[] memory prices = _probabilities(play);
        if (oneIn(4)) prices[0] = NO_PRICE;

        if (model.prices.length != 0) {
            vm.expectRevert(IArena.BaselineAlreadyPosted.selector);
        } else if (clock < play.deadline) {
            expectError(IArena.TooEarly.selector, play.deadline);
        } else if (clock >= play.deadline + WINDOW) {
            expectError(IArena.TooLate.selector, play.deadline + WINDOW);
        } else {
            for (uint256 i; i < prices.length; ++i) {
                model.prices
                    .push(resolver.status(play.ids[i]) == MarketStatus.Open ? prices[i] : RESOLVED_EARLY);
            }
        }
        arena.postBaseline(play.id, play.ids, prices, 0);
    }

    function _reportOpenMarkets(Model storage model) private {
        for (uint256 i; i < model.prices.length; ++i) {
            bytes32 id = model.play.ids[i];
            if (resolver.status(id) != MarketStatus.Open) continue;
            resolver.set(id, oneIn(2) ? MarketStatus.Yes : MarketStatus.No);
        }
    }

    function _resolve(Model storage model) private {
        MarketStatus[] memory outcomes = new MarketStatus[](model.prices.length);
        uint256 firstOpen = outcomes.length;
        for (uint256 i = outcomes.length; i != 0;) {
            if (model.prices[--i] > 10_000) continue;
            outcomes[i] = resolver.status(model.play.ids[i]);
            if (outcomes[i] <= MarketStatus.Open) firstOpen = i;
        }

        if (model.prices.length == 0) {
            vm.expectRevert(IArena.NoBaseline.selector);
        } else if (model.resolvedAt != 0) {
            vm.expectRevert(IArena.AlreadyResolved.selector);
        } else if (clock < model.play.end) {
            expectError(IArena.TooEarly.selector, model.play.end);
        } else if (firstOpen < outcomes.length && clock < model.play.end + EXPIRY) {
            expectError(IArena.MarketUnresolved.selector, firstOpen);
        } else {
            (model.resolvedAt, model.outcomes) = (clock, outcomes);
        }
        arena.resolve(model.play.id, model.play.ids);
    }

    function _offer(Model storage model, bool isOpen) private returns (bytes memory) {
        Play memory play = model.play;
        uint16[] memory probabilities = _probabilities(play);
        uint256 trick = below(12);
        if (trick == 0) probabilities[0] = 20_000;
        Entry memory entry = forecast(play, 1 + below(AGENTS), probabilities);
        if (trick == 1) entry.commitment = forecast(play, entry.key % AGENTS + 1, probabilities).commitment;
        if (trick == 2) return framed(entry, "swapped", signatureOf(play, entry, ""));
        if (trick == 3) return framed(entry, "", sign(MALLORY, entry.commitment));
        if (trick == 4) return signed(play, entry, new bytes(513));
        if (trick == 5) play.id++;

        Ticket storage ticket = model.tickets[entry.key];
        if (isOpen && trick != 5 && ticket.state == State.Absent) {
            (ticket.canOpen, ticket.entry) = (trick > 1, entry);
            _move(ticket, State.Sealed);
            model.batches[model.batches.length - 1].push(entry.key);
        }
        return signed(play, entry, "");
    }

    /// @dev Some are repeated, false or misplaced. The model's entries that they open move on to `to`.
    function _someOpenings(Model storage model, uint256[] storage batch, State to)
        private
        returns (bytes memory openings)
    {
        for (uint256 count = 1 + below(batch.length + 1); count != 0; --count) {
            uint256 index = below(batch.length);
            Ticket storage ticket = model.tickets[batch[index]];
            Entry memory entry = ticket.entry;
            uint256 trick = below(6);
            if (trick == 0) entry.probabilities[0] ^= 1;
            else if (trick == 1) index += 1 + below(200);
            else if (ticket.canOpen && to == State.Scored) _move(ticket, to);
            else if (ticket.canOpen && to == State.Revealed && ticket.state == State.Sealed) _move(ticket, to);
            openings = bytes.concat(openings, opening(index, entry));
        }
    }

    function _move(Ticket storage ticket, State to) private {
        moves[ticket.state][to]++;
        ticket.state = to;
    }

    function _probabilities(Play memory play) private returns (uint16[] memory list) {
        list = new uint16[](play.ids.length);
        for (uint256 i; i < list.length; ++i) {
            list[i] = uint16(oneIn(4) ? 10_000 * below(2) : below(10_001));
        }
    }

    function _anyRound() private returns (Model storage) {
        return models[below(models.length)];
    }

    function _likelyResolvedRound() private returns (Model storage model) {
        model = _anyRound();
        if (model.resolvedAt == 0) model = _anyRound();
    }
}
