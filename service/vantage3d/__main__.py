"""`python -m vantage3d`."""

from vantage3d.cli import main

if __name__ == "__main__":
    main()
