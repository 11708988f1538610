#!/usr/bin/env python
from leaderboard.__main__ import main

if __name__ == "__main__":
    main()
