"""Public classes belong to their public package, whichever file defines them."""


def publish(package: str, *members: object) -> None:
    """Make `members` pickle and print as part of `package`, so that their files can move."""
    for member in members:
        member.__module__ = package
