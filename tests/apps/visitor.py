"""Work a dashboard without a browser, through the messages that a browser would send."""

import ipywidgets as widgets


def walk(widget):
    """The widgets that are on the page, and not hidden."""
    if widget.layout.display != "none":
        yield widget
        for child in getattr(widget, "children", ()):
            yield from walk(child)


def find(page, label):
    names = ("description", "label")
    return next(each for each in walk(page.frame) if label in (getattr(each, name, None) for name in names))


def tell(widget, message, *buffers):
    widget._handle_custom_msg(message, list(map(memoryview, buffers)))


def press(page, label):
    find(page, label).click()
    page.worker.wait()


def upload(button, name, content):
    tell(button, {"step": "begin", "size": len(content)})
    tell(button, {"step": "file", "name": name})
    tell(button, {"step": "piece"}, content)
    tell(button, {"step": "end"})


def download(page, label):
    """The name and the bytes that the button sends, or None if it refuses."""
    button, sent = find(page, label), []
    button.send = lambda message, buffers: sent.append((message.get("filename"), buffers[0]))
    tell(button, {})
    page.worker.wait()
    return (sent[-1][0], b"".join(piece for _, piece in sent)) if sent else None


def click(page, x, y):
    """Click the figure's target panel at this point of its data."""
    axes = page.canvas.figure.target
    left, bottom, width, height = axes.get_position().bounds
    across, up = axes.transLimits.transform((x, y))
    tell(page.canvas.screen, {"x": left + across * width, "y": bottom + up * height})
    page.worker.wait()


def opened(kind, **settings):
    page = kind()
    page.controls.set(**settings)
    page.build()
    return page


def is_stale(page):
    return "hpso-stale" in page.frame._dom_classes


def choose(control, label):
    assert isinstance(control, widgets.Dropdown | widgets.ToggleButtons)
    control.label = label
