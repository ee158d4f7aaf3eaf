import sys

from jitops._cli import main

sys.exit(main())
