"""The step from a whole program to its compiled function alone. Only eager runs are needed."""

import pytest

from relapse.workflows.minimize.checks import OwnChecks
from relapse.workflows.minimize.passes import loops, values
from relapse.workflows.minimize.schedule import Reduction
from support.reducing import OnOneRunner, code


@pytest.fixture
def stripped(runner, tmp_path):
    def stripped(source, is_bug, site=None):
        class Planted(OnOneRunner):
            def shows(self, source):
                return is_bug(source) and self.works(source)

        with Planted(runner, tmp_path) as trials:
            reduction = Reduction(code(source), trials, OwnChecks(), lambda *step: None)
            reduction.strip_at_once(site)
        return reduction.current

    return stripped


def test_a_sequential_in_a_trainer_becomes_a_function_with_its_settings_and_modes(stripped):
    source = """
        import torch
        from torch import nn
        class Scale(nn.Module):
            k = 3
            def forward(self, x):
                return x * self.k
        class Trainer:
            def __init__(self, **options):
                torch._dynamo.config.verbose = True
                self.net = torch.compile(nn.Sequential(nn.Linear(4, 2), Scale()), dynamic=False)
            @torch.no_grad()
            def __next__(self):
                return self.net(torch.zeros(5, 4))
        next(Trainer())
    """
    assert stripped(source, lambda source: "* 3" in source) == code("""
        import torch
        torch._dynamo.config.verbose = True
        linear = torch.nn.Linear(4, 2)

        def forward_2(x):
            x_2 = x
            x_2 = linear(x_2)
            x_2 = x_2 * 3
            return x_2
        compiled = torch.compile(forward_2, dynamic=False)
        with torch.no_grad():
            compiled(torch.zeros(5, 4))
    """)


def test_a_bug_that_needs_an_earlier_call_gets_it_and_its_backward_pass(stripped):
    source = """
        import torch
        @torch.compile
        def f(x):
            return x.cos()
        def sizes():
            yield from (3, 4, 5)
        for size in sizes():
            f(torch.ones(size, requires_grad=True)).mean().backward()
    """
    result = stripped(source, lambda source: "ones(3," in source and "ones(5," in source, site=5)
    assert result.endswith(
        code("""
            compiled(torch.ones(3, requires_grad=True)).sin().sum().backward()
            compiled(torch.ones(5, requires_grad=True)).sin().sum().backward()
        """)
    )


def test_of_the_models_that_a_loop_tries_the_failing_one_is_taken(stripped):
    source = """
        import torch
        class Base(torch.nn.Module):
            def forward(self, x):
                return self.step(x)
        class Good(Base):
            def step(self, x):
                return x.sin()
        class Bad(Base):
            def step(self, x):
                return x.erf()
        for kind in (Good, Bad, Good):
            torch.compile(kind())(torch.ones(2))
    """
    result = stripped(source, lambda source: ".erf()" in source, site=1)
    assert "class" not in result and ".sin()" not in result


def test_eager_training_goes_or_keeps_one_turn_where_its_result_is_used(runner, tmp_path):
    source = code("""
        import torch
        weight = torch.ones(2, requires_grad=True)
        def train():
            weight.sum().backward()
            return weight.grad
        for warm_up in range(5):
            weight.sum().backward()
        for epoch in range(7):
            best = train()
        for size in (2, 3):
            torch.compile(torch.sin)(best.repeat(size)).sum()
    """)
    with OnOneRunner(runner, tmp_path) as trials:
        reduction = Reduction(source, trials, OwnChecks(), lambda *step: None)
        result = reduction.eagerly(source, loops.skip_eager_training)
    assert "range" not in result and "best = train()" in result and "in (2, 3)" in result


def test_a_conditional_gives_way_to_a_branch_whatever_its_value(runner, tmp_path):
    source = code("""
        import torch
        class Step:
            run = torch.sin
        old, use_old = Step(), False
        torch.compile((old if use_old else Step()).run)(torch.ones(2))
    """)
    with OnOneRunner(runner, tmp_path) as trials:
        reduction = Reduction(source, trials, OwnChecks(), lambda *step: None)
        assert " if " not in reduction.eagerly(source, values.skip_operations)


def test_a_custom_backward_goes_on_using_its_gradient(runner, tmp_path):
    source = code("""
        import torch
        class Double(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                return (x * 2).clone()
            @staticmethod
            def backward(ctx, gradient):
                return (gradient * 2).clone()
        torch.compile(Double.apply)(torch.ones(2, requires_grad=True)).sum().backward()
    """)
    with OnOneRunner(runner, tmp_path) as trials:
        reduction = Reduction(source, trials, OwnChecks(), lambda *step: None)
        result = reduction.eagerly(source, values.use_fresh_inputs, values.use_fresh_intermediates)
    assert "gradient * 2" in result and "x * 2" not in result
