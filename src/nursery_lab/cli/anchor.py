"""Commands."""


def anchor() -> None:
    raise NotImplementedError
