"""Everything that a comparison writes, as bytes by file name: tables, figures and one HTML report."""

import base64
import io
import json
import warnings
from collections.abc import Callable
from contextlib import suppress
from html import escape

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from hpso_core.errors import HPSOError
from hpso_core.experiments import wording
from hpso_core.experiments.results import MEASURES, Results, html_list
from hpso_core.plots.comparison import plot_confusion, plot_det, plot_differences, plot_errors
from hpso_core.plots.comparison_training import convergence_figure, plot_sweep
from hpso_core.plots.style import DPI, GRID, INK, MUTED
from hpso_core.speech.corpus.tables import csv_bytes

SHARPNESS = 1.6  # PNG pixels for each pixel on the page
FIGURES: dict[str, Callable[..., Figure]] = {
    "errors": plot_errors,
    "differences": plot_differences,
    "convergence": convergence_figure,
    "sweep": plot_sweep,
    "confusion": plot_confusion,
    "det": plot_det,
}
CAPTIONS = {
    "errors": "Each speaker counts equally. The intervals are wide because speakers differ; the paired "
    "differences below cancel that. A figure shows only part of a large run, and the tables show it all.",
    "differences": "Differences on the same clips. Each interval stands alone, while the verdict allows for "
    "the number of tests, so a mark can be hollow although its interval misses zero.",
    "convergence": "The paper's Figure 3, as a mean over speakers and seeds, with 95% bands. An iteration "
    "of a swarm costs many of EM's, so judge by passes or seconds.",
    "sweep": "A level line is a method that the swept setting does not touch. The best of many points is "
    "flattered by luck: confirm it on other recordings.",
    "confusion": "Over all seeds. confusion.csv has every M and condition.",
    "det": "Each clip is tried against every enrolled speaker, with normalised scores. Lower left is "
    "better, and the diagonal marks the equal error rate. det.csv has every M and condition.",
}
METHOD = (
    "Test clips are cut from each speaker's test recordings, joined end to end, without overlap and without "
    "the pauses. Every method hears the same clips, and a clip that gets no score is an error.",
    "Clips of one speaker are not independent, so variances come from the spread between speakers, plus any "
    "variation that all speakers of a seed share. An error's interval is the exact binomial one for as many "
    "independent trials as would give that variance.",
    "A paired test is Student's t on the speakers' differences, with Holm's adjustment over all the tests of "
    "one measure. “Within the noise” means an adjusted p of 0.05 or more: the data show no difference, which "
    "is not proof that there is none.",
    "The verdict for these speakers asks only whether other seeds would agree. For errors, it also allows "
    "for the choice of clips. It is no evidence about anybody else.",
    "The intervals say nothing of other rooms, microphones or days, nor of more enrolled speakers.",
)
STYLE = f"""
body {{ font: 16px/1.5 system-ui, sans-serif; color: {INK} }}
body {{ max-width: 1000px; margin: 2rem auto; padding: 0 1rem }}
h1, li, pre {{ overflow-wrap: anywhere }} h2 {{ margin-top: 2.2rem }} figure {{ margin: 1.2rem 0 }}
img {{ max-width: 100% }} figcaption, .note {{ color: {MUTED}; font-size: .92rem }}
.wide {{ overflow-x: auto }} table {{ border-collapse: collapse; font-variant-numeric: tabular-nums }}
th, td {{ padding: .3rem .8rem; border-bottom: 1px solid {GRID}; text-align: right; white-space: nowrap }}
tbody th {{ text-align: left }} th[colspan] {{ text-align: center }}
summary {{ cursor: pointer; margin: .4rem 0 }}
pre {{ background: {GRID}; padding: .7rem; white-space: pre-wrap; font-size: .85rem }}
"""


def report_files(results: Results) -> dict[str, bytes]:
    """The whole output of a comparison. Nothing is written to disk."""
    files = {f"{name}.csv": csv_bytes(table) for name, table in results.tables().items()}
    files |= {"table.tex": wording.latex(results).encode(), "settings.json": results.settings_json()}
    images = {}
    for name, figure in _figures(results).items():
        files[f"{name}.png"] = _saved(figure, "png")
        figure.set_layout_engine(None)  # the PNG has settled it
        files[f"{name}.pdf"] = _saved(figure, "pdf")
        images[name] = (
            f'<figure><img width="{figure.bbox.width:.0f}" alt="{name}" src="data:image/png;base64,'
            f'{base64.b64encode(files[f"{name}.png"]).decode()}"><figcaption>{CAPTIONS[name]}</figcaption></figure>'
        )
    return files | {"report.html": _page(results, images).encode(errors="replace")}


def _figures(results: Results) -> dict[str, Figure]:
    """Those that these results can have: there is no sweep in most, for one."""
    figures = {}
    for name, plot in FIGURES.items():
        with suppress(HPSOError):
            figures[name] = plot(results)
    return figures


def _saved(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    # Publishers refuse matplotlib's usual Type 3 fonts.
    with rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(file, format=kind, dpi=DPI * SHARPNESS)
    return file.getvalue()


def html_table(table: pd.DataFrame) -> str:
    return f'<div class="wide">{table.to_html(border=0)}</div>'


def _folded(title: str, content: str) -> str:
    return f"<details><summary>{title}</summary>{content}</details>"


def _page(results: Results, images: dict[str, str]) -> str:
    about, title = results.about, escape(f"Speaker identification on {results.about['corpus']}")
    tests = {name: wording.tests_table(results, measure) for measure, name in MEASURES.items()}
    sections = {
        "Identification error": [
            '<p class="note">The paper\'s Table 2: percent of clips named wrongly, with 95% intervals. '
            "A method that sizes itself has the same entry under every M.</p>",
            f'<div class="wide">{results.table_html()}</div>',
            images["errors"],
        ],
        "What differs": [
            f'<div class="wide">{results.verdicts_html()}</div>' if len(results.tests) else "",
            images.get("differences", ""),
            _folded("In words, with the sizes", html_list(results.findings())) if len(results.tests) else "",
            *(
                _folded(f"Every test of {name.lower()}", html_table(each))
                for name, each in tests.items()
                if len(each)
            ),
        ],
        "Training": [
            '<p class="note">Means for one speaker. Likelihoods are in nats per frame, a pass evaluates one '
            "model on all frames, and seconds are the time that a fit took on one core. For GMM-UBM and the "
            "committee, they cover the whole enrolment from sound.</p>",
            html_table(wording.training_table(results)),
            images.get("convergence", ""),
        ],
        "Sweep": [images.get("sweep", "")],
        "Confusions and verification": [
            images.get("confusion", ""),
            images["det"],
            '<p class="note">Lower is better. minDCF is for a prior of 0.01 and equal costs. Only calibrated '
            "log-likelihood ratios have a Cllr, and minCllr is what the best calibration would give.</p>",
            html_table(wording.verification_table(results)),
        ],
        "What was read": [html_list(wording.what_was_read(results))],
        "Method": [html_list(METHOD)],
        "Repeat this run": [
            *(f"<pre>{escape(text(results))}</pre>" for text in (wording.command_line, wording.python_lines)),
            _folded("Every setting and version", f"<pre>{escape(json.dumps(about, indent=2))}</pre>"),
        ],
    }
    body = "\n".join(f"<h2>{name}</h2>\n{''.join(parts)}" for name, parts in sections.items() if any(parts))
    summary = escape(wording.summary(results))
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f'<link rel="icon" href="data:,"><title>{title}</title><style>{STYLE}</style>\n'
        f"<h1>{title}</h1>\n<p>{summary}</p>\n{body}\n</html>\n"
    )
