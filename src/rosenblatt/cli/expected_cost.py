"""What `predict`'s decisions are expected to cost, going by the rows' own probabilities."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.model.fitted import FittedModel


@dataclass
class ExpectedCost:
    model: FittedModel
    rows: int = 0
    flagged: int = 0
    cost: float = 0.0
    cost_of_doing_nothing: float = 0.0

    def add(self, codes: np.ndarray, chances: np.ndarray) -> None:
        model, code = self.model, self.model.positive_code
        false_positive, false_negative = model.options.costs or (0, 0)
        # Classes' weights tilt the probabilities, but not what the mistakes come to.
        no = chances[:, 1 - code] * model.options.tilt(model.classes, model.class_rows)
        yes, flagged = chances[:, code] / (chances[:, code] + no), codes == code
        self.rows += len(codes)
        self.flagged += int(flagged.sum())
        self.cost += np.where(flagged, (1 - yes) * false_positive, yes * false_negative).sum()
        self.cost_of_doing_nothing += yes.sum() * false_negative

    def __str__(self) -> str:
        return (
            f"Called {self.flagged:,} of all {self.rows:,} rows {self.model.positive!r}, at an "
            f"expected cost of {self.cost:,.2f}, against "
            f"{self.cost_of_doing_nothing:,.2f} for doing nothing."
        )
