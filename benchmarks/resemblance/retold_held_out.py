"""These are bugs of the suite, each written afresh by a model as a user might meet it.

They are the next cases in the order of the draw, with none passed over. They were written from
the repros after the rule had been fixed, and the rule has not been changed since.
"""

RETOLD = {
    "resized_alias_resizes_base_191449": """
        @torch.compile
        def reserve(lengths):
            counts = lengths.cumsum(0)
            counts.view(-1).resize_(8)
            return counts
        reserve(torch.tensor([2.0, 1.0, 3.0]))
    """,
    "copy_sees_later_mutation_198131": """
        class Tracker(nn.Module):
            def __init__(self):
                super().__init__()
                self.register_buffer("old", torch.zeros(3, 4))
                self.register_buffer("new", torch.randn(3, 4))
            def forward(self, h):
                self.old[0:, :] = self.new[0:, :]
                self.new += h.tanh()
                return h.softmax(-1)
        torch.compile(Tracker())(torch.randn(3, 4))
    """,
    "late_forward_hook_ignored_117758": """
        class Encoder(nn.Module):
            def __init__(self):
                super().__init__()
                self.project, self.norm = nn.Linear(4, 4), nn.LayerNorm(4)
            def forward(self, h):
                return self.norm(h + F.gelu(self.project(h)))
        encoder, h = Encoder(), torch.randn(2, 4)
        fast = torch.compile(encoder, backend="aot_eager")
        fast(h)
        encoder.project.register_forward_hook(lambda layer, given, result: result + 3 * given[0])
        fast(h)
    """,
    "as_strided_past_input_view_140171": """
        arena = torch.randn(12)
        @torch.compile(backend="aot_eager")
        def rescale(first_slot):
            second_slot = torch.as_strided(first_slot, (2, 3), (3, 1), 4)
            second_slot.mul_(0.5)
            return second_slot.sum(1)
        rescale(arena[:6])
    """,
    "gapped_unfold_zeroes_base_198102": """
        @torch.compile(backend="aot_eager")
        def taper(audio, window):
            frames = audio.unfold(-1, 3, 5)
            frames *= window
            return frames.square().mean()
        taper(torch.randn(2, 13), torch.tensor([0.5, 1.0, 0.5]))
    """,
    "complex_foreach_sgd_crash_197094": """
        spectral = nn.Linear(3, 3, dtype=torch.cfloat)
        optimizer = torch.optim.SGD(spectral.parameters(), lr=0.1, foreach=True)
        spectral(torch.randn(2, 3, dtype=torch.cfloat)).abs().sum().backward()
        @torch.compile
        def update():
            optimizer.step()
        update()
    """,
    "inplace_unsqueeze_of_alias_indexerror_198100": """
        @torch.compile(backend="aot_eager")
        def gate(weights, values):
            weights = weights.contiguous()
            weights.unsqueeze_(2)
            return (weights * values).sum(1)
        gate(torch.rand(2, 3), torch.randn(2, 3, 4))
    """,
    "dtype_view_sees_later_write_198101": """
        @torch.compile
        def rehash(state):
            words = state.view(torch.int32) * 3
            words += 7
            state[:, 1:4] = 5
            return words.view(torch.int64)
        rehash(torch.ones(3, 8, dtype=torch.int64))
    """,
    "hook_after_graph_break_ignored_91468": """
        body, head = nn.Linear(4, 4), nn.Linear(4, 2)
        @torch.compile(backend="aot_eager")
        def classify(h):
            features = body(h).relu()
            return head(features), features
        logits, features = classify(torch.randn(3, 4))
        features.register_hook(lambda upstream: None if upstream is None else upstream * 0.1)
        logits.logsumexp(-1).sum().backward()
    """,
    "scan_tanh_carry_aliasing_error_195977": """
        from torch._higher_order_ops import scan
        torch._dynamo.config.capture_scalar_outputs = True
        def recur(hidden, token):
            hidden = torch.tanh(0.5 * hidden + token)
            return hidden, hidden * 2
        @torch.compile(fullgraph=True)
        def read(start, tokens):
            return scan(recur, start, tokens)[1].mean()
        read(torch.zeros(2, 4), torch.randn(5, 2, 4, requires_grad=True)).backward()
    """,
    "deterministic_empty_not_filled_174386": """
        torch.use_deterministic_algorithms(True)
        @torch.compile
        def make_cache(keys):
            return torch.empty_like(keys), keys.norm(dim=-1)
        make_cache(torch.randn(8, 16))
    """,
    "uint8_negation_does_not_wrap_187018": """
        @torch.compile
        def darkness(pixels):
            inverted = torch.neg(torch.abs(pixels))
            return torch.cat((inverted, inverted), 0).sum() / 255
        darkness(torch.randint(100, 255, (6,), dtype=torch.uint8))
    """,
    "f_string_of_int_breaks_graph_175875": """
        @torch.compile(fullgraph=True, backend="aot_eager")
        def probe(h, **where):
            return {f"layer {where['depth']}": h.std() / h.mean()}
        for depth in (2, 3, 4):
            probe(torch.rand(5), depth=depth)
    """,
    "ddp_float_between_buckets_196227": """
        store = torch.distributed.HashStore()
        torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
        class Deep(nn.Module):
            def __init__(self):
                super().__init__()
                self.layers = nn.ModuleList(nn.Linear(600, 600) for _ in range(2))
            def forward(self, h, survival):
                for layer in self.layers:
                    h = h + F.gelu(layer(h)) * h.new_empty(len(h), 1).bernoulli_(1 - survival)
                return h
        fast = torch.compile(nn.parallel.DistributedDataParallel(Deep(), bucket_cap_mb=1))
        for survival in (0.0, 1.0):
            fast(torch.randn(2, 600), survival)
    """,
    "mutating_op_with_e8m0_scale_189522": """
        @torch.library.custom_op("mx::unpack", mutates_args=("into",))
        def unpack(blocks: torch.Tensor, exponents: torch.Tensor, into: torch.Tensor) -> None:
            torch.mul(blocks, exponents.float(), out=into)
        @torch.compile
        def dequantize(blocks, exponents, into):
            unpack(blocks, exponents, into)
            return into.relu()
        dequantize(torch.randn(4), torch.full((4,), 2.0).to(torch.float8_e8m0fnu), torch.zeros(4))
    """,
    "vmap_jacfwd_internal_assert_160508": """
        @torch.compile(fullgraph=True, backend="aot_eager")
        def velocities(positions, physics):
            def flow(point):
                return torch.exp(point * physics[1])
            return torch.vmap(torch.func.jacfwd(flow))(positions)
        velocities(torch.randn(3), torch.rand(2))
    """,
    "attention_backend_choice_ignored_185449": """
        from torch.nn import attention
        def mix(h):
            return F.scaled_dot_product_attention(h, h, h, is_causal=True) + h
        h = torch.randn(1, 2, 4, 8).half()
        for kernel in (attention.SDPBackend.FLASH_ATTENTION, attention.SDPBackend.MATH):
            torch.compiler.reset()
            with attention.sdpa_kernel(kernel):
                torch.compile(mix)(h)
    """,
    "scatter_result_zeroed_with_input_198094": """
        @torch.compile
        def drain(queue, newest):
            batch = torch.slice_scatter(queue, newest.sigmoid(), dim=0, start=0, end=2)
            queue.zero_()
            return batch
        drain(torch.randn(5, 3), torch.randn(2, 3))
    """,
    "data_assignment_under_autograd_assertion": """
        @torch.compile
        def restore(weight, checkpoint):
            weight.data = checkpoint
        tied = torch.randn(3, 3, requires_grad=True).t()
        restore(tied, torch.eye(3))
    """,
    "batched_sub_ignores_alpha_195442": """
        torch._inductor.config.post_grad_fusion_options = {"batch_aten_sub": {}}
        @torch.compile
        def descend(weights, slopes):
            return [torch.sub(weights[at], slopes[at], alpha=0.1) for at in range(6)]
        descend([torch.randn(3, 3) for _ in range(6)], [torch.randn(3, 3) for _ in range(6)])
    """,
    "dtensor_view_needs_as_strided_167074": """
        from torch.distributed import tensor as sharded
        store = torch.distributed.HashStore()
        torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
        tokens = sharded.distribute_tensor(torch.randn(2, 8), sharded.init_device_mesh("cpu", (1,)))
        @torch.compile(backend="aot_eager")
        def split_heads(tokens):
            return tokens.view(2, 2, 4), tokens.sigmoid()
        split_heads(tokens)
    """,
    "copysign_output_strides_198364": """
        @torch.compile
        def shrink(weight, direction):
            return torch.copysign(weight, direction)
        shrink(torch.randn(4, 3).t(), torch.randn(3, 4)).t().view(-1)
    """,
    "gradient_between_outputs_missing_132929": """
        trunk, head = nn.Conv2d(1, 2, 3), nn.Linear(2, 3)
        @torch.compile(backend="aot_eager")
        def explain(image):
            maps = trunk(image).relu()
            return head(maps.mean((2, 3))), maps
        scores, maps = explain(torch.randn(1, 1, 5, 5))
        torch.autograd.grad(scores[0, 1], maps, allow_unused=True)
    """,
    "addcdiv_keeps_earlier_rate_185382": """
        @torch.compile
        def adam(weight, first, second, schedule):
            size = schedule.item()
            weight.mul_(1 - size * 0.5)
            weight.addcdiv_(first, second.sqrt() + 1e-8, value=-size)
        weight, first, second = torch.randn(6), torch.randn(6), torch.rand(6) + 1
        for size in (0.1, 0.2, 0.4, 0.8):
            adam(weight, first, second, torch.tensor(size))
    """,
    "inplace_polygamma_taken_for_custom_op": """
        @torch.compile(backend="aot_eager")
        def fisher(logits):
            concentration = F.softplus(logits)
            concentration.polygamma_(1)
            return torch.diag_embed(concentration)
        fisher(torch.randn(2, 3))
    """,
    "scatter_of_number_sized_as_target": """
        @torch.compile
        def expert_load(scores):
            chosen = scores.argmax(-1)
            return torch.zeros(3).scatter(0, chosen, 1.0, reduce="add") / len(scores)
        expert_load(torch.randn(10, 3))
    """,
    "argmin_of_shifted_transpose_197739": """
        @torch.compile
        def cheapest(costs):
            return torch.argmin(costs.transpose(0, 1) + 1e-3)
        costs = torch.rand(3, 5) + 1
        costs[2, 1] = 0
        cheapest(costs)
    """,
    "inplace_as_strided_stale_size_185888": """
        @torch.compile(backend="aot_eager")
        def patches(signal):
            scaled = signal.tanh()
            scaled.as_strided_((3, 2), (2, 1))
            return scaled.sum() / scaled.shape[0]
        patches(torch.rand(6))
    """,
    "argmax_after_adaptive_pool_193492": """
        pool = nn.AdaptiveAvgPool1d(2)
        @torch.compile
        def loudest(bands):
            return pool(bands).argmax()
        bands = torch.rand(5, 4, 3).permute(1, 0, 2)
        bands[1, 3, 2] = 9
        loudest(bands)
    """,
    "returned_generator_loses_value_198190": """
        def stream(logits):
            yield logits.argmax(-1)
            return "finished"
        @torch.compile(backend="aot_eager")
        def decode(h):
            return stream(h.log_softmax(-1))
        tokens = decode(torch.randn(2, 5))
        next(tokens)
        try:
            next(tokens)
        except StopIteration as end:
            assert end.value == "finished"
    """,
    "jagged_layer_norm_guard_crash_182217": """
        norm = nn.LayerNorm(4)
        @torch.compile(backend="aot_eager")
        def encode(tokens, starts):
            sentences = torch.nested.nested_tensor_from_jagged(tokens.tanh(), starts)
            return norm(sentences).values().mean(0)
        encode(torch.randn(7, 4), torch.tensor([0, 3, 7]))
    """,
    "any_leaves_iterator_unread": """
        @torch.compile(backend="aot_eager")
        def after_first_active(h):
            gains = iter((0.0, 0.0, 1.5, 4.0))
            if any(gains):
                h = h * next(gains)
            return F.silu(h)
        after_first_active(torch.randn(4))
    """,
    "float_shared_by_two_regions_193194": """
        from torch.utils import checkpoint
        class Looped(nn.Module):
            def __init__(self):
                super().__init__()
                self.block = nn.Sequential(nn.RMSNorm(4, eps=1e-5), nn.Linear(4, 4))
            def forward(self, h):
                for _ in range(2):
                    h = h + checkpoint.checkpoint(self.block, h, use_reentrant=False)
                return h
        torch.compile(Looped(), dynamic=True, backend="aot_eager")(torch.randn(3, 4))
    """,
    "flip_after_index_put_wrong_198270": """
        @torch.compile
        def symmetrise(kernel):
            kernel[torch.arange(6)] = kernel.tanh()
            kernel.add_(torch.flip(kernel, [0]))
            return kernel.mean()
        symmetrise(torch.randn(6, 8))
    """,
    "missing_builtin_attribute_not_raised_198197": """
        @torch.compile(backend="aot_eager")
        def weigh(h, kind=float):
            try:
                width = kind.itemsize and 2
            except AttributeError:
                width = 8
            return h.exp() / width
        weigh(torch.randn(3))
    """,
    "ordered_dict_reordering_lost_198189": """
        import collections
        adapters = collections.OrderedDict(en=torch.randn(3, 3), fr=torch.randn(3, 3))
        @torch.compile(backend="aot_eager")
        def translate(h, adapters):
            adapters.move_to_end("en")
            return F.relu(h @ adapters["en"])
        translate(torch.randn(2, 3), adapters)
    """,
}
