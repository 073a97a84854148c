"""Make the README's animation of the swarm: `python -m scripts.animation [FILE]`."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.colors import to_rgba_array
from PIL import Image

from hpso_core.experiments.presets import preset
from hpso_core.experiments.replay import Replay
from hpso_core.plots.style import COLOURS, INK, MUTED
from hpso_core.plots.swarm import plot_swarm, positions

GIF = Path(__file__).parents[1] / "docs" / "images" / "swarm.gif"
ITERATIONS = 5  # the swarm's best has settled by then
TINTS = (0, 0.07, 0.135, 0.3, 0.5, 1)
FRAME_MS, FIRST_MS, LAST_MS = 70, 900, 2500


def main(path: Path) -> None:
    """What the Swarm dashboard opens with: the nested clusters, from the default seed."""
    points = preset("nested")
    replay = Replay(points.X, points.n_components, max_iter=ITERATIONS).run()
    figure = plot_swarm(replay)
    for artist in figure.findobj():
        artist.set_animated(False)
    frames = []
    for position in (0, *list(positions(replay))[::-2][::-1]):
        plot_swarm(replay, position, reuse=figure)
        figure.canvas.draw()
        size = figure.canvas.get_width_height()
        frames.append(Image.frombuffer("RGBA", size, figure.canvas.buffer_rgba()).convert("RGB"))
    # With one palette and no dithering, each frame stores only the pixels that changed.
    inks = 255 * to_rgba_array([COLOURS["em"], COLOURS["hpso"], MUTED, INK])[:, :3]
    palette = Image.new("P", (1, 1))
    palette.putpalette(
        np.concatenate([255 + tint * (inks - 255) for tint in TINTS]).astype(np.uint8).tobytes()
    )
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [FIRST_MS, *[FRAME_MS] * (len(rest) - 1), LAST_MS]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)
    print(f"{path}: {len(frames)} frames, {path.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else GIF)
