"""Many-seed experiments, and honest summaries of them."""

from rlcourse.experiments.bands import Band, band, returns_by_step
from rlcourse.experiments.differences import Difference, difference
from rlcourse.experiments.results import Run, Study
from rlcourse.experiments.scoring import Score, score
from rlcourse.experiments.storage import StaleStudyError, stored_study
from rlcourse.experiments.studies import study

__all__ = [
    "Band",
    "Difference",
    "Run",
    "Score",
    "StaleStudyError",
    "Study",
    "band",
    "difference",
    "returns_by_step",
    "score",
    "stored_study",
    "study",
]
