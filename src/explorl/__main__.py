import sys

from explorl.coursework.command import main

if __name__ == "__main__":
    sys.exit(main())
