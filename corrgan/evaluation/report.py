"""A comparison's results, with the page that shows them."""

import os
from pathlib import Path

import orjson

from corrgan.atomic import atomic_write
from corrgan.evaluation.results import Results


class Report(Results):
    """Print it for the ranking, or `save` it for the whole page. `Results` lists the attributes."""

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write `report.html` and `report.json` into the folder, and return the page's path."""
        from corrgan.evaluation.page import render

        page = Path(folder) / "report.html"
        facts = {"summary": self.summary, "setting": self.setting, "labels": self.labels}
        facts["scores"] = self.table.to_dict("index")
        with atomic_write(page) as html, atomic_write(page.with_suffix(".json")) as numbers:
            html.write(render(self).encode())
            numbers.write(orjson.dumps(facts, option=orjson.OPT_INDENT_2))
        return page
