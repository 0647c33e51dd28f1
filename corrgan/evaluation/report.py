"""A comparison's results, with the page that shows them."""

import os
from pathlib import Path

from corrgan.evaluation.results import Results


class Report(Results):
    """Print it for the ranking, or `save` it for the whole page. `Results` lists the attributes."""

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write `report.html` and `report.json` into the folder, and return the page's path."""
        from corrgan.evaluation.document import write_report
        from corrgan.evaluation.page import render

        facts = {"summary": self.summary, "setting": self.setting, "labels": self.labels}
        facts["scores"] = self.table.to_dict("index")
        return write_report(folder, render(self), facts)
