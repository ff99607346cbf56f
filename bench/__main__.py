"""The whole comparison. `python -m bench --help` lists the suites."""

from bench import c_calls, command, conversions, headline, scaling, variety
from bench.harness import main

main(
    {
        "headline": headline.cases,
        "footprint": headline.footprint,
        "conversions": conversions.cases,
        "more-conversions": conversions.more_cases,
        "layouts": variety.layouts,
        "shapes": variety.shapes,
        "transports": variety.transports,
        "scaling": scaling.cases,
        "c": c_calls.cases,
        "command": command.cases,
    }
)
