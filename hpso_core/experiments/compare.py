"""`compare`: run a comparison to its end, and write its report."""

from contextlib import closing
from pathlib import Path
from typing import Any

from hpso_core.experiments.folder import FITS, check_folder
from hpso_core.experiments.results import Results
from hpso_core.experiments.settings import Comparison
from hpso_core.experiments.stream import comparing
from hpso_core.files import user_path
from hpso_core.progress import Watcher, watching
from hpso_core.settings import lists_settings


@lists_settings({"Settings": Comparison})
def compare(
    train: Any = "voices",
    test: Any = None,
    *,
    folder: str | Path | None = None,
    speaker_level: int | None = None,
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
    folder : path or None
        Gets the report, and keeps finished fits for a rerun. Without it, nothing is written.
    speaker_level : int or None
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
        The features of every method. None gives each its own.
    **settings
        The others, which are listed below. Where the default is a tuple, give one value or several.

    Examples
    --------
    >>> compare(methods=["em", "hpso"], components=4, seeds=1, test_seconds=1).table().shape
    (2, 1)
    """
    checked, keep = Comparison.from_options(settings), None
    if folder is not None:
        check_folder(user_path(folder))
        keep = user_path(folder) / FITS
    steps = comparing(
        train, test, settings=checked, speaker_level=speaker_level, keep=keep, jobs=jobs, scheduler=scheduler
    )
    with closing(steps), watching(progress) as show:
        for step in steps:
            show(step)
    assert step.results
    if folder is not None:
        step.results.save(folder)
    return step.results
