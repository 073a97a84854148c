"""The Convergence dashboard: the paper's Figure 3, live."""

from hpso_core.apps.convergence.model import Convergence
from hpso_core.apps.convergence.views import ErrorsView, RaceView, SeedsView
from hpso_core.apps.frame import Page


def convergence_page() -> Page:
    page = Convergence()
    main = page.tabbed(
        {"One race": RaceView(page), "Many seeds": SeedsView(page), "Identify all speakers": ErrorsView(page)}
    )
    page.follow(page.speaker, page.controls)
    page.refresh()
    page.worker.wait()
    return page.page([page.speaker, page.controls], main)
