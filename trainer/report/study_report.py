"""The report of a study."""

from edge.bundle.manifest import TreeCard
from trainer.evaluation.replication import Study
from trainer.metrics import error_against_discards, mix_weights
from trainer.models.expert_training import PAPER_EXPERTS
from trainer.report import plots
from trainer.report.findings import network_findings, reliability_findings
from trainer.report.page import Cell, Figure, Page, Section, Table, percent, span

CAVEAT = (
    "Where a data set's poor conditions are simulated, or its photos come from one sitting, "
    "a real door will make more errors."
)

# Table 2 of Heusch and Marcel (2009), as HTER and half its 95% interval. None is illegible in our copy.
_BANCA_PROTOCOLS = ("Mc", "Ud", "Ua", "P", "G")
_BANCA = {
    "local-gray": ((2.24, 0.93), (19.90, 2.59), (20.51, 2.64), (16.52, 1.38), (6.85, 0.95)),
    "global-hsv": ((5.19, 1.41), (32.08, 3.04), (28.11, 2.94), (24.22, 1.63), (11.50, 1.22)),
    "local-hsv": ((1.89, 0.87), None, None, (18.80, 1.41), None),
    "both-hsv": ((3.21, 1.09), (22.02, 2.66), (21.79, 2.72), (19.94, 1.52), (6.31, 0.93)),
    "pca-gray": (None, None, None, (34.51, 1.80), None),
    "pca-hsv": ((14.71, 2.30), (32.34, 3.08), (34.07, 3.11), (29.78, 1.72), (18.48, 1.47)),
}


def study_page(study: Study) -> Page:
    protocol = study.data.protocols[study.main_protocol]
    lead = (
        f"The systems of Heusch and Marcel (2009) and the reliability model of Kryszczuk and Drygajlo (2006), trained "
        f"on {len({photo.subject for photo in protocol.world})} people, with equal-error thresholds from "
        f"{len(protocol.dev.people)} (dev) and errors on {len(protocol.eval.people)} (eval). Faces are found by "
        f"the {study.detector} detector unless the data supplies the eyes. A probe that a system cannot score "
        f"counts as a rejection; {len(study.skipped)} photos had no usable face. {CAVEAT}"
    )
    sections = [_errors(study), _findings(study), *_reliability(study), _scores(study), _models(study)]
    return Page(f"Both papers on {study.data.name}", lead, sections)


def _errors(study: Study) -> Section:
    by_trials, by_people = [], []
    for system in study.cards:
        found = [(each[system].hter, min(r.hter.hter for r in each.values())) for each in study.results.values()]
        cells = (Cell(percent(h.hter, 2), f"± {percent(h.ci95, 2)}", h.hter == best) for h, best in found)
        by_trials.append([Cell(system), *cells])
        by_people.append([system, *(span(h.by_people) for h, _ in found)])
    published = [
        [Cell(system), *(Cell(f"{cell[0]:.2f}", f"± {cell[1]:.2f}") if cell else Cell("", "illegible") for cell in row)]
        for system, row in _BANCA.items()
    ]
    header = ("System", *study.results)
    tables = (
        Table(f"HTER on {study.data.name}, %, with the papers' 95% interval", header, by_trials),
        Table("Other data: the published HTER on BANCA, %", ("System", *_BANCA_PROTOCOLS), published),
        Table(f"The 95% interval on {study.data.name} from resampling people, %", header, by_people),
    )
    text = (
        "The papers' interval takes trials to be independent, which trials of the same people are not: trust the "
        "last table. Mc, Ud and Ua enrol on controlled photos and probe with controlled, degraded and adverse "
        "ones; P probes with all three, and G enrols with all three too. The lowest of each column is bold."
    )
    return Section("Error rates", text, tables)


def _findings(study: Study) -> Section:
    tables = [network_findings(study)]
    if "eval" in study.reliability:
        tables.append(reliability_findings({form: each.gains for form, each in study.reliability["eval"].items()}))
    text = "A difference holds when its 95% interval, paired and from resampling people, lies above zero."
    return Section("The papers' findings", text, tables)


def _reliability(study: Study) -> list[Section]:
    sections = []
    gmm = study.results[study.main_protocol]["gmm"]
    for group, forms in study.reliability.items():
        curves = (("a_d", "A_D, gain in accuracy"), ("n_d", "N_D, decisions kept"), ("pm_d", "PM_D, their product"))
        figures = []
        for field, label in curves:
            points = {
                f: ([g.t_r for g in e.gains], [100 * getattr(g, field) for g in e.gains]) for f, e in forms.items()
            }
            figures.append(Figure(f"{label}.", plots.lines(points, "T_R", f"{label}, %", "o")))
        weights = mix_weights((gmm.eval if group == "eval" else gmm.dev).claims.genuine)
        discards = {f: 100 * error_against_discards(e.reliabilities, e.correct, weights) for f, e in forms.items()}
        plot = plots.lines({f: (x, y) for f, (x, y) in discards.items()}, "least reliable discarded, %", "error, %")
        figures.append(Figure("Error of the decisions that are kept.", plot))
        rows = [
            [Cell(f"{step[0].t_r:.2f}"), *(Cell(percent(gain.error), f"keeps {gain.n_d:.0%}") for gain in step)]
            for step in list(zip(*(each.gains for each in forms.values()), strict=True))[::2]
        ]
        text = (
            f"The GMM under protocol {study.main_protocol}, weighted to BANCA's mix of 1,170 genuine to 1,560 impostor "
            f"trials, with the threshold and the mixtures of the other group. E1 is the distance from the threshold; "
            "E2 adds the sum of log-likelihoods, E3 the correlation with the average face, and E4 the sharpness."
        )
        table = Table("Error of the decisions that are kept, %", ("T_R", *forms), rows)
        sections.append(Section(f"Reliability on {group}", text, [table], figures))
    return sections


def _scores(study: Study) -> Section:
    figures = [
        Figure(
            f"DET curves on eval, protocol {name}.",
            plots.det({s: r.eval for s, r in results.items() if s in PAPER_EXPERTS}),
        )
        for name, results in study.results.items()
    ]
    figures += [
        Figure(f"Scores of {system}, protocol {study.main_protocol}.", plots.histograms(r.eval, r.hter.threshold))
        for system, r in study.results[study.main_protocol].items()
        if system in PAPER_EXPERTS
    ]
    return Section("Scores", figures=figures)


def _models(study: Study) -> Section:
    figures = [
        Figure(system, plots.network(card.nodes), wide=len(card.features) > 7)
        for system, card in study.cards.items()
        if isinstance(card, TreeCard) and len(card.nodes) > 1 and system in PAPER_EXPERTS
    ]
    figures.append(
        Figure("The average face of the world group, from eight eigenfaces.", plots.picture(study.average_face))
    )
    text = "White nodes are hidden, and show their number of states. Grey boxes are observed."
    return Section("Models", text, figures=figures)
