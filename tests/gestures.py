"""Send widgets the messages that a browser would."""

import numpy as np


def grab(component, index=0):
    mark = component.handles.mark
    point = {"x": mark.x[index], "y": mark.y[index]}
    mark._handle_custom_msg({"event": "drag_start", "index": index, "point": point}, [])
    return point


def pull(component, index, x, y):
    mark = component.handles.mark
    with mark.hold_trait_notifications():
        chosen = np.arange(len(mark.x)) == index
        mark.x, mark.y = np.where(chosen, x, mark.x), np.where(chosen, y, mark.y)


def release(component, index, x, y):
    component.handles.mark._handle_custom_msg({"event": "drag_end", "index": index, "point": {"x": x, "y": y}}, [])


def drag(component, index, dx, dy, steps=3):
    start = grab(component, index)
    for share in np.linspace(0, 1, steps + 1)[1:]:
        pull(component, index, start["x"] + share * dx, start["y"] + share * dy)
    release(component, index, start["x"] + dx, start["y"] + dy)


def upload(button, content):
    file = {"name": "file", "type": "", "size": len(content), "content": memoryview(content), "last_modified": 0}
    button.set_state({"value": [file]})
