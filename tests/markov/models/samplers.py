"""Random morphisms of each model, with many zeros so that conditionals are not unique."""

from fractions import Fraction

import numpy as np
import sympy as sp

from kernelbook.markov import Channel, Euclidean, GaussianChannel, GaussianState, Relation, Space


class ExactFinite:
    model, seeds, number = Channel, 12, Fraction

    def __init__(self, generator):
        self.random = generator

    def space(self, name):
        return Space(name, self.random.randint(1, 3))

    def weights(self, size):
        weights = [self.random.choice([0, 0, 1, 2, 5]) for _ in range(size)]
        weights[self.random.randrange(size)] += 1
        return weights

    def row(self, size):
        weights = self.weights(size)
        return [self.number(weight) / sum(weights) for weight in weights]

    def morphism(self, dom, cod):
        return self.model(dom, cod, [self.row(len(cod)) for _ in dom])

    def state(self, space):
        return self.morphism(self.model.product([]), space)


class FloatFinite(ExactFinite):
    number = float


class SymbolicFinite(ExactFinite):
    seeds = 2

    def space(self, name):
        return Space(name, 2)

    def row(self, size):
        p = sp.Symbol("p", positive=True)
        return [
            p * a + (1 - p) * b for a, b in zip(super().row(size), super().row(size), strict=True)
        ]


class Possibilistic(ExactFinite):
    model = Relation

    def row(self, size):
        return [weight > 0 for weight in self.weights(size)]


class ExactGauss(ExactFinite):
    model = GaussianChannel

    def space(self, name):
        return Euclidean(name, self.random.randint(1, 3))

    def matrix(self, rows, columns):
        entries = [Fraction(self.random.randint(-3, 3), 3) for _ in range(rows * columns)]
        return np.array([self.number(entry) for entry in entries]).reshape(rows, columns)

    def morphism(self, dom, cod):
        size = cod.dimension
        noise = self.matrix(size, self.random.randint(0, size))
        offset, covariance = self.matrix(size, 1), noise @ noise.T if noise.size else 0
        if not dom.dimension:
            return GaussianState(cod, mean=offset, covariance=covariance)
        matrix = self.matrix(size, dom.dimension)
        return GaussianChannel(dom, cod, matrix, offset=offset, covariance=covariance)


class FloatGauss(ExactGauss):
    number, seeds = float, 25


SAMPLERS = {
    sampler.__name__: sampler
    for sampler in (ExactFinite, FloatFinite, SymbolicFinite, Possibilistic, ExactGauss, FloatGauss)
}
