"""The public tables, with their categories as numbers."""

from pathlib import Path

import numpy as np
import pandas as pd


def coded(data: Path, name: str) -> tuple[np.ndarray, np.ndarray, dict[int, list[str]], list[str]]:
    """The rows, their labels, the names behind each categorical column's codes, and the columns' names."""
    frame = pd.read_csv(data / f"tables/{name}.csv", keep_default_na=False)
    listed = data / f"tables/{name}.csv.catcol"
    marked = set(map(int, listed.read_text().split())) if listed.exists() else set()
    columns, categories = [], {}
    for place, (_, column) in enumerate(frame.iloc[:, :-1].items()):
        if place in marked or not pd.api.types.is_numeric_dtype(column):
            column, names = pd.factorize(column, sort=True)
            categories[place] = list(map(str, names))
        columns.append(np.asarray(column, float))
    return (
        np.column_stack(columns),
        pd.factorize(frame.iloc[:, -1], sort=True)[0],
        categories,
        list(frame.columns[:-1]),
    )
