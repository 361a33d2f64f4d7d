"""The code cells of a Jupyter notebook."""

import json
from dataclasses import dataclass

from harness.entries.limits import Unusable


@dataclass(frozen=True)
class Cell:
    name: str
    """Such as "model.ipynb, cell 3". Cells of every kind count, from the top."""
    source: str


def code_cells(content: bytes, name: str) -> list[Cell]:
    try:
        notebook = json.loads(content)
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        if not language.lower().startswith("python"):
            raise Unusable(
                f"is a notebook in {language[:40]}, and only Python notebooks are run. "
                "For R, hand in a .R file with fit_predict(train, test)."
            )
        return [
            Cell(f"{name}, cell {number}", "".join(cell["source"]).replace("\r\n", "\n"))
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise Unusable(
            "is not a Jupyter notebook of format 4, or is damaged. Save or download it again."
        ) from error
