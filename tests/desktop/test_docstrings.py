import doctest

import numpy as np
import pytest

import pixlift

WITH_EXAMPLES = (
    "crop_and_resize",
    "from_pixels",
    "resize",
    "non_max_suppression",
    "Preprocessor",
    "diagnostics",
)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_example_runs(name):
    test = doctest.DocTestParser().get_doctest(
        getattr(pixlift, name).__doc__, {"np": np, **vars(pixlift)}, name, None, 0
    )
    result = doctest.DocTestRunner().run(test)
    assert (result.failed, bool(result.attempted)) == (0, True)
