"""show(), with a stand-in for the notebook. tests/hosts has the real one."""

import base64
import io
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import pixlift
from tests.harness.samples import assert_same, noise, over_white, raw_source, with_alpha


@pytest.fixture
def displayed(monkeypatch):
    bundles = []
    display = SimpleNamespace(display=lambda bundle, raw: bundles.append(bundle))
    monkeypatch.setitem(
        sys.modules, "IPython", SimpleNamespace(get_ipython=object, display=display)
    )
    return bundles


def picture(bundle):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(bundle["image/png"]))))


def test_an_image_a_batch_that_wraps_and_an_empty_batch(displayed):
    batch = noise((3, 300, 400, 4))
    for image in (batch[0] / 255, batch, batch[:0]):
        pixlift.show(image)
    assert_same(picture(displayed[0]), batch[0])
    assert picture(displayed[1]).shape == (604, 804, 4)
    assert_same(picture(displayed[1])[304:, :400], batch[2])
    assert displayed[2] == {"text/plain": "<uint8 pixels of shape (0, 300, 400, 4)>"}


def test_a_source_is_shown_over_white(displayed):
    rgba = noise((5, 7, 4))
    pixlift.show(raw_source(rgba))
    assert_same(picture(displayed[0]), with_alpha(over_white(rgba)))


def test_outside_a_notebook_it_points_to_draw():
    with pytest.raises(RuntimeError, match=r"pixlift\.draw"):
        pixlift.show(noise((2, 2)))
    with pytest.raises(ValueError, match="image has shape"):
        pixlift.show(noise((2, 2, 2)))
