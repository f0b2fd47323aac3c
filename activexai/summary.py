"""What many results have in common."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from statistics import mean
from typing import Any

from activexai.evidence import INTERRUPTED, Evidence, percent
from activexai.logic.words import counted, listing
from activexai.results import Audit, BackgroundRate, Count, Result, Survey, Why
from activexai.vocab.scenes import BitsScene

_COMMONEST = 5


def summarise(
    results: dict[Any, Result],
    failures: dict[Any, str],
    asked: int,
    truths: Mapping[Any, Any] | None,
    confidence: float,
) -> Survey:
    counts = Counter(feature for result in results.values() for feature in set(result.features))
    features = sorted(counts, key=lambda feature: (-counts[feature], feature))
    commonest = listing([f"{feature} ({counts[feature]:,})" for feature in features[:_COMMONEST]])
    notes = [f"{name}: {result.sentence} ({result.evidence.kind})" for name, result in results.items()]
    notes += [f"{name} failed: {problem}" for name, problem in failures.items()]
    if rates := tuple(_background_rates(results, truths or {}, confidence)):
        notes.append(f"How often the background alone keeps the label, with {percent(confidence)} intervals:")
        notes += [f"  {rate}" for rate in rates]
    verdicts = Counter(one.verdict or "not settled" for one in results.values() if isinstance(one, Audit))
    shares = listing([f"{n:,} {verdict} ({n / len(results):.0%})" for verdict, n in verdicts.most_common()])
    precisions = [
        one.precision for one in results.values() if isinstance(one, Count) and one.precision is not None
    ]
    gist = f" explained; the answers most often have {commonest}" if features else " explained"
    gist = f" counted: the claims' mean precision is {mean(precisions):.1%}" if precisions else gist
    return Survey(
        sentence=f"{len(results):,} of {counted(asked, 'instance')}{f' audited: {shares}' if verdicts else gist}.",
        verdicts=dict(verdicts),
        notes=tuple(notes),
        evidence=_weakest(results, len(failures), asked),
        variables=tuple(sorted({variable for result in results.values() for variable in result.variables})),
        features=tuple(features),
        counts=tuple(counts[feature] for feature in features),
        calls=sum(result.calls for result in results.values()),
        seconds=sum(result.seconds for result in results.values()),
        scene=BitsScene(len(features)),
        settings={
            f"first {name}" if name == "vocabulary" else name: text
            for name, text in next(iter(results.values())).settings.items()
        },
        results=results,
        failures=failures,
        backgrounds=rates,
    )


def _weakest(results: dict[Any, Result], failed: int, asked: int) -> Evidence:
    kinds, scope = Counter(result.evidence.kind for result in results.values()), "each answer's own"
    tally = listing(
        [f"{count:,} {kind}" for kind, count in (*sorted(kinds.items()), ("failed", failed)) if count]
    )
    if len(results) + failed < asked:
        return Evidence("partial", scope, reason=f"{INTERRUPTED} after {tally}")
    if failed or kinds["partial"]:
        return Evidence("partial", scope, reason=tally)
    if kinds["tested"]:
        return Evidence("tested", scope, reason=f"each by itself; {tally}")
    evidences = [result.evidence for result in results.values()]
    agreements = [evidence.agreement for evidence in evidences if evidence.agreement is not None]
    return Evidence(
        "proved", scope, 0.0, agreement=sum(agreements) or None, assumption=evidences[0].assumption
    )


def _background_rates(
    results: dict[Any, Result], truths: Mapping[Any, Any], confidence: float
) -> Iterator[BackgroundRate]:
    groups, spellings = defaultdict[tuple[str, bool | None], list[Why]](list), dict[str, Any]()
    for name, why in results.items():
        if isinstance(why, Why) and why.background_alone is not None:
            spellings.setdefault(key := _folded(truth := truths.get(name, why.label)), truth)
            groups[key, key == _folded(why.label) if name in truths else None].append(why)
    for key, right in sorted(groups, key=lambda group: (group[0], group[1] is None, not group[1])):
        from scipy.stats import binomtest

        whys = groups[key, right]
        kept, blank = sum(bool(w.background_alone) for w in whys), sum(bool(w.blank_alone) for w in whys)
        low, high = map(float, binomtest(kept, len(whys)).proportion_ci(confidence))
        yield BackgroundRate(spellings[key], right, kept, len(whys), low, high, blank)


def _folded(label: Any) -> str:
    return str(label).strip().casefold()
