"""Gaussian mixtures for speaker recognition, trained by EM and by particle swarms.

Everyday names import from here, figures from `hpso_core.plots`, and widgets from `hpso_core.apps`.
"""

# Each name loads on first use, so `hpso --help` waits for no numerical library.
lazy from hpso_core.errors import HPSOError as HPSOError
lazy from hpso_core.errors import HPSOWarning as HPSOWarning
lazy from hpso_core.estimator import HPSOMixture as HPSOMixture
lazy from hpso_core.experiments.compare import compare as compare
lazy from hpso_core.experiments.comparison.clips import cut_clips as cut_clips
lazy from hpso_core.experiments.parameter_map import ParameterMap as ParameterMap
lazy from hpso_core.experiments.presets import preset as preset
lazy from hpso_core.experiments.race import Race as Race
lazy from hpso_core.experiments.race import voice_frames as voice_frames
lazy from hpso_core.experiments.replay import Replay as Replay
lazy from hpso_core.experiments.results import Results as Results
lazy from hpso_core.experiments.results import recorded as recorded
lazy from hpso_core.experiments.settings import Comparison as Comparison
lazy from hpso_core.experiments.trajectories import swarm_trajectories as swarm_trajectories
lazy from hpso_core.experiments.trajectories import swarm_trajectory as swarm_trajectory
lazy from hpso_core.mixture.batch import Batch as Batch
lazy from hpso_core.mixture.model import Mixture as Mixture
lazy from hpso_core.speakers.metrics import cllr as cllr
lazy from hpso_core.speakers.metrics import det_curve as det_curve
lazy from hpso_core.speakers.metrics import eer as eer
lazy from hpso_core.speakers.metrics import min_cllr as min_cllr
lazy from hpso_core.speakers.metrics import min_dcf as min_dcf
lazy from hpso_core.speakers.system import SpeakerID as SpeakerID
lazy from hpso_core.speech.audio import Audio as Audio
lazy from hpso_core.speech.bundled import other_language as other_language
lazy from hpso_core.speech.bundled import voices as voices
lazy from hpso_core.speech.channels import through_channel as through_channel
lazy from hpso_core.speech.corpus import load_corpus as load_corpus
lazy from hpso_core.speech.corpus.collection import Corpus as Corpus
lazy from hpso_core.speech.corpus.sources import load_audio as load_audio
lazy from hpso_core.speech.features import extract_features as extract_features
lazy from hpso_core.speech.settings import FrontEnd as FrontEnd
lazy from hpso_core.training.methods import Method as Method
lazy from hpso_core.training.problem import Problem as Problem
lazy from hpso_core.training.run import Run as Run
lazy from hpso_core.training.run import fit as fit
lazy from hpso_core.training.run import train as train
lazy from hpso_core.training.settings import HPSOSettings as HPSOSettings
lazy from hpso_core.training.swarm import Swarm as Swarm

__all__ = [name for name in dir() if not name.startswith("_")]
__version__ = "0.1.0"
