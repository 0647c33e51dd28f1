"""A comparison's results, with the page that shows them."""

import os
from pathlib import Path

from corrgan.evaluation.results import Results


class Report(Results):
    """Print it for the ranking, or `save` it for the whole page. `Results` lists the attributes."""

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write `report.html`, `.json`, `.csv` and `.tex` there, and return the page's path."""
        from corrgan.evaluation.document import write_report
        from corrgan.evaluation.page import render

        facts = {
            "summary": self.summary,
            "setting": self.setting,
            "notes": self.notes,
            "labels": self.labels,
            "field": self.scope.field,
            "scores": self.table.to_dict("index"),
            "worst_pairs": {name: table.to_dict("records") for name, table in self.pairs.items()},
            "group_means": [
                {"groups": pair, "means": means}
                for pair, means in self.group_means.to_dict("index").items()
            ],
            "predictions": self.predicted_rows,
        }
        return write_report(folder, render(self), facts, self.table, self.digest["Ranking"])

    def _repr_html_(self) -> str:
        from corrgan.evaluation.document import notebook_view
        from corrgan.evaluation.page import render

        return notebook_view(self.summary, self.digest, render(self))
