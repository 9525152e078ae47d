"""Names operators, whether they are written in source, met in a graph or seen as they run.

An operator has two names. Its spelled name is the one that torch has for it, marks and all:
`a += b` is "add_", and `x[0]` is "getitem". Its usual name is the same for all its spellings and
close relatives, and is the one to show and to compare: "add", "indexing".
"""

import ast
import re

GETITEM, SETITEM = "getitem", "setitem"
PROPERTIES = ("T", "mT", "real", "imag")  # operators that a tensor has as attributes
# What Python writes with a sign.
SIGNS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.Mod: "remainder",
    ast.FloorDiv: "floor_divide",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.USub: "neg",
    ast.Invert: "bitwise_not",
    ast.BitAnd: "bitwise_and",
    ast.BitOr: "bitwise_or",
    ast.BitXor: "bitwise_xor",
    ast.LShift: "bitwise_left_shift",
    ast.RShift: "bitwise_right_shift",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
# Python's names for `+=` and its like, as a method (`__iadd__`) and as a node of a graph (`iadd`).
_AUGMENTED = re.compile(r"i(add|sub|mul|matmul|(?:true|floor)?div|mod|pow|and|or|xor|[lr]shift)")
_SYNONYMS = {
    "transpose": "t mt permute swapaxes movedim transposed",
    "matmul": "mm bmm rmatmul",
    "view": "reshape view_as reshape_as flatten unflatten",
    "add": "radd",
    "sub": "rsub subtract",
    "mul": "rmul multiply",
    "div": "truediv rtruediv rdiv true_divide divide",
    "floor_divide": "floordiv rfloordiv",
    "remainder": "mod rmod",
    "pow": "rpow",
    "neg": "negative",
    "bitwise_not": "invert",
    "bitwise_and": "and",
    "bitwise_or": "or ror",
    "bitwise_xor": "xor rxor",
    "bitwise_left_shift": "lshift rlshift",
    "bitwise_right_shift": "rshift rrshift",
    "cat": "concat concatenate",
    "clamp": "clip",
    "indexing": GETITEM,
    "assignment by index": SETITEM,
    "float16": "half",
    "float64": "double",
    "int64": "long",
    "complex64": "cfloat",
    "channels_last": "channels_last_3d",
}
_USUAL_NAME = {word: name for name, words in _SYNONYMS.items() for word in words.split()}
# Nearly every program has these, or they say how it is run and not what it computes.
_COMMONPLACE = {
    *("compile", "manual_seed", "device", "dtype", "shape", "size", "dim", "float", "float32"),
    *("torch", "nn", "module", "forward", "init", "get", "to", "cpu", "is_compiling"),
}
_NEW_WORD = re.compile(r"(?<=[a-zA-Z])(?=[A-Z][a-z])")
# The members of a family take much the same arguments, and share much of the compiler's code.
_FAMILIES = [
    line.split()
    for line in """
    add sub mul div maximum minimum remainder fmod floor_divide pow copysign atan2 xlogy
    bitwise_and bitwise_or bitwise_xor logical_and logical_or logical_xor
    eq ne lt le gt ge
    neg abs sign floor ceil round trunc frac reciprocal
    sin cos tanh sigmoid exp expm1 erf asinh log1p sqrt rsqrt log
    relu gelu silu elu leaky_relu hardswish hardtanh softplus mish logsigmoid
    sum mean amax amin prod nansum logsumexp var std any all count_nonzero
    max min median nanmedian
    argmax argmin argsort
    cumsum cumprod logcumsumexp softmax log_softmax
    cummax cummin sort
    clamp_min clamp_max
    addcmul addcdiv lerp
    mm matmul bmm
    addmm baddbmm addbmm
    view reshape expand repeat tile
    transpose swapaxes movedim
    t flatten squeeze diagonal
    unsqueeze squeeze unbind
    split chunk tensor_split
    flip roll
    tril triu
    cat stack
    clone contiguous detach
    zeros_like ones_like
    zeros ones
    fill mul add
    index_add index_copy
    scatter scatter_add
    gather index_select take_along_dim
    slice_scatter select_scatter diagonal_scatter
    masked_fill masked_scatter
    searchsorted bucketize
    layer_norm rms_norm
    batch_norm instance_norm
    avg_pool1d max_pool1d
    avg_pool2d max_pool2d adaptive_avg_pool2d adaptive_max_pool2d
    avg_pool3d max_pool3d adaptive_avg_pool3d adaptive_max_pool3d
    conv1d conv_transpose1d
    conv2d conv_transpose2d
    mse_loss l1_loss smooth_l1_loss huber_loss
    cross_entropy nll_loss
    """.strip().splitlines()
]


def name_in_source(node: ast.AST) -> str:
    """Returns the spelled name of the operator that a node applies, or "" if it applies none."""
    match node:
        case ast.Call(func=ast.Attribute(attr=name)):
            return name
        case ast.Attribute(attr=name) if name in PROPERTIES:
            return name
        case ast.BinOp(op=sign) | ast.UnaryOp(op=sign) | ast.Compare(ops=[sign]):
            return SIGNS.get(type(sign), "")
        case ast.AugAssign(op=sign):
            return f"{SIGNS[type(sign)]}_"
        case ast.Subscript(ctx=ast.Load()):
            return GETITEM
        case ast.Assign(targets=[ast.Subscript()]):
            return SETITEM
    return ""


def spelled_name(operator: object) -> str:
    """Returns that of a function, an ATen overload or a graph node's target, less any overload."""
    return str(getattr(operator, "__name__", operator)).partition(".")[0]


def name_of(operator: object) -> str:
    """Returns the spelled name without the mark of the form in place: "add" for `add_.Tensor`."""
    return spelled_name(operator).rstrip("_")


def usual_name(name: str) -> str:
    """Returns one name for `nn.LayerNorm`, `F.layer_norm` and `aten.native_layer_norm`.

    It is empty for a name that nearly every program has, since that says nothing about this one.
    """
    name = _NEW_WORD.sub("_", name).lower().strip("_")
    name = re.sub(r"^(native|linalg|special|fft)_|(?<=norm)\dd$|(?<=entropy)_loss$", "", name)
    if augmented := _AUGMENTED.fullmatch(name):
        name = augmented[1]
    return "" if name in _COMMONPLACE else _USUAL_NAME.get(name, name)


def writes(name: str) -> bool:
    """Says whether the operator with this spelled name writes to its first argument."""
    if name.strip("_") == SETITEM or _AUGMENTED.fullmatch(name.strip("_")):
        return True
    # `and_` and `or_` have their underscores because they are Python's keywords.
    is_marked = name.endswith("_") and not name.endswith("__")
    return is_marked and name not in ("requires_grad_", "and_", "or_", "not_", "is_")


def family_of(name: str) -> list[str]:
    """Returns an operator and its siblings, without the marks of foreach and in-place forms."""
    plain = _unmarked(name)
    return next((family for family in _FAMILIES if plain in family), [plain])


def siblings_of(name: str) -> list[str]:
    """Returns the rest of its family, marked as it is.

    Those that follow it come first, so that each member has neighbours of its own.
    """
    plain, family = _unmarked(name), family_of(name)
    at = family.index(plain)
    return [name.replace(plain, other, 1) for other in family[at + 1 :] + family[:at]]


def _unmarked(name: str) -> str:
    return name.removeprefix("_foreach_").rstrip("_")
