import sys

from sealcast.cli.main import main

sys.exit(main())
