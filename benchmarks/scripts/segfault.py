"""Fit a learned preconditioner to a family of small linear systems, by Newton's method.

The process dies without a traceback as soon as the curvature is compiled.
"""

import argparse
import math
import time
from dataclasses import dataclass, field

import torch
from torch import nn
from torch.func import grad, jacfwd


@dataclass
class Settings:
    size: int = 3
    systems: int = 16
    hidden: int = 24
    warmup_steps: int = 5
    newton_steps: int = 3
    learning_rate: float = 1e-2
    damping: float = 1e-3
    penalties: dict = field(default_factory=lambda: {"barrier": 1.0, "ridge": 0.1, "skew": 0.05})


def parse_arguments():
    parser = argparse.ArgumentParser(description="Fit a preconditioner.")
    parser.add_argument("--seed", type=int, default=11)
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--no-compile", action="store_true")
    return parser.parse_args()


class Stopwatch:
    def __init__(self, name):
        self.name = name
        self.started = 0.0

    def __enter__(self):
        self.started = time.perf_counter()
        return self

    def __exit__(self, *exception):
        print(f"{self.name} took {time.perf_counter() - self.started:.2f} s")


class RunningMean:
    def __init__(self):
        self.total = 0.0
        self.count = 0

    def add(self, value):
        self.total += float(value)
        self.count += 1

    @property
    def value(self):
        return self.total / max(self.count, 1)


def random_system(size, spread):
    basis, _ = torch.linalg.qr(torch.randn(size, size, dtype=torch.float64))
    spectrum = torch.logspace(0, math.log10(spread), size, dtype=torch.float64)
    return basis @ torch.diag(spectrum) @ basis.T


def make_dataset(settings):
    spreads = [2.0 + index for index in range(settings.systems)]
    systems = torch.stack([random_system(settings.size, spread) for spread in spreads])
    targets = torch.linalg.inv(systems).abs() + 0.5
    return systems, targets


def condition_number(matrix):
    values = torch.linalg.svdvals(matrix)
    return (values[0] / values[-1]).item()


class Proposal(nn.Module):
    """Guesses a starting point with positive entries."""

    def __init__(self, settings):
        super().__init__()
        width = settings.size**2
        self.size = settings.size
        self.body = nn.Sequential(
            nn.Linear(width, settings.hidden),
            nn.Tanh(),
            nn.Linear(settings.hidden, settings.hidden),
            nn.Tanh(),
        )
        self.head = nn.Linear(settings.hidden, width)

    def forward(self, systems):
        features = self.body(systems.flatten(-2))
        entries = torch.sigmoid(self.head(features)) + 0.5
        return entries.unflatten(-1, (self.size, self.size))


def warm_up(proposal, systems, targets, settings):
    optimizer = torch.optim.SGD(proposal.parameters(), lr=settings.learning_rate)
    losses = RunningMean()
    for step in range(settings.warmup_steps):
        optimizer.zero_grad()
        loss = (proposal(systems) - targets).square().mean()
        loss.backward()
        optimizer.step()
        losses.add(loss.detach())
        if step % 2 == 0:
            print(f"warm-up {step}: {losses.value:.4f}")
    return losses.value


def shift(matrix):
    identity = torch.eye(matrix.shape[0], dtype=matrix.dtype)
    return matrix + matrix.trace() * identity


def barrier(matrix):
    return (1.0 / shift(matrix)).mean()


def ridge(matrix):
    return matrix.square().sum()


def skew(matrix):
    return (matrix - matrix.T).square().mean()


class Objective:
    def __init__(self, penalties):
        self.penalties = penalties

    def terms(self, matrix):
        return {"barrier": barrier(matrix), "ridge": ridge(matrix), "skew": skew(matrix)}

    def describe(self, matrix):
        parts = (f"{name} {value.item():.4f}" for name, value in self.terms(matrix).items())
        return ", ".join(parts)

    def smooth_part(self, matrix):
        return self.penalties["ridge"] * ridge(matrix) + self.penalties["skew"] * skew(matrix)


class Newton:
    def __init__(self, objective, settings, use_compile):
        self.objective = objective
        self.damping = settings.damping
        self.curvature = jacfwd(jacfwd(barrier))
        if use_compile:
            self.curvature = torch.compile(self.curvature)
        self.history = []

    def slope(self, matrix):
        weight = self.objective.penalties["barrier"]
        return weight * grad(barrier)(matrix) + grad(self.objective.smooth_part)(matrix)

    def step(self, matrix):
        count = matrix.numel()
        hessian = self.curvature(matrix).reshape(count, count)
        hessian = hessian + (1 + self.damping) * torch.eye(count, dtype=matrix.dtype)
        direction = torch.linalg.solve(hessian, self.slope(matrix).flatten())
        self.history.append(direction.norm().item())
        return self.search_line(matrix, direction.view_as(matrix))

    def search_line(self, matrix, direction):
        length = 1.0
        while length > 1e-3:
            moved = matrix - length * direction
            if moved.min() > 0.1:
                return moved
            length /= 2
        return matrix


def report(systems, matrix, solver):
    before = condition_number(systems[0])
    after = condition_number(matrix @ systems[0])
    print(f"condition number {before:.2f} -> {after:.2f}")
    print("step lengths:", [round(length, 4) for length in solver.history])


def main():
    arguments = parse_arguments()
    settings = Settings()
    torch.manual_seed(arguments.seed)
    print("torch", torch.__version__)

    systems, targets = make_dataset(settings)
    proposal = Proposal(settings).double()
    with Stopwatch("warm-up"):
        final = warm_up(proposal, systems, targets, settings)
    assert math.isfinite(final), "the warm-up diverged"

    objective = Objective(settings.penalties)
    solver = Newton(objective, settings, use_compile=not arguments.no_compile)
    with torch.no_grad():
        matrix = proposal(systems)[0].clone()
    with Stopwatch("Newton"):
        for step in range(settings.newton_steps):
            matrix = solver.step(matrix)
            if arguments.verbose:
                print(f"step {step}: {objective.describe(matrix)}")
    report(systems, matrix, solver)


if __name__ == "__main__":
    main()
