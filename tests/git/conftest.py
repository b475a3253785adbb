from tests.term.helpers import assignment

__all__ = ["assignment"]
