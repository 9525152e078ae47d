"""Checks that the compiler is at work, since a change that turns it off hides every bug."""

import torch

from relapse.observe import exceptions
from relapse.observe.intercept import compiler
from relapse.workflows.verify.tasks import Canary


def perform(task: Canary) -> str:
    if not compiler.compiler_is_on():
        return "Dynamo makes no graphs"
    if torch._dynamo.config.suppress_errors:
        return "Dynamo's suppress_errors is on, which hides failures"
    try:
        # Inductor hands a lone matmul to a library, so no kernel has to be built.
        torch.compile(lambda x: x @ x)(torch.ones(8, 8))
    except Exception as error:
        failure = exceptions.describe(error)
        return "" if failure.blames_machine else f"a lone matmul does not compile: {failure}"
    return "" if compiler.generated_code() else "Inductor generates no code"
