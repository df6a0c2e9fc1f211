"""Commands."""


def prove() -> None:
    raise NotImplementedError


def tamper_test() -> None:
    raise NotImplementedError
