"""Turns a lead into a finding, unless its bug is known or will not show again."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from relapse.judge.bench import Bench
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.case import LADDER, Case
from relapse.model.errors import CannotTell
from relapse.model.outcome import State
from relapse.model.program import Program, Target
from relapse.source.candidate import Candidate
from relapse.source.preparing import backend_of
from relapse.workflows.hunt.causes import Cause, KnownCases
from relapse.workflows.hunt.endings import HuntEnding
from relapse.workflows.hunt.leads import A_SCRIPT
from relapse.workflows.hunt.models import with_time_for_a_model
from relapse.workflows.hunt.record import Finding, Folder, Lead
from relapse.workflows.hunt.sources import ProgramSource
from relapse.workflows.minimize.candidates import Candidates
from relapse.workflows.minimize.session import Minimizer
from relapse.workflows.minimize.surveying import survey
from relapse.workflows.ranking.resembling import nearest
from relapse.workflows.triage.blame import blame
from relapse.workflows.triage.experiments import Inquiry
from relapse.workflows.vary.neighbours import Neighbour
from relapse.workflows.vary.trials import Origin

SECONDS_PER_LEAD = 20.0  # the time that reducing one lead may take


class Follower:
    """Follows up leads. `broken` are the forms of `cases` that may fail on this build."""

    def __init__(
        self,
        cases: Sequence[Case],
        broken: Sequence[Program],
        pool: Pool,
        options: Options,
        folder: Folder,
    ) -> None:
        self._pool, self._options, self._folder = pool, options, folder
        self._cases, self._known = cases, KnownCases(broken, self._survey)

    def follow(self, lead: Lead) -> tuple[HuntEnding, str]:
        """Returns how the lead ended, and the name of the case or finding that has its cause."""
        if owner := self._owner_of(lead):
            return HuntEnding.KNOWN, owner
        return self._investigated(lead)

    def _owner_of(self, lead: Lead) -> str:
        def is_alike(finding: Finding) -> bool:
            # Variations of one case that fail alike in one layer are taken for one bug.
            kin = lead.source is ProgramSource.VARIATIONS and finding.cases == lead.cases
            alike = finding.cause.symptom == lead.cause.symptom
            return (kin and alike) or finding.cause.explains(lead.cause)

        found = (finding.cause.id for finding in filter(is_alike, self._folder.findings()))
        return self._known.case_of(lead.failure, lead.cause) or next(found, "")

    def _investigated(self, lead: Lead) -> tuple[HuntEnding, str]:
        with tempfile.TemporaryDirectory(prefix="relapse-") as folder:
            file = Path(folder, "repro.py")
            file.write_text(lead.plain, encoding="utf-8")
            if lead.source is ProgramSource.SEQUENCES:  # no operator links it to a case
                layer, machine = lead.cause.layer, self._pool.machine
                for near in nearest(self._cases, file, lead.failure, layer, machine):
                    return HuntEnding.KNOWN, near.case.name
            self._options.say(f"  reducing {lead.origin}: {lead.failure}")
            program = replace(
                A_SCRIPT, entry=replace(A_SCRIPT.entry, path=str(file), folder=folder)
            )
            options = self._options.quiet
            if lead.source is ProgramSource.MODELS:
                options = with_time_for_a_model(options)
            bench = Bench(self._pool, options)
            candidates = Candidates(bench, Path(folder), program.entry.surroundings)
            minimizer, script = Minimizer(candidates, bench.options.say, lambda _: None), ""
            with suppress(CannotTell):  # it may show only as a repro, which returns more
                reached = minimizer.reduce(program.entry, SECONDS_PER_LEAD)
                reduced = self._reduced(lead, reached.source, bench)
                if owner := self._owner_of(reduced or lead):
                    return HuntEnding.KNOWN, owner
                if reduced and (minimized := minimizer.confirm(reached, results=1)).confirmed:
                    lead, script = reduced, minimized.text
            if not script and lead.checked and candidates.plainly(lead.checked):
                script = lead.checked
            if owner := self._owner_of(lead):
                return HuntEnding.KNOWN, owner
            if not script:
                return HuntEnding.NOT_CONFIRMED, ""
            finding = Finding(
                cause=lead.cause,
                failure=lead.failure,
                script=script,
                origin=lead.origin,
                cases=lead.cases,
                machine=self._pool.machine,
                source=lead.source,
                layer=lead.cause.layer,
            )
            self._folder.add(finding)  # before triage, which takes long enough to be interrupted
            file.write_text(lead.plain, encoding="utf-8")
            finding = _blamed(finding, program, bench)
        if owner := self._known.case_of(lead.failure, lead.cause.lowered_to(finding.culprit)):
            self._folder.remove(finding)
            return HuntEnding.KNOWN, owner
        self._folder.add(finding)
        return HuntEnding.NEW, finding.cause.id

    def _reduced(self, lead: Lead, source: str, bench: Bench) -> Lead | None:
        """Returns the lead for the reduced source.

        It returns None if reducing has led to another failure, or into what PyTorch leaves
        undefined.
        """
        origin = Origin.of(Neighbour(A_SCRIPT, source), bench)
        outcome = origin.judge(origin.itself, bench)
        if outcome.state is not State.FAILS or not outcome.failure:
            return None
        if outcome.failure.kind != lead.failure.kind:
            return None
        layer = LADDER.get(backend_of(origin.surveyed) or "", lead.cause.layer)
        cause = Cause.of(outcome.failure, layer, origin.surveyed)
        if lead.source is ProgramSource.SEQUENCES:  # its operators say nothing of its bug
            cause = replace(lead.cause, layer=cause.layer)
        return replace(lead, cause=cause, failure=outcome.failure, plain=source)

    def _survey(self, program: Program) -> Candidate:
        with suppress(CannotTell):
            return survey(Bench(self._pool, self._options), program, Neighbour.of(program).source)
        return Candidate("")


def _blamed(finding: Finding, program: Program, bench: Bench) -> Finding:
    """Returns the finding with the layer and the pass that triage names."""
    with suppress(CannotTell):
        found = blame(Inquiry(Target(program.name, (program,)), bench))
        culprit = found.culprit and (found.culprit.pattern or " or ".join(found.culprit.names))
        return replace(finding, layer=found.layer or finding.layer, culprit=culprit or "")
    return finding
