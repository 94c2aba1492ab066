"""Run the pure steps of a verdict on made-up counts."""

from collections import Counter
from dataclasses import dataclass

from cgci.config import Limit
from cgci.model.metrics import METRICS, RunKind
from cgci.model.profile import Function, Profile
from cgci.model.sides import Sides
from cgci.verdict import noise, sampling
from cgci.verdict.decide import Evidence, decide, leading_finding
from cgci.verdict.samples import FIRST_REQUEST, Sample


def limits(**percents):
    return {METRICS[key]: Limit(percent=percent) for key, percent in percents.items()}


@dataclass
class Judged:
    samples: list
    findings: list

    @property
    def decision(self):
        return decide(Evidence(findings=self.findings))

    @property
    def leading(self):
        return leading_finding(self.findings).metric.key

    @property
    def outcomes(self):
        return {finding.metric.key: finding.outcome for finding in self.findings}

    @property
    def requests(self):
        """Each sample after the first, such as `confirm counting`."""
        return [f"{s.request.purpose.name} {s.request.kind.name}".lower() for s in self.samples[1:]]


def judged(program, limits, **traits):
    """Sample until the findings are settled. For a request, `program` gives base's costs and head's.

    Costs are by metric. Each is a number, or a number for each function.
    """
    samples, request = [], FIRST_REQUEST
    while request:
        profiles = Sides(*(_profile(costs, request) for costs in program(request)))
        samples.append(Sample(request, profiles.map(Profile.totals), profiles))
        findings = noise.find(samples, limits, noise.Traits(**traits))
        request = sampling.next_request(samples, findings)
        assert len(samples) < 40
    return Judged(samples, findings)


def _profile(costs, request):
    if request.kind is RunKind.SIMULATION:
        costs = {"I1mr": 0, "ILmr": 0, **costs}
    tables = {
        key: Counter(cost if isinstance(cost, dict) else {"main": cost})
        for key, cost in costs.items()
        if request is FIRST_REQUEST or request.kind.includes(METRICS[key].kind)
    }
    functions = {name for table in tables.values() for name in table}
    self_costs = {Function("", "", name): [table[name] for table in tables.values()] for name in functions}
    return Profile(list(tables), self_costs)
