"""`compare`: run a comparison to its end, and write its report."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from hpso_core.experiments.comparison.tasks import Store
from hpso_core.experiments.folder import FITS, check_folder
from hpso_core.experiments.results import Results
from hpso_core.experiments.settings import Comparison
from hpso_core.experiments.stream import comparing
from hpso_core.files import user_path
from hpso_core.progress import Watcher, watching
from hpso_core.settings import lists_settings
from hpso_core.speech.corpus.report import warn_of


@lists_settings({"Settings": Comparison})
def compare(
    train: Any = "voices",
    test: Any = None,
    *,
    background: Any = None,
    noise: Any = None,
    folder: str | Path | None = None,
    overwrite: bool = False,
    keep_fits: bool = False,
    speaker_level: int | None = None,
    speaker_pattern: str | None = None,
    features: Sequence[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Watcher = True,
    **settings: Any,
) -> Results:
    """Compare training methods on a corpus: the paper's Table 2 and Figure 3, with intervals and tests.

    Parameters
    ----------
    train, test
        Anything that `load_corpus` takes. Without `test`, `train` is split by recording.
    background
        A corpus of other people, whose speech also trains the UBMs of "ubm" and "committee".
    noise
        A recording to add to the test clips at `snr_db`, in place of white noise.
    folder : path or None
        Gets the report, and holds finished fits until the run ends. Without it, nothing is written.
    overwrite : bool
        Replace files in `folder` that another comparison wrote, or that have been edited.
    keep_fits : bool
        Leave the fits in `folder` afterwards, for a run with more seeds or methods. They describe voices.
    speaker_level, speaker_pattern, features
        As in `load_corpus`.
    jobs : int or None
        How many cores to use. The default is all.
    scheduler : str or None
        The address of a Dask scheduler, whose workers then make the fits.
    progress : bool or function
        Whether a long run shows a bar, or a function that is given each `Step` instead.
    options : dict
        The methods' settings, such as {"w": 0.5}, or {"em.tol": 1e-4} for one method alone.
    sweep : dict
        Settings to try at several values, such as {"w": [0.1, 0.9]}. Several make a grid.
    front_end : FrontEnd, dict or None
        Changes to each method's own features, such as {"hop_ms": 5}. A whole `FrontEnd` is for all alike.
    **settings
        The others, which are listed below. Where the default is a tuple, give one value or several.

    Examples
    --------
    >>> compare(methods=["em", "hpso"], components=4, seeds=1, test_seconds=1).table().shape
    (2, 1)
    """
    checked, place = Comparison.from_options(settings), None if folder is None else user_path(folder)
    if place:
        check_folder(place, None, overwrite)
    steps = comparing(
        train,
        test,
        settings=checked,
        background=background,
        noise=noise,
        speaker_level=speaker_level,
        speaker_pattern=speaker_pattern,
        features=features,
        keep=place and place / FITS,
        jobs=jobs,
        scheduler=scheduler,
    )
    with closing(steps), watching(progress) as show:
        for step in steps:
            if place and step.about and not step.done:  # the corpus has been read, and nothing is written yet
                check_folder(place, step.about, overwrite)
            show(step)
    assert step.results and step.about
    if place:
        step.results.save(place, overwrite)
        if not keep_fits:
            Store(place / FITS).clear()
    warn_of(step.about["skipped"], step.about["notes"], 'the results\' .about["skipped"] and .about["notes"]')
    return step.results
