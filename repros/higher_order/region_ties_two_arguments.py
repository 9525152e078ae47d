"""A nested_compile_region that first gets one tensor twice ignores its second argument afterwards.

Attention that is called on one sequence, and then across two, has this form.
"""

import torch


@torch.compiler.nested_compile_region
def combine(query, key):
    return query + 10 * key


def run(compile, device="cpu", *, repeated=True):
    def model(x, memory):
        return {"first": combine(x, x if repeated else x.clone()), "second": combine(x, memory)}

    x, memory = torch.ones((), device=device), torch.full((), 2.0, device=device)
    return compile(model, backend="aot_eager")(x, memory)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
