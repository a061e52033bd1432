"""One program as an exponential-cone problem for CVXPY, term by term, with none of the Newton method's reductions."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cvxpy as cp
import numpy as np

from .program import Mask, Program

Block = tuple[int, int]  # a sequence and a channel


class Link(NamedTuple):
    """An equality between something and the outputs that one term expects in one block."""

    block: Block
    term: int
    constraint: cp.Constraint


@dataclass
class Conic:
    """The parts of a CVXPY problem."""

    terms: list[cp.Expression]
    candidates: list[cp.Variable]
    constraints: list[cp.Constraint]  # all but the bounds on the terms
    types: dict[Block, cp.Variable] = field(default_factory=dict)
    possible: dict[Block, Mask] = field(default_factory=dict)  # the outputs that every term can produce
    links: list[Link] = field(default_factory=list)

    def link(self, block: Block, term: int, left: cp.Expression, outputs: cp.Expression) -> None:
        """Add an equality, and keep it for its dual value."""
        self.constraints.append(left == outputs)
        self.links.append(Link(block, term, self.constraints[-1]))


def is_exact(program: Program) -> bool:
    """Whether the radius is 0. A divergence of at most 0 has no interior, so it is written as an equality."""
    return program.statement.goal == "constrained" and program.radius[0] == 0


def parts(program: Program) -> Conic:
    """The first program of a batch.

    The variables are `type_s_k`, for each sequence and channel of finite positive weight, and `candidate_v`.
    """
    statement, symbols = program.statement, program.channels.shape[1]
    candidates = [cp.Variable(symbols, nonneg=True, name=f"candidate_{v}") for v in range(len(statement.candidates))]
    conic = Conic([cp.Constant(0)] * len(statement.terms), candidates, [cp.sum(x) == 1 for x in candidates])
    for (s, k), weight in np.ndenumerate(program.weights[..., 0]):
        if weight > 0:
            _add_block(conic, program, (s, k), float(weight))
    return conic


def _add_block(conic: Conic, program: Program, block: Block, weight: float) -> None:
    s, k = block
    known, channel = np.exp(program.log_known[:, k, :, 0]), program.channels[k, ..., 0]
    positions = program.statement.table[:, s]
    every_output = [*map(cp.Constant, known), *(candidate @ channel for candidate in conic.candidates)]
    outputs = [every_output[position] for position in positions]
    if weight == np.inf:
        for t in range(1, len(outputs)):
            conic.link(block, t, outputs[0], outputs[t])
        return

    possible = np.all([known[i] > 0 if i < len(known) else channel.any(0) for i in positions], 0)
    conic.possible[block] = possible
    observed = outputs[0]
    if program.statement.goal != "fit":
        observed = conic.types[block] = cp.Variable(len(possible), nonneg=True, name=f"type_{s}_{k}")
        conic.constraints.append(cp.sum(observed) == 1)
    if not possible.all():
        conic.constraints.append(observed[~possible] == 0)
    for t, expected in enumerate(outputs):
        if t > 0 and is_exact(program):
            conic.link(block, t, observed, expected)
        elif possible.any():
            if positions[t] >= len(known):
                expected = cp.Variable(len(possible), name=f"outputs_{t}_{s}_{k}")
                conic.link(block, t, expected, outputs[t])
            conic.terms[t] = conic.terms[t] + weight * cp.sum(cp.rel_entr(observed[possible], expected[possible]))


def assemble(program: Program, conic: Conic, margin: float = 0) -> tuple[cp.Problem, list[cp.Constraint]]:
    """The problem, with its radius lowered by a margin, and the constraints whose duals are the free multipliers."""
    goal, (first, *others) = program.statement.goal, conic.terms
    bounded = []
    if goal == "constrained":
        objective = first
        bounded = [] if is_exact(program) else [term <= program.radius[0] - margin for term in others]
    elif goal == "balanced":
        objective = cp.Variable(name="larger_term")
        bounded = [term <= objective for term in conic.terms]
    else:
        objective = others[0]
    return cp.Problem(cp.Minimize(objective), conic.constraints + bounded), bounded


def build(program: Program) -> cp.Problem:
    """The unsolved problem."""
    return assemble(program, parts(program))[0]
