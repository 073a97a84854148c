"""The Swarm dashboard: every stage of HPSO, on data that can be seen whole."""

from hpso_core.apps.frame import Page
from hpso_core.apps.swarm.challenge import ChallengeView
from hpso_core.apps.swarm.model import Swarm
from hpso_core.apps.swarm.player import LandscapeView, PlayerView


def swarm_page() -> Page:
    page = Swarm()
    watch, tiny = PlayerView(page), LandscapeView(page)
    main = page.tabbed(
        {"Watch the swarm": watch, "Beat the swarm": ChallengeView(page), "The landscape": tiny}
    )
    page.controls.suggest(n_components=page.data.points.n_components)
    page.worker.wait()
    watch.survey = tiny.survey = True
    page.refresh()
    return page.page([page.data, page.method, page.controls], main)
