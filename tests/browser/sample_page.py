"""A page that uses every part of the toolkit, for the server's tests."""

import hashlib
import itertools

from hpso_core.apps.canvas import Canvas
from hpso_core.apps.controls import Controls, button, choice, row, switch
from hpso_core.apps.frame import Page
from hpso_core.apps.text import Code, Status, call
from hpso_core.apps.transfer import Download, Upload, figure_downloads
from hpso_core.apps.worker import Worker
from hpso_core.plots.style import new_figure
from hpso_core.training.settings import HPSOSettings

status, code = Status(), Code()
worker = Worker(status)
canvas = Canvas(new_figure(940, 500))
axes = canvas.figure.subplots()
axes.set(xlim=(0, 1), ylim=(0, 2), title="$x_$", xlabel="Time (s)", ylabel="Height")
(line,) = axes.plot([], [], animated=True)
controls = Controls(HPSOSettings.specs(), {"w": (0, 2, 0.01), "em_steps": (0, 10), "draws": ()})


def draw():
    w = controls.values["w"]
    line.set_data([0, 1], [0, w])
    canvas.update()
    code.show(call("fit", "X", **controls.changed))
    status.say(f"Drew {w}.")


def play():
    status.say("Playing.")
    for frame in itertools.count():
        line.set_data([0, 1], [0, frame % 100 / 50])
        canvas.pace()
        canvas.update()
        yield


def receive(files):
    status.say(" ".join(f"{name}: {hashlib.sha256(content).hexdigest()}" for name, content in files))


canvas.on_click(lambda _, x, y: status.say(f"Clicked {x:.1f}, {y:.1f}."))
controls.on_change(lambda: worker.start(draw))
worker.start(draw)
worker.wait()
large = Download("Large", "large.bin", lambda: bytes(range(251)) * 50_000, status)
page = Page(
    "Sample",
    "Does the toolkit work?",
    side=[
        row(button("Play", lambda: worker.start(play), primary=True), button("Stop", worker.stop)),
        choice("Against", ["Iterations", "Passes", "Seconds"], buttons=True),
        switch("A switch"),
        controls,
        Upload("Upload", receive, status, multiple=True, limit_mb=70),
    ],
    main=[status, canvas, row(*figure_downloads(canvas, "line", status), large)],
    below=[code],
)
