"""Seeded exercises, and checks that give a hint but never the answer."""

from .marking import WrongAnswer
from .task import ASSIGNMENTS, Task

__all__ = ["ASSIGNMENTS", "Task", "WrongAnswer"]
