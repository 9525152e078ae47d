"""These are bugs of the suite, each written afresh by a model as a user might meet it.

They were first held out. The rule was then right only 13 times in 16, and was developed on them.
"""

RETOLD = {
    "edited_mutates_args_ignored_187319": """
        def peek(scores: torch.Tensor) -> None:
            pass
        def damp(scores: torch.Tensor) -> None:
            scores.mul_(0.5)
        def head(scores):
            torch.ops.mylib.hook(scores)
            return scores.tanh() + 1
        for body, written in ((peek, ()), (damp, ("scores",))):
            torch.compiler.reset()
            torch.library.custom_op("mylib::hook", body, mutates_args=written).register_fake(peek)
            torch.compile(head)(torch.linspace(1, 2, 6))
    """,
    "foreach_clone_refuses_memory_format": """
        net = nn.Sequential(nn.Linear(3, 3), nn.ReLU())
        @torch.compile
        @torch.no_grad()
        def lookahead(weights):
            slow = torch._foreach_clone(weights, memory_format=torch.contiguous_format)
            torch._foreach_mul_(slow, 0.5)
            return [w.norm() for w in slow]
        lookahead(list(net.parameters()))
    """,
    "class_attribute_stale_in_instance": """
        class Schedule:
            temperature = 1.0
        schedule = Schedule()
        @torch.compile(backend="aot_eager")
        def sample(logits):
            Schedule.temperature = 0.25
            return (logits / schedule.temperature).softmax(-1).topk(2).values
        sample(torch.randn(3, 7))
    """,
    "data_write_shifts_outputs_197738": """
        class Quantizer(nn.Module):
            def __init__(self):
                super().__init__()
                self.offset, self.seen = nn.Parameter(torch.ones(())), torch.zeros(())
            def forward(self, h):
                self.offset.data.zero_()
                self.seen += 1
                return (h * 4).round() / 4
        torch.compile(Quantizer())(torch.randn(5, 3))
    """,
    "cond_branch_literal_not_a_tensor_185482": """
        def mix(h):
            order = torch.tensor([[0, 1, 1, 2], [2, 2, 0, 1], [1, 0, 0, 3]])
            return h.scatter_add(1, order, h.sigmoid())
        @torch.compile
        def route(h):
            return torch.cond(h.mean() > 0, mix, lambda h: h.relu(), (h,)) * 2
        route(torch.rand(3, 4))
    """,
    "returned_view_shares_cat_buffer": """
        @torch.compile
        def extend(memory, tokens, weight):
            keys = tokens @ weight
            return torch.cat([keys, memory.tanh()]), keys.view(-1)
        memory, newest = extend(torch.randn(2, 4), torch.randn(3, 4), torch.randn(4, 4))
        memory.mul_(0.9)
        torch.compile(lambda v: v.exp(), backend="eager")(newest)
    """,
    "vmap_of_custom_function_crash_129845": """
        class StraightThrough(torch.autograd.Function):
            generate_vmap_rule = True
            @staticmethod
            def forward(w):
                return w.sign()
            @staticmethod
            def setup_context(ctx, inputs, output):
                pass
            @staticmethod
            def backward(ctx, upstream):
                return upstream.clamp(-1, 1)
        gain = nn.Parameter(torch.randn(4))
        @torch.compile(fullgraph=True, backend="aot_eager")
        def per_sample(batch):
            return torch.func.vmap(lambda one: (one * StraightThrough.apply(gain)).sum())(batch)
        per_sample(torch.randn(3, 4))
    """,
    "round_to_tens_ignored_198064": """
        @torch.compile(dynamic=True, backend="aot_eager")
        def normalised(tokens):
            bucket = round(tokens.shape[0], -1)
            return tokens.softmax(-1).sum(0) / bucket
        normalised(torch.randn(27, 5))
    """,
    "is_leaf_not_guarded": """
        @torch.compile(backend="aot_eager")
        def penalty(w):
            decay = 0.1 if w.is_leaf else 0.9
            return decay * w.square().mean()
        weight = torch.randn(3, 3, requires_grad=True)
        penalty(weight)
        penalty(weight.tanh())
    """,
    "zero_tensor_input_segfault_197067": """
        images = torch.randn(64, requires_grad=True)
        (direction,) = torch.autograd.grad(torch.sgn(images).sum(), images)
        @torch.compile
        def attack(images, direction):
            return (images + 0.03 * direction[-1]).clamp(0, 1)
        attack(images.detach(), direction)
    """,
    "float_argument_stale_from_cache_197889": """
        @torch.compile
        def block(h, noise):
            return F.silu(F.rms_norm(h * noise, (6,), eps=noise * 2))
        h = torch.randn(2, 6)
        for noise in (0.5, 1.5, 4.5, 9.5):
            block(h, noise)
    """,
    "added_zeros_keep_sign_189799": """
        @torch.compile
        def slopes(rays):
            total = rays + torch.zeros_like(rays)
            return torch.atan(1 / total)
        slopes(-torch.tensor([0.0, 1.0, 2.0]))
    """,
    "disabled_compiler_fails_fullgraph_181247": """
        net = torch.compile(nn.Sequential(nn.Linear(3, 3), nn.GELU()), fullgraph=True)
        torch._dynamo.config.disable = True
        net(torch.randn(2, 3))
    """,
    "subclass_of_weight_data_asserts_167640": """
        class Frozen(torch.Tensor):
            pass
        class Adapter(nn.Module):
            def __init__(self):
                super().__init__()
                self.table = nn.Parameter(torch.randn(4, 4))
            def forward(self, h):
                return F.linear(h, Frozen(self.table.data)).relu()
        torch.compile(Adapter(), backend="aot_eager")(torch.randn(2, 4))
    """,
    "while_loop_int_counter_crash_166525": """
        def unfinished(step, guess):
            return step < 5
        def refine(step, guess):
            return step + 1, (guess + 2 / guess) / 2
        @torch.compile
        def solve(start):
            return torch.while_loop(unfinished, refine, (0, start.abs() + 1))[1].mean()
        solve(torch.randn(6))
    """,
    "plain_context_fn_assertion_152442": """
        import torch.utils.checkpoint
        layer = nn.Sequential(nn.Linear(4, 4), nn.Tanh())
        def both_modes():
            return torch.enable_grad(), torch.enable_grad()
        @torch.compile(backend="aot_eager")
        def block(h):
            saved = torch.utils.checkpoint.checkpoint
            return h + saved(layer, h, use_reentrant=False, context_fn=both_modes)
        block(torch.randn(2, 4, requires_grad=True)).sum().backward()
    """,
    "late_global_loses_to_builtin_118156": """
        @torch.compile(backend="aot_eager")
        def distance(a, b):
            return abs(a - b).mean(-1)
        a, b = torch.randn(2, 3, 4)
        distance(a, b)
        abs = torch.square
        distance(a, b)
    """,
    "flex_mask_derived_symint_crash_182606": """
        from torch.nn.attention import flex_attention as flex
        @torch.compile(dynamic=True)
        def decode(query, cache, filled):
            limit = 2 * filled
            def visible(batch, head, at, key):
                return key <= limit
            blocks = flex.create_block_mask(visible, None, None, 128, 128, "cpu")
            return flex.flex_attention(query, cache, cache.tanh(), block_mask=blocks).mean(1)
        query, cache = torch.randn(1, 2, 128, 16), torch.randn(1, 2, 128, 16)
        torch._dynamo.mark_static(query)
        torch._dynamo.mark_static(cache)
        decode(query, cache, 7)
    """,
    "format_spec_on_size_crash_197093": """
        @torch.compile(backend="aot_eager")
        def evaluate(logits, labels):
            return {f"loss/{labels.shape[0]:03d}": F.cross_entropy(logits, labels)}
        for size in (4, 6):
            evaluate(torch.randn(size, 3), torch.zeros(size, dtype=torch.long))
    """,
    "fusion_ignores_key_permutation_195320": """
        class Axial(nn.Module):
            def forward(self, query, key, value):
                scores = torch.matmul(query, key.permute(0, 2, 3, 1)) / math.sqrt(8)
                return torch.matmul(F.softmax(scores, dim=-1), value).relu()
        torch.compile(Axial())(*(torch.randn(2, 6, 6, 8) for _ in range(3)))
    """,
    "unused_dtensor_output_breaks_backward_172556": """
        from torch.distributed import tensor as sharded
        store = torch.distributed.HashStore()
        torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
        mesh = sharded.init_device_mesh("cpu", (1,))
        weight = sharded.distribute_tensor(torch.randn(4, 4), mesh).requires_grad_()
        @torch.compile(backend="aot_eager")
        def experts(h):
            hidden = h @ weight
            return hidden.relu(), hidden.sigmoid()
        output, gates = experts(sharded.distribute_tensor(torch.randn(2, 4), mesh))
        output.full_tensor().mean().backward()
    """,
    "stacked_all_gather_shape_error_138795": """
        from torch.testing._internal.distributed import fake_pg
        store = fake_pg.FakeStore()
        torch.distributed.init_process_group("fake", store=store, rank=0, world_size=4)
        @torch.compile(backend="aot_eager")
        def contrast(features):
            everyone = torch.empty(4, 5)
            torch.distributed.all_gather_into_tensor(everyone, F.normalize(features, dim=0))
            return features * len(everyone)
        contrast(torch.randn(5))
    """,
    "late_backward_hook_ignored_117265": """
        class Critic(nn.Module):
            def __init__(self):
                super().__init__()
                self.body, self.head = nn.Linear(4, 8), nn.Linear(8, 1)
            def forward(self, state):
                return self.head(self.body(state).tanh())
        critic = Critic()
        fast, state = torch.compile(critic, backend="aot_eager"), torch.randn(3, 4)
        fast(state).mean().backward()
        critic.head.register_full_backward_pre_hook(lambda _, upstream: (upstream[0] * 10,))
        fast(state).mean().backward()
    """,
    "saved_output_mutated_in_backward_174124": """
        @torch.library.custom_op("stats::note", mutates_args=("peak",))
        def note(peak: torch.Tensor, upstream: torch.Tensor) -> None:
            peak.copy_(upstream.abs())
        class Monitored(torch.autograd.Function):
            @staticmethod
            def forward(ctx, h):
                peak = h.new_zeros(h.shape)
                ctx.mark_non_differentiable(peak)
                ctx.save_for_backward(peak)
                return h.relu(), peak
            @staticmethod
            def backward(ctx, upstream, unused):
                note(*ctx.saved_tensors, upstream)
                return upstream
        layer = nn.Linear(3, 3)
        step = torch.compile(lambda h: Monitored.apply(layer(h)), backend="aot_eager")
        step(torch.randn(2, 3))[0].mean().backward()
    """,
    "times_zero_drops_nan_187580": """
        @torch.compile
        def objective(errors, variances):
            return errors.square() + 0 * variances.log()
        objective(torch.randn(4), torch.tensor([1.0, 0.0, -1.0, 2.0]))
    """,
    "arange_between_tensors_crash_158058": """
        torch._dynamo.config.capture_scalar_outputs = True
        table = nn.Embedding(16, 4)
        @torch.compile(backend="aot_eager")
        def positions(offsets):
            return table(torch.arange(offsets[0], offsets[1])).sum(0)
        positions(torch.tensor([3, 9]))
    """,
    "oserror_subclass_not_chosen": """
        def load_scale():
            raise OSError(13, "the file is locked")
        @torch.compile(backend="aot_eager")
        def calibrate(h):
            try:
                scale = load_scale()
            except PermissionError:
                scale = 0.5
            except Exception:
                scale = 8.0
            return F.gelu(h) * scale
        calibrate(torch.randn(5))
    """,
    "as_strided_reads_past_buffer_197431": """
        @torch.compile
        def windows(signal):
            looped = signal.repeat(4, 2)
            return looped[:, ::2].as_strided((4, 4), (4, 1)) + 1
        windows(torch.tensor([[3.0, 5.0]]))
    """,
    "half_reductions_redeclare_variable_194706": """
        def energy(state):
            centred = state - state.sum()
            return ((state + state.prod()) @ centred @ centred).sum()
        forces = torch.compile(torch.func.jacfwd(energy))
        forces(torch.rand(3, 3).half())
    """,
    "lru_cache_bypassed_152994": """
        from functools import lru_cache
        options = {"base": 100.0}
        @lru_cache(maxsize=4)
        def frequencies(width):
            return options["base"] ** (-1 / width)
        frequencies(4)
        options["base"] = 5.0
        @torch.compile(backend="aot_eager")
        def rotate(h):
            angle = h * frequencies(4)
            return torch.stack([angle.cos(), angle.sin()], -1)
        rotate(torch.randn(3, 4))
    """,
    "closure_append_in_method_lost_197896": """
        def build():
            losses = []
            class Meter:
                def update(self, value):
                    losses.append(value)
            def train_step(guess, truth):
                Meter().update("mse")
                return F.mse_loss(guess, truth)
            return train_step
        torch.compile(build(), backend="aot_eager")(torch.randn(4), torch.randn(4))
    """,
    "view_of_aliased_input_misplaced_198095": """
        @torch.compile(backend="aot_eager")
        def decay(history, recent):
            history.sub_(0.5)
            return recent[0], history.mean()
        history = torch.randn(5, 3)
        decay(history, history[2:])
    """,
    "gaussian_nll_loss_data_dependent_194503": """
        head, criterion = nn.Linear(4, 2), nn.GaussianNLLLoss()
        @torch.compile(backend="aot_eager", fullgraph=True)
        def loss_of(h, truth):
            mean, spread = head(h).unbind(-1)
            return criterion(mean, truth, F.softplus(spread))
        loss_of(torch.randn(3, 4), torch.randn(3))
    """,
    "ceil_mode_pool_gradient_198119": """
        net = nn.Sequential(nn.Conv1d(2, 2, 1), nn.AvgPool1d(4, ceil_mode=True), nn.Tanh())
        torch.compile(net)(torch.randn(3, 2, 10)).square().sum().backward()
    """,
    "except_index_error_skipped_198192": """
        @torch.compile(backend="aot_eager")
        def pooled(features):
            try:
                features = features.mean(3)
            except IndexError:
                features = features.flatten(1)
            return F.normalize(features)
        pooled(torch.randn(2, 3, 4))
    """,
}
