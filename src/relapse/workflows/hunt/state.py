"""Lists what a compiled function may read besides its tensor, and how that may change.

In the templates, `NAME` is the state's name, `VALUE` a value for it, and `READ` a read of it.
"""

from typing import NamedTuple


class Holder(NamedTuple):
    """Says where a value is kept."""

    setup: str
    read: str
    write: str = ""  # by default, an assignment to what is read


class ValueKind(NamedTuple):
    """Lists some values of one type, what may be computed from one, and how to change one."""

    values: tuple[str, ...]
    uses: tuple[str, ...]
    mutations: tuple[str, ...] = ()


_CLASS = "class NAME_type:\n    {}\nNAME = NAME_type()"
_EMPTY = _CLASS.format("pass")
_KEPT = "NAME.kept = VALUE"
HOLDERS = {
    "global": Holder("NAME = VALUE", "NAME"),
    "globals()": Holder("NAME = VALUE", "NAME", "globals()['NAME'] = VALUE"),
    "closure": Holder(
        "def NAME_cell(kept):\n    def put(new):\n        nonlocal kept\n        kept = new\n"
        "    return (lambda: kept), put\nNAME, NAME_put = NAME_cell(VALUE)",
        "NAME()",
        "NAME_put(VALUE)",
    ),
    "attribute": Holder(f"{_EMPTY}\nNAME.value = VALUE", "NAME.value"),
    "__dict__": Holder(
        f"{_EMPTY}\nNAME.value = VALUE", "NAME.value", "vars(NAME)['value'] = VALUE"
    ),
    "slot": Holder(_CLASS.format("__slots__ = ('value',)") + "\nNAME.value = VALUE", "NAME.value"),
    "class attribute": Holder(
        f"{_EMPTY}\nNAME_type.value = [VALUE]", "NAME.value[0]", "NAME_type.value = [VALUE]"
    ),
    "shadowed class attribute": Holder(
        f"{_EMPTY}\nNAME_type.value = [VALUE]", "NAME.value[0]", "NAME.value = [VALUE]"
    ),
    "inherited attribute": Holder(
        "class NAME_base:\n    value = [VALUE]\nclass NAME(NAME_base):\n    pass",
        "NAME.value[0]",
        "NAME.value = [VALUE]",
    ),
    "replaced method": Holder(
        _CLASS.format("def get(self, kept=VALUE):\n        return kept"),
        "NAME.get()",
        "NAME.get = lambda kept=VALUE: kept",
    ),
    "property": Holder(
        _CLASS.format("value = property(lambda self: self.kept)") + f"\n{_KEPT}",
        "NAME.value",
        _KEPT,
    ),
    "cached property": Holder(
        _CLASS.format("value = functools.cached_property(lambda self: self.kept)") + f"\n{_KEPT}",
        "NAME.value",
        f"{_KEPT}\nvars(NAME).pop('value', None)",
    ),
    "__getattr__": Holder(
        _CLASS.format("def __getattr__(self, name):\n        return getattr(NAME_inner, name)")
        + "\nNAME_inner = types.SimpleNamespace(value=VALUE)",
        "NAME.value",
    ),
    "getattr default": Holder(
        f"{_EMPTY}\nNAME_default = VALUE",
        "getattr(NAME, 'value', NAME_default)",
        "NAME.value = VALUE",
    ),
    "dataclass": Holder(
        "NAME = dataclasses.make_dataclass('Settings', ['value'])(VALUE)", "NAME.value"
    ),
    "namedtuple": Holder(
        "NAME = collections.namedtuple('Pair', 'value other')(VALUE, 0)",
        "NAME.value",
        "NAME = NAME._replace(value=VALUE)",
    ),
    "namespace": Holder("NAME = types.SimpleNamespace(value=VALUE)", "NAME.value"),
    "Python module": Holder("NAME = types.ModuleType('NAME')\nNAME.value = VALUE", "NAME.value"),
    "module attribute": Holder("NAME = torch.nn.Module()\nNAME.value = VALUE", "NAME.value"),
    "tensor attribute": Holder("NAME = torch.ones(1)\nNAME.value = VALUE", "NAME.value"),
    "function attribute": Holder("def NAME():\n    pass\nNAME.value = VALUE", "NAME.value"),
    "default argument": Holder(
        "def NAME(kept=VALUE):\n    return kept", "NAME()", "NAME.__defaults__ = (VALUE,)"
    ),
    "keyword default": Holder(
        "def NAME(*, kept=VALUE):\n    return kept", "NAME()", "NAME.__kwdefaults__['kept'] = VALUE"
    ),
    "partial": Holder(
        "NAME = functools.partial(lambda kept: kept, kept=VALUE)",
        "NAME()",
        "NAME.keywords['kept'] = VALUE",
    ),
    "dict": Holder("NAME = {'key': VALUE}", "NAME['key']"),
    "missing key": Holder(
        "NAME, NAME_default = {}, VALUE", "NAME.get('key', NAME_default)", "NAME['key'] = VALUE"
    ),
    "dict order": Holder("NAME = {0: VALUE}", "list(NAME.values())[-1]", "NAME[len(NAME)] = VALUE"),
    "OrderedDict": Holder(
        "NAME = collections.OrderedDict({0: VALUE})",
        "next(iter(NAME.values()))",
        "NAME[len(NAME)] = VALUE\nNAME.move_to_end(len(NAME) - 1, last=False)",
    ),
    "defaultdict": Holder(
        "NAME_default = VALUE\nNAME = collections.defaultdict(lambda: NAME_default)", "NAME['key']"
    ),
    "ChainMap": Holder("NAME = collections.ChainMap({}, {'key': VALUE})", "NAME['key']"),
    "mapping proxy": Holder(
        "NAME_dict = {'key': VALUE}\nNAME = types.MappingProxyType(NAME_dict)",
        "NAME['key']",
        "NAME_dict['key'] = VALUE",
    ),
    "dict view": Holder(
        "NAME_dict = {'key': VALUE}\nNAME = NAME_dict.values()",
        "list(NAME)[0]",
        "NAME_dict['key'] = VALUE",
    ),
    "list": Holder("NAME = [VALUE]", "NAME[0]"),
    "growing list": Holder("NAME = [VALUE]", "NAME[-1]", "NAME.append(VALUE)"),
    "second name": Holder("NAME = NAME_too = [VALUE]", "NAME[0]", "NAME_too[0] = VALUE"),
    "deque": Holder("NAME = collections.deque([VALUE], maxlen=2)", "NAME[0]", "NAME.append(VALUE)"),
    "weak reference": Holder(
        f"{_EMPTY}\nNAME.value = VALUE\nNAME_ref = weakref.ref(NAME)",
        "NAME_ref().value",
        "NAME.value = VALUE",
    ),
    "thread local": Holder("NAME = threading.local()\nNAME.value = VALUE", "NAME.value"),
    "context variable": Holder(
        "NAME = contextvars.ContextVar('NAME', default=VALUE)", "NAME.get()", "NAME.set(VALUE)"
    ),
}
MODULES = "collections contextlib contextvars dataclasses functools math threading types weakref"
KINDS = {
    "int": ValueKind(
        ("2", "3", "5", "1", "0", "-1", "-3", "True"),
        (
            "x * READ",
            "x.roll(int(READ), -1)",
            "x + x[..., : int(READ)].sum()",
            "x + torch.arange(abs(READ), device=x.device).sum()",
            "x + torch.full_like(x, READ)",
            "x + 7 // (READ or 9) + READ % 4",
            "x.sin() if READ > 1 else x.cos()",
        ),
    ),
    "float": ValueKind(
        ("0.5", "1.5", "2.5", "-0.25", "2.0", "1.0", "0.0", "2"),
        (
            "x * READ",
            "x.add(x.cos(), alpha=READ)",
            "x.clamp(max=READ)",
            "torch.nn.functional.leaky_relu(x, READ)",
            "torch.lerp(x, x.sin(), READ)",
            "x.addcmul(x.cos(), x.sin(), value=READ)",
            "x + torch.tensor(READ)",
            "x + torch.full_like(x, READ)",
            "x + round(READ) + math.floor(READ) + READ % 1",
            "x + max(READ, 1) + math.exp(READ)",
        ),
    ),
    "flag": ValueKind(
        ("True", "False", "None", "0", "''", "1"),
        ("x.sin() if READ else x.cos()", "x + (READ is None)", "x + isinstance(READ, bool)"),
    ),
    "text": ValueKind(("'sin'", "'cos'", "'neg'"), ("getattr(x, READ)()", "x + ord(READ[0]) / 99")),
    "tensor": ValueKind(
        (
            "torch.tensor(2.0)",
            "torch.tensor(3.0)",
            "torch.tensor(4)",
            "torch.tensor(0.5, dtype=torch.float64)",
            "torch.nn.Parameter(torch.tensor(1.5), requires_grad=False)",
        ),
        ("x * READ", "x * READ.item()", "x + READ.element_size()", "x.add(x.cos(), alpha=READ)"),
        ("READ.add_(1)", "READ.data = READ.data * 2", "READ.copy_(READ * 2)"),
    ),
    "function": ValueKind(
        (
            "torch.sin",
            "torch.cos",
            "(lambda x: x + 1)",
            "(lambda x: x + 2)",
            "(lambda by: lambda x: x * by)(2)",
            "(lambda by: lambda x: x * by)(3)",
            "functools.partial(torch.add, other=4)",
        ),
        ("READ(x)",),
    ),
    "list": ValueKind(
        ("[1, 2]", "[2, 1]", "[1, 2, 3]", "[2.0, 1]"),
        ("x * READ[0]", "x + sum(READ)", "x + len(READ)", "x + READ.index(2)", "x + (3 in READ)"),
        ("READ.append(3)", "READ.reverse()", "READ.sort()", "READ.insert(0, 4)", "READ[1:] += [5]"),
    ),
    "set": ValueKind(
        ("{1, 2}", "{1, 3}", "{2}"),
        ("x + (3 in READ)", "x + len(READ)", "x + sum(READ)", "x + len(READ & {1, 4})"),
        ("READ.add(3)", "READ.discard(1)", "READ.symmetric_difference_update({1, 4})"),
    ),
    "module": ValueKind(
        (
            "torch.nn.Sequential(torch.nn.LeakyReLU(0.5), torch.nn.Tanh())",
            "torch.nn.Sequential(torch.nn.Softplus(), torch.nn.Dropout(1.0)).eval()",
            "torch.nn.Sequential(torch.nn.ELU(), torch.nn.Sigmoid())",
        ),
        ("x + READ(x)", "x + READ[0](x)", "x + sum(layer(x) for layer in READ)"),
        (
            "READ.train(not READ.training)",
            "READ.append(torch.nn.Softsign())",
            "READ[0] = torch.nn.GELU()",
            "READ[0].forward = torch.cos",
            "READ[0].register_forward_hook(lambda module, args, output: output * 2)",
            "READ.register_forward_pre_hook(lambda module, args: args[0] + 1)",
        ),
    ),
}
# Each goes around the statements that use a state, which take the place of `BODY`.
CONSTRUCTS = {
    "": "BODY",
    "graph break": "x = x + 1\ntorch._dynamo.graph_break()\nBODY",
    "try": "try:\n    BODY\n    raise KeyError\nexcept KeyError:\n    x = x + 1",
    "finally": "try:\n    torch._dynamo.graph_break()\nfinally:\n    BODY",
    "no_grad": "with torch.no_grad():\n    BODY",
    "suppress": "with contextlib.suppress(KeyError):\n    BODY\n    {}[0]",
    "loop": "for _ in range(2):\n    BODY\n    x = x.tanh()",
    "inner function": "def inner(x):\n    BODY\n    return x\nx = inner(inner(x).tanh())",
    "inner graph break": (
        "def inner(x):\n    BODY\n    torch._dynamo.graph_break()\n    return x + 1\nx = inner(x)"
    ),
    "generator": "def steps(x):\n    yield x\n    BODY\n    yield x\nx = sum(steps(x))",
    "compile region": (
        "@torch.compiler.nested_compile_region\ndef inner(x):\n    BODY\n    return x + 1\n"
        "x = inner(inner(x).tanh())"
    ),
    "checkpoint": (
        "def inner(x):\n    BODY\n    return x\n"
        "x = torch.utils.checkpoint.checkpoint(inner, x, use_reentrant=False)"
    ),
}
# Each changes how the function is called, and takes the place of the plain `CALL`.
CALLS = {
    "": "CALL",
    "another shape": "x = torch.cat([x, x + 1], -1)[:, 1:]\nCALL",
    "one row": "x = x[:1]\nCALL",
    "other strides": "x = x.mT.contiguous().mT\nCALL",
    "another dtype": "x = x.double()\nCALL",
    "requires_grad": "x = x.detach().requires_grad_()\nCALL",
    "inference_mode": "with torch.inference_mode():\n    CALL",
    "default dtype": "torch.set_default_dtype(torch.float64)\nCALL",
    "warm cache": "torch._dynamo.reset()\nCALL",
}
