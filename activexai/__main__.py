import sys

from activexai.cli import main

sys.exit(main())
