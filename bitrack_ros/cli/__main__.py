"""`python -m bitrack_ros.cli`, for a checkout in which `bitrack` is not installed."""

from bitrack_ros.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
