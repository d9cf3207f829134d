"""What a conformance test leaves for the desktop to check, with a library that a browser lacks."""

import base64
import pickle

items = []


def take():
    packed = base64.b64encode(pickle.dumps(items)).decode()
    items.clear()
    return f"×{packed}"  # not ASCII: see js_text
