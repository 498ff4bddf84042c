"""What a lecture's text says of a result, checked each time that the lecture runs."""

from typing import Any

import numpy as np

from rlcourse._strict import strict


def claim(holds: Any, sentence: str) -> None:
    """Check a sentence of the text. If it is false, tests fail; a reader just gets one line.

    `holds` is a truth value, an array of them that must all be true, or a function that gives
    one. Use a function where changed settings could make the check itself raise an error.
    """
    if not isinstance(sentence, str) or not sentence.strip():
        raise TypeError("A claim needs the sentence that it checks, as its second argument.")
    try:
        truth = np.asarray(holds() if callable(holds) else holds)
    except Exception:
        if strict():
            raise
        truth = np.asarray(False)
    if truth.dtype != bool and truth.size:  # a number or a generator would pass for true
        raise TypeError(f"A claim needs True or False, such as a comparison, but got {holds!r}.")
    if truth.size and truth.all():
        return
    sentence = " ".join(sentence.split())
    if strict():
        raise AssertionError(f"This claim is false: {sentence}")
    print(f'This run differs from the text, which describes the original settings: "{sentence}"')
