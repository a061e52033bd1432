"""Assignments in which each student has numbers of their own, and checks that give a hint but never the answer."""

from .exercise import ASSIGNMENTS, Exercise, distribution
from .parts import Function, Number, Target, WrongAnswer
from .practice import self_check
from .task import Task

__all__ = [
    "ASSIGNMENTS",
    "Exercise",
    "Function",
    "Number",
    "Target",
    "Task",
    "WrongAnswer",
    "distribution",
    "self_check",
]
