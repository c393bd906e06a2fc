"""``python -m causalda_core.cli``"""

from causalda_core.cli import main

main()
