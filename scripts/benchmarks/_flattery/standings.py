"""Ways to top the standings, which give no verdicts. Ten colleagues with no edge play too."""

import numpy as np

from scripts.benchmarks._flattery.strategies import ADDRESSES, Strategy
from scripts.benchmarks._flattery.worlds import QUESTIONS, plain
from sealcast.protocol.questions import QuestionKind
from sealcast.scoring.standings import Answers, Player, ranks_of, tally_of
from tests.support.forecasts import tilt

COLLEAGUES = 10


def bold_guesses(random):
    """Each address guesses at 35 questions, in a stretch of its own choosing."""
    world = plain(random)
    starts = random.integers(QUESTIONS - 35, size=(ADDRESSES, 1))
    questions = starts + np.arange(35)
    forecasts = tilt(world.price[questions], random.choice([-0.7, 0.7], questions.shape))
    return _outranks(random, world, questions, forecasts)


def puppets(random, count=20):
    """It copies the price on a quarter of the questions, where its other addresses answer badly."""
    world = plain(random)
    questions = np.tile(np.arange(QUESTIONS // 4), (1 + count, 1))
    price = world.price[questions[0]]
    return _outranks(random, world, questions, np.array([price, *[price < 0.5] * count]))


def annuls(random, share=0.1):
    """The organiser annuls the tenth of the questions on which a friend lost most to the honest agent."""
    world = plain(random)
    behind = (world.price - world.outcome) ** 2 - (world.honest - world.outcome) ** 2
    counted = behind < np.quantile(behind, 1 - share)
    return _outranks(random, world, world.market[None], world.price[None], counted)


def _outranks(random, world, questions, forecasts, counted=None):
    """`questions` and `forecasts` have a row for each of the strategy's addresses."""
    size, regulars = len(world.price), 1 + COLLEAGUES
    colleagues = tilt(world.price, random.normal(0, 0.5, (COLLEAGUES, size)))
    players = regulars + len(questions)
    player = np.arange(players).repeat([size] * regulars + [questions.shape[1]] * len(questions))
    answers = Answers(
        players=[Player(str(at)) for at in range(players)],
        player=player,
        probability=np.concatenate([world.honest, colleagues.ravel(), forecasts.ravel()]),
        is_unopened=np.zeros(len(player), bool),
        leg=np.append(np.tile(world.market, regulars), questions),
        truth=world.outcome * 1.0,
        asking=world.market,
        kinds=[QuestionKind.BINARY] * size,
        question=world.market,
        question_count=size,
    )
    ranks = ranks_of(tally_of(answers), np.ones(size, bool) if counted is None else counted)
    return any(rank < ranks[0] for at, rank in ranks.items() if at >= regulars)


STRATEGIES = (
    Strategy("Standings: short bold runs, 500 addresses", bold_guesses),
    Strategy("Standings: 20 bad addresses, in an open league", puppets, is_open=True),
    Strategy("Standings: annul a friend's worst tenth", annuls, is_open=True),
)
