import io
from functools import partial
from types import SimpleNamespace

import matplotlib
from PIL import Image

from rlcourse import car, plots, views
from rlcourse.views.films import STARTS


def test_a_frame_shows_nothing_of_the_frames_before_it():
    good = views.car_snapshot(SimpleNamespace(q_values=partial(car.exact_q, gamma=0.9)))
    crashing = good._replace(drives=car.drives(lambda _: 1, STARTS))
    lost = good._replace(V=good.V * float("nan"), drives=good.drives[1:])
    snapshots = {0: lost, 5: crashing, 10: good._replace(V=3 * good.V), 20_000: good}
    with matplotlib.rc_context():
        plots.use_style()
        film = views.car_training(snapshots, gamma=0.9)
        for frame, (step, snapshot) in zip(film.data["frames"], snapshots.items(), strict=True):
            assert [frame] == views.car_training({step: snapshot}, gamma=0.9).data["frames"]
    assert "Smallest text" in Image.open(io.BytesIO(film.still)).info
