"""Lists the fragments of a chain, which writes through an alias and then reads.

A compiler removes writes and views, and puts them back where it thinks that safe. So a chain mixes
true views with operators that may look like views, and with reads whose result an alias may spoil.
"""

from relapse.workflows.hunt.mixtures import Fragment

_VIEWS = """
_1[1:]
_1[:-1]
_1[::2]
_1[..., 1::2]
_1[..., _whole:]
_1[..., :_whole]
_1[_whole]
_1[:, _whole]
_1[None]
_1[:]
_1.transpose(_dim, _dim)
_1.movedim(_dim, _dim)
_1.mT
_1.view(-1)
_1.view(-1, 2)
_1.view(_dtype)
_1.reshape(-1)
_1.flatten(_dim)
_1.unflatten(_dim, (2, -1))
_1.squeeze()
_1.unsqueeze(_dim)
_1.expand(2, *_1.shape)
_1[:1].expand_as(_1)
_1.unfold(_dim, 2, 1)
_1.unfold(_dim, 2, 2)
_1.as_strided((2, 2), (_whole, _whole))
_1.as_strided((3,), (_whole,), _whole)
_1.diagonal(_whole)
_1.narrow(_dim, 1, _whole)
_1.chunk(2, _dim)[1]
_1.split(_whole, _dim)[-1]
_1.unbind(_dim)[_whole]
_1.detach()
_1.data
_1.conj()
_1.imag
torch.view_as_real(_1)
"""
_COPIES = """
_1.clone()
_1.clone(memory_format=_memory_format)
_1.contiguous()
_1.to(_1.dtype, copy=True)
_1.to(_dtype)
_1 + 0
_1 * 1
_1 / 1
_1 ** 1
_1.neg().neg()
_1.sin()
_1 + _2
_1.flip(_dim)
_1.roll(_whole, _dim)
_1.repeat([1] * _1.dim())
_1[_index]
torch.cat([_1], _dim)
torch.cat([_1, _2], _dim)
torch.stack([_1, _2])
torch.nn.functional.pad(_1, (_whole, _whole))
torch.nn.functional.pad(_1, (0, 0))
torch.zeros_like(_1)
torch.full_like(_1, 2)
torch.where(_mask, _1, _2)
_1.masked_fill(_mask, _number)
_1.index_put((_index,), _2)
_1.index_add(0, _index, _2)
_1.scatter(_dim, indices, _2)
torch.slice_scatter(_1, _2)
torch.slice_scatter(_1, _2[1:], 0, 1)
torch.select_scatter(_1, _2[0], 0, _whole)
torch.diagonal_scatter(_1, _2.diagonal())
"""
_WRITES = """
_1.add_(_number)
_1.mul_(_number)
_1.add_(_2)
_1.copy_(_2)
_1.copy_(_1.flip(_dim))
_1.copy_(_1.roll(1, _dim))
_1.copy_(_1.mT.clone())
_1.add_(_1.sum(_dim, keepdim=True))
_1.fill_(_number)
_1.zero_()
_1.neg_()
_1.clamp_(min=0)
_1.cumsum_(_dim)
_1.tril_()
_1[_whole] = _number
_1[_whole] = _2[_whole]
_1[1:] = _2[:-1]
_1[1:] = _1[:-1].clone()
_1[:-1] += _2[1:] * 2
_1[_index] = _2
_1[_index] = _1[_index] * 2
_1[_index] += 1
_1[_mask] = _number
_1.masked_fill_(_mask, _number)
_1.index_add_(_dim, _index, _2)
_1.index_copy_(_dim, _index, _2)
_1.index_fill_(_dim, _index, _number)
_1.scatter_(_dim, indices, _2)
_1.scatter_add_(_dim, indices, _2)
_1.addmm_(_2, _3)
torch.add(_2, _number, out=_1)
torch.cumsum(_2, _dim, out=_1)
torch._foreach_add_([_1, _2], _number)
_1.transpose_(_dim, _dim)
_1.unsqueeze_(_dim)
"""
_READS = """
_1 + 1
_1 * _2
_1.clone()
_1.sum()
_1.sum(_dim)
_1.amax(_dim)
_1.cumsum(_dim)
_1.flip(_dim)
_1.mT + 1
_1.reshape(-1) * 2
_1 @ _2.mT
_1[_index]
torch.cat([_1, _2], _dim)
"""
FRAGMENTS = tuple(
    Fragment(role, text)
    for role, texts in (
        ("view", _VIEWS),
        ("copy", _COPIES),
        ("mutation", _WRITES),
        ("consumer", _READS),
    )
    for text in texts.strip().splitlines()
)
# Each is the roles of one chain's lines, in order.
PATTERNS = tuple(
    tuple(pattern.split())
    for pattern in (
        "view mutation consumer",
        "view view mutation consumer",
        "view consumer mutation consumer",
        "view mutation view mutation",
        "copy mutation consumer",
        "copy view mutation consumer",
        "view copy mutation consumer",
        "view copy view mutation consumer",
        "copy copy mutation mutation",
        "copy view mutation copy view mutation consumer",
        "mutation copy mutation",
    )
)
