import math
import random
from fractions import Fraction
from itertools import pairwise, product

import numpy as np
import pytest

from kernelbook.markov import (
    Channel,
    ImpossibleObservation,
    ModelError,
    Network,
    Space,
    State,
    TooLarge,
    evaluate,
    marg,
)
from markov.models.samplers import ExactFinite, FloatFinite

coin = Space("C", 2)
fair = State.uniform(coin)


def random_channels(sample, count):
    spaces, channels = [], []
    for number in range(count):
        parents = sample.random.sample(spaces, min(number, sample.random.randint(0, 3)))
        made = [sample.space(f"v{number}.{n}") for n in range(sample.random.choice([1, 1, 1, 2]))]
        channels.append(sample.morphism(Space.product(parents), Space.product(made)))
        spaces += made
    sample.random.shuffle(channels)
    return spaces, channels


def enumerated(spaces, channels):
    def place(space, world):
        labels = [world[factor] for factor in space.factors]
        return space.index(labels[0] if len(labels) == 1 else labels)

    matrices = [channel.matrix for channel in channels]
    for outcome in product(*spaces):
        world = dict(zip(spaces, outcome, strict=True))
        pairs = zip(channels, matrices, strict=True)
        yield world, math.prod(m[place(c.dom, world), place(c.cod, world)] for c, m in pairs)


@pytest.mark.parametrize("sampler", [ExactFinite, FloatFinite])
@pytest.mark.parametrize("seed", range(20))
def test_queries_agree_with_brute_force(sampler, seed):
    sample = sampler(generator := random.Random(seed))
    spaces, channels = random_channels(sample, 6)
    network, worlds = Network(channels), list(enumerated(spaces, channels))
    for _ in range(8):
        given = {space: generator.choice(space.labels) for space in generator.sample(spaces, 2)}
        a, b = generator.sample(spaces, 2)
        weights = dict.fromkeys(a @ b, 0)
        for world, weight in worlds:
            weights[world[a], world[b]] += weight * (given.items() <= world.items())
        mass = sum(weights.values())
        assert network.probability(given) == pytest.approx(mass)
        if mass:
            expected = {outcome: weight / mass for outcome, weight in weights.items()}
            assert dict(network.query(a, b, given=given)) == pytest.approx(expected)
        else:
            with pytest.raises(ImpossibleObservation):
                network.query(a, b, given=given)
    assert marg(network.joint(), a, b) == network.query(a @ b)
    assert evaluate(network.term, {}) == network.joint()


@pytest.mark.parametrize("number", [Fraction, float])
def test_a_grid_agrees_with_einsum(number):
    width, depth = 7, 4
    sample = ExactFinite(random.Random(1))
    sample.number = number
    cells = [[Space(f"{row},{column}", 3) for column in range(width)] for row in range(depth)]
    channels = [sample.state(cell) for cell in cells[0]]
    for above, row in pairwise(cells):
        channels += [
            sample.morphism(above[column - 1] @ above[column], row[column])
            for column in range(width)
        ]
    posterior = Network(channels).query(cells[-1][0], cells[-1][3])
    numbers = {cell: n for n, cell in enumerate(cell for row in cells for cell in row)}
    operands = []
    for c in channels:
        operands += [
            c.matrix.astype(float).reshape(c.dom.shape + c.cod.shape),
            [numbers[space] for space in (c.dom @ c.cod).factors],
        ]
    output = [numbers[cells[-1][0]], numbers[cells[-1][3]]]
    expected = np.einsum(*operands, output, optimize=("greedy", 3**12))
    assert posterior.values() == pytest.approx(expected.ravel())


@pytest.mark.parametrize("count", [40, 2000])
def test_many_rare_observations_do_not_underflow(count):
    sensors = [Space(f"s{number}", ["on", "off"]) for number in range(count)]
    rows = [[1e-10, 1 - 1e-10], [1.001e-10, 1 - 1.001e-10]]
    network = Network([fair, *(Channel(coin, sensor, rows) for sensor in sensors)])
    posterior = network.query(coin, given=dict.fromkeys(sensors, "on"))
    assert posterior[0] == pytest.approx(1 / (1 + 1.001**count), rel=1e-7)


def test_a_long_hidden_chain_agrees_with_the_forward_algorithm():
    move, emit = [[0.9, 0.1], [0.3, 0.7]], [[0.999, 0.001], [0.99, 0.01]]
    hidden = [coin, *(Space(f"h{time}", 2) for time in range(500))]
    channels, given, belief = [fair], {}, [0.5, 0.5]
    for before, now in pairwise(hidden):
        given[seen := Space(f"seen {now}", 2)] = 1
        channels += Channel(before, now, move), Channel(now, seen, emit)
        belief = [(belief[0] * move[0][j] + belief[1] * move[1][j]) * emit[j][1] for j in (0, 1)]
        belief = [weight / sum(belief) for weight in belief]
    assert Network(channels).query(hidden[-1], given=given).values() == pytest.approx(belief)


def test_impossible_observations_are_named_even_far_from_the_target():
    a, b, c = (Space(name, ["no", "yes"]) for name in "abc")
    same = Channel(a, b, [[1.0, 0], [0, 1]])
    network = Network([fair, State.uniform(a), same, State.uniform(c)])
    with pytest.raises(ImpossibleObservation) as error:
        network.query("C", given={"c": "no", a @ b: ("no", "yes")})
    assert error.value.observation == "a = no, b = yes"


def test_a_dense_network_is_refused_unless_the_dense_part_cannot_matter():
    roots = [Space(f"r{number}", 4) for number in range(30)]
    pairs = {Space(f"{a}{b}", 2): a @ b for a, b in product(roots, roots) if a.name < b.name}
    channels = [Channel(dom, cod, lambda x, y: [x == y, x != y]) for cod, dom in pairs.items()]
    network = Network([*map(State.uniform, roots), *channels])
    assert network.query("r0r1")[0] == Fraction(1, 4)
    with pytest.raises(TooLarge):
        network.query("r0", given=dict.fromkeys(pairs, 0))


def test_one_variable_may_feed_two_inputs():
    equal = Channel.deterministic(coin @ coin, Space("E", [False, True]), lambda x, y: x == y)
    network = Network([fair, equal])
    assert network.query("E")[True] == marg(network.joint(), 2)[True] == 1


@pytest.mark.parametrize(
    ("channels", "message"),
    [
        ([fair, fair], "C is an output twice"),
        ([Channel.identity(coin)], "cycle, C → C"),
        ([Channel(coin, Space("D", 1), [[1], [1]])], "has the output C"),
        ([State.uniform(Space("C", 3)), Channel(coin, Space("D", 1), [[1], [1]])], "one space"),
        ([], "takes a list"),
    ],
)
def test_a_malformed_network_is_refused(channels, message):
    with pytest.raises(ModelError, match=message):
        Network(channels)
