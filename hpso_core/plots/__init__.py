"""Results in, matplotlib figures out. Every `plot_…` function returns a figure, which a notebook shows.

Those that pages animate also take `reuse`, a figure that they returned earlier, and move only what changes.
"""

# Each name loads on first use, so offering `.plot()` loads no matplotlib.
lazy from hpso_core.plots.charts import plot_curves as plot_curves
lazy from hpso_core.plots.charts import plot_dots as plot_dots
lazy from hpso_core.plots.charts import plot_grids as plot_grids
lazy from hpso_core.plots.charts import plot_histograms as plot_histograms
lazy from hpso_core.plots.comparison import plot_confusion as plot_confusion
lazy from hpso_core.plots.comparison import plot_det as plot_det
lazy from hpso_core.plots.comparison import plot_differences as plot_differences
lazy from hpso_core.plots.comparison import plot_errors as plot_errors
lazy from hpso_core.plots.comparison import plot_intervals as plot_intervals
lazy from hpso_core.plots.comparison import plot_speaker_errors as plot_speaker_errors
lazy from hpso_core.plots.comparison_training import convergence_figure as convergence_figure
lazy from hpso_core.plots.comparison_training import plot_sweep as plot_sweep
lazy from hpso_core.plots.convergence import plot_race as plot_race
lazy from hpso_core.plots.convergence import plot_run as plot_run
lazy from hpso_core.plots.convergence import plot_seeds as plot_seeds
lazy from hpso_core.plots.landscape import plot_landscape as plot_landscape
lazy from hpso_core.plots.landscape import plot_path as plot_path
lazy from hpso_core.plots.landscape import plot_trajectory as plot_trajectory
lazy from hpso_core.plots.mixtures import plot_climb as plot_climb
lazy from hpso_core.plots.mixtures import plot_densities as plot_densities
lazy from hpso_core.plots.mixtures import plot_groups as plot_groups
lazy from hpso_core.plots.mixtures import plot_mixtures as plot_mixtures
lazy from hpso_core.plots.mixtures import plot_posteriors as plot_posteriors
lazy from hpso_core.plots.parameter_map import plot_map as plot_map
lazy from hpso_core.plots.report import FIGURES as FIGURES
lazy from hpso_core.plots.report import report_files as report_files
lazy from hpso_core.plots.speakers import plot_clip as plot_clip
lazy from hpso_core.plots.speakers import plot_listening as plot_listening
lazy from hpso_core.plots.speech import plot_bands as plot_bands
lazy from hpso_core.plots.speech import plot_frame as plot_frame
lazy from hpso_core.plots.speech import plot_speech as plot_speech
lazy from hpso_core.plots.style import new_figure as new_figure
lazy from hpso_core.plots.swarm import plot_challenge as plot_challenge
lazy from hpso_core.plots.swarm import plot_swarm as plot_swarm

__all__ = [name for name in dir() if not name.startswith("_")]
