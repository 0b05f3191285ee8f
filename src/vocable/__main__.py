"""`python -m vocable` is the `vocable` command."""

from vocable.cli import main

if __name__ == "__main__":
    main()
