import sys

from evalset._cli.main import main

sys.exit(main())
