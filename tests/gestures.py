"""Send controls the messages that their modules would."""

import itertools

_numbers = itertools.count(1)


def send(owner, buffers=(), **edit):
    control = getattr(owner, "control", owner)
    control._handle_custom_msg(edit | {"serial": control.view["seen"] + 1}, list(buffers))


def hold(owner, *moves):
    """Start a drag, and return the function that goes on with it: `go(move)`, or `go(move, "release")`."""
    gesture = next(_numbers)

    def go(move, kind="move"):
        send(owner, kind=kind, gesture=gesture, **move)

    for move in moves:
        go(move)
    return go


def drag(owner, *moves):
    hold(owner, *moves)(moves[-1], "release")


def bar(value, index=0):
    return {"index": index, "value": value}


def type_in(owner, column, text, row=0):
    send(owner, kind="type", row=row, column=column, text=text)


def paste(owner, column, text, row=0):
    send(owner, kind="paste", row=row, column=column, text=text)


def upload(button, content, piece=1000):
    for start in range(0, len(content) or 1, piece):
        part = memoryview(content[start : start + piece])
        send(button, [part], kind="piece", name="file", size=len(content), start=start)


def on_screen(widget):
    """Every widget that a user could see and use."""
    if "dd-gone" not in widget._dom_classes and not getattr(widget, "disabled", False):
        yield widget
        for child in getattr(widget, "children", ()):
            yield from on_screen(child)
